"""They only have to run. No figure is judged here."""

import subprocess
import sys
from pathlib import Path


def test_every_benchmark_runs_at_toy_size(public_data):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", "--toy"],
        cwd=Path(__file__).parent.parent, capture_output=True, encoding="utf-8",
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("## ") == done.stdout.count("peak of") == 10
