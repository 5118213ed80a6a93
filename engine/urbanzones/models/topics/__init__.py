"""Spatial LDA, distance LDA, and the collapsed Gibbs sampler that they share."""
