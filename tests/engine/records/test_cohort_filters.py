"""A cohort's filters, and training from one."""

from dataclasses import replace

import pytest

from device.errors import UserError
from engine.base.progress import Progress
from engine.datasets.io.recording_file import recording_csv
from engine.lab.cohort import IMPORTED, MEASURED, Cohort
from engine.lab.criteria import Criterion
from engine.lab.locked_set import Rule
from engine.records.definition import Field, FieldKind, Scope
from engine.records.patient import Sex
from tests.filing import breath, enrol, enrol_cohort, file_test


def codes(lab, **filters):
    return sorted(p.study_code for p in lab.cohorts.select(Cohort(**filters)).patients)


def test_two_units_of_one_design_and_two_imports_are_told_apart(station, tmp_path):
    for n, (code, place) in enumerate([("A", "north"), ("B", "south")]):
        file_test(station, enrol(station, code, "x"), breath(n), station=place)
    for n, code in enumerate("CD", 2):
        (path := tmp_path / f"{code}.csv").write_text(recording_csv(breath(n)))
        preview = station.imports.preview_files([path], enrol(station, code, "x"), Progress())
        station.imports.carry_out(preview.plan, Progress())
    offer = station.cohorts.summarise(Cohort()).offer
    by_instrument = [codes(station, instrument=each) for each in offer.instruments]
    assert sorted(by_instrument) == [["A"], ["B"], ["C", "D"]]
    assert list(offer.sources)[:2] == [MEASURED, IMPORTED]
    by_source = [codes(station, source=each) for each in offer.sources]
    assert by_source == [["A", "B"], ["C", "D"], ["C"], ["D"]]
    assert station.cohorts.select(Cohort(source=MEASURED)).left_out == {"other_source": 2}
    assert codes(station, setup=("gone", "")) == []  # and not the commonest in its place


def test_any_particular_or_field_filters_and_is_named_as_the_reason(station):
    arm = Field("Arm", Scope.PATIENT, FieldKind.CHOICE, choices=("one", "two"))
    volume = Field("Volume", Scope.TEST, FieldKind.NUMBER, unit="l")
    before = station.definition.get()
    station.definition.define(before, replace(before, fields=(arm, volume)))
    for n, (particulars, litres) in enumerate([
        ({"sex": Sex.MALE, "age": 50.0, "fields": {arm.id: "one"}}, {volume.id: "9"}),
        ({"age": 70.0, "comorbidities": "gout, Diabetes"}, {volume.id: "10"}),
        ({"sex": Sex.FEMALE, "fields": {arm.id: "two"}}, {}),
    ]):  # fmt: skip
        file_test(station, enrol(station, "ABC"[n], "x", **particulars), breath(n), fields=litres)
    offered = station.cohorts.summarise(Cohort()).offer.attributes
    on = {attribute.key: attribute for attribute in offered}
    assert list(offered[on["sex"]].values()) == ["female", "male", ""]
    for criterion, expected in {
        Criterion(on["sex"], among=("male", "")): ["A", "B"],
        Criterion(on[arm.id], among=("two",)): ["C"],
        Criterion(on["comorbidities"], contains="diabetes"): ["B"],
        on["age"].between("", "50"): ["A"],
        on["age"].between("", ""): ["A", "B", "C"],
        on[volume.id].between("9,5", ""): ["B"],
    }.items():
        assert codes(station, criteria=(criterion,)) == expected
    both = (on["age"].between("0", ""), Criterion(on[arm.id], among=("one",)))
    told = station.cohorts.select(Cohort(criteria=both)).describe_left_out()
    assert "1 by the filter on Arm" in told and f"1 by the filter on {on['age'].title}" in told
    for low, high in (("old", ""), ("60", "50")):
        with pytest.raises(UserError):
            on["age"].between(low, high)


def test_the_positive_class_is_asked_only_where_it_is_not_plain(station):
    enrol_cohort(station, 2)
    file_test(station, enrol(station, "X", "asthma"), breath(5))
    ask = station.training.open_question
    assert ask(Cohort(("lung cancer", "healthy control"))) == []
    assert ask(Cohort(("lung cancer", "asthma"))) == ["asthma", "lung cancer"]


@pytest.mark.soak
def test_one_call_trains_the_default_method_without_the_locked_patients(station):
    everyone = enrol_cohort(station, 16)
    station.locked_set.put_aside(
        aside := station.locked_set.propose(Cohort(), Rule(25), Progress())
    )
    model_id = station.training.train(Cohort(), (), Progress())
    (model,) = station.models.all()
    assert (model.id, model.in_use, model.card.positive) == (model_id, False, "lung cancer")
    assert model.card.method == "guided-gru-ae+msep"
    assert set(model.card.training_patients) == {p.id for p in set(everyone) - set(aside.patients)}
