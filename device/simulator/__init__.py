"""A simulated instrument, on the far end of a real port."""
