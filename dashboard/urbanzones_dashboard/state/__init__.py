"""What one browser tab holds: its study, selection, running work and autosave."""
