"""One recording or spectrum: its grid, its quality, readiness, and control charts."""
