"""Argument parsing and printing. Each command is a module with `run(arguments)`."""
