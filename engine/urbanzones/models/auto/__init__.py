"""The default method: each zone's function from the POIs and roads on its ground, and from any labels."""
