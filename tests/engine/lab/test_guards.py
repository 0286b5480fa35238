import fnmatch
import inspect
from dataclasses import replace

import pytest

import resources
from device.recording import Origin
from engine.base.keys import WrongSecret
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import make_task
from engine.lab import studies
from engine.lab.cohort import Cohort, Exclusion
from engine.lab.use_cases import UseCases
from engine.records.entries import Conflict, Filter, NotAllowed, Order, PossibleDuplicate, Role
from engine.records.patient import Consent, Patient
from engine.studies.design import Design
from engine.studies.lifecycle import begin_study
from engine.studies.listing import FROM_RECORDS
from engine.studies.splits import Validation
from tests.filing import breath, enrol, enrol_cohort, file_test
from tests.signed_in import act_as

EXEMPT = {
    "how one gets in": "entrance.* keys.set_up keys.adopt keys.recover keys.restore_on_new_pc",
    "the station's own housekeeping, which hands out no patient's data": """
        backups.all backups.latest backups.is_due backups.make backups.make_if_behind
        backups.check_trail backups.copies backups.encrypt_copies backups.delete_partial_copies
        backups.scrub backups.key_of backups.needs_recovery_key erasure.clear_leftovers
        models.get_ready patients.prepare_demo definition.last_known definition.remembered""",
    "what it files goes through the view": "bench.recover",
    "called by `restore`, or with the recovery key": "backups.put_in_place",
    "plain files need no account; tested below": "evaluations.run evaluations.export",
}
ONLY = {
    Role.OPERATOR: """patients.register bench.run bench.record_consent bench.file_under
        bench.discard""",
    Role.INVESTIGATOR: """cohorts.* imports.* locked_set.* models.use models.add models.save
        tests.export_recording tests.score_again instruments.accept""",
    Role.ADMINISTRATOR: """accounts.all accounts.add accounts.change blinding.end blinding.unblind
        erasure.erase backups.restore backups.use_folder settings.* todos.tick_off""",
}


def use_cases(lab):
    return {
        f"{group}.{name}": getattr(cases, name)
        for group, cases in vars(lab).items()
        if isinstance(cases, UseCases)
        for name, _ in inspect.getmembers(type(cases), inspect.isfunction)
        if not name.startswith("_")
    }


def matching(names, patterns):
    found = [fnmatch.filter(names, pattern) for pattern in patterns.split()]
    assert all(found), "a pattern names no use case"
    return {name for each in found for name in each}


def is_refused(use_case):
    """Before it has looked at any argument."""
    try:
        use_case(*[None] * len(inspect.signature(use_case).parameters))
    except Exception as error:
        return isinstance(error, NotAllowed)
    return False


def test_every_use_case_is_guarded_or_exempt_for_a_reason(station):
    station.entrance.sign_out()
    cases = use_cases(station)
    guarded = cases.keys() - matching(cases, " ".join(EXEMPT.values()))
    assert not [name for name in sorted(guarded) if not is_refused(cases[name])]


@pytest.mark.parametrize("role", Role)
def test_no_other_role_stands_in(station, role):
    cases = use_cases(act_as(station, *set(Role) - {role}))
    assert not [name for name in matching(cases, ONLY[role]) if not is_refused(cases[name])]


def test_only_an_investigator_enters_a_diagnosis(station):
    patient = enrol(act_as(station, Role.OPERATOR), "P1")
    with pytest.raises(NotAllowed):
        station.patients.edit(patient, replace(patient, stage="II"))
    with pytest.raises(NotAllowed):
        enrol(station, "Q7", diagnosis="lung cancer")
    assert station.patients.edit(patient, replace(patient, name="Jo")).name == "Jo"


def test_unblinding_erasing_and_restoring_ask_for_the_password_again(station):
    patient, backup = enrol(station, "P1", consent=Consent.WITHDRAWN), station.backups.make()
    station.blinding.begin()
    deeds = {
        "a": lambda: station.blinding.end("over", "a guess"),
        "b": lambda: station.blinding.unblind(patient, "urgent", "a guess"),
        "c": lambda: station.erasure.erase(patient, "P1", "a guess"),
        "d": lambda: station.backups.restore(backup, Progress(), "a guess"),
    }
    for name, deed in deeds.items():
        act_as(station, name=name)
        with pytest.raises(WrongSecret):
            deed()
    assert station.records.is_blinded() and station.patients.find() == [patient]


def test_in_blinded_mode_each_role_gets_only_what_it_may_see(open_station):
    lab = open_station(demo=True)
    lab.models.use(lab.models.add_file(resources.DEMO_MODEL))
    patient = enrol(lab, "P1", name="Jo Doe", diagnosis="mesothelioma", histology="epithelioid")
    test, model = file_test(lab, patient, breath(0, True, Origin.SIMULATED)), lab.models.all()[0]
    lab.blinding.begin()
    lab.blinding.unblind(patient, "urgent")

    def seen():
        tests = [*lab.tests.of(patient), lab.tests.with_id(test.id)]
        lists = [lab.patients.find(), lab.patients.with_id(patient.id), lab.patients.diagnoses()]
        text = repr([lists, [t.patient for t in tests], lab.trail.of(patient)])
        return any(t.assessment.result or t.assessment.score for t in tests), "theli" in text

    assert seen() == (True, True)
    for role, expected in zip(Role, [(False, False), (False, True), (True, False)], strict=True):
        act_as(lab, role)
        assert seen() == expected
        assert lab.models.track_record(model).left_out == {Exclusion.BLINDED: 1}
    act_as(lab, Role.OPERATOR)
    for wanted in ({"only": Filter.DIAGNOSED}, {"order": Order.DIAGNOSIS}):
        with pytest.raises(NotAllowed):
            lab.patients.find(**wanted)
    shown = lab.patients.with_id(patient.id)
    assert not lab.patients.edit(shown, replace(shown, notes="one")).diagnosis
    with pytest.raises(Conflict) as conflict:
        lab.patients.edit(shown, replace(shown, notes="two"))
    with pytest.raises(PossibleDuplicate) as alike:
        lab.patients.register(Patient("P2", "Jo Doe"))
    assert not (conflict.value.current.diagnosis or alike.value.other.diagnosis)
    assert not file_test(lab, shown, breath(1, True, Origin.SIMULATED)).patient.diagnosis
    assert lab.records.patients.with_id(patient.id).diagnosis == "mesothelioma"


def test_a_study_of_the_records_is_for_investigators_alone(station, tmp_path):
    enrol_cohort(station, 8)
    task, connection = (
        make_task(station.cohorts.read(Cohort(), ImportOptions(), Progress())),
        station.connection,
    )
    design, folder = Design(("response+lda",), Validation(count=1)), station.home.folder("studies")
    ours = begin_study(folder / "ours", FROM_RECORDS, task, design)
    begin_study(folder / "of files", "a folder", task, design)
    act_as(station, Role.OPERATOR, Role.ADMINISTRATOR)
    assert [entry.source for entry in studies.in_data_folder(connection)] == ["a folder"]
    for deed in (
        lambda: studies.reopen(connection, ours.folder),
        lambda: studies.run(connection, ours, None, Progress()),
        lambda: studies.clear_for_export(connection, ours, tmp_path / "copy"),
        lambda: station.evaluations.run(None, studies.Request(Cohort()), None, Progress()),
    ):
        with pytest.raises(NotAllowed):
            deed()
    station.entrance.sign_out()
    assert studies.reopen(connection, folder / "of files").source == "a folder"
