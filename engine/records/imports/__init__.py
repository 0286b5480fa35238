"""Reads patient lists: their encodings, headings and columns."""
