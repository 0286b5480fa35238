"""The nearest-centroid methods of Levner (BMC Bioinformatics 6:68, 2005)."""
