"""PDF reports, drawn with the window's own plots."""
