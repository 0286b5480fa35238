"""Classifiers calibrated on held-out subjects, and committees of them."""
