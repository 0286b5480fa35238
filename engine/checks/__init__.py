"""Can I believe this? Checks of a study or a model, each answered in plain sentences."""
