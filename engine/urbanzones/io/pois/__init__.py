"""Points of interest from each provider's layout."""
