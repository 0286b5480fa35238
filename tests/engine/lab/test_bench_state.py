"""The rules of the bench, without a screen."""

import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from device.errors import UserError
from device.link.journal import Conditions
from device.link.link import Link, State
from device.messages import code_of
from device.profile import Phase, load_profile
from device.recording import Origin
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from engine.base.home import Home
from engine.lab.bench_state import Action, BenchState, Outcome
from engine.models.assessment import NO_MODEL, Assessment
from engine.records.definition import Field, Scope, StudyDefinition
from engine.records.entries import Control, FiledTest, Result
from engine.records.patient import Consent, Patient
from tests.filing import breath, enrol
from tests.signed_in import signed_in_lab

BREATH, PATIENT = breath(), Patient("A", consent=Consent.GIVEN)


def steady_link(clock_speed=None, **changes):
    times = BREATH.time[:150]
    recent = replace(BREATH, values=BREATH.values[:150], time=times - times[-1], phase=None)
    link = {
        "state": State.READY, "test": None, "last_test": None, "says": "", "is_real_time": True,
        "profile": BREATH.profile, "recent": lambda: recent, "running_since": time.monotonic(),
        "frame_rate": SimpleNamespace(clock_speed=clock_speed, rate_hz=7.5),
    }  # fmt: skip
    return SimpleNamespace(**link | changes)


def at_bench(link, subject=PATIENT, why_no_result="", **others):
    state = BenchState(subject, **others)
    state.follow(link)
    if profile := state.profile_to_foresee:
        state.foresee(profile, why_no_result)
    state.judge()
    return state


def ended(assessment=NO_MODEL, why_unfiled=""):
    test = FiledTest("t", PATIENT, None, Origin.MEASURED, results=(Result(assessment),))
    return Outcome(test, BREATH, why_unfiled)


@pytest.mark.parametrize(
    ("facts", "link", "title", "offered"),
    [
        ({"subject": None}, None, "bench.who", {Action.REGISTER}),
        ({"subject": None, "records_away": True}, {}, "bench.who", {Action.USE_CODE}),
        ({"subject": Patient("A")}, {}, "bench.consent.unknown",
         {Action.RECORD_CONSENT, Action.NEXT_PATIENT}),
        ({"subject": Patient("A", consent=Consent.WITHDRAWN)}, {}, "bench.consent.withdrawn",
         {Action.NEXT_PATIENT}),
        ({}, None, "bench.connect", {Action.CONNECT, Action.SET_UP}),
        ({}, {"state": State.CONNECTING}, "bench.connecting", set()),
        ({}, {"state": State.CONNECTING, "says": "Heating"}, "bench.waiting", set()),
        ({}, {"state": State.RECONNECTING}, "bench.reconnecting", set()),
        ({"loading_model": True}, {}, "bench.loading_model", set()),
        ({"why_no_result": "Other sensors."}, {}, "bench.no_result_foreseen",
         {Action.RECORD_WITHOUT_RESULT}),
        ({}, {"clock_speed": 1.3}, "signals.other_rate", set()),
        ({"running": True}, {}, "bench.one_moment", set()),
        ({"outcome": ended()}, {}, "bench.saved", {Action.NEXT_PATIENT, Action.SECOND_BREATH}),
        ({"outcome": ended(why_unfiled="No server.")}, {}, "bench.in_journal",
         {Action.NEXT_PATIENT, Action.SECOND_BREATH}),
        ({"definition": StudyDefinition(fields=(Field("Bag", Scope.TEST, required=True),))}, {},
         "bench.fill_in", set()),
        ({"outcome": ended(Assessment(reason="Flat."))}, {}, "bench.action.repeat",
         {Action.REPEAT, Action.NEXT_PATIENT}),
    ],
)  # fmt: skip
def test_no_test_starts_while_another_step_is_due(facts, link, title, offered):
    state = at_bench(None if link is None else steady_link(**link), **facts)
    assert code_of(state.step.title) == title
    assert set(filter(state.step.allows, Action)) == offered
    with pytest.raises(UserError, match="No test can start"):
        state.start(Conditions(), anyway=True)


def test_a_warm_up_is_overridden_only_on_purpose_and_a_test_starts_only_once():
    state = at_bench(steady_link(profile=replace(BREATH.profile, warm_up_seconds=90)))
    with pytest.raises(UserError, match="Warming up"):
        state.start(Conditions())
    assert state.start(Conditions(8), anyway=True).conditions.hours_fasting == 8
    with pytest.raises(UserError):
        state.start(Conditions(), anyway=True)


def test_readiness_is_judged_afresh_for_another_link_and_after_a_test():
    state = at_bench(steady_link(), Control.BLANK)
    state.start(Conditions())
    state.end()
    assert not state.step.enabled and not state.step.other
    state.judge()
    assert state.step.allows(Action.START)
    state.follow(steady_link())
    assert not state.step.enabled and not state.step.other


def test_going_without_a_result_is_accepted_for_one_reason_only():
    state = at_bench(link := steady_link(), why_no_result="Other sensors.")
    state.accept_no_result()
    state.outdate_foresight()
    assert state.step.allows(Action.START) and state.profile_to_foresee is link.profile
    state.foresee(link.profile, "Another revision.")
    assert state.step.prompt == "Another revision." and not state.step.enabled
    state.foresee(link.profile, "")
    link.profile = replace(link.profile, name="Other")
    assert not state.step.enabled and state.profile_to_foresee is link.profile


@pytest.mark.parametrize("facts", [{"subject": Control.REFERENCE}, {"records_away": True}])
def test_the_model_holds_up_no_control_run_and_no_test_during_an_outage(facts):
    assert at_bench(steady_link(), why_no_result="Unasked.", **facts).step.allows(Action.START)


@pytest.mark.parametrize(
    ("subject", "words"),
    [(PATIENT, "breath bag"), (Control.REFERENCE, "reference gas"), (Control.BLANK, "clean air")],
)
def test_without_valves_the_operator_is_told_what_to_connect(subject, words):
    test = SimpleNamespace(phase=Phase.BASELINE, awaits_operator=True)
    step = at_bench(steady_link(state=State.TESTING, test=test), subject).step
    assert words in step.prompt and (step.action, step.other) == (Action.BEGIN_SAMPLE, Action.STOP)


def test_the_outcome_follows_its_test_through_the_records():
    state = BenchState(outcome=ended(why_unfiled="No server."))
    filed = ended().test
    state.revise_outcome(None)
    assert state.outcome.why_unfiled
    state.revise_outcome(filed)
    assert code_of(state.step.title) == "bench.saved"
    state.revise_outcome(replace(filed, patient=Patient("B")))
    assert state.outcome is None


def test_without_a_model_a_test_is_still_recorded(tmp_path):
    with (
        closing(signed_in_lab(Home(tmp_path, demo=True))) as lab,
        Simulator(Synthetic(seed=0), speed=1000) as simulator,
        closing(Link(simulator.port, load_profile())) as link,
    ):
        patient = enrol(lab, "A")
        link.settled.wait()
        state = at_bench(link, patient)
        state.outcome = lab.bench.run(state.start(Conditions(), anyway=True))
        state.end()
        assert state.outcome.test.assessment == NO_MODEL
        assert code_of(state.step.title) == "bench.saved"
        assert lab.records.tests.of(patient) == [state.outcome.test]


def test_the_state_loads_no_heavy_library():
    heavy = "{'sklearn', 'numba', 'sqlalchemy', 'scipy'}"
    code = f"import sys, engine.lab.bench_state; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
