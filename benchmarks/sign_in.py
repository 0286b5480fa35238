"""From the start to the sign-in screen, and from the password to the records.

Needs a screen, or Xvfb.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.program import MAIN
from engine.base.home import Home
from engine.base.keys import new_recovery_key
from engine.lab.lab import Lab

_UNTIL_SHOWN = """
import os, gui.app as g
g.follow_system_theme(app := g.start_qt(with_window=True))
(window := g.Window(g.Home.locate())).show()
app.processEvents()
os._exit(not window.entrance.sign_in.isVisible())
"""


def _times(home: Home) -> tuple[float, float]:
    began, there = time.perf_counter(), os.environ | {"BREATHPRINT_HOME": str(home.root)}
    subprocess.run([sys.executable, "-c", _UNTIL_SHOWN], env=there, cwd=MAIN.parent, check=True)
    shown = time.perf_counter()
    with closing(Lab(home)) as lab:
        lab.entrance.sign_in("Ann", "a password")
        return shown - began, time.perf_counter() - shown


def main(toy: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with closing(Lab(home := Home(Path(folder)))) as lab:
            lab.entrance.set_up("Ann", "a password", new_recovery_key())
        starts, sign_ins = zip(*(_times(home) for _ in range(1 if toy else 7)), strict=True)
    print(f"start to sign-in screen: {median(starts):.2f} s (most {max(starts):.2f} s)")
    print(f"password to open records: {median(sign_ins):.2f} s (most {max(sign_ins):.2f} s)")
