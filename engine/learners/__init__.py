"""Classifiers that know how they do on subjects they did not see, and committees of them."""
