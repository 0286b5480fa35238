import io
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import keyring
import numpy as np
import pytest
from hypothesis import settings

import main
import resources
from engine.base.home import Home
from engine.base.progress import Progress
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.lab.simulated_cohort import write_cohort
from engine.models.storage import load_model
from engine.studies import workers
from tests.servers import PASSWORD, DatabaseServer, MemoryKeyring
from tests.signed_in import signed_in_lab

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Dozens of tests start workers, and each would import these again.
workers.PRELOADED += ["engine.models.training", "engine.estimators.features.gru_training"]

ROOT = Path(__file__).parent.parent
PROGRAM = [sys.executable, str(ROOT / "main.py")]


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("BREATHPRINT_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        thread.join(2)
        assert not thread.is_alive(), f"{thread.name} outlived the test"


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT / os.environ.get("BREATHPRINT_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set BREATHPRINT_DATA")
    return folder


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """A small simulated cohort whose classes are easy to tell apart."""
    folder = tmp_path_factory.mktemp("cohort")
    write_cohort(folder, effect=4, cancers=15, controls=15)
    return folder


@pytest.fixture(scope="session")
def cohort_task(cohort):
    return make_task(read_dataset(cohort))


@pytest.fixture(scope="session")
def spectra(tmp_path_factory):
    """36 made-up spectra in class folders. The classes differ only in the peak at m/z 1500."""
    folder, rng = tmp_path_factory.mktemp("spectra"), np.random.default_rng(0)
    mz = np.arange(500, 2500, 2.0)
    for number in range(36):
        heights = {800: 4, 1200: 8, 1500: 2 + 4 * (number % 2), 1900: 6, 2200: 5}
        signal = sum(
            rng.normal(h, 0.4) * np.exp(-(((mz - at) / 8) ** 2)) for at, h in heights.items()
        )
        path = folder / ["control", "cancer"][number % 2] / f"{number}.csv"
        path.parent.mkdir(exist_ok=True)
        points = np.column_stack([mz, 3000 / mz + signal + rng.normal(0, 0.1, len(mz))])
        np.savetxt(path, points, delimiter=",", header="M/Z,Intensity", comments="")
    return folder


@pytest.fixture(scope="session")
def demo_model():
    return load_model(resources.DEMO_MODEL)


def run_here(words):
    out, err = io.StringIO(), io.StringIO()
    with mock.patch.object(sys, "argv", ["breathprint", *words]):
        try:
            with redirect_stdout(out), redirect_stderr(err):
                status = main.main()
        except SystemExit as ended:
            status = ended.code
    return subprocess.CompletedProcess(words, status, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def breathprint():
    """Runs the program, and checks its exit status. A process of its own costs two seconds."""

    def run(*words, status=0, own_process=False):
        words = list(map(str, words))
        if own_process or "--pdf" in words:  # a report makes its own QApplication
            done = subprocess.run([*PROGRAM, *words], capture_output=True, encoding="utf-8")
        else:
            done = run_here(words)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def start_program():
    """Starts the real program in the background, and kills it after the test."""
    started = []

    def start(*words):
        command = [*PROGRAM, *map(str, words)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def copd_model(public_data, breathprint, tmp_path_factory):
    """Trained on real breath, less the people D01, D02, C01 and C02."""
    folder = tmp_path_factory.mktemp("copd")
    source = public_data / "enose/copd-breath"
    lines = (source / "samples.csv").read_text().splitlines()
    kept = [line for line in lines if not line.startswith(("D01", "D02", "C01", "C02"))]
    (folder / "samples.csv").write_text("\n".join(kept))
    for line in kept[1:]:
        shutil.copy(source / line.split(",")[0], folder)
    model = tmp_path_factory.mktemp("model") / "copd.bpmodel"
    breathprint("train", folder, "--out", model, "--set", "guided_updates=60")
    return model


@pytest.fixture
def wait_until():
    def wait(condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.005)

    return wait


@pytest.fixture(autouse=True)
def private_keyring():
    """The developer's own keyring is never touched."""
    keyring.set_keyring(ring := MemoryKeyring())
    return ring


@pytest.fixture(scope="session")
def mysql():
    with DatabaseServer() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("mysql", marks=pytest.mark.soak)])
def open_station(request, tmp_path):
    """Opens stations on one database. On SQLite they share a data folder."""
    stations, server = [], None
    if request.param == "mysql":
        server = request.getfixturevalue("mysql").new_database()

    def start(name="home", demo=False):
        stations.append(
            station := signed_in_lab(Home(tmp_path / (name if server else "home"), demo))
        )
        if server and not station.settings.server:
            station.settings.move_to(server, PASSWORD, False, Progress())
        return station

    yield start
    for station in stations:
        station.close()


@pytest.fixture
def station(open_station):
    return open_station()
