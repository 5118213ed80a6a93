"""A city from an OpenStreetMap extract."""
