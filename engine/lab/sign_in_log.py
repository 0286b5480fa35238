"""Wrong passwords, and the audit events that wait until the records can be opened."""

import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from device.errors import UserError
from device.messages import Message, from_json, to_json
from engine.base.dates import now
from engine.base.home import Home
from engine.base.keys import WrongSecret, unwrap
from engine.base.saving import write_whole
from engine.records.accounts import Credentials
from engine.records.audit import Audit
from engine.records.entries import Account, Change

_FILE = "sign-ins.json"
_FREE_TRIES, _FIRST_WAIT, _LONGEST_WAIT = 3, 5, 300


def _checked(stored: Any) -> dict[str, Any]:
    return {
        "wrong": {whose: (int(n), float(last)) for whose, (n, last) in stored["wrong"].items()},
        "waiting": [[at, who, action, changes] for at, who, action, changes in stored["waiting"]],
    }


class SignInLog:
    def __init__(self, home: Home) -> None:
        self._home, self._lock = home, threading.RLock()
        self._unsaved: dict[str, Any] | None = None

    @contextmanager
    def _stored(self) -> Iterator[dict[str, Any]]:
        """Neither a damaged file nor a full disk keeps anyone from the records."""
        path = self._home.root / _FILE
        with self._lock:
            content = self._unsaved or {"wrong": {}, "waiting": []}
            with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
                content = self._unsaved or _checked(json.loads(path.read_bytes()))
            before = json.dumps(content)
            yield content
            if (after := json.dumps(content)) != before:
                self._unsaved = content
                with suppress(OSError):
                    write_whole(path, after)
                    self._unsaved = None

    def check(self, credentials: Credentials | None, password: str) -> bytes:
        """Returns the lab's key. After three wrong passwords, each try must wait twice as long."""
        # An unknown name is not kept: it is often a password in the wrong field.
        account = credentials.account if credentials else None
        whose = account.id if account else ""
        with self._stored() as stored:
            count, last = stored["wrong"].get(whose, (0, 0))
        wait = min(_FIRST_WAIT * 2 ** (count - _FREE_TRIES), _LONGEST_WAIT)
        if count >= _FREE_TRIES and (left := wait - abs(time.time() - last)) > 0:
            raise UserError(Message("accounts.wait", count=math.ceil(left)))
        key = None
        if credentials and credentials.wrapped:
            with suppress(WrongSecret):
                key = unwrap(credentials.wrapped, password, whose)
        with self._stored() as stored:
            stored["wrong"].pop(whose, None)
            if key:
                return key
            stored["wrong"][whose] = count + 1, time.time()
        self.note(Message("audit.wrong_password"), account.name if account else "?")
        raise WrongSecret(Message("accounts.wrong_password"))

    def forgive(self, account: Account) -> None:
        """Its new password need not wait."""
        with self._stored() as stored:
            stored["wrong"].pop(account.id, None)

    def note(self, action: str, who: str, *changed: Change) -> None:
        changes = [[each.what, each.old, each.new] for each in changed]
        with self._stored() as stored:
            stored["waiting"].append(to_json([now(), who, action, changes]))

    def hand_over(self, audit: Audit) -> None:
        """Each event enters the audit trail with its own time, or goes on waiting."""
        with suppress(UserError), self._stored() as stored:
            if stored["waiting"]:
                with audit.acting() as act:
                    for at, who, action, changes in from_json(stored["waiting"]):
                        act.note(action, None, [Change(*each) for each in changes])
                        act.events[-1] |= {"at": at, "who": who}
                stored["waiting"] = []
