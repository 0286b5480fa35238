"""A trained pipeline with its provenance: training, saving, loading and scoring."""
