"""Sample cities, and a city by name."""
