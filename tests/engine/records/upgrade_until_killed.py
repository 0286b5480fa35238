"""Upgrades the lab in a folder, and kills itself at the given step, if it gets that far.

A step is a change to the names in a folder, or a few hundred of SQLite's own instructions.
"""

import os
import signal
import sys
from pathlib import Path

import apsw

from engine.base.dates import now
from engine.base.home import Home
from engine.base.key_file import KeyFile
from engine.base.keys import new_key, wrap
from engine.lab.lab import Lab
from engine.records.accounts import Credentials
from tests.signed_in import RECOVERY_KEY, TESTER, quick_wraps


@quick_wraps
def upgraded(home):
    lab = Lab(home)
    if KeyFile.load(home):
        lab.keys.recover(RECOVERY_KEY)
    else:
        lab.keys.set_up(key := new_key(), RECOVERY_KEY, {TESTER.id: account_with(key)})
    lab.connection.sign(TESTER)
    return lab


def account_with(key):
    return Credentials(TESTER, wrap(key, "", TESTER.id), changed_at=now()).to_row()


def run(folder, file_step, sql_step):
    """Returns how many steps of each kind there were."""
    counts = [0, 0]

    def step(kind, last):
        counts[kind] += 1
        if counts[kind] == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return False  # or SQLite would stop

    def audit(event, _):
        if event in ("os.rename", "os.remove", "os.utime"):
            step(0, file_step)

    sys.addaudithook(audit)
    apsw.connection_hooks.append(lambda c: c.set_progress_handler(lambda: step(1, sql_step), 200))
    upgraded(Home(Path(folder))).catch_up()
    return counts


if __name__ == "__main__":
    for line in sys.stdin:  # a fork for each, as starting Python takes longer than an upgrade
        *steps, folder = line.rstrip("\n").split(" ", 2)
        if not os.fork():
            print(*run(folder, *map(int, steps)), flush=True)
            os._exit(0)
        if status := os.wait()[1]:
            print("killed" if status == signal.SIGKILL else "failed", flush=True)
