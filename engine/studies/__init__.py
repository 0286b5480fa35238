"""Validation studies: splits, the runner, and the figures that derive from predictions."""
