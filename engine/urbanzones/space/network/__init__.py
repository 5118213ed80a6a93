"""The road graph, and each POI's place on it."""
