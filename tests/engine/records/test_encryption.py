"""Nothing is in the clear, and the recovery key gets everything back."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa

from device.errors import UserError
from device.profile import load_profile
from engine.base.home import Home
from engine.base.key_file import NAMES, KeyFile, KeyFileLost
from engine.base.keys import WrongSecret, new_key, new_recovery_key, unwrap, wrap_for_recovery
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import make_task
from engine.lab.cohort import Cohort
from engine.lab.lab import Lab
from engine.lab.profiles import list_profiles, save_profile
from engine.records.db.database import LocalFile
from engine.records.entries import Account, NotAllowed, Role
from engine.records.patient import Consent
from engine.studies.design import Design
from engine.studies.lifecycle import begin_study
from engine.studies.splits import Validation
from tests.engine.records.upgrade_until_killed import account_with
from tests.filing import FULL, enrol, enrol_cohort, file_test, leave_journal
from tests.on_disk import decrypted, in_the_clear
from tests.signed_in import KEY, RECOVERY_KEY, TESTER, act_as, quick_wraps, signed_in_lab

SECRETS = "Zoë ", "zoe 张", "张𠮷", "1961-04-23"


@pytest.fixture
def pc(tmp_path):
    """Starts the program in that data folder, with nobody signed in."""
    labs = []

    def start(name="new"):
        labs.append(Lab(Home(tmp_path / name)))
        return labs[-1]

    with quick_wraps:
        yield start
    for lab in labs:
        lab.close()


@pytest.fixture
def lab(pc, tmp_path):
    with closing(signed_in_lab(Home(tmp_path / "lab"))) as lab:
        lab.patients.register(FULL)
        yield lab


def other_lab(lab):
    key, recovery_key = new_key(), new_recovery_key()
    lab.keys.set_up(key, recovery_key, {TESTER.id: account_with(key)})
    lab.connection.sign(TESTER)
    return lab, recovery_key


def names(lab):
    return {patient.name for patient in lab.records.patients.everyone()}


def test_no_file_holds_a_name_or_a_birth_date_at_any_moment(station, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    enrol_cohort(station, 6)
    patient, journals = station.patients.register(FULL), set()

    @sa.event.listens_for(sa.Engine, "commit")
    def look(connection):  # while the rollback journal and the scratch copies are there
        if connection.get_execution_options().get("begin", "BEGIN") != "BEGIN":
            journals.update(tmp_path.rglob("*-journal"))
            assert in_the_clear(tmp_path, *SECRETS) == []

    try:
        file_test(station, patient)
        station.patients.edit(patient, replace(patient, notes="edited"))
        leave_journal(station, patient_id=patient.id)
        task = make_task(station.cohorts.read(Cohort(), ImportOptions(), Progress()))
        design = Design(("pca+msep",), Validation(count=2), {})
        begin_study(station.home.folder("studies") / "s", "", task, design)
        station.backups.restore(backup := station.backups.make(), Progress())
    finally:
        sa.event.remove(sa.Engine, "commit", look)
    assert journals and in_the_clear(tmp_path, *SECRETS, KEY.hex(), RECOVERY_KEY) == []
    assert FULL.name.encode() in decrypted(backup)


def test_sqlite_spills_nothing_into_temporary_files(lab):
    assert lab.records.database.rows(sa.text("PRAGMA temp_store")) == [(2,)]  # in memory
    with closing(sqlite3.connect(lab.home.database)) as plain, pytest.raises(sqlite3.DatabaseError):
        plain.execute("SELECT * FROM patients")


def test_an_error_never_shows_the_key(lab, tmp_path):
    with pytest.raises(UserError, match="cannot take the backup") as raised:
        lab.records.database.copy_into(LocalFile(tmp_path / "nowhere/copy", KEY))
    assert KEY.hex() not in f"{raised.value} {raised.value.__cause__}"


def test_nothing_is_encrypted_with_a_key_that_is_not_on_the_disk(pc, lab):
    for each in (pc(), lab):
        with pytest.raises(UserError, match="another lab's key"):
            each.connection.unlock(new_key())
    with pytest.raises(UserError, match="has a key already"):
        lab.keys.set_up(new_key(), new_recovery_key(), {})


def test_one_file_and_the_recovery_key_bring_the_lab_to_a_new_pc(station, pc, tmp_path):
    test = file_test(station, station.patients.register(FULL))
    station.accounts.add(nurse := Account("Nurse", frozenset([Role.OPERATOR])), "her password")
    stem = save_profile(station.home, profile := replace(load_profile(), name="Ours"))
    backup, new = station.backups.make().copy(tmp_path / "on a stick"), pc()
    (cut := tmp_path / "cut").write_bytes(backup.read_bytes()[:8192] + backup.read_bytes()[12288:])
    for path, typed, cause in (
        (backup, new_recovery_key(), "does not fit"),
        (backup, RECOVERY_KEY[:-1], "typing error"),
        (cut, RECOVERY_KEY, "damaged"),
    ):
        with pytest.raises(UserError, match=cause):
            new.keys.restore_on_new_pc(path, typed, Progress())
        assert KeyFile.load(new.home) is None and not new.home.database.exists()
    new.keys.restore_on_new_pc(backup, RECOVERY_KEY.lower(), Progress())
    assert new.records.tests.all() == [test] and list_profiles(new.home)[0][stem] == profile
    assert unwrap(KeyFile.load(new.home).accounts[nurse.id]["wrapped"], "her password", nurse.id)
    assert in_the_clear(new.home.root, *SECRETS) == []
    with pytest.raises(UserError, match="has a key already"):
        pc().keys.restore_on_new_pc(backup, RECOVERY_KEY, Progress())


def test_a_restore_brings_back_lost_profiles_and_keeps_newer_ones(lab):
    def save(name, **changes):
        return save_profile(lab.home, replace(load_profile(), name=name, **changes), name)

    for name in ("lost", "broken", "edited"):
        save(name)
    backup = lab.backups.make()
    (lab.home.profiles / "lost.json").unlink()
    (lab.home.profiles / "broken.json").write_text("{")
    save("edited", rate_hz=7), save("newer")
    lab.backups.restore(backup, Progress())
    profiles, problems = list_profiles(lab.home)
    assert {"lost", "broken", "newer"} < profiles.keys() and not problems
    assert profiles["edited"].rate_hz == 7


def test_another_labs_backup_asks_for_its_recovery_key(lab, pc, tmp_path):
    (other, its_own), backup = other_lab(pc()), lab.backups.make()
    assert other.backups.needs_recovery_key(backup) and not lab.backups.needs_recovery_key(backup)
    for typed, cause in (("", "another key"), (its_own, "does not fit")):
        with pytest.raises(UserError, match=cause):
            other.backups.restore(backup, Progress(), recovery_key=typed)
    other.backups.restore(backup, Progress(), recovery_key=RECOVERY_KEY)
    assert names(other) == {FULL.name} and other.connection.key != KEY
    assert other.connection.current_account()
    with (
        closing(Lab(Home(tmp_path / "demo", True))) as demo,
        pytest.raises(UserError, match="demo"),
    ):
        demo.backups.restore(backup, Progress(), recovery_key=RECOVERY_KEY)


@pytest.mark.parametrize("harm", ["deleted", "damaged"])
def test_the_recovery_key_mends_a_lost_key_file_and_no_record_is_lost(lab, pc, tmp_path, harm):
    stick = lab.backups.make().copy(tmp_path / "stick")
    enrol(lab, "B", name="Since the backup")
    lab.connection.close()
    for path in (lab.home.root / name for name in NAMES):
        path.unlink() if harm == "deleted" else path.write_text("{")
    again = pc("lab")
    with pytest.raises(KeyFileLost):
        again.keys.set_up(new_key(), new_recovery_key(), {})
    other, theirs = other_lab(pc())
    with pytest.raises(UserError, match="does not open the records"):
        again.keys.recover(theirs, other.backups.make())
    if harm == "deleted":
        shutil.rmtree(lab.backups.folder)
        with pytest.raises(UserError, match="no encrypted backup"):
            again.keys.recover(RECOVERY_KEY)
    assert again.keys.recover(RECOVERY_KEY, stick if harm == "deleted" else None) == KEY
    assert names(again) == {FULL.name, "Since the backup"}
    assert TESTER.id in KeyFile.load(lab.home).accounts


def test_a_new_recovery_key_replaces_the_old_wherever_the_lab_can_reach(open_station, pc, tmp_path):
    one, other, issued = open_station(), open_station("other"), new_recovery_key()
    one.patients.register(FULL)
    in_reach = one.backups.make(by_request=True)
    elsewhere = in_reach.copy(tmp_path / "in a safe")
    with pytest.raises(WrongSecret):
        one.keys.issue_recovery_key(issued, "a wrong password", Progress())
    one.keys.issue_recovery_key(issued, "", Progress())
    one.backups.restore(elsewhere, Progress())
    one.catch_up()
    for lab in (one, other):
        with pytest.raises(WrongSecret):
            lab.keys.recover(RECOVERY_KEY)
        assert lab.keys.recover(issued) == KEY
    with pytest.raises(WrongSecret):
        pc("0").keys.restore_on_new_pc(in_reach, RECOVERY_KEY, Progress())
    for n, pair in enumerate([(in_reach, issued), (elsewhere, RECOVERY_KEY)]):
        (new := pc(str(n))).keys.restore_on_new_pc(*pair, Progress())
        assert names(new) == {FULL.name}
    with pytest.raises(NotAllowed):
        act_as(one, Role.INVESTIGATOR).keys.issue_recovery_key(issued, "", Progress())


def test_a_backup_that_an_erasure_rewrote_still_restores_alone(lab, pc):
    enrol(lab, "B", name="Stays")
    backup = lab.backups.make(by_request=True)
    lab.patients.edit(FULL, withdrawn := replace(FULL, consent=Consent.WITHDRAWN))
    lab.erasure.erase(withdrawn, FULL.study_code)
    assert b"Stays" in decrypted(backup) and FULL.name.encode() not in decrypted(backup)
    (new := pc()).keys.restore_on_new_pc(backup, RECOVERY_KEY, Progress())
    assert names(new) == {"Stays"}


def test_records_and_backups_follow_a_key_that_the_pc_takes_on(lab, pc):
    backup, key, recovery_key = lab.backups.make(), new_key(), new_recovery_key()
    lab.keys.adopt(key, wrap_for_recovery(key, recovery_key), {})
    (again := pc("lab")).keys.recover(recovery_key)
    assert again.backups.encrypt_copies() == [] and names(again) == {FULL.name}
    for path in (backup, lab.home.database):
        assert FULL.name.encode() in decrypted(path, key)
