"""Indicators, scores, splits for cross-validation, and curves of activity."""
