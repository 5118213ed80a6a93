"""The two columns beside the map."""
