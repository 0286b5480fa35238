"""A real Dask cluster on loopback, each part a process of its own."""

import os
import pickle
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from engine.studies import lifecycle as conduct
from engine.studies.design import Design
from engine.studies.splits import Scheme, Validation
from tests.servers import free_port

ROOT = Path(__file__).parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def start_part(tmp_path):
    with ExitStack() as running:

        def start(part, *words):
            log = running.enter_context((tmp_path / f"{part}.log").open("a"))
            command = [sys.executable, "-m", f"distributed.cli.dask_{part}", *words, *LOOPBACK]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            process = running.enter_context(
                subprocess.Popen(command, stderr=log, env=environment, cwd=tmp_path)
            )
            running.callback(process.kill)
            return process

        yield start


@pytest.mark.soak
def test_a_cluster_gives_the_local_predictions_also_when_a_worker_is_killed(
    cohort, breathprint, start_program, start_part, wait_until, tmp_path
):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    study = ["study", cohort, "--methods", "rocket+lda,gru-ae+msep", "--splits", 8]
    study += ["--set", "updates=60"]
    start_part("scheduler", "--port", str(port))
    assert (
        "no workers"
        in breathprint(*study, "--cluster", address, "--out", tmp_path / "far", status=2).stderr
    )
    workers = [start_part("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    wait_until(lambda: (tmp_path / "worker.log").read_text().count("Registered to") == 2)
    program = start_program(*study, "--cluster", address, "--out", tmp_path / "far")
    wait_until(
        lambda: program.poll() or any((tmp_path / "far/splits").glob("[0-9]*.safetensors")), 120
    )
    workers[0].kill()
    assert len(list((tmp_path / "far/splits").iterdir())) < 7
    assert program.wait(120) == 0
    breathprint(*study, "--out", tmp_path / "near")
    near, far = ((tmp_path / name / "predictions.csv").read_text() for name in ("near", "far"))
    assert near == far and near.count("\n") > 40


def test_workers_get_no_names(cohort_task, tmp_path, monkeypatch):
    sent, real = [], conduct.run_each

    def overheard(function, shared, items, _, progress):
        sent.append(pickle.dumps((shared, items)))
        return real(function, shared, items, 0, progress)

    monkeypatch.setattr(conduct, "run_each", overheard)
    samples = tuple(
        replace(s, metadata={"site": f"Clinic{n % 2}"})
        for n, s in enumerate(cohort_task.dataset.samples)
    )
    task = replace(cohort_task, dataset=replace(cohort_task.dataset, samples=samples))
    design = Design(("pca+msep",), Validation(Scheme.COLUMN, 0, "site"))
    summary = conduct.run_study(conduct.begin_study(tmp_path, "", task, design))
    assert [result.name for result in summary.results] == ["Clinic0", "Clinic1"]
    assert not any(word in sent[0] for word in (b"Clinic", b"S001", b"cancer", b"TGS2620"))
