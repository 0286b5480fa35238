"""Everything that needs no screen."""

VERSION = "0.2.2"
