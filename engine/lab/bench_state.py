"""The state of the bench, and the step that it asks of the operator next.

It waits for nothing and loads no database library, so the Test page has it from the start.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from device.errors import UserError
from device.link.journal import Conditions
from device.link.link import Link, State
from device.link.sequence import BreathTest
from device.messages import Message, sentences
from device.profile import Phase, Profile
from device.recording import Recording
from engine.records.definition import BadValue, Scope, StudyDefinition
from engine.records.entries import Control, FiledTest
from engine.records.patient import Consent, Patient
from engine.signals.readiness import Obstacle, Readiness, Recovery

_NOT_YET_JUDGED = Obstacle(Message("signals.watching"), "", may_override=False)
_ONE_MOMENT = Message("bench.one_moment")


class Action(StrEnum):
    REGISTER = auto()
    USE_CODE = auto()
    RECORD_CONSENT = auto()
    CONNECT = auto()
    SET_UP = auto()
    RECORD_WITHOUT_RESULT = auto()
    START = auto()
    START_ANYWAY = auto()
    BEGIN_SAMPLE = auto()
    STOP = auto()
    REPEAT = auto()
    SECOND_BREATH = auto()
    NEXT_PATIENT = auto()

    @property
    def label(self) -> str:
        return Message(f"bench.action.{self}")

    @property
    def is_deliberate(self) -> bool:
        """A stray Enter must not take it."""
        return self in (Action.RECORD_CONSENT, Action.STOP)


@dataclass(frozen=True)
class Step:
    title: str
    prompt: str
    action: Action = Action.START
    enabled: bool = True
    other: Action | None = None

    def allows(self, action: Action) -> bool:
        return action is self.other or (action is self.action and self.enabled)


@dataclass(frozen=True)
class Start:
    """A run that `BenchState.start` has allowed, for `lab.bench.run`."""

    link: Link
    subject: Patient | Control
    conditions: Conditions
    values: Mapping[str, str] = field(default_factory=dict)
    """Of the study's fields, as typed."""
    note: str = ""


@dataclass(frozen=True)
class Outcome:
    """A finished test: filed, or else kept in the journal for `why_unfiled`."""

    test: FiledTest
    recording: Recording
    why_unfiled: str = ""


@dataclass(frozen=True)
class ControlOutcome:
    message: str
    is_well: bool = False


def _held_up(title: str, prompt: str, way_round: Action | None = None) -> Step:
    return Step(title, prompt, enabled=False, other=way_round)


def _prompt(subject: Patient | Control | None, phase: Phase) -> str:
    if subject is Control.BLANK:
        return Message("bench.blank_prompt")
    if isinstance(subject, Control):
        return Message(f"bench.{subject.name.lower()}_prompt.{phase.name.lower()}")
    return phase.prompt


@dataclass
class BenchState:
    subject: Patient | Control | None = None
    records_away: bool = False
    loading_model: bool = False
    running: bool = False
    """From `start` until `end`, which includes the filing."""
    outcome: Outcome | None = None
    definition: StudyDefinition = field(default_factory=StudyDefinition)
    values: Mapping[str, str] = field(default_factory=dict)
    """Of the study's fields for the next test, as typed so far."""
    covers_results: bool = True
    """The patient may be watching the screen."""

    def __post_init__(self) -> None:
        self.link: Link | None = None
        self._readiness: Readiness | None = None
        self._obstacle: Obstacle | None = _NOT_YET_JUDGED
        self._recovery: Recovery | None = None
        self._recovered: float | None = None
        self._foreseen_for: Profile | None = None
        self._why_no_result = self._accepted = ""
        self._is_foresight_stale = False
        self._uncovered = ""

    def follow(self, link: Link | None) -> None:
        """What was judged holds only for as long as the same link stays ready."""
        if not link or link is not self.link or link.state is not State.READY:
            self._obstacle = _NOT_YET_JUDGED
        if link is not self.link:
            self.link, self._readiness = link, Readiness(link) if link else None

    def judge(self) -> None:
        """Looks at the latest readings. A few times a second is enough."""
        link = self.link
        if link and self._readiness and link.state is State.READY:
            self._obstacle = self._readiness.obstacle()
        if link and (test := link.test) and test.phase is Phase.PURGE:
            recording = test.frames.recording()
            self._recovery = self._recovery or Recovery(recording)
            self._recovered = self._recovery.share(recording)
        else:
            self._recovery = self._recovered = None

    @property
    def profile_to_foresee(self) -> Profile | None:
        """The profile for which `foresee` is due, if any."""
        link, is_busy = self.link, self.running or self.loading_model or self.outcome
        if not link or link.state is not State.READY or is_busy or self.records_away:
            return None
        is_due = self._is_foresight_stale or link.profile is not self._foreseen_for
        return link.profile if is_due and isinstance(self.subject, Patient) else None

    def foresee(self, profile: Profile, why_no_result: str) -> None:
        self._foreseen_for, self._why_no_result = profile, why_no_result
        self._is_foresight_stale = False

    def outdate_foresight(self) -> None:
        """It stands until the next, so that the step does not flicker."""
        self._is_foresight_stale = True

    def accept_no_result(self) -> None:
        """For this reason only."""
        self._accepted = self._why_no_result

    def start(self, conditions: Conditions, anyway: bool = False, note: str = "") -> Start:
        """Raises UserError unless the step offers it."""
        step = self.step
        if not (step.allows(Action.START) or (anyway and step.allows(Action.START_ANYWAY))):
            raise UserError(Message("bench.cannot_start", step=step.title, prompt=step.prompt))
        assert self.link and self.subject
        self.running, self._obstacle = True, _NOT_YET_JUDGED
        return Start(self.link, self.subject, conditions, self.values, note)

    def begin_sample(self) -> None:
        if self.link:
            self.link.begin_sample()

    def stop(self) -> None:
        if self.link:
            self.link.end_test(Message("bench.stopped"))

    def end(self) -> None:
        self.running, self._obstacle = False, _NOT_YET_JUDGED

    def clear_outcome(self) -> None:
        self.outcome = None

    @property
    def is_covered(self) -> bool:
        """Only a model's call is. The operator must see at once that a test has failed."""
        test = self.outcome and self.outcome.test
        return bool(
            self.covers_results and test and test.assessment.result and test.id != self._uncovered
        )

    def cover(self) -> None:
        self._uncovered = ""

    def toggle_cover(self) -> None:
        self._uncovered = self.outcome.test.id if self.outcome and self.is_covered else ""

    def revise_outcome(self, filed: FiledTest | None) -> None:
        """By its test as the records have it now: filed at last, blinded, moved or erased."""
        if not (outcome := self.outcome):
            return
        if filed and (outcome.why_unfiled or filed.patient.id == outcome.test.patient.id):
            self.outcome = replace(outcome, test=filed, why_unfiled="")
        elif not outcome.why_unfiled:
            self.outcome = None

    @property
    def step(self) -> Step:
        if self.link and (test := self.link.test):
            return self._during(test)
        if self.running:
            return Step(_ONE_MOMENT, "", Action.STOP, enabled=False)
        if self.outcome:
            return _after(self.outcome)
        return (
            self._about_subject()
            or self._about_link()
            or self._about_model()
            or self._about_values()
            or self._about_readiness()
        )

    def _during(self, test: BreathTest) -> Step:
        subject = self.subject
        if test.awaits_operator:
            prompt = _prompt(subject, Phase.SAMPLE)
            if subject is not Control.BLANK:
                prompt = sentences(prompt, Message("bench.press_as_you_do"))
            title = Message("bench.baseline_done")
            return Step(title, prompt, Action.BEGIN_SAMPLE, other=Action.STOP)
        if (share := self._recovered) is None or subject is Control.BLANK:
            return Step(test.phase.title, _prompt(subject, test.phase), Action.STOP)
        return Step(test.phase.title, Message("bench.recovered", share=share), Action.STOP)

    def _about_subject(self) -> Step | None:
        subject, who = self.subject, Message("bench.who")
        if not subject and self.records_away:
            return Step(who, Message("bench.type_code"), Action.USE_CODE)
        if not subject:
            return Step(who, Message("bench.find_patient"), Action.REGISTER)
        if isinstance(subject, Control) or subject.consent is Consent.GIVEN:
            return None
        title = Message(f"bench.consent.{subject.consent or 'unknown'}")
        if subject.objects:
            return Step(title, Message("bench.if_now_agrees"), Action.NEXT_PATIENT)
        prompt = Message("bench.ask_consent")
        return Step(title, prompt, Action.RECORD_CONSENT, other=Action.NEXT_PATIENT)

    def _about_link(self) -> Step | None:
        if not (link := self.link):
            title, prompt = Message("bench.connect"), Message("bench.switch_on")
            return Step(title, prompt, Action.CONNECT, other=Action.SET_UP)
        if link.state is State.READY:
            return None
        if link.says:
            return _held_up(Message("bench.waiting"), Message("bench.it_says", words=link.says))
        if link.state is State.RECONNECTING:
            return _held_up(Message("bench.reconnecting"), Message("bench.check_cable"))
        return _held_up(Message("bench.connecting"), Message("bench.first_readings"))

    def _about_model(self) -> Step | None:
        if self.loading_model:
            return _held_up(Message("bench.loading_model"), Message("bench.few_seconds"))
        if isinstance(self.subject, Control) or self.records_away:
            return None
        if not self.link or self.link.profile is not self._foreseen_for:
            return _held_up(_ONE_MOMENT, "")
        if self._why_no_result in ("", self._accepted):
            return None
        title = Message("bench.no_result_foreseen")
        return _held_up(title, self._why_no_result, Action.RECORD_WITHOUT_RESULT)

    def _about_values(self) -> Step | None:
        try:
            if isinstance(self.subject, Patient):
                self.definition.checked_values(Scope.TEST, self.values)
        except BadValue as error:
            return _held_up(Message("bench.fill_in"), str(error))
        return None

    def _about_readiness(self) -> Step:
        if obstacle := self._obstacle:
            anyway = Action.START_ANYWAY if obstacle.may_override else None
            return _held_up(obstacle.title, obstacle.advice, anyway)
        prompt = sentences(Message("bench.steady"), _prompt(self.subject, Phase.BASELINE))
        return Step(Message("bench.ready"), prompt)


def _after(outcome: Outcome) -> Step:
    if outcome.test.result.is_refusal:
        prompt: str = Message("bench.mend_first")
        return Step(Action.REPEAT.label, prompt, Action.REPEAT, other=Action.NEXT_PATIENT)
    if outcome.why_unfiled:
        prompt = sentences(outcome.why_unfiled, Message("bench.test_is_safe"))
        return Step(
            Message("bench.in_journal"), prompt, Action.NEXT_PATIENT, other=Action.SECOND_BREATH
        )
    prompt = Message("bench.filed", number=outcome.test.number)
    return Step(Message("bench.saved"), prompt, Action.NEXT_PATIENT, other=Action.SECOND_BREATH)
