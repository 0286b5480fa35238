"""A model against a cohort of the records."""

from dataclasses import replace
from datetime import date

import pytest

from device.errors import UserError
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import make_task
from engine.lab.cohort import Cohort
from engine.lab.studies import Request
from engine.models.storage import model_file
from engine.models.training import train
from engine.records.patient import Consent
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import breath, enrol, file_test


@pytest.fixture
def lab(station):
    """Its model knows P0 to P7 by their readings alone, as one trained on files does."""
    for n in range(8):
        patient = enrol(station, f"P{n}", ["control", "cancer"][n % 2])
        file_test(station, patient, breath(n, n % 2), started_at="2024-01-05T12:00:00+00:00")
    task = make_task(station.cohorts.read(Cohort(), ImportOptions(), Progress()))
    model = train(task, "Ours", "response+lda", {}, jobs=IN_THIS_PROCESS)
    model = replace(model, card=replace(model.card, training_patients=()))
    station.models.use(station.models.add(model_file(model), "Ours"))
    return station


def attempt(lab, **criteria):
    request = Request(Cohort(**criteria))
    return lab.evaluations.run(lab.models.all()[0], request, None, Progress())


def test_only_new_consenting_patients_count_and_a_flawed_test_is_refused(lab, tmp_path):
    old = next(p for p in lab.records.patients.everyone() if p.study_code == "P1")
    file_test(lab, old, breath(20))
    file_test(lab, enrol(lab, "NO", "cancer", consent=Consent.WITHDRAWN), breath(21))
    (flat := breath(22)).values[:, 0] = 1.5
    file_test(lab, new := enrol(lab, "NEW", "Cancer"), flat)
    done = attempt(lab, since=date(2025, 1, 1))
    cases = {case.sample.subject: case for case in done.evaluation.cases}
    assert {code: case.left_out for code, case in cases.items()} == {
        "P1": "subject_trained_on",
        "NEW": None,
    }
    assert cases["NEW"].call.outcome == "refused"
    lab.evaluations.export(done, tmp_path / "out")
    assert lab.records.audit.exported_paths() == [tmp_path / "out"]
    lab.patients.edit(new, replace(new, consent=Consent.WITHDRAWN))
    with pytest.raises(UserError, match="records have changed"):
        lab.evaluations.export(done, tmp_path / "late")
    assert not (tmp_path / "late").exists()


def test_blinding_hides_even_tests_that_have_no_result_yet(lab):
    file_test(lab, shown := enrol(lab, "SHOWN", "cancer"), breath(1))
    lab.blinding.begin()
    assert "9 blinded" in str(attempt(lab).problem)
    lab.blinding.unblind(shown, "referral")
    assert [case.sample.subject for case in attempt(lab).evaluation.cases] == ["SHOWN"]
    lab.blinding.end("the study is over")
    assert len(attempt(lab).evaluation.cases) == 9
