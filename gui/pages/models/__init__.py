"""The models that this PC knows, and the one in use."""
