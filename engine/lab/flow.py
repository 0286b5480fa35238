"""The flow of participants, in the boxes of the STARD 2015 diagram (Bossuyt et al., BMJ 351)."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from device.messages import Message
from device.recording import Origin
from engine.base.origins import is_a_breath
from engine.base.text import fold, unify
from engine.lab.track_record import class_places
from engine.lab.view import View
from engine.models.assessment import INCONCLUSIVE, Assessment
from engine.models.card import Card
from engine.records.entries import PUT_ASIDE
from engine.records.participants import Attempt, Participant, Said
from engine.records.patient import Consent, Patient

_MOST_DIAGNOSES = 6
type Group = Sequence[Participant]


@dataclass(frozen=True)
class Box:
    """Its patients are those of its `parts`, and those that are `lost` or go on to `next`."""

    title: str
    patients: list[tuple[str, str, str]]
    """The id, study code and name of each."""
    parts: tuple[Box, ...] = ()
    lost: Box | None = None
    next: tuple[Box, ...] = ()

    def walk(self) -> Iterator[Box]:
        yield self
        for box in (*self.parts, *filter(None, [self.lost]), *self.next):
            yield from box.walk()


def _box(title: str, group: Group) -> Box:
    return Box(title, [each[:3] for each in group])


def _split[Key](group: Group, key: Callable[[Participant], Key]) -> dict[Key, list[Participant]]:
    parts = defaultdict(list)
    for each in group:
        parts[key(each)].append(each)
    return parts


def _stage(
    title: str,
    group: Group,
    lost_title: str,
    why_lost: Callable[[Participant], str],
    then: Callable[[Group], Sequence[Box]],
) -> Box:
    """`why_lost` gives the code of a reason, or nothing for those who go on."""
    by_reason = _split(group, why_lost)
    following = then(by_reason.pop("", []))
    reasons = sorted(by_reason, key=lambda why: (-len(by_reason[why]), why))
    parts = tuple(_box(Message(f"overview.why.{why}"), by_reason[why]) for why in reasons)
    lost = Box(lost_title, [each for part in parts for each in part.patients], parts)
    return replace(_box(title, group), lost=lost, next=tuple(following))


class Flow:
    """Each patient counts once, by the rules of a model's track record.

    Without a model, or for whoever may see no results, it does not branch by outcome.
    """

    def __init__(self, card: Card | None, view: View, demo: bool) -> None:
        self._card, self._view = card if view.results else None, view
        self._breaths = {origin.value for origin in Origin if is_a_breath(demo, origin)}
        self._trained_on = set(card.training_patients if card else ())

    def of(self, everyone: Group) -> Box:
        return _stage(
            Message("overview.box.registered"), everyone,
            Message("overview.box.excluded"), self._why_excluded, self._eligible,
        )  # fmt: skip

    def has_outcome(self, each: Participant) -> bool:
        return bool(self._card) and not (self._why_excluded(each) or self._why_no_outcome(each))

    def _why_excluded(self, each: Participant) -> str:
        if each.consent != Consent.GIVEN:
            return f"consent_{each.consent or 'unknown'}"
        return "locked" if each.test_set == PUT_ASIDE else ""

    def _eligible(self, group: Group) -> list[Box]:
        title, lost = Message("overview.box.eligible"), Message("overview.box.no_index_test")
        return [_stage(title, group, lost, self._why_untested, self._tested)]

    def sound_tests(self, each: Participant) -> list[Attempt]:
        return [t for t in each.tests if t.origin in self._breaths and not (t.voided or t.flawed)]

    def _index_tests(self, each: Participant) -> list[Attempt]:
        """A treatment gives the diagnosis away, so it counts only for whoever may see that."""
        tests = self.sound_tests(each)
        if not (self._view.diagnoses and (each.treatment or each.treatment_start)):
            return tests
        patient = Patient("", treatment=each.treatment, treatment_start=each.treatment_start, id="")
        return [test for test in tests if patient.is_untreated_on(test.day)]

    def _why_untested(self, each: Participant) -> str:
        if not each.tests:
            return "untested"
        if self._index_tests(each):
            return ""
        if self.sound_tests(each):
            return "treated"
        return "flawed" if any(t.flawed and not t.voided for t in each.tests) else "voided"

    def _tested(self, group: Group) -> list[Box]:
        title = Message("overview.box.index_test")
        if not self._card:
            return [self._awaiting_reference(title, group)]
        lost = Message("overview.box.no_outcome")
        return [
            _stage(title, group, lost, self._why_no_outcome, partial(self._outcomes, self._card))
        ]

    def _first_result(self, each: Participant) -> Said | None:
        results = (said for test in self._index_tests(each) for said in test.results)
        return next((said for said in results if said.result), None)

    def _why_no_outcome(self, each: Participant) -> str:
        if each.id in self._trained_on or any(
            said.seen_in_training and not said.blinded for t in each.tests for said in t.results
        ):
            return "in_training"
        if first := self._first_result(each):
            return "blinded" if first.blinded else ""
        reasons = (said.reason for test in self._index_tests(each) for said in test.results)
        return "refused" if any(Assessment(reason=r).is_refusal for r in reasons) else "unscored"

    def _outcomes(self, card: Card, group: Group) -> list[Box]:
        by_result = _split(group, lambda each: (said := self._first_result(each)) and said.result)
        titles = {INCONCLUSIVE: Message("overview.box.inconclusive")}
        if card.positive:
            sides = Message("overview.box.negative"), Message("overview.box.positive")
            named = dict(zip(card.classes, sides, strict=True))
        else:
            named = {
                name: Message("overview.box.indicates", name=name)
                for name in card.classes
                if name in by_result
            }
        branches = named | {
            result: title for result, title in titles.items() if result not in named
        }
        return [self._awaiting_reference(t, by_result[result]) for result, t in branches.items()]

    def _awaiting_reference(self, title: str, group: Group) -> Box:
        if not self._view.diagnoses:
            return _box(title, group)
        lost = Message("overview.box.no_reference")
        return _stage(
            title, group, lost, lambda p: "" if p.diagnosis else "awaited", self._verified
        )

    def _verified(self, group: Group) -> list[Box]:
        by_diagnosis = self._by_class(self._card, group) if self._card else _by_diagnosis(group)
        parts = tuple(_box(title, part) for title, part in by_diagnosis.items())
        final = replace(_box(Message("overview.box.final"), group), parts=parts)
        return [replace(_box(Message("overview.box.reference"), group), next=(final,))]

    def _by_class(self, card: Card, group: Group) -> dict[str, Group]:
        place_of = cache(lambda diagnosis: class_places(card).get(fold(diagnosis)))
        by_place = _split(group, lambda each: place_of(each.diagnosis))
        parts: dict[str, Group] = {
            name: by_place[place] for place, name in enumerate(card.classes) if place in by_place
        }
        if card.positive:
            present = Message("overview.box.present")
            parts = {present: by_place[1], Message("overview.box.absent"): by_place[0]}
        other = Message("overview.box.no_class")
        return parts | ({other: by_place[None]} if by_place[None] else {})


def _by_diagnosis(group: Group) -> dict[str, Group]:
    typed = [each.diagnosis for each in group]
    usual = dict(zip(typed, unify(typed), strict=True))
    parts = _split(group, lambda each: usual[each.diagnosis])
    names = sorted(parts, key=lambda name: (-len(parts[name]), name))
    if len(names) <= _MOST_DIAGNOSES:
        return {name: parts[name] for name in names}
    common, rare = names[: _MOST_DIAGNOSES - 1], names[_MOST_DIAGNOSES - 1 :]
    others = Message("overview.box.other_diagnoses", count=len(rare))
    return {name: parts[name] for name in common} | {others: [p for n in rare for p in parts[n]]}
