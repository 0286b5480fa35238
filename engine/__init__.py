"""Everything that needs no screen."""

VERSION = "0.1.0"
