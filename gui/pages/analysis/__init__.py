"""The Analysis page: set a study up, watch it run, and read its results."""
