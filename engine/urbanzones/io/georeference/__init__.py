"""Where a table's rows lie: coordinates, the CRS, and China's offset datums."""
