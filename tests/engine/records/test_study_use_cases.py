"""Studies of files and of the records, as the Analysis page runs them."""

from dataclasses import replace

import pytest

from device.errors import UserError
from device.messages import code_of
from engine.base.progress import Progress
from engine.lab import studies
from engine.lab.cohort import Cohort
from engine.lab.studies import Request
from engine.records.patient import Consent
from engine.studies.design import Design
from engine.studies.splits import Validation
from engine.studies.study import open_study
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import enrol_cohort

METHOD = "response+lda"


def begin(lab, source):
    reading = studies.read(lab.connection, Request(source), None, Progress())
    design = Design((METHOD,), Validation(count=2))
    return studies.begin(lab.home, reading, design, None, Progress())


def run(lab, study):
    return studies.run(lab.connection, study, IN_THIS_PROCESS, Progress())


def refusal(action, *arguments):
    with pytest.raises(UserError) as raised:
        action(*arguments)
    return str(raised.value)


def test_a_study_is_listed_once_begun_and_resumes_from_its_folder(station, cohort):
    begin(station, cohort)
    (listed,) = studies.in_data_folder(station.connection)
    assert (listed.source, listed.splits_done, listed.split_count) == (str(cohort), 0, 2)
    assert run(station, open_study(listed.folder)).complete
    assert studies.in_data_folder(station.connection)[0].splits_done == 2


def test_files_are_read_again_only_for_other_options(station, cohort):
    first = studies.read(station.connection, Request(cohort), None, Progress())
    wrong = studies.read(station.connection, Request(cohort, positive=("gout",)), first, Progress())
    assert wrong.dataset is first.dataset and wrong.problem and not wrong.task
    options = replace(first.request.options, channels=first.dataset.columns[:2])
    narrow = studies.read(station.connection, Request(cohort, options), first, Progress())
    assert narrow.task.dataset.columns == first.dataset.columns[:2]


def test_a_withdrawal_stops_running_and_exporting_and_erasure_names_the_copy(station, tmp_path):
    patient, *_ = enrol_cohort(station, 8)
    study = begin(station, Cohort())
    studies.clear_for_export(station.connection, study, tmp_path / "report.pdf")
    station.patients.edit(patient, withdrawn := replace(patient, consent=Consent.WITHDRAWN))
    assert code_of(refusal(run, station, study)) == "analysis.consent_lacking"
    refused = refusal(studies.clear_for_export, station.connection, study, tmp_path / "late.pdf")
    assert code_of(refused) == "analysis.consent_lacking" and not study.results
    told = str(station.erasure.erase(withdrawn, withdrawn.study_code))
    assert "report.pdf" in told and "late.pdf" not in told


@pytest.mark.parametrize("change", [{"consent": Consent.WITHDRAWN}, {"diagnosis": "asthma"}])
def test_no_model_is_trained_on_what_has_since_changed(station, change):
    patient = enrol_cohort(station, 8)[3]
    summary = run(station, begin(station, Cohort()))
    station.patients.edit(patient, replace(patient, **change), "Reviewed")
    refused = refusal(studies.train_from, station.connection, summary, METHOD, "Ours", Progress())
    assert (refused.code, refused.arguments) == ("analysis.records_changed", {"codes": "P3"})


@pytest.mark.soak
def test_a_model_from_a_study_knows_its_patients(station):
    patients = enrol_cohort(station, 8)
    summary = run(station, begin(station, Cohort()))
    card = studies.train_from(station.connection, summary, METHOD, "Ours", Progress()).card
    assert (card.method, set(card.training_patients)) == (METHOD, {p.id for p in patients})
