"""From reference diagnoses to a model in use, and how it then does."""

from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from device.errors import UserError
from device.recording import Origin
from engine.base.home import Home
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.lab.cohort import Cohort
from engine.lab.demographics import demographics
from engine.models.storage import model_file
from engine.models.training import train
from engine.records.patient import Consent, Sex
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import FULL, breath, enrol, enrol_cohort, file_test
from tests.signed_in import signed_in_lab


def dataset_of(station):
    return station.cohorts.read(Cohort(), ImportOptions(), Progress())


def put_in_use(station, dataset):
    model = train(make_task(dataset), "Ours", "pca+msep", {}, jobs=IN_THIS_PROCESS)
    station.models.use(station.models.add(model_file(model), "Ours"))
    return station.scorer.model_in_use()


def test_a_cohort_takes_only_what_may_teach_a_model(station):
    today = date.today()
    good = file_test(station, enrol(station, "good", "x", treatment_start=today + timedelta(1)))
    treated = file_test(station, enrol(station, "treated", "x", treatment_start=today))
    file_test(station, enrol(station, "undated", "x", treatment_start=today), started_at=None)
    file_test(station, enrol(station, "undiagnosed"))
    for consent in (None, Consent.REFUSED, Consent.WITHDRAWN):
        file_test(station, enrol(station, f"c{consent}", "x", consent=consent))
    file_test(station, good.patient, breath(origin=Origin.REPLAYED))
    file_test(station, good.patient, replace(breath(), values=np.ones((1275, 13))))
    station.tests.set_voided(file_test(station, good.patient), True, "leak")
    selection = station.cohorts.select(Cohort())
    assert selection.tests == [good] and selection.left_out.total() == 9
    assert station.cohorts.select(Cohort(since=today, after_treatment=True)).tests == [
        good,
        treated,
    ]
    assert station.cohorts.select(Cohort(diagnoses=("y",))).tests == []


def test_the_export_is_the_cohort_without_what_identifies(station, tmp_path):
    enrol_cohort(station, 4)
    file_test(station, station.patients.register(FULL), breath(9), operator="Marta")
    file_test(station, enrol(station, "=1+1", "lung cancer"), breath(10))
    assert station.cohorts.export(Cohort(), tmp_path / "out", Progress()) == 6
    exported, direct = read_dataset(tmp_path / "out"), dataset_of(station)
    assert np.array_equal(exported.values, direct.values)
    assert exported.class_counts == direct.class_counts == {"healthy control": 2, "lung cancer": 4}
    assert exported.samples[4].metadata["age"] == str(FULL.age_on(date.today()))
    text = "".join(path.read_text("utf-8") for path in (tmp_path / "out").iterdir())
    for secret in ("Zoë", "1961-04", "first line", "diabetes", "Marta", ",=1+1"):
        assert secret not in text


def test_table_2():
    men = [replace(FULL, sex=Sex.MALE, pack_years=years) for years in (10, 20)]
    table = demographics([*men, replace(FULL, pack_years=None), replace(FULL, diagnosis="")], [])
    assert table[0][2:] == ["lung cancer (n = 3)", "no diagnosis (n = 1)"]
    assert ["Pack-years", "mean (SD)", "15.0 (7.1), n = 2", "12.5"] in table
    assert ["", "male", "2 (66.7%)", "0 (0.0%)"] in table


def test_a_model_is_judged_only_on_patients_that_it_never_saw(open_station):
    station, other = open_station(), open_station("other")
    trained_on = enrol_cohort(station)
    dataset = dataset_of(station)
    model = put_in_use(station, dataset)
    assert other.catch_up().problems == [] and other.scorer.model_in_use().id == model.id
    assert file_test(other, trained_on[1], breath(100)).assessment.seen_in_training
    new = [enrol(station, f"N{n}") for n in range(4)]
    said = [file_test(other, p, breath(200 + n, n % 2)).assessment for n, p in enumerate(new)]
    assert [a.result for a in said] == ["healthy control", "lung cancer"] * 2
    assert not any(a.seen_in_training for a in said)
    assert station.models.track_record(model).estimates == {}
    for patient, truth in zip(
        new, ["Lung Cancer", "lung cancer", "healthy control", "asthma"], strict=True
    ):
        station.patients.edit(patient, replace(patient, diagnosis=truth))
    file_test(station, new[0], breath(300, True))  # a second try does not count
    record = station.models.track_record(model)
    assert record.class_counts == {"healthy control": 1, "lung cancer": 2}
    assert (record.estimates["sensitivity"].value, record.estimates["specificity"].value) == (
        0.5,
        1,
    )
    assert record.left_out["in_training"] == 1 and record.left_out.total() == 2


def test_a_model_from_files_knows_a_patient_by_their_readings(tmp_path):
    with closing(signed_in_lab(Home(tmp_path))) as station:
        patients = enrol_cohort(station)
        dataset = dataset_of(station)
        bare = tuple(replace(sample, metadata={}) for sample in dataset.samples)
        assert put_in_use(station, replace(dataset, samples=bare)).card.training_patients == ()
        assert file_test(station, patients[0], breath(77)).assessment.seen_in_training


def test_blinded_results_are_stored_and_come_out_only_by_an_audited_unblinding(open_station):
    station = open_station(demo=True)
    station.catch_up()
    records, simulated = station.records, breath(origin=Origin.SIMULATED)
    early, late = enrol(station, "early", "cancer"), enrol(station, "late", "cancer")
    shown = file_test(station, early, simulated).assessment
    station.blinding.begin()
    station.tests.score_again(file_test(station, late, simulated))
    refused = file_test(
        station, enrol(station, "flat"), replace(simulated, values=np.ones((1275, 13)))
    )
    assert refused.result.is_refusal and open_station("other", demo=True).catch_up().blinded
    hidden = [r for p in (early, late) for test in records.tests.of(p) for r in test.results]
    assert len(hidden) == 3 and all(r.blinded and not r.is_refusal for r in hidden)
    assert {(r.assessment.result, r.assessment.score, r.assessment.votes) for r in hidden} == {
        (None,) * 3
    }
    assert station.models.track_record(station.scorer.model_in_use()).left_out == {"blinded": 2}
    with pytest.raises(UserError, match="reason"):
        station.blinding.unblind(early, "")
    station.blinding.unblind(early, "diagnosis is in")
    assert (
        records.tests.of(early)[0].assessment == shown and records.tests.of(late)[0].result.blinded
    )
    station.blinding.end("study closed")
    assert records.tests.of(late)[0].assessment == shown
    assert records.audit.history(late.id)[0].changes[0].new == "study closed"
