"""Plots, shared by the pages and the reports."""
