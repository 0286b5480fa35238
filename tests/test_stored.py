"""What earlier releases stored still opens whole. A release's folder in stored/ is never edited."""

import csv
import shutil
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from device.journal import Conditions
from device.profile import load_profile
from engine.home import Home
from engine.models.prediction import assess_paths
from engine.models.storage import load_model
from engine.preferences import Preferences
from engine.progress import Progress
from engine.station import Station
from engine.studies.narrative import methods_section
from engine.studies.study import open_study
from engine.studies.summary import summarise
from tests.filing import FULL

STORED = Path(__file__).parent / "stored"
RELEASES = sorted(path.name for path in STORED.iterdir())


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "release")


def test_records_journal_profile_and_the_model_in_use(release):
    station = Station(Home(release / "home", demo=True))
    with closing(station):
        records = station.records
        (patient,) = records.patients.find("测试")
        (test,) = records.tests.of(patient)
        recording = records.tests.recording(test.id)
        assert patient.birth_date == date(1961, 4, 23)
        assert test.assessment.votes == {"control": 1, "cancer": 10}
        assert recording.values.sum() == pytest.approx(80738.8349)
        assert recording.profile == load_profile("bench", station.home.profiles)
        status = station.catch_up()
        assert (status.outage, status.problems) == ("", [])
        assert station.scorer.model_in_use().id == test.result.model_id
        assert station.scorer.assess(recording, patient).assessment == test.assessment
        assert len(records.tests.recording(status.filed[0].id).values) == 20


def test_a_database_restores_as_a_backup(release, open_station):
    station = open_station(demo=True)
    station.keeper.restore(release / "home/records.sqlite", Progress())
    (test,) = station.records.tests.of(*station.records.patients.find("测试"))
    assert station.records.tests.recording(test.id).values.sum() == pytest.approx(80738.8349)


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True)
def test_a_backup_with_particulars_history_and_an_instruments_past(release, open_station):
    station = open_station(demo=True)
    station.keeper.restore(release / "backup.sqlite", Progress())
    records = station.records
    patient = records.patients.with_code(FULL.study_code)
    (test,) = records.tests.of(patient)
    assert (patient.name, patient.pack_years, patient.notes) == (FULL.name, 13, FULL.notes)
    assert (test.voided, test.conditions) == ("a leaking bag", Conditions(8, 2))
    assert records.tests.recording(test.id).values.sum() == pytest.approx(135462.895)
    assert "12.5" in str(records.audit.history(patient.id))
    assert len(records.instruments.control_runs()) == 1
    assert "a new sensor" in [revision.reason for revision in records.instruments.revisions()]


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True)
def test_an_auto_model_and_the_settings(release):
    model = load_model(release / "auto.bpmodel")
    ((_, assessment),) = assess_paths(model, [release / "recording.csv"])
    assert assessment.score == pytest.approx(0.9415, abs=0.002) and model.card.checks
    assert Preferences.load(Home(release / "home")).station == "bench"


def test_a_spectra_model(release):
    ((_, assessment),) = assess_paths(
        load_model(release / "spectra.bpmodel"), [release / "spectrum.txt"]
    )
    assert assessment.result == "cancer"


def test_a_study(release):
    study = open_study(release / "study")
    methods = summarise(study).methods
    assert study.finished and "12 recordings" in methods_section(study)["Data"]
    with (study.folder / "summary.csv").open() as file:
        stored = {row["method"]: float(row["auc"]) for row in csv.DictReader(file)}
    assert {name: own.overall["auc"].value for name, own in methods.items()} == pytest.approx(
        stored
    )
