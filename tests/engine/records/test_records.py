import sqlite3
import stat
from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

import resources
from device.errors import UserError
from device.journal import Journal, Ticket
from device.profile import Phase
from device.recording import Origin
from device.sensor_array import simulate_recording
from engine.home import Home
from engine.models.assessment import NO_MODEL
from engine.records.database import open_database
from engine.records.entries import Patient, Sex
from engine.records.schema import metadata
from engine.station import Station

SIMULATED = simulate_recording(np.random.default_rng(0), True)
MEASURED = replace(SIMULATED, origin=Origin.MEASURED)


@pytest.fixture
def station():
    station = Station(Home.locate())
    with closing(station.records):
        yield station


def leave_journal(station, patient, frames):
    ticket = Ticket(patient.id)
    path = station.home.folder("journal") / f"{ticket.test_id}.journal"
    journal = Journal(path, ticket, MEASURED.profile, MEASURED.origin)
    for row in range(frames):
        journal.append(
            MEASURED.time[row], Phase(MEASURED.phase[row]), MEASURED.values[row].tolist()
        )
    journal.close("The power failed.")
    return path


def test_the_migrations_build_the_schema(tmp_path):
    engine = open_database(tmp_path / "odd ?% 名.sqlite")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    engine.dispose()


def test_patients_are_found_by_any_part_and_text_stays_text(station):
    records = station.records
    first = records.register(Patient("A-1", "Zoë 张", Sex.FEMALE, date(1961, 4, 23)))
    second = records.register(Patient("A-10", "100%'); DROP TABLE patients;--"))
    assert records.find_patients("ZOË") == records.find_patients("张 a-") == [first]
    assert records.find_patients("%") == [second]
    assert records.find_patients("a-1") == [first, second]
    with pytest.raises(UserError, match="already taken"):
        records.register(Patient(" a-1 "))


def test_raw_readings_come_back_exactly(station):
    patient = station.records.register(Patient("A"))
    test = station.records.file_test(Ticket(patient.id), MEASURED, NO_MODEL, None)
    stored = station.records.recording(test.id)
    for part in ("values", "time", "phase"):
        assert np.array_equal(getattr(stored, part), getattr(MEASURED, part))
    assert stored.profile == MEASURED.profile and station.records.tests_of(patient) == [test]
    assert stat.S_IMODE(station.home.database.stat().st_mode) == 0o600


def test_nothing_simulated_enters_the_labs_records(station):
    patient = station.records.register(Patient("A"))
    with pytest.raises(UserError, match="stay out"):
        station.records.file_test(Ticket(patient.id), SIMULATED, NO_MODEL, None)
    with pytest.raises(UserError, match="demo only"):
        station.add_model(resources.DEMO_MODEL)
    assert station.records.tests_of(patient) == station.records.models() == []


def test_a_journal_is_filed_once_even_if_it_outlives_its_commit(station):
    patient = station.records.register(Patient("A"))
    path = leave_journal(station, patient, frames=400)
    content = path.read_bytes()
    assert "now filed" in station.recover()[0] and not path.exists()
    path.write_bytes(content)
    station.recover()
    (test,) = station.records.tests_of(patient)
    assert "cut short" in test.assessment.reason and "power failed" in test.assessment.reason
    assert len(station.records.recording(test.id).values) == 400


def test_a_journal_that_cannot_be_filed_is_kept(station):
    path = leave_journal(station, Patient("never registered"), frames=10)
    assert "is kept" in station.recover()[0] and path.exists()


@pytest.mark.parametrize("cause", ["newer", "not a database"])
def test_a_newer_or_damaged_database_is_refused_and_untouched(tmp_path, cause):
    path = tmp_path / "records.sqlite"
    open_database(path).dispose()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    if cause == "not a database":
        path.write_bytes(b"scrambled" * 999)
    before = path.read_bytes()
    with pytest.raises(UserError, match=cause):
        open_database(path)
    assert path.read_bytes() == before
