"""The zones of a study: parcels between roads, a grid, or the user's own polygons."""
