"""The locked test set: who is put aside, what cannot touch them, and what the lock outlasts."""

from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from device.recording import Origin
from engine.base.home import Home
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.task import make_task
from engine.lab import studies
from engine.lab.cohort import NO_TEST_SET, Cohort
from engine.lab.locked_set import Rule
from engine.lab.studies import Request
from engine.models.storage import model_file
from engine.models.training import train
from engine.records.backup.restoring import take_in
from engine.records.backup.restrictions import Restrictions
from engine.records.entries import NotAllowed, Role
from engine.records.patient import Consent, Patient
from engine.studies.workers import IN_THIS_PROCESS
from tests.engine.records.test_study_use_cases import METHOD, begin, run
from tests.filing import breath, enrol, enrol_cohort, file_test, plan_import
from tests.servers import PASSWORD
from tests.signed_in import act_as, signed_in_lab

HALF = Rule(50, seed=1)


def propose(lab, rule=HALF, **filters):
    return lab.locked_set.propose(Cohort(**filters), rule, Progress())


def lock(lab, rule=HALF, **filters):
    lab.locked_set.put_aside(proposal := propose(lab, rule, **filters))
    return proposal.patients


def in_cohort(lab, **filters):
    return set(lab.cohorts.select(Cohort(**filters)).patients)


def refused():
    return pytest.raises(UserError, match="locked test set")


@given(st.integers(0, 60), st.integers(1, 100), st.integers(0, 10**9), st.randoms())
def test_a_draw_takes_its_share_whatever_the_order_and_the_ids(count, percent, seed, random):
    def drawn(numbers):
        return {p.study_code for p in Rule(percent, seed).draw([Patient(f"P{n}") for n in numbers])}

    assert abs(len(drawn(range(count))) - count * percent / 100) <= 0.5
    assert drawn(range(count)) == drawn(random.sample(range(count), count))


def test_a_draw_is_stratified_and_a_date_goes_by_the_first_test(station):
    old, new = "2024-01-05T12:00:00+00:00", "2024-06-05T12:00:00+00:00"
    for n in range(8):
        patient = enrol(station, f"P{n}", "cancer" if n < 2 else "control" if n < 6 else "")
        file_test(station, patient, breath(n), started_at=new if n % 2 else old)
    file_test(station, station.records.patients.with_code("P0"), breath(9), started_at=new)
    assert list(propose(station).strata.values()) == [(1, 1), (2, 2), (1, 0)]
    assert len({frozenset(propose(station, Rule(50, seed)).patients) for seed in range(4)}) > 1
    by_date = propose(station, Rule(since=date(2024, 3, 1)))
    assert {patient.study_code for patient in by_date.patients} == {"P1", "P3", "P5", "P7"}
    assert len(propose(station, Rule(), diagnoses=("Cancer",)).patients) == 2


def test_nothing_touches_them_or_their_later_tests_until_the_one_opening(open_station, tmp_path):
    lab = open_station(demo=True)
    lab.catch_up()
    everyone = set(enrol_cohort(lab, 4, Origin.SIMULATED))
    (model,), proposal = lab.models.all(), propose(lab)
    assert proposal.scored == 2
    locked = lock(lab)
    later = file_test(lab, locked[0], breath(10, False, Origin.SIMULATED))
    for test in (later, *lab.tests.of(locked[1])):
        assert (test.assessment.result, test.assessment.score) == (None, None)
    summary = lab.cohorts.summarise(Cohort(), of_everyone=True)
    assert set(summary.selection.patients) == everyone - set(locked)
    assert summary.selection.left_out == {"locked": 3}
    assert all("n = 1" in heading for heading in summary.demographics[0][2:])
    assert lab.models.track_record(model).left_out["locked"] == 2
    assert (
        len(lab.evaluations.run(model, Request(Cohort()), None, Progress()).evaluation.cases) == 2
    )
    assert lab.cohorts.export(Cohort(), tmp_path / "out", Progress()) == 2
    with refused():
        lab.tests.export_recording(later, tmp_path / "one.csv")
    with refused():
        lab.tests.move(later, summary.selection.patients[0], "to peek")
    assert not (tmp_path / "one.csv").exists()
    with pytest.raises(UserError, match="reason"):
        lab.locked_set.open(model, " ")
    opened = lab.locked_set.open(model, "the final model")
    event = lab.records.audit.history(None)[0]
    assert event.action.code == "audit.test_set_opened" and model.id[:12] in event.changes[1].new
    cases = lab.evaluations.run(model, Request(opened), None, Progress()).evaluation.cases
    assert {case.sample.subject for case in cases} == {patient.study_code for patient in locked}
    assert in_cohort(lab, test_set=NO_TEST_SET) == everyone - set(locked)
    assert lab.tests.with_id(later.id).assessment.result
    with pytest.raises(UserError, match="opened it already"):
        lab.locked_set.open(model, "again")
    assert (propose(lab).used, propose(lab).patients) == (4, [])


def test_patients_of_a_study_or_of_a_model_of_files_are_not_put_aside(station, open_station):
    enrol_cohort(station, 8)
    early = propose(station)
    task = make_task(station.cohorts.read(Cohort(), ImportOptions(), Progress()))
    model = train(task, "Ours", METHOD, {}, jobs=IN_THIS_PROCESS)
    model = replace(model, card=replace(model.card, training_patients=()))
    station.models.add(model_file(model), "Ours")
    file_test(station, new := enrol(station, "NEW", "lung cancer"), breath(20))
    assert (propose(station, Rule()).used, propose(station, Rule()).patients) == (8, [new])
    run(station, begin(station, Cohort()))
    other = open_station("other")
    assert propose(other, Rule()).used == 9
    with pytest.raises(UserError, match="just been used"):
        other.locked_set.put_aside(early)


def test_the_files_that_were_imported_are_locked_too(station, tmp_path):
    (folder := tmp_path / "in").mkdir()
    rows = [f"{n}.csv,S{n},{['control', 'cancer'][n % 2]},yes" for n in range(8)]
    (folder / "samples.csv").write_text("\n".join(["file,subject,label,consent", *rows]))
    for n in range(8):
        (folder / f"{n}.csv").write_text(recording_csv(breath(n, n % 2)))
    station.imports.carry_out(plan_import(station, folder), Progress())
    proposal, study = propose(station), begin(station, folder)
    assert propose(station).used == 8
    station.locked_set.put_aside(proposal)  # as on a station that cannot see that study
    reading = studies.read(station.connection, Request(folder), None, Progress())
    assert reading.problem.args[0].code == "lab.locked.refused" and not reading.dataset
    with refused():
        run(station, study)
    with refused():
        station.imports.undo(station.imports.last()[0], "to import them afresh")


def test_the_lock_and_its_opening_outlast_restore_and_erasure(station):
    everyone = set(enrol_cohort(station, 4))
    before = station.backups.make(by_request=True)
    gone, kept = lock(station)
    assert station.backups.is_due()
    during = station.backups.make(by_request=True)
    station.patients.edit(gone, withdrawn := replace(gone, consent=Consent.WITHDRAWN))
    station.erasure.erase(withdrawn, gone.study_code)
    station.backups.restore(before, Progress())
    assert in_cohort(station) == everyone - {gone, kept}
    assert station.overview.get().locked == 1
    station.locked_set.open(None, "the study is over")
    station.backups.restore(during, Progress())
    assert in_cohort(station) == everyone - {gone} and not station.overview.get().locked


def test_a_replacement_pc_learns_of_the_lock_from_a_newer_backup(station, tmp_path):
    enrol_cohort(station, 2)
    before = station.backups.make(by_request=True)
    lock(station, Rule())
    station.backups.make(by_request=True)
    new = signed_in_lab(Home(tmp_path / "new"))
    new.backups.restore(before, Progress())
    assert new.overview.get().locked == 2
    new.close()


def test_a_merger_keeps_both_sides_locks(station, tmp_path):
    enrol_cohort(station, 2)
    lock(station, Rule())
    other = signed_in_lab(Home(tmp_path / "second"))
    file_test(other, enrol(other, "THEIRS", "asthma"), breath(7))
    lock(other, Rule())
    take_in(station.records.audit, other.records.database, False, Restrictions(), Progress())
    other.close()
    assert station.overview.get().locked == 3 and not in_cohort(station)


@pytest.mark.soak
def test_the_lock_moves_to_a_server(mysql, tmp_path):
    lab = signed_in_lab(Home(tmp_path / "local"))
    everyone = set(enrol_cohort(lab, 4))
    locked = lock(lab)
    lab.settings.move_to(mysql.new_database(), PASSWORD, True, Progress())
    assert lab.settings.server and in_cohort(lab) == everyone - set(locked)
    lab.close()


def test_only_an_investigator_locks_and_opens(station):
    enrol_cohort(station, 2)
    proposal = propose(station, Rule())
    sets = act_as(station, Role.OPERATOR, Role.ADMINISTRATOR).locked_set
    for act in (
        lambda: propose(station),
        lambda: sets.put_aside(proposal),
        lambda: sets.open(None, "x"),
    ):
        with pytest.raises(NotAllowed):
            act()
