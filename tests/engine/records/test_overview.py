"""Enrolment, and the flow of participants."""

from dataclasses import replace
from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from device.recording import Origin
from engine.lab.flow import Flow
from engine.lab.view import View
from engine.records.entries import PUT_ASIDE, Role
from engine.records.participants import Attempt, Participant, Said
from engine.records.patient import Consent
from tests.filing import breath, enrol, enrol_cohort, file_test
from tests.signed_in import act_as

NAMES = ["control", "cancer", "asthma"]
rarely = st.sampled_from([False, False, False, True])
days = st.none() | st.dates(date(2024, 1, 1), date(2024, 1, 5))
said = st.builds(Said, st.sampled_from([*NAMES, "inconclusive", None]), rarely, rarely)
origins = st.sampled_from(["measured", "measured", "replayed"])
attempts = st.builds(Attempt, days, origins, rarely, rarely, st.lists(said, max_size=2))
people = st.builds(
    Participant, st.uuids().map(str), st.just(""), st.just(""),
    st.sampled_from([None, *Consent, *[Consent.GIVEN] * 6]), st.sampled_from(["", *NAMES, *"defg"]),
    st.sampled_from(["", "", "surgery"]), days, st.none(), st.just(date(2024, 1, 1)),
    st.sampled_from(["", "", "", PUT_ASIDE]), st.lists(attempts, max_size=2),
)  # fmt: skip


def everyone_in(boxes):
    return sorted(patient for box in boxes if box for patient in box.patients)


def counts(flow):
    return {box.title: len(box.patients) for box in flow.walk() if box.patients}


@given(st.lists(people, max_size=12), st.sampled_from([0, 2, 3]), st.builds(View))
def test_the_counts_add_up(demo_model, everyone, classes, view):
    card = replace(demo_model.card, classes=tuple(NAMES[:classes])) if classes else None
    possible = {*NAMES[:classes], "inconclusive", None}
    for test in (test for each in everyone for test in each.tests):
        test.results[:] = [each for each in test.results if each.result in possible]
    flow = Flow(card, view, demo=False).of(everyone)
    assert everyone_in([flow]) == sorted(each[:3] for each in everyone)
    for box in flow.walk():
        assert not box.parts or everyone_in(box.parts) == everyone_in([box])
        assert not box.next or everyone_in([box.lost, *box.next]) == everyone_in([box])


def test_the_flow_names_each_reason_and_agrees_with_the_track_record(open_station):
    lab = open_station(demo=True)
    lab.catch_up()
    (model,) = lab.models.all()
    for n in range(5):
        patient = enrol(
            lab, f"P{n}", [*model.card.classes * 2, ""][n], consent_date=date(2024, 1, n + 1)
        )
        file_test(lab, patient, breath(n, n % 2, Origin.SIMULATED))
    (flat := breath(7, origin=Origin.SIMULATED)).values[:, 0] = 1.5
    file_test(lab, enrol(lab, "FLAT"), flat)
    file_test(lab, enrol(lab, "LATE", treatment="surgery"), breath(8, origin=Origin.SIMULATED))
    enrol(lab, "NO", consent=Consent.REFUSED)
    enrol(lab, "WAITS")
    overview = lab.overview.get()
    found, record = counts(overview.flow), lab.models.track_record(model)
    reasons = (
        "Consent refused",
        "Not tested yet",
        "Recording flawed",
        "Not tested before treatment",
    )
    assert [found[reason] for reason in reasons] == [1] * 4 and found["Index test"] == 5
    decided = [
        box
        for box in overview.flow.walk()
        if box.title in ("Index test negative", "Index test positive")
    ]
    for name, part in zip(model.card.classes, (1, 0), strict=True):
        finals = [box.next[0].next[0].parts[part] for box in decided]
        assert len(everyone_in(finals)) == record.class_counts[name] > 0
    assert overview.enrolled == {date(2024, 1, n): n for n in range(1, 6)} | {date.today(): 8}
    assert overview.tested == {date.today(): 6}


def test_a_blinded_operator_sees_neither_diagnoses_nor_treatments(station):
    enrol_cohort(station, 2)
    file_test(station, enrol(station, "LATE", treatment="surgery"), breath(8))
    station.blinding.begin()
    assert counts(act_as(station, Role.INVESTIGATOR).overview.get().flow)["lung cancer"] == 1
    overview = act_as(station, Role.OPERATOR).overview.get()
    assert list(counts(overview.flow).values()) == [3, 3, 3] and not overview.may_analyse


def test_whoever_may_see_no_results_gets_no_outcomes(demo_model):
    test = Attempt(None, "measured", False, False, [Said(demo_model.card.positive, False, False)])
    one = Participant("1", "A", "", "given", "x", "", None, None, date.today(), "", [test])
    for results in (True, False):
        flow = Flow(demo_model.card, View(results, True), demo=False).of([one])
        assert ("Index test positive" in counts(flow)) == results
