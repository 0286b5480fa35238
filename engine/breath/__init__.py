"""Recordings: quality checks, preprocessing and features."""
