"""scikit-learn estimators: arrays in, arrays out."""
