"""Mass spectra: preprocessing, and the methods of Levner (BMC Bioinformatics 6:68, 2005)."""
