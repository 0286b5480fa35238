"""Importing patient lists and existing recordings."""
