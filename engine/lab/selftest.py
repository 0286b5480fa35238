"""The selftest: runs every part of the engine once, to show that an installation works."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from device.link.journal import Conditions
from device.link.link import Link
from device.messages import Message
from device.profile import load_profile
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from engine.base.home import Home
from engine.base.keys import new_recovery_key
from engine.base.saving import check_empty
from engine.datasets.dataset import Kind
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.lab import selftest_parts as parts
from engine.lab.bench_state import BenchState, Outcome
from engine.lab.lab import Lab
from engine.lab.simulated_cohort import write_cohort
from engine.methods.options import resolve_methods
from engine.methods.table import DEFAULT_METHOD
from engine.models.prediction import assess_paths
from engine.models.storage import load_model, model_in, save_model
from engine.models.training import train
from engine.records.patient import Consent, Patient
from engine.studies.design import Design
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.splits import Validation
from engine.studies.workers import IN_THIS_PROCESS


class Failure(Exception):
    pass


def check(holds: bool, claim: str) -> str:
    if not holds:
        raise Failure(claim)
    return claim


def run_selftest(folder: Path, port: str | None = None, keep: Path | None = None) -> Iterator[str]:
    """Yields each claim as it is seen to hold. It leaves a finished study in `folder`/study.

    `keep` becomes the data folder of a lab, whose password and recovery key are among the claims.
    """
    if keep:
        check_empty(keep)
    yield from _breath_test(folder, port)
    write_cohort(folder / "cohort", effect=4, cancers=20, controls=20)
    task = make_task(read_dataset(folder / "cohort"))
    design = Design(
        resolve_methods(["breath", "auto"], task.dataset.kind),
        Validation(count=2),
        {"updates": 100},
    )
    summary = run_study(begin_study(folder / "study", "cohort", task, design), jobs=2)
    accuracy = np.mean([own.overall["accuracy"].value for own in summary.methods.values()])
    yield check(bool(accuracy > 0.75), Message("selftest.study"))
    model = train(task, "selftest", DEFAULT_METHOD[Kind.RECORDINGS], {}, jobs=IN_THIS_PROCESS)
    save_model(model, folder / "model")
    values = task.dataset.values
    same = load_model(folder / "model").score(values) == model.score(values)
    yield check(same, Message("selftest.saved_model"))
    yield check(parts.imports_spectra(folder), Message("selftest.spectrum"))
    yield check(parts.reads_workbooks() and parts.speaks_modbus(), Message("selftest.libraries"))
    yield check(parts.migrates_records(folder), Message("selftest.migration"))
    home, password, key = Home(keep or folder / "lab"), secrets.token_hex(6), new_recovery_key()
    encrypts = parts.encrypts_a_lab(home, password, key, Home(folder / "new pc"))
    yield check(encrypts, Message("selftest.encryption"))
    if keep:
        yield Message(
            "selftest.kept", folder=keep, account=parts.ACCOUNT, password=password, key=key
        )
    yield check(parts.loads_mysql_driver(folder), Message("selftest.mysql"))
    yield check(bool(name := parts.keyring_in_use()), Message("selftest.keyring", name=name))


def _breath_test(folder: Path, port: str | None) -> Iterator[str]:
    home = Home(folder / "home", demo=True)
    station = Lab(home)
    with closing(station), Simulator(Synthetic(seed=0), speed=200) as simulator:
        station.catch_up()
        patient = station.patients.register(Patient("SELFTEST", consent=Consent.GIVEN))
        with closing(Link(port := port or simulator.port, load_profile())) as link:
            link.settled.wait()
            state = BenchState(patient)
            state.follow(link)
            state.foresee(link.profile, station.instruments.why_no_result(link.profile))
            state.judge()
            ended = station.bench.run(state.start(Conditions(), anyway=True))
            assert isinstance(ended, Outcome)
            test = ended.test
    outcome = test.assessment.result or test.assessment.reason
    yield check(
        test.assessment.result is not None,
        Message("selftest.breath_test", port=port, outcome=outcome),
    )
    station = Lab(home)
    with closing(station):
        records = station.records
        yield check(records.tests.of(patient) == [test], Message("selftest.reopened"))
        (folder / "test.csv").write_text(recording_csv(records.tests.recording(test.id)), "utf-8")
        model = model_in(
            records.models.content(records.models.all()[0].id), Message("selftest.demo_model")
        )
    ((_, again),) = assess_paths(model, [folder / "test.csv"])
    yield check(again == test.assessment, Message("selftest.export"))
