"""An objection wins, and an erased patient stays erased."""

import errno
import json
import pickle
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa

from device.errors import Question, UserError, explain
from device.link.journal import Conditions
from device.profile import load_profile
from device.recording import Origin
from engine.base.home import Home
from engine.base.progress import Progress
from engine.base.saving import write_csv, write_whole
from engine.datasets.dataset import Dataset, ImportOptions, Kind, Sample
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.task import make_task
from engine.lab.bench_state import Start
from engine.lab.cohort import Cohort
from engine.records import models, seals
from engine.records.backup.restrictions import Restrictions
from engine.records.db import schema
from engine.records.patient import Consent
from engine.records.tombstones import Tombstones
from engine.studies.design import Design
from engine.studies.identifiers import without_identifiers
from engine.studies.lifecycle import begin_study
from engine.studies.listing import FROM_RECORDS
from engine.studies.splits import Validation
from tests.conftest import ROOT
from tests.filing import breath, enrol, enrol_cohort, file_test, plan_import
from tests.on_disk import decrypted
from tests.servers import PASSWORD
from tests.signed_in import signed_in_lab

NAME = "Zebedee Unique"


@pytest.fixture
def lab():
    with closing(signed_in_lab(Home.locate())) as station:
        yield station


def withdraw(station, patient):
    return station.patients.edit(patient, replace(patient, consent=Consent.WITHDRAWN))


def erase(station, patient):
    return station.erasure.erase(withdraw(station, patient), patient.study_code)


def holding(text, *folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in decrypted(path)]


def bring_in(station, path):
    station.imports.carry_out(plan := plan_import(station, path), Progress())
    return plan


def killed(station, action):
    """In a process of its own, which dies at the first step of progress."""
    script = f"""
import os, pathlib
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.cohort import Cohort
from tests.signed_in import signed_in_lab
station, progress, Path = signed_in_lab(Home.locate()), Progress(), pathlib.Path
progress.advance = lambda *_: os.kill(os.getpid(), 9)
{action}"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == -signal.SIGKILL


@pytest.mark.parametrize("consent", [None, Consent.REFUSED, Consent.WITHDRAWN])
def test_no_test_starts_without_consent_as_the_records_have_it(lab, consent):
    stale = enrol(lab, "A")
    lab.patients.edit(stale, replace(stale, consent=consent))
    for patient in (stale, replace(stale, id="")):
        with pytest.raises(UserError, match="no test may start"):
            lab.bench.run(Start(None, patient, Conditions()))


def test_an_objection_in_a_list_wins(lab, tmp_path):
    enrol_cohort(lab, 3)
    enrol(lab, "P3", consent=Consent.WITHDRAWN)
    rows = "code,consent\nP0,withdrawn\nP1,no\nP2,yes\nP3,yes\nP4,yes\nP4,no\nP5,no\nP5,yes"
    (tmp_path / "list.csv").write_text(rows)
    assert "P3 (consent)" in str(bring_in(lab, tmp_path / "list.csv").notes)
    assert [p.study_code for p in lab.records.patients.everyone() if not p.objects] == ["P2"]
    assert [test.patient.study_code for test in lab.cohorts.select(Cohort()).tests] == ["P2"]


def test_a_study_runs_again_only_with_consent_and_erasure_knows_the_copy(
    lab, breathprint, tmp_path, monkeypatch
):
    patients = enrol_cohort(lab, 8)
    task = make_task(lab.cohorts.read(Cohort(), ImportOptions(), Progress()))
    design = Design(("response+lda",), Validation(count=1))
    study = begin_study(tmp_path / "first", FROM_RECORDS, task, design).folder / "study.json"
    assert "signed in" in breathprint("study", study, "--out", tmp_path / "no", status=2).stderr
    monkeypatch.setattr("cli.study._credentials", lambda: ("Tester", ""))
    breathprint("study", study, "--out", tmp_path / "copy", "--jobs", 1)
    withdrawn = withdraw(lab, patients[0])
    assert (
        "no consent of 1" in breathprint("study", study, "--out", tmp_path / "no", status=2).stderr
    )
    assert str(tmp_path / "copy") in lab.erasure.erase(withdrawn, withdrawn.study_code)[0]
    monkeypatch.setenv("BREATHPRINT_HOME", str(tmp_path / "another PC"))
    assert "that lab's" in breathprint("study", study, "--out", tmp_path / "no", status=2).stderr
    old = shutil.copytree(ROOT / "tests/stored/0.2.1/lab", tmp_path / "not yet upgraded")
    monkeypatch.setenv("BREATHPRINT_HOME", str(old))
    assert "no account" in breathprint("study", study, "--out", tmp_path / "no", status=2).stderr
    assert not (tmp_path / "no").exists()


def test_a_replacement_pc_keeps_erasure_withdrawal_and_blinding(lab, tmp_path):
    gone, objector, _ = enrol_cohort(lab, 3)
    old = lab.backups.make(by_request=True)
    erase(lab, gone)
    withdraw(lab, objector)
    lab.blinding.begin()
    lab.close()
    with closing(signed_in_lab(Home(tmp_path / "new PC"))) as new:
        new.backups.restore(old, Progress())
        consents = {p.study_code: p.consent for p in new.records.patients.everyone()}
        assert consents == {"P1": "withdrawn", "P2": "given"} and new.records.is_blinded()
        assert new.records.erased().holds("code", "p0") and not seals.breaks(new.records.database)


def test_a_backup_from_the_future_is_neither_newest_nor_keeps_one_due(lab):
    patient = enrol(lab, "A")
    first = lab.backups.make()
    first.rename(first.with_name(first.name.replace(" 20", " 21", 1)))
    erase(lab, patient)
    assert lab.backups.is_due()
    newest = lab.backups.make()
    assert lab.backups.all()[0].path == newest and not lab.backups.is_due()


def test_no_import_brings_an_erased_patient_back(station, tmp_path):
    gone, stays = enrol_cohort(station, 2)
    station.cohorts.export(Cohort(), tmp_path / "export", Progress())
    (tmp_path / "list.csv").write_text("code,consent\n p0,yes\nP7,yes")
    erase(station, gone)
    for source in ("export", "list.csv"):
        assert "as the patient was erased" in str(bring_in(station, tmp_path / source).notes)
    plan = station.imports.preview_files([tmp_path / "export/00001.csv"], stays, Progress()).plan
    assert plan.is_empty and "were erased" in plan.notes[0]
    assert {p.study_code for p in station.records.patients.everyone()} == {"P1", "P7"}


@pytest.mark.soak
def test_erasure_reaches_every_backup_and_what_a_kill_left(lab, tmp_path):
    patient = enrol(lab, "A", "x", name=NAME)
    file_test(lab, patient)
    backup = lab.backups.make()
    killed(lab, f"station.backups._ready_for_restore = lambda p: p.advance()\n"
                f"station.backups.restore(Path({str(backup)!r}), progress)")  # fmt: skip
    killed(lab, f"station.cohorts.export(Cohort(), Path({str(tmp_path / 'out')!r}), progress)")
    assert len(holding(NAME, lab.home.root)) == 3 and not (tmp_path / "out").exists()
    assert list(tmp_path.glob("out*")) and lab.catch_up().problems == []
    assert len(holding(NAME, lab.home.root)) == 2 and not list(tmp_path.glob("out*"))
    assert str(tmp_path / "out") in erase(lab, patient)[0]
    assert holding(NAME, lab.home.root) == [] and backup.exists()


def test_another_station_clears_its_own_backups(open_station):
    one, other = open_station(), open_station("other")
    patient = enrol(one, "A", name=NAME)
    other.catch_up()
    other.backups.make()
    erase(one, patient)
    other.catch_up()
    assert holding(NAME, other.home.root) == [] and other.backups.all()


def test_a_backup_of_an_earlier_release_is_cleared_too(tmp_path):
    home = Home(shutil.copytree(ROOT / "tests/stored/0.1.0/home", tmp_path / "old"), demo=True)
    with closing(signed_in_lab(home)) as station:
        erase(station, *station.records.patients.find("测试"))
        assert station.backups.all() and holding("测试", home.root) == []


def test_backups_that_cannot_all_move_stay_where_they_are(lab, tmp_path, monkeypatch):
    enrol(lab, "A", name=NAME)
    before = {lab.backups.make(by_request=True) for _ in range(3)}
    (tmp_path / "disk").mkdir()
    copy, room = shutil.copyfile, iter([True])
    monkeypatch.setattr(
        shutil, "copyfile", lambda a, b: copy(a, b if next(room, False) else "/dev/full")
    )
    with pytest.raises(OSError) as raised:
        lab.backups.use_folder(tmp_path / "disk")
    assert f"The disk of {tmp_path / 'disk'}" in explain(raised.value)
    assert {b.path for b in lab.backups.all()} == before and not holding(NAME, tmp_path / "disk")


@pytest.mark.parametrize("words", [[], ["--subject", "Name"]])
def test_a_study_of_files_keeps_no_identifier_and_is_private(breathprint, tmp_path, words):
    rng, lines = np.random.default_rng(0), ["Name,Wer,Geb.,Nr,age,label,f1,f2,f3,f4,f5,f6"]
    for n in range(30):
        about = f"{NAME}{n},Other Person{n},19{40 + n}-03-04,{7770001 + 13 * n},{50 + n}"
        lines.append(f"{about},{n % 2}," + ",".join(map(str, rng.normal(size=6))))
    (tmp_path / "t.csv").write_text("\n".join(lines))
    data, out = [tmp_path / "t.csv", "--features", "f1:f6", "--jobs", 1, *words], tmp_path / "out"
    breathprint("study", *data, "--methods", "centroid", "--out", out)
    breathprint("train", *data, "--method", "centroid", "--out", out / "splits/model")
    assert not [text for text in (NAME, "Person", "-03-04", "7770001") if holding(text, out)]
    assert "age" in json.loads((out / "study.json").read_text())["samples"][0]["metadata"]
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (out, *out.iterdir()))


def test_subjects_that_go_by_their_names_are_numbered():
    people = ["Ann Lee", "王芳", "Bo Chen", "Eva Novak"]
    samples = tuple(Sample(f"{p} 1", str(n % 2), p, {"patient": p}) for n, p in enumerate(people))
    dataset = Dataset(Kind.TABLE, np.eye(4), tuple("abcd"), samples, subject_column="patient")
    stored = str(without_identifiers(make_task(dataset)).dataset.samples)
    assert "subject 4" in stored and not any(name in stored for name in people)


def test_restoring_an_older_backup_into_lost_records_is_no_tampering(lab):
    enrol(lab, "A")
    older = lab.backups.make(by_request=True)
    enrol(lab, "B")
    lab.close()
    lab.home.database.unlink()
    lab.backups.restore(older, Progress())
    lab.backups.make()
    assert lab.records.todos.open() == []


def test_closing_backs_up_what_is_new_and_only_that(lab):
    enrol(lab, "A")
    lab.backups.make()
    enrol(lab, "B", name=NAME)
    for _ in range(2):
        lab.catch_up()
        lab.close()
    newest, _ = lab.backups.all()
    assert NAME.encode() in decrypted(newest.path)


def test_two_previews_of_one_recording_file_it_once(open_station, tmp_path):
    one, other = open_station(), open_station("other")
    patient, path = enrol(one, "A"), tmp_path / "breath.csv"
    path.write_text(recording_csv(breath()))
    plans = [each.imports.preview_files([path], patient, Progress()).plan for each in (one, other)]
    one.imports.carry_out(plans[0], Progress())
    with pytest.raises(UserError, match="since the preview"):
        other.imports.carry_out(plans[1], Progress())
    assert len(one.records.tests.all()) == 1


def test_the_trail_shows_an_erasure_once_and_each_test_that_a_restore_removed(station, tmp_path):
    gone, stays = enrol_cohort(station, 2)
    file_test(station, gone, breath(5))
    backup = shutil.copy(station.backups.make(), tmp_path / "kept elsewhere")
    file_test(station, stays, breath(6))
    erase(station, gone)
    station.backups.restore(backup, Progress())
    actions = [event.action for event in station.records.audit.history(None)]
    assert (actions.count("Erased"), actions.count("A restore removed a test")) == (1, 1)
    assert seals.breaks(station.records.database) == []


def test_a_shortened_phase_is_known_beforehand_audited_and_kept_out_of_the_cohort(open_station):
    station, usual = open_station(demo=True), load_profile()
    station.catch_up()
    patients = enrol_cohort(station, 2, Origin.SIMULATED)
    assert station.instruments.why_no_result(usual) == ""
    assert "lasts 60 s" in station.instruments.why_no_result(replace(usual, sample_seconds=60))
    short = replace(usual, baseline_seconds=15)
    assert "baseline from 20 to 15 s" in station.instruments.why_no_result(short)
    station.instruments.save_profile(short, "default")
    assert station.records.audit.history(None)[0].changes[1].new == "15"
    test = file_test(
        station, patients[0], replace(breath(7, origin=Origin.SIMULATED), profile=short)
    )
    assert test.revision.number == 2 and test.assessment.result is None
    selection = station.cohorts.select(Cohort())
    assert len(selection.tests) == 2 and selection.left_out == {"other_setup": 1}
    assert station.cohorts.select(Cohort(setup=list(selection.setups)[1])).tests == [test]


def test_another_instruments_recordings_stay_out_of_the_cohort_and_can_be_undone(station, tmp_path):
    known, *_ = enrol_cohort(station, 3)
    for n in range(2):
        np.savetxt(tmp_path / f"{n}.csv", breath(n).values[150:, :2], delimiter=",", header="a,b")
    sheet = "file,subject,label,consent\n0.csv,P0,healthy control,yes\n1.csv,N,lung canser,yes"
    (tmp_path / "samples.csv").write_text(sheet)
    (folder := tmp_path / "in").mkdir()
    for path in tmp_path.glob("*.csv"):
        path.rename(folder / path.name)
    notes = str(bring_in(station, folder).notes)
    assert "one kind of recording" in notes and "'lung canser' for 'lung cancer'" in notes
    assert len(station.cohorts.read(Cohort(), ImportOptions(), Progress())) == 3
    import_id, what = station.imports.last()
    assert what.startswith("1 patient and 2 recordings")
    station.imports.undo(import_id, "another instrument")
    assert (
        len(station.records.tests.of(known)) == 1 and len(station.records.patients.everyone()) == 3
    )
    assert station.imports.last() is None and len(bring_in(station, folder).tests) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET who = 'somebody' WHERE action = 'audit.edited'",
        "UPDATE changes SET new = 'given' WHERE what = 'records.field.consent'",
        "DELETE FROM changes WHERE what = 'records.field.consent'",
        "DELETE FROM events WHERE action = 'audit.blinded'",
        "UPDATE events SET who = 'somebody', seal = NULL WHERE action = 'audit.edited'",
    ],
)
def test_a_changed_trail_is_found_out_without_triggers(station, request, statement):
    withdraw(station, enrol(station, "A"))
    station.blinding.begin()
    station.backups.make()
    assert station.records.todos.open() == []
    triggers = [f"{t}_no_{verb}" for t in ("events", "changes") for verb in ("update", "delete")]
    if server := station.settings.server:
        for name in triggers:
            request.getfixturevalue("mysql").run(f"DROP TRIGGER IF EXISTS {server.database}.{name}")
    with station.records.database.writing() as connection:
        for name in triggers * (not server):
            connection.exec_driver_sql(f"DROP TRIGGER {name}")
        connection.exec_driver_sql(statement)
    assert seals.breaks(station.records.database)
    station.backups.make()
    assert "changed the audit trail" in station.records.todos.open()[0].text


def test_numbers_and_a_large_card_come_back_from_a_server_as_they_went(station, demo_model):
    numbers = np.random.default_rng(0).lognormal(0, 9, 20_000).tolist()
    card = replace(demo_model.card, origin=Origin.MEASURED, reliance=(numbers,))
    for content in (b"a", b"b"):
        with station.records.audit.acting() as act:
            models.put(act, content, card)
    station.backups.restore(station.backups.make(), Progress())
    assert [model.card.reliance for model in station.records.models.all()] == [(numbers,)] * 2


def test_compaction_gives_way_to_a_busy_station_and_stays_due(open_station):
    one, other = open_station(), open_station("other")
    patient = withdraw(one, enrol(one, "A"))
    due = schema.state.select().filter_by(name=schema.UNCOMPACTED, value="yes")
    if one.settings.server:
        with other.records.database.reading() as connection:
            connection.execute(schema.patients.select())
            one.erasure.erase(patient, patient.study_code)
        assert one.records.database.rows(due)
    else:
        one.erasure.erase(patient, patient.study_code)
    other.catch_up()
    assert not one.records.database.rows(due)


def test_a_lost_server_is_not_blamed_on_the_backup(mysql, lab):
    lab.settings.move_to(server := mysql.new_database(), PASSWORD, False, Progress())
    enrol(lab, "A")

    def cut(*_):
        query = "SELECT id FROM information_schema.processlist WHERE db = %s"
        for (connection,) in mysql.run(query, server.database):
            mysql.run(f"KILL {connection}")

    (progress := Progress()).begin = cut
    with pytest.raises(UserError, match="server of the records"):
        lab.backups.make(progress=progress)


def test_no_statement_takes_a_variable_for_each_row(lab):
    ids = [str(n) for n in range(3000)]
    erased = Tombstones().marking(patient=ids, test=[f"t{n}" for n in ids])
    with lab.records.audit.acting() as act:
        act.connection.connection.driver_connection._connection.limit(9, 999)  # of variables
        Restrictions(erased, dict.fromkeys(ids, Consent.REFUSED), frozenset(ids)).impose(act)
        assert act.connection.scalar(sa.select(sa.func.count(schema.tombstones.c.mark))) == 6000


def test_migrations_import_nothing_that_may_change():
    for path in (ROOT / "engine/records/db/migrations/versions").glob("*.py"):
        assert "from engine" not in path.read_text() and "from device" not in path.read_text()


def test_messages_and_files_for_windows(tmp_path):
    question = pickle.loads(pickle.dumps(Question("Which?", "--label", ["a"])))
    assert (str(question), question.columns) == ("Which? Answer with --label.", ["a"])
    assert "Errno" not in explain(OSError(errno.ENOSPC, "No space left on device"))
    assert "close it there" in explain(PermissionError(errno.EACCES, "Access is denied", "a.csv"))
    with pytest.raises(OSError) as raised:
        write_whole(tmp_path / "absent/a.csv", "")
    assert Path(raised.value.filename).name == "a.csv"
    write_csv(tmp_path / "a.csv", "肺癌")
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf" + "肺癌".encode()
