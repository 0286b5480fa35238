"""From some seconds of an instrument's bytes to a proposed profile."""
