"""Methods, splits, the runner and the figures that derive from its predictions."""
