"""Revisions and drift."""

from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from device.recording import Origin
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import make_task
from engine.lab.cohort import Cohort
from engine.lab.control_charts import chart, drifting
from engine.models.storage import model_file
from engine.models.training import train
from engine.records.entries import Control
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import breath, enrol, enrol_cohort, file_control, file_test, leave_journal

PROFILE = breath().profile


@pytest.mark.soak
def test_a_model_gives_no_result_on_another_revision_until_it_is_accepted(station):
    first = file_test(station, enrol_cohort(station)[0], breath(50, False)).revision
    dataset = station.cohorts.read(Cohort(), ImportOptions(), Progress())
    model = train(make_task(dataset), "Ours", "pca+msep", {}, jobs=IN_THIS_PROCESS)
    station.models.use(model_id := station.models.add(model_file(model), "Ours"))
    instruments, patient = station.records.instruments, enrol(station, "new")
    assert (
        model.card.revisions == (first.id,)
        and file_test(station, patient, breath(51)).assessment.result
    )
    leave_journal(station, 1275, None, patient_id=patient.id)
    second = instruments.log_change(PROFILE, "replaced TGS826")
    assert station.catch_up().filed[0].revision == first
    in_use = station.scorer.model_in_use()
    with pytest.raises(UserError, match="nothing to compare"):
        station.instruments.accept(in_use, second, "no need")
    test = file_test(station, patient, breath(52))
    assert test.revision == second and test.assessment.result is None and not test.result.is_refusal
    with pytest.raises(UserError, match="another revision"):
        station.tests.score_again(test)
    both = station.instruments.compare(in_use, second)
    assert both.sensors[3] == "TGS826" and np.isnan(both.after[1, 3])
    assert both.after[0, 3] == pytest.approx(both.before[0, 3], rel=0.2)
    instruments.accept(model_id, model.card, second, "within 3%")
    station.tests.score_again(test)
    assert station.records.tests.of(patient)[0].assessment.result == "lung cancer"
    rescaled = replace(
        PROFILE, sensors=(replace(PROFILE.sensors[0], scale=2), *PROFILE.sensors[1:])
    )
    third = file_test(station, patient, replace(breath(53), profile=rescaled))
    assert (third.revision.number, third.assessment.result) == (3, None)
    assert third.revision.reason == "Changed in the profile: TGS2620"
    station.connection.change(station="another bench")
    assert file_test(station, patient, breath(54)).assessment.result is None


def test_a_drifting_sensor_leaves_its_limits(station):
    rng, blank = np.random.default_rng(0), breath(diseased=None)
    for shift in [*[0] * 7, 0.2]:
        values = blank.values + rng.normal(0, 0.005, 13) + shift * (np.arange(13) == 3)
        file_control(station, Control.BLANK, replace(blank, values=values))
    flawed = file_control(station, Control.REFERENCE, blank)
    instruments = station.records.instruments
    (revision,), runs = instruments.revisions(), instruments.control_runs()
    assert drifting(runs, revision, Control.BLANK) == ["TGS826"] and "no breath" in flawed.flaws
    assert chart(runs, revision, Control.REFERENCE, "TGS826").runs == []
    assert drifting(runs, instruments.log_change(PROFILE, "new TGS826"), Control.BLANK) == []


def test_a_changed_scale_is_told_before_a_test_and_looking_changes_nothing(open_station):
    lab = open_station("demo", demo=True)
    lab.catch_up()
    file_test(lab, enrol(lab, "A"), breath(origin=Origin.SIMULATED))
    first, *others = PROFILE.sensors
    rescaled = replace(PROFILE, sensors=(replace(first, scale=7.0), *others))
    assert first.name in lab.instruments.why_no_result(rescaled)
    assert len(lab.instruments.history(rescaled).revisions) == 1
