"""What earlier releases stored still opens whole. A release's folder in stored/ is never edited."""

import csv
import json
import re
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pymysql
import pytest

from device.formats import codec_for
from device.link.journal import Conditions
from device.profile import load_profile
from device.simulator.examples import in_style
from engine.base.home import Home
from engine.base.progress import Progress
from engine.checks.check import read_checks
from engine.datasets.reader import read_dataset
from engine.lab.passwords import store_password
from engine.lab.preferences import Preferences
from engine.models.prediction import assess_paths
from engine.models.storage import load_model
from engine.records import actions, seals
from engine.records.db import schema
from engine.records.patient import Consent
from engine.reports.methods_section import methods_section
from engine.studies.study import open_study
from engine.studies.summary import summarise
from tests.filing import FULL
from tests.servers import PASSWORD
from tests.signed_in import signed_in_lab

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def release(request, tmp_path):
    """A copy, as opening the records upgrades them."""
    return shutil.copytree(STORED / request.param, tmp_path / request.param)


def of(*releases):
    return pytest.mark.parametrize("release", releases, indirect=True)


@of("0.1.0", "0.2.0")
def test_records_journal_profile_and_the_model_in_use(release):
    station = signed_in_lab(Home(release / "home", demo=True))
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
        assert not status.outage and all("consent is unknown" in p for p in status.problems)
        assert station.scorer.model_in_use().id == test.result.model_id
        assert station.scorer.assess(recording, patient).assessment == test.assessment
        assert len(records.tests.recording(status.filed[0].id).values) == 20
        assert test.number == 1 < status.filed[0].number and patient.consent_date is None


@of("0.1.0", "0.2.0")
def test_a_database_restores_as_a_backup(release, open_station):
    station = open_station(demo=True)
    station.backups.restore(release / "home/records.sqlite", Progress())
    (test,) = station.records.tests.of(*station.records.patients.find("测试"))
    assert station.records.tests.recording(test.id).values.sum() == pytest.approx(80738.8349)


@of("0.2.0")
def test_a_backup_with_particulars_history_and_an_instruments_past(release, open_station):
    station = open_station(demo=True)
    station.backups.restore(release / "backup.sqlite", Progress())
    records = station.records
    patient = records.patients.with_code(FULL.study_code)
    (test,) = records.tests.of(patient)
    assert (patient.name, patient.pack_years, patient.notes) == (FULL.name, 13, FULL.notes)
    assert (test.voided, test.conditions) == ("a leaking bag", Conditions(8, 2))
    assert records.tests.recording(test.id).values.sum() == pytest.approx(135462.895)
    assert "12.5" in str(records.audit.history(patient.id))
    assert len(records.instruments.control_runs()) == 1
    assert "a new sensor" in [revision.reason for revision in records.instruments.revisions()]


@of("0.2.0")
def test_an_auto_model_and_the_settings(release):
    model = load_model(release / "auto.bpmodel")
    ((_, assessment),) = assess_paths(model, [release / "recording.csv"])
    assert assessment.score == pytest.approx(0.9415, abs=0.002) and model.card.checks
    assert Preferences.load(Home(release / "home")).station == "bench"


@of("0.1.0", "0.2.0")
def test_a_spectra_model(release):
    ((_, assessment),) = assess_paths(
        load_model(release / "spectra.bpmodel"), [release / "spectrum.txt"]
    )
    assert assessment.result == "cancer"


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def stored(pattern):
    paths = sorted(STORED.glob(pattern))
    assert paths
    return [pytest.param(path, id=str(path.relative_to(STORED))) for path in paths]


@of("0.1.0", "0.2.0")
def test_a_study_is_described(release):
    assert "12 recordings" in methods_section(open_study(release / "study"))["Data"]


@pytest.mark.parametrize("path", stored("**/study.json"))
def test_a_study_gives_its_figures(path):
    study = open_study(path.parent)
    methods = summarise(study).methods
    assert study.finished
    for row in rows_of(path.with_name("summary.csv")):
        for rate in {"auc", "accuracy"} & {name for name, cell in row.items() if cell}:
            assert methods[row["method"]].overall[rate].value == pytest.approx(float(row[rate]))


@pytest.mark.parametrize("path", stored("**/checks.json"))
def test_a_study_keeps_its_checks(path):
    written = json.loads(path.read_bytes())["checks"]
    assert [(c.text, c.concern, c.figures, c.table) for c in read_checks(path)] == [
        (c["text"], c["concern"], c["figures"], c["table"]) for c in written
    ]


def test_a_models_card():
    card = load_model(STORED / "0.2.1/models/recordings auto.bpmodel").card
    assert (card.method, card.classes, card.subjects) == ("auto", ("control", "cancer"), 24)
    assert (card.program_version, card.settings["sensitivity"]) == ("0.2.1", 0.8)
    assert card.threshold == pytest.approx(0.63936, abs=1e-4)
    assert card.estimates["auc"].value == pytest.approx(0.89583, abs=1e-4)
    assert len(card.training_checksums) == 24 and "prevalence" in [c.kind for c in card.checks]


@pytest.mark.parametrize("path", stored("*/models/*.bpmodel"))
def test_a_model_of_each_step_gives_its_results(path):
    rows = [r for r in rows_of(path.with_name("predictions.csv")) if r["model"] == path.name]
    assessed = assess_paths(load_model(path), [path.parent / rows[0]["input"]])
    assert len(assessed) == len(rows)
    for (name, assessment), row in zip(assessed, rows, strict=True):
        assert name.endswith(row["sample"]) and assessment.result == (row["result"] or None)
        if row["score"]:
            assert assessment.score == pytest.approx(float(row["score"]), abs=1e-4)


@pytest.mark.parametrize("path", stored("*/profiles/*.json"))
def test_a_profile_of_each_style_reads_its_instrument(path):
    profile, example = load_profile(str(path)), in_style(load_profile(), path.stem)
    assert replace(profile, wire=example.wire) == example
    sent = json.loads((STORED / "0.2.1/frames.json").read_bytes())[path.stem].encode("latin-1")
    frame = codec_for(profile.wire).feed(sent)[-1]
    assert frame.values == [3] * bool(profile.wire.clock) + list(range(3, 1300, 100))


@pytest.mark.parametrize("path", stored("*/export"))
def test_a_research_export(path):
    assert len(read_dataset(path).samples) == 12


def check_the_lab(station, release):
    records = station.records
    patient = records.patients.with_code(FULL.study_code)
    (test,) = records.tests.of(patient)
    score = {"0.2.0": 0.52228, "0.2.1": 0.95414}[release.name]
    assert records.is_blinded() and patient.name == FULL.name
    assert test.assessment.score == pytest.approx(score, abs=1e-4)
    assert records.patients.with_code("P3") is None
    assert records.patients.with_code("P4").consent is Consent.WITHDRAWN
    assert len(records.tests.of(records.patients.with_code("P0"))) == 2
    assert (station.catch_up().outage, station.catch_up().problems) == ("", [])
    assert station.scorer.model_in_use().card.name == "Lab model"
    if release.name != "0.2.0":
        check_the_trail_and_tombstones(records)


def check_the_trail_and_tombstones(records):
    patient = records.patients.with_code(FULL.study_code)
    (test,) = records.tests.of(patient)
    assert (patient.pack_years, patient.notes) == (13, FULL.notes)
    assert test.conditions == Conditions(8, 2)
    assert records.tests.recording(test.id).values.sum() == pytest.approx(658.2222)
    assert "12.5" in str(records.audit.history(patient.id))
    assert "a leaking bag" in [t.voided for t in records.tests.of(records.patients.with_code("P1"))]
    assert records.patients.with_code("L1").birth_date == date(1970, 5, 6)
    assert "a new sensor" in [revision.reason for revision in records.instruments.revisions()]
    assert any("first export" in todo.text for todo in records.todos.open())
    assert records.tombstone_count() == 4
    for action in (actions.ERASED, actions.EXPORTED, actions.IMPORTED):
        assert records.database.rows(schema.events.select().where(actions.is_action(action)))
    assert "Erased" in [event.action for event in records.audit.history(None)]
    assert records.tests.layouts() == {"3 sensors (TGS2600, TGS2602 and TGS2620; #85475a)"}
    first = [each.results[-1] for each in records.tests.all()]
    assert {result.is_refusal for result in first if not result.model_id} == {False}
    assert seals.breaks(records.database) == []


@of("0.2.1")
def test_a_backup_with_a_sealed_trail_and_tombstones(release, open_station):
    station = open_station()
    station.backups.restore(release / "backup.sqlite", Progress())
    check_the_lab(station, release)


@of("0.2.1")
def test_unfiled_journals_a_labs_profile_and_its_settings(release):
    with closing(signed_in_lab(home := Home(release / "lab"))) as station:
        status = station.catch_up()
        (test,), (stray,) = status.filed, status.unmatched
        recording = station.records.tests.recording(test.id)
    assert (test.patient.study_code, test.conditions) == ("P2", Conditions(6, 1))
    assert recording.values.sum() == pytest.approx(655.6371)
    assert recording.profile == load_profile("bench", home.profiles)
    assert (recording.profile.rate_hz, len(recording.profile.sensors)) == (2, 3)
    assert stray.ticket.study_code == "P99"
    assert stray.recording.values.sum() == pytest.approx(655.1027)
    assert Preferences.load(home).station == "bench"


@of("0.2.0", "0.2.1")
def test_a_lab_that_is_blinded_and_has_erased_a_patient(release):
    with closing(signed_in_lab(Home(release / "lab"))) as station:
        check_the_lab(station, release)
        assert len(station.records.instruments.control_runs()) == 2  # one was in the journal
        station.backups.restore(station.backups.all()[-1].path, Progress())
        assert station.records.patients.with_code("P3") is None


@of("0.2.0", "0.2.1")
def test_records_on_a_server(release, mysql):
    server = mysql.new_database()
    store_password(server, PASSWORD)
    with (
        closing(
            pymysql.connect(
                user="root",
                unix_socket=str(mysql.folder / "socket"),
                database=server.database,
                client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
                autocommit=True,
            )
        ) as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute("SET foreign_key_checks = 0")
        dump = (release / "server.sql").read_text("utf-8").partition("\n")[2]
        # DELIMITER is for the command-line client only.
        cursor.execute(re.sub(r"(?m)^DELIMITER.*|(?<=;);$", "", dump))
    settings = json.loads((release / "server-settings.json").read_text())
    settings["server"] |= {"port": server.port, "database": server.database}
    (home := Home(release / "on the server")).folder()
    (home.folder() / "settings.json").write_text(json.dumps(settings))
    with closing(signed_in_lab(home)) as station:
        check_the_lab(station, release)
