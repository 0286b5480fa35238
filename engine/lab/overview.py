"""The use case of the study's overview: enrolment, the flow of participants, and the test set."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import accumulate

from engine.lab.flow import Box, Flow
from engine.lab.use_cases import UseCases
from engine.lab.view import View
from engine.records.entries import PUT_ASIDE, FiledModel, Role
from engine.records.participants import Participant, participants
from engine.records.patient import Consent


@dataclass(frozen=True)
class Overview:
    study: str
    target: int | None
    enrolled: dict[date, int]
    """Patients whose consent stands, up to each day on which their number grew."""
    tested: dict[date, int]
    """Those of them who have a sound test."""
    flow: Box
    model: FiledModel | None
    """That whose results the flow branches by."""
    models: list[FiledModel]
    view: View
    locked: int
    opened: dict[str, int]
    """The size of each test set, by the moment of its opening, oldest first."""
    may_analyse: bool


def _running_total(days: Iterable[date]) -> dict[date, int]:
    counts = dict(sorted(Counter(days).items()))
    return dict(zip(counts, accumulate(counts.values()), strict=True))


def _enrolled_on(each: Participant) -> date:
    """An imported patient was registered long after joining the study."""
    days = (each.consent_date, each.registered_on, *(test.day for test in each.tests))
    return min(filter(None, days))


class OverviewUseCases(UseCases):
    def get(self, model_id: str | None = None) -> Overview:
        """With None the flow is of the model in use, if that has an outcome; with "" of none."""
        account, records = self._require(), self._records
        view, models = self._view, records.models.all()
        wanted = (m for m in models if (m.in_use if model_id is None else m.id == model_id))
        model = next(wanted, None) if view.results else None
        everyone = participants(records.database, model.id if model else None)
        flow = Flow(model.card if model else None, view, records.demo)
        if model_id is None and not any(map(flow.has_outcome, everyone)):
            model, flow = None, Flow(None, view, records.demo)
        enrolled = [each for each in everyone if each.consent == Consent.GIVEN]
        tested = (
            tests[0].day or each.registered_on
            for each in enrolled
            if (tests := flow.sound_tests(each))
        )
        sets = Counter(each.test_set for each in everyone if each.test_set)
        locked, definition = sets.pop(PUT_ASIDE, 0), records.definition()
        return Overview(
            definition.name, definition.target, _running_total(map(_enrolled_on, enrolled)),
            _running_total(tested), flow.of(everyone), model, models, view, locked,
            dict(sorted(sets.items())), account.has(Role.INVESTIGATOR),
        )  # fmt: skip
