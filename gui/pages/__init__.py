"""The window's pages, a package for each."""
