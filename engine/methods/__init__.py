"""The table of methods, and their settings."""
