"""The one way in which tests, benchmarks and scripts open a lab or a window."""

__lazy_modules__ = ["gui.window"]

from engine.lab.lab import Lab
from engine.records.entries import Account, Role
from gui.window import Window


def signed_in_lab(home):
    """Set up if it is new, and signed in with every role."""
    return Lab(home)


def signed_in_window(home):
    """Signed in with every role, once `session.is_open`."""
    return Window(home)


def act_as(lab, *roles, name="Someone"):
    """From now on, someone with these roles is signed in. With none, every role."""
    lab.connection.account = Account(name, frozenset(roles or Role))
    return lab
