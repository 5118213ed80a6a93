"""Vectors for POI categories: GloVe, and the baselines on POI sequences."""
