"""The Windows installer and its build."""
