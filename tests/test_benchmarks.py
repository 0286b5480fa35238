"""They only have to run. No figure is judged here."""

import subprocess
import sys

import pytest

from benchmarks.__main__ import NAMES
from tests.conftest import ROOT

ON_PUBLIC_DATA = {"gru", "spectra", "peers", "refusals", "drift", "breath_accuracy"}


@pytest.mark.soak
@pytest.mark.parametrize("name", NAMES)
def test_it_runs_at_toy_size(name, request):
    if name in ON_PUBLIC_DATA:
        request.getfixturevalue("public_data")
    command = [sys.executable, "-m", "benchmarks", "--toy", name]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) > 3
