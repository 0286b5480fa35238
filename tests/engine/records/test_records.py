"""Patients, tests and the audit trail. Each test runs on SQLite and on a real server."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import sqlalchemy as sa

import resources
from device.errors import UserError
from device.link.journal import Conditions
from device.recording import Origin
from engine.records.db import schema
from engine.records.entries import Change, Conflict, Filter, Order
from engine.records.patient import Consent, Patient, Smoking
from tests.filing import FULL, breath, enrol, file_test, leave_journal
from tests.signed_in import act_as


def test_every_particular_comes_back_and_text_stays_text(station):
    patients = station.patients
    first = patients.register(FULL)
    second = patients.register(Patient("A-10", "100%'); DROP TABLE patients;--"))
    assert first == FULL
    for typed in ("ZOË", "zoe", "𠮷 a-"):
        assert patients.find(typed) == [first]
    assert patients.find("%") == [second] and patients.find("\\") == patients.find("a?") == []
    assert patients.find("a-1") == [first, second]
    with pytest.raises(UserError, match="already taken"):
        patients.register(Patient(" a-1 "), even_if_alike=True)
    assert patients.register(Patient("Ä-1"), even_if_alike=True).study_code == "Ä-1"


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"diagnosis_date": date(1950, 1, 1)}, "before the birth"),
        ({"birth_date": date(2999, 1, 1)}, "1900 and today"),
        ({"smoking": Smoking.NEVER}, "no pack-years"),
        ({"pack_years": float("nan")}, "from 0 to"),
        ({"notes": "x" * 10_001}, "at most 10,000"),
    ],
)
def test_what_cannot_be_true_is_refused(changes, complaint):
    with pytest.raises(UserError, match=complaint):
        replace(FULL, **changes).checked()


def test_filter_and_order(station):
    ten = enrol(station, "P10", "asthma", name="anna")
    two = enrol(station, "P2", name="Bo", consent=None)
    file_test(station, ten)
    find = station.records.patients.find
    assert find() == find(order=Order.CODE) == [two, ten]
    assert find(order=Order.NAME) == find(order=Order.DIAGNOSIS) == [ten, two]
    for only in (Filter.UNDIAGNOSED, Filter.NO_CONSENT, Filter.UNTESTED):
        assert find(only=only) == [two]
    assert find("p2", Filter.DIAGNOSED) == []


def test_a_likely_duplicate_is_found(station):
    patients = station.records.patients
    known = enrol(station, "P-007", name="José Li", birth_date=date(1950, 1, 2))
    assert patients.resembling(Patient("p7")) == [known]
    assert patients.resembling(Patient("X", "LI, Jose")) == [known]
    assert patients.resembling(Patient("P-070", "José Li", birth_date=date(1980, 1, 2))) == []


def test_two_editors_never_overwrite_each_other_unseen(open_station):
    one, other = open_station("one").patients, open_station("other").patients
    stored = one.register(FULL)
    one.edit(stored, replace(stored, stage="IV"))
    merged = other.edit(stored, replace(stored, notes="called back"))
    assert (merged.stage, merged.notes) == ("IV", "called back")
    with pytest.raises(Conflict, match="Stage is now 'IV'") as conflict:
        other.edit(stored, replace(stored, stage="II", name="lost?"))
    assert conflict.value.current == one.with_id(stored.id) == merged


def test_of_simultaneous_edits_exactly_one_wins(open_station):
    stations = [open_station(str(n)) for n in range(4)]
    stored = stations[0].patients.register(FULL)

    def edit(n):
        try:
            return stations[n].patients.edit(stored, replace(stored, stage=str(n)))
        except Conflict:
            return None

    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(edit, range(4)))
    assert stations[0].records.patients.with_id(stored.id) == winner


def test_the_audit_trail_says_who_changed_what(station):
    act_as(station, name="Night shift")
    records = station.records
    stored = station.patients.register(FULL)
    station.patients.edit(stored, replace(stored, consent=Consent.WITHDRAWN, pack_years=None))
    edited, registered = records.audit.history(stored.id)
    assert edited.who == "Night shift" and edited.at > registered.at
    assert edited.changes == (
        Change("Consent", "given", "withdrawn"),
        Change("Pack-years", "12.5", ""),
    )
    assert Change("Name", "", FULL.name) in registered.changes


def test_the_database_itself_refuses_to_rewrite_the_audit_trail(station, request):
    if station.settings.server and request.getfixturevalue("mysql").run("SELECT @@log_bin")[0][0]:
        pytest.skip("with binary logging, MySQL leaves triggers to its administrator")
    enrol(station, "A")
    for statement in (
        schema.events.update().values(who="x"),
        schema.changes.update().values(new="x"),
        schema.changes.delete(),
    ):
        with pytest.raises(UserError, match="append-only"), station.records.audit.acting() as act:
            act.connection.execute(statement)


def test_a_long_recording_comes_back_exactly_and_damage_shows(station):
    short = breath()
    rows = np.arange(40_000)
    long = replace(
        short, values=np.random.default_rng(0).normal(size=(len(rows), 13)), time=rows / 7.5,
        phase=np.ones(len(rows), np.int8),
    )  # fmt: skip
    test = file_test(
        station, enrol(station, "A"), long, operator="Ö", conditions=Conditions(8, 0.5)
    )
    stored = station.records.tests.recording(test.id)
    for part in ("values", "time", "phase"):
        assert np.array_equal(getattr(stored, part), getattr(long, part))
    assert stored.profile == long.profile and station.records.tests.of(test.patient) == [test]
    assert (test.operator, test.conditions, test.instrument) == (
        "Ö",
        Conditions(8, 0.5),
        "13-sensor array",
    )
    assert "Saturated" in test.findings[0]
    with station.records.database.writing() as connection:
        connection.execute(schema.pieces.delete().where(schema.pieces.c.place == 3))
    with pytest.raises(UserError, match="checksum"):
        station.records.tests.recording(test.id)


def test_moving_and_voiding_take_a_reason_and_are_audited(station):
    tests, audit = station.tests, station.records.audit
    wrong, right = enrol(station, "A"), enrol(station, "B")
    test = file_test(station, wrong)
    with pytest.raises(UserError, match="reason"):
        tests.move(test, right, " ")
    assert tests.of(wrong) == [test]
    tests.move(test, right, "bags swapped")
    with pytest.raises(UserError, match="just moved"):
        tests.set_voided(test, True, "stale")
    tests.set_voided(tests.of(right)[0], True, "leak")
    assert tests.of(wrong) == [] and tests.of(right)[0].voided == "leak"
    assert Change("Patient", "A", "B") in audit.history(wrong.id)[0].changes
    assert [e.action for e in audit.history(right.id)][:2] == ["Voided a test", "Moved a test"]


def test_nothing_simulated_enters_the_labs_records(station):
    with pytest.raises(UserError, match="stay out"):
        file_test(station, enrol(station, "A"), breath(origin=Origin.SIMULATED))
    with pytest.raises(UserError, match="demo only"):
        station.models.add(resources.DEMO_MODEL.read_bytes(), "demo")
    assert station.records.tests.all() == station.records.models.all() == []


def test_a_journal_is_filed_once_even_if_it_outlives_its_commit(station):
    patient = enrol(station, "A")
    path = leave_journal(station, patient_id=patient.id)
    content = path.read_bytes()
    assert station.catch_up().filed and not path.exists()
    path.write_bytes(content)
    station.catch_up()
    (test,) = station.records.tests.of(patient)
    assert "cut short" in test.assessment.reason and "power failed" in test.assessment.reason
    assert len(station.records.tests.recording(test.id).values) == 400


def test_a_typed_code_that_matched_nobody_waits_for_a_person(station):
    known = enrol(station, "K-1")
    leave_journal(station, study_code=" k-1")
    leave_journal(station, study_code="K-2")
    later = enrol(station, "K-2")
    status = station.catch_up()
    assert [test.patient for test in status.filed] == [known]
    (waiting,) = status.unmatched
    assert station.bench.file_under(waiting, later).patient == later
    assert station.catch_up().unmatched == []


def test_a_damaged_journal_is_kept_and_does_not_stop_the_others(station):
    (damaged := station.home.folder("journal") / "0.journal").write_text("scrambled\n")
    leave_journal(station, patient_id=enrol(station, "A").id)
    status = station.catch_up()
    assert "is kept" in status.problems[0] and damaged.exists() and len(status.filed) == 1


def test_a_station_stops_writing_once_another_has_upgraded_the_database(station):
    with station.records.database.writing() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer Breathprint"):
        enrol(station, "A")
    station.close()
    assert "newer Breathprint, and is untouched" in station.catch_up().outage
