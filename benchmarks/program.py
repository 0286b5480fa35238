"""Running the real program, as a user would, with its time and memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

MAIN = Path(__file__).parent.parent / "main.py"


def _resident_megabytes(pid: int) -> float:
    """Of a process and its children, on Linux. A shared page counts once."""
    total = 0.0
    with suppress(OSError):
        usage = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2]
        total += int(usage.split()[0]) / 1024 if usage else 0
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        total += sum(_resident_megabytes(int(child)) for child in children)
    return total


def breathprint(*words: object) -> tuple[float, float]:
    """Wall seconds, and the peak megabytes of all its processes together."""
    began, peak = time.perf_counter(), 0.0
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, MAIN, *map(str, words)], stdout=quiet, stderr=quiet)
    while process.poll() is None:
        peak = max(peak, _resident_megabytes(process.pid))
        time.sleep(0.05)
    if process.returncode and not (words[0] == "predict" and process.returncode == 2):
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - began, peak


def study(data: Path, *options: object) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as out:
        seconds, _ = breathprint("study", data, *options, "--out", out)
        return pd.read_csv(Path(out, "summary.csv"), index_col="method"), seconds


def print_markdown(table: pd.DataFrame) -> None:
    print("| method |", " | ".join(table.columns), "|")
    print("|---" * (1 + len(table.columns)) + "|")
    for name, row in table.iterrows():
        print(f"| {name} |", " | ".join("–" if pd.isna(v) else f"{v:.3f}" for v in row), "|")
    print(flush=True)
