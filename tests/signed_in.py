"""The one way in which tests, benchmarks and scripts open a lab or a window.

All their labs have one key. Their accounts have an empty password, which the program would never
take, so that a use case that asks for it again can be called without.
"""

__lazy_modules__ = ["gui.window"]

from contextlib import suppress
from dataclasses import replace
from functools import cache
from unittest import mock

from device.errors import UserError
from engine.base import keys
from engine.base.key_file import KeyFile
from engine.lab.lab import Lab
from engine.records import accounts
from engine.records.accounts import Credentials
from engine.records.entries import Account, Role
from gui.window import Window

KEY, RECOVERY_KEY = bytes(range(32)), keys._written(bytes(range(17)))
TESTER = Account("Tester", frozenset(Role), id="tester")
quick_wraps = mock.patch.dict(keys.COST, memory_cost=8, iterations=1, lanes=1)


@cache
@quick_wraps
def _wrapped(context):
    return keys.wrap(KEY, RECOVERY_KEY if context == "recovery" else "", context)


def _credentials(account):
    return Credentials(account, _wrapped(account.id), changed_at="2020-01-01T00:00:00.000000+00:00")


def give_key(home):
    """As the first start would, without opening the records."""
    if not (home.demo or KeyFile.load(home)):
        KeyFile(_wrapped("recovery"), {TESTER.id: _credentials(TESTER).to_row()}).save(home)


def _sign_in(lab):
    if not lab.home.demo:
        lab.connection.unlock(KEY)
        lab.connection.sign(TESTER)
    return lab


def signed_in_lab(home):
    """Set up if it is new, and signed in with every role."""
    give_key(home)
    return _sign_in(Lab(home))


def signed_in_window(home):
    """Signed in with every role, once `session.is_open`."""
    give_key(home)
    window = Window(home)
    if not home.demo:
        session = window.session
        session.opened.connect(lambda: (_sign_in(session.lab), session.admit()))
    return window


def act_as(lab, *roles, name="Someone"):
    """From now on, someone with these roles is signed in. With none, every role."""
    account = Account(name, frozenset(roles or Role), id=name)
    if file := KeyFile.load(lab.home):
        credentials = _credentials(account).changed()
        replace(file, accounts=file.accounts | {name: credentials.to_row()}).save(lab.home)
        with suppress(UserError), lab.records.database.writing() as connection:
            accounts.put(connection, credentials)
    lab.connection.sign(account)
    return lab
