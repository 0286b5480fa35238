"""A database server's password, in the system's keyring."""

__lazy_modules__ = ["keyring"]

from contextlib import suppress

import keyring

from engine.records.entries import Server

_SERVICE = "Breathprint"


def stored_password(server: Server) -> str | None:
    try:
        return keyring.get_password(_SERVICE, server.account)
    except Exception:  # each back end raises errors of its own
        return None


def store_password(server: Server, password: str) -> bool:
    """False where the system has no keyring. The password is then written nowhere."""
    try:
        keyring.set_password(_SERVICE, server.account, password)
    except Exception:
        return False
    return True


def forget_password(server: Server) -> None:
    with suppress(Exception):
        keyring.delete_password(_SERVICE, server.account)
