"""Opening, moving, backing up, restoring and erasing."""

import logging
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import keyring.backends.fail
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from device.errors import UserError
from device.recording import Origin
from engine.base.home import Home
from engine.base.log import start_log
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import make_task
from engine.lab.cohort import Cohort
from engine.models.storage import model_file
from engine.models.training import train
from engine.records.db import schema
from engine.records.db.database import OnServer
from engine.records.db.upgrade import upgrade
from engine.records.entries import Server
from engine.records.patient import Consent
from engine.studies.design import Design
from engine.studies.lifecycle import begin_study
from engine.studies.splits import Validation
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import FULL, breath, enrol, enrol_cohort, file_test, leave_journal
from tests.on_disk import decrypted, kept_inside
from tests.servers import PASSWORD, DatabaseServer
from tests.signed_in import signed_in_lab

FIRST_RELEASE = Path(__file__).parents[2] / "stored/0.1.0/home"


@pytest.fixture
def local(tmp_path):
    stations = []

    def start(name="odd ?% 名", demo=False):
        stations.append(signed_in_lab(Home(tmp_path / name, demo)))
        return stations[-1]

    yield start
    for station in stations:
        station.close()


def contents(station):
    tests = station.records.tests
    readings = [tests.recording(test.id).values.tobytes() for test in tests.all()]
    return set(station.records.patients.everyone()), tests.all(), readings


def differences(station):
    with station.records.database.reading() as connection:
        return compare_metadata(MigrationContext.configure(connection), schema.metadata)


def test_the_migrations_build_the_schema_after_a_backup(local, tmp_path):
    shutil.copytree(FIRST_RELEASE, tmp_path / "old")
    station = local("old", demo=True)
    assert differences(station) == []
    (backup,) = station.backups.all()
    with closing(sqlite3.connect(backup.path)) as connection:
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]


def test_no_migration_without_its_backup(local, tmp_path):
    shutil.copytree(FIRST_RELEASE, tmp_path / "old")
    station = local("old", demo=True)
    station.connection.change(backup_folder=str(tmp_path / "unplugged/backups"))
    assert "cannot be reached" in station.catch_up().outage
    assert station.home.database.read_bytes() == (FIRST_RELEASE / "records.sqlite").read_bytes()


@pytest.mark.parametrize("harm", ["scrambled", "one page", "emptied", "deleted"])
def test_a_damaged_database_is_refused_untouched_and_a_backup_replaces_it(local, harm):
    station = local()
    enrol_cohort(station, 2)
    before, backup, path = contents(station), station.backups.make(), station.home.database
    station.close()
    whole = path.read_bytes()
    damaged = {
        "scrambled": b"scrambled" * 999,
        "one page": whole[:4096] + b"\xff" * 4096 + whole[8192:],
    }.get(harm, b"")
    path.unlink() if harm == "deleted" else path.write_bytes(damaged)
    station = local()
    assert "a backup in Settings" in station.catch_up().outage
    assert not path.exists() if harm == "deleted" else path.read_bytes() == damaged
    station.backups.restore(backup, Progress())
    assert contents(station) == before
    aside = [p for p in path.parent.glob("unusable*") if p.stat().st_size]
    assert [kept_inside(p)[p.name] for p in aside] == [damaged] * bool(damaged)


def test_damage_among_the_readings_does_not_stop_a_restore(local):
    station = local()
    enrol_cohort(station, 2)
    before, backup, path = contents(station), station.backups.make(), station.home.database
    station.close()
    query = sa.text("SELECT rootpage FROM sqlite_master WHERE name = 'pieces'")
    ((page,),) = station.records.database.rows(query)
    station.connection.close()
    with path.open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(bytes(4096))
    with pytest.raises(UserError, match="damaged"):
        station.backups.make()
    station.backups.restore(backup, Progress())
    assert contents(station) == before and len(list(path.parent.glob("unusable*"))) == 1


def test_a_backup_of_either_kind_restores_into_either_kind(station, local, mysql):
    file_test(station, station.patients.register(FULL))
    before, backup = contents(station), station.backups.make()
    on_server = local("server")
    on_server.settings.move_to(mysql.new_database(), PASSWORD, False, Progress())
    for target in (station, local(), on_server):
        later = enrol(target, "later")
        target.backups.restore(backup, Progress())
        assert contents(target) == before
        assert target.records.audit.history(later.id) and target.records.audit.history(FULL.id)
        assert target.backups.all()[0].occasion == "before a restore"


def test_a_file_that_is_no_backup_changes_nothing(station, tmp_path):
    enrol(station, "A")
    before = contents(station)
    for content in (b"", b"a letter" * 200):
        (tmp_path / "wrong").write_bytes(content)
        with pytest.raises(UserError, match="The backup wrong"):
            station.backups.restore(tmp_path / "wrong", Progress())
    assert contents(station) == before


def test_backups_rotate_in_the_folder_that_the_lab_chooses(local, tmp_path):
    station = local()
    assert not station.backups.is_due()
    test = file_test(station, enrol(station, "A"))
    assert station.backups.is_due()
    first = station.backups.make(by_request=True)
    assert not station.backups.is_due()
    for hours in range(12, 500 * 24, 12):
        moment = datetime.now(UTC) - timedelta(hours=hours)
        (first.parent / f"records {moment:%Y%m%dT%H%M%S%f}Z automatic.sqlite").touch()
    (tmp_path / "disk").mkdir()
    station.backups.use_folder(tmp_path / "disk")
    newest = station.backups.make()
    kept = station.backups.all()
    assert kept[0].path == newest and kept[1].occasion == "by request" and 18 <= len(kept) <= 21
    assert len({f"{backup.made_at:%Y%m}" for backup in kept}) == 12
    assert tmp_path / "disk" in newest.parents and not list(first.parent.iterdir())
    for path in (newest, newest.parent, station.home.database, station.home.root):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    with station.records.database.writing() as connection:
        connection.execute(schema.pieces.update().values(content=test.id.encode()))
    with pytest.raises(UserError, match="1 test are damaged"):
        station.backups.make()
    assert station.backups.all()[1:] == kept


@pytest.mark.soak
def test_stations_copy_their_records_to_a_server_and_back(local, mysql, private_keyring):
    server, one, other, third = mysql.new_database(), local("1"), local("2"), local("3")
    enrol_cohort(one, 2)
    file_test(other, other.patients.register(FULL))
    ours, theirs = contents(one), contents(other)
    assert not one.settings.try_server(server, PASSWORD)
    assert one.settings.move_to(server, PASSWORD, True, Progress())
    assert contents(one) == ours and not one.home.database.exists()
    other.settings.move_to(server, PASSWORD, True, Progress())
    both = contents(local("1"))
    assert both[0] == ours[0] | theirs[0] and len(both[1]) == 3
    enrol(third, "unique")
    enrol(third, "p1")
    with pytest.raises(UserError, match="one study code"):
        third.settings.move_to(server, PASSWORD, True, Progress())
    assert contents(one) == both and len(local("3").records.patients.everyone()) == 2
    one.settings.move_to(None, "", True, Progress())
    assert contents(local("1")) == both
    assert list(private_keyring.passwords.values()) == [PASSWORD]
    for path in filter(Path.is_file, other.home.root.rglob("*")):
        assert b"w@rd" not in path.read_bytes()


def test_without_its_server_a_station_never_turns_to_a_local_database(local, mysql):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    server, station = mysql.new_database(), local()
    assert not station.settings.move_to(server, PASSWORD, False, Progress())
    again = local()
    assert "password" in again.catch_up().outage
    again.settings.move_to(server, PASSWORD, False, Progress())
    again.close()
    mysql.run(f"DROP DATABASE {server.database}")
    assert "does not exist" in again.catch_up().outage
    mysql.run(f"CREATE DATABASE {server.database}")
    assert "are gone" in again.catch_up().outage
    with pytest.raises(UserError, match="are gone"):
        again.settings.move_to(server, PASSWORD, False, Progress())
    (station.home.root / "settings.json").write_text("{")
    with pytest.raises(UserError, match="damaged"):
        local()
    assert not station.home.database.exists()


def test_a_connection_test_names_the_cause(local, mysql):
    server, try_server = mysql.new_database(), local().settings.try_server
    with pytest.raises(UserError, match="password is wrong"):
        try_server(server, "wrong")
    mysql.run(f"CREATE TABLE {server.database}.patients (id INT)")
    with pytest.raises(UserError, match="another program"):
        try_server(server, PASSWORD)


@pytest.mark.soak
def test_tls_is_verified(local, mysql):
    try_server = local().settings.try_server
    assert Server("db.example", "lab").needs_tls and not Server("::1", "lab").needs_tls
    server = replace(mysql.new_database(), certificate=str(mysql.certificate))
    assert try_server(server, PASSWORD) is False
    with pytest.raises(UserError, match="not trusted: Hostname mismatch"):
        try_server(replace(server, host="localhost"), PASSWORD)
    with DatabaseServer(tls=False) as plain, pytest.raises(UserError, match="offers no TLS"):
        try_server(replace(plain.new_database(), certificate=server.certificate), PASSWORD)


def test_stations_that_start_together_build_the_database_once(mysql):
    server = mysql.new_database()

    def start(_):
        with closing(OnServer(server, PASSWORD)) as database:
            upgrade(database)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(start, range(6)))
    assert len(mysql.run(f"SELECT * FROM {server.database}.alembic_version")) == 1


@pytest.mark.soak
def test_erasing_leaves_no_trace_but_the_events_and_names_what_derives(station, request, tmp_path):
    records = station.records
    others = enrol_cohort(station, 11)
    patient = station.patients.register(replace(FULL, study_code="GONE-1", notes="secret " * 999))
    recording = breath(99)
    file_test(station, patient, recording)
    station.tests.move(file_test(station, patient, breath(98)), others[1], f"not {FULL.name}")
    task = make_task(station.cohorts.read(Cohort(), ImportOptions(), Progress()))
    model = train(task, "Ours", "pca+msep", {}, jobs=IN_THIS_PROCESS)
    station.models.add(model_file(model), "Ours")
    begin_study(
        station.home.folder("studies") / "s",
        "",
        task,
        Design(("pca+msep",), Validation(count=2), {}),
    )
    station.cohorts.export(Cohort(), tmp_path / "export", Progress())
    backup = station.backups.make()
    journals = [
        leave_journal(station, patient_id=patient.id),
        leave_journal(station, study_code="gone-1"),
    ]
    elsewhere = journals[0].read_bytes()
    with pytest.raises(UserError, match="consent is withdrawn"):
        station.erasure.erase(patient, patient.study_code)
    station.patients.edit(patient, replace(patient, consent=Consent.WITHDRAWN))
    traces = station.erasure.erase(patient, patient.study_code)
    assert str(tmp_path / "export") in traces[0] and "model Ours" in traces[1]
    assert records.models.all()[0].trained_on_erased
    assert not list(station.home.root.glob("studies/s/*"))
    assert not any(path.exists() for path in journals)

    def check_gone():
        files = [station.home.database]
        if server := station.settings.server:
            mysql = request.getfixturevalue("mysql")
            tables = ", ".join(f"{server.database}.{name}" for name in schema.metadata.tables)
            mysql.run(f"FLUSH TABLES {tables} FOR EXPORT")
            files = list((mysql.folder / "data" / server.database).glob("*.ibd"))
        files += [each.path for each in station.backups.all()]
        stored = b"".join(map(decrypted, files))
        assert b"P10" in stored and breath(10, False).values[500, :4].tobytes() in stored
        for secret in ("GONE-1", "gone-1", "Zoë", "secret", "diabetes"):
            assert secret.encode() not in stored
        assert not any(recording.values[row, :4].tobytes() in stored for row in range(0, 1275, 50))
        history = station.records.audit.history(patient.id)
        assert len(history) > 5 and not any(event.changes for event in history)

    check_gone()
    journals[0].write_bytes(elsewhere)  # as on another station
    assert station.catch_up().unmatched == [] and not journals[0].exists()
    station.backups.restore(backup, Progress())
    check_gone()
    assert len(station.records.tests.of(others[1])) == 2


def test_the_log_holds_no_patient_data(tmp_path):
    handler = start_log(Home(tmp_path))
    try:
        int(FULL.name)
    except ValueError:
        logging.getLogger("gui.jobs").exception("a job failed")
        logging.getLogger("sqlalchemy.pool").error(FULL.name)
    logging.getLogger().removeHandler(handler)
    handler.close()
    text = (tmp_path / "logs/breathprint.log").read_text("utf-8")
    assert "ValueError" in text and "test_keeping.py" in text and "Zoë" not in text


def test_the_data_move_to_a_folder_that_accounts_share(tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o770)
    with closing(signed_in_lab(Home.locate())) as station:
        enrol_cohort(station, 2)
        before = contents(station)
        station.settings.share_folder(shared)
        assert "has moved" in station.catch_up().outage and not station.home.database.exists()
    monkeypatch.setenv("BREATHPRINT_HOME", str(tmp_path / "second account"))
    with closing(signed_in_lab(Home.locate())) as station:
        station.settings.share_folder(shared)
    with closing(signed_in_lab(Home.locate())) as station:
        assert contents(station) == before and station.home.root == shared
        assert stat.S_IMODE(station.home.database.stat().st_mode) == 0o660


@pytest.mark.parametrize("lost", [False, True])
def test_no_restore_undoes_an_erasure_a_withdrawal_or_blinding(local, lost):
    station = local(demo=True)
    station.catch_up()
    stays, leaves = enrol(station, "stays"), enrol(station, "leaves")
    misfiled, _ = (file_test(station, stays, breath(n, origin=Origin.SIMULATED)) for n in (0, 1))
    backup = station.backups.make()
    station.tests.move(misfiled, leaves, "swapped")
    enrol(station, "newcomer", name="Zoë")
    for patient in (stays, leaves):
        station.patients.edit(patient, replace(patient, consent=Consent.WITHDRAWN))
    backup = shutil.copy(backup, station.home.root.parent / "kept elsewhere")
    assert station.erasure.erase(leaves, leaves.study_code) == []
    station.blinding.begin()
    assert station.backups.is_due()
    station.backups.make()
    assert not station.backups.is_due()
    if lost:
        station.close()
        station.home.database.unlink()
    station.backups.restore(backup, Progress())
    (test,) = station.records.tests.all()
    assert station.records.patients.everyone() == [replace(stays, consent=Consent.WITHDRAWN)]
    assert test.id != misfiled.id and test.result.blinded and station.records.is_blinded()
    assert "Zoë".encode() not in station.home.database.read_bytes()


def test_an_unreadable_journal_holds_up_no_other_and_withdrawn_consent_is_told(local):
    station = local()
    enrol(station, "W", consent=Consent.WITHDRAWN)
    (station.home.folder("journal") / "0.journal").mkdir()
    leave_journal(station, study_code="W", started_at="9000-01-01T00:00:00+00:00")
    status = station.catch_up()
    assert not status.outage and len(status.filed) == 1
    assert "is kept" in str(status.problems) and "consent is withdrawn" in str(status.problems)
