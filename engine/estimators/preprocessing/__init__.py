"""Transformers that clean and scale recordings, spectra and tables."""
