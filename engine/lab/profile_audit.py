"""Writes into the audit trail how the instrument profiles differ from when it last did.

So it also finds those saved by the command line, edited by hand, or saved during an outage.
"""

import json
import threading
from collections.abc import Iterator
from typing import Any

from device.messages import Message, listed
from device.profile import profile_paths, read_profile
from engine.base.home import Home
from engine.base.saving import replacing
from engine.lab.profiles import list_profiles
from engine.records.audit import Audit
from engine.records.entries import Change

_FILE = "audited profiles.json"
_comparing = threading.Lock()


def _differences(old: Any, new: Any, path: str = "") -> Iterator[Change]:
    """Each under a path such as sensors.3.scale."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old, 1)), dict(enumerate(new, 1))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}")
    elif old != new:
        yield Change(path[1:65], *("" if value is None else str(value) for value in (old, new)))


def _last_audited(home: Home) -> dict[str, Any]:
    """At first, those that come with the program."""
    try:
        return dict(json.loads((home.root / _FILE).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        built_in = profile_paths()
        return json.loads(json.dumps({s: read_profile(p).to_dict() for s, p in built_in.items()}))


def audit_profiles(home: Home, audit: Audit, saved: str = "") -> None:
    """`saved` is the file that the signed-in person has just saved. Others were only found so."""
    with _comparing:
        before, profiles = _last_audited(home), list_profiles(home)[0]
        now = json.loads(json.dumps({stem: each.to_dict() for stem, each in profiles.items()}))
        if now == before:
            return
        with replacing(home.root / _FILE) as partial, audit.acting() as act:
            partial.write_text(json.dumps(now))
            for stem in before | now:
                old, new = before.get(stem), now.get(stem)
                if old == new:
                    continue
                changed = [Change(Message("instruments.profile"), "", (new or old or {})["name"])]
                if old and new:
                    action = Message("instruments.changed_profile")
                    changed += _differences(old, new)
                elif new:
                    action = Message("audit.profile_added")
                    names = listed((sensor.name for sensor in profiles[stem].sensors), 100)
                    changed.append(Change(Message("audit.field.sensors"), "", names))
                else:
                    action = Message("audit.profile_gone")
                if stem != saved:
                    how = Message("audit.found_so")
                    changed.append(Change(Message("audit.field.how"), "", how))
                act.note(action, None, changed)
