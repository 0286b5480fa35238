"""Files in, one Dataset out."""
