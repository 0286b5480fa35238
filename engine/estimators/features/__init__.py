"""Transformers that extract or select features."""
