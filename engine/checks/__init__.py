"""Checks of whether a study or a model can be believed, each answered in plain sentences."""
