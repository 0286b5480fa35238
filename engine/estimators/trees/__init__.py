"""The CART pool, the pruning measures and AdaBoost."""
