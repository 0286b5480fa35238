"""Proposes a profile from some seconds of an instrument's bytes."""
