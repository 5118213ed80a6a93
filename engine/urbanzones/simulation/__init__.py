"""Simulated data: a whole city, and the three datasets of the spatial LDA paper.

The city's constants are invented to make it look plausible. None of them is measured on a real city.
"""
