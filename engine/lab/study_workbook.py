"""What the statistician's workbook holds: its sheets, their columns, and who is left out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache
from typing import Any, NamedTuple

from device.messages import Message, sentences
from device.recording import Origin
from engine import VERSION
from engine.base.text import fold, unify
from engine.lab.clinical_terms import CUT, clinical_part
from engine.lab.codebook import DAY, FLAG, MOMENT, NUMBER, TEXT, Column, Tables, column_name
from engine.lab.cohort import Cohort, Exclusion
from engine.lab.name_screen import NameScreen
from engine.models.assessment import INCONCLUSIVE
from engine.records.definition import Field, FieldKind, Scope, StudyDefinition
from engine.records.entries import FiledTest, Result
from engine.records.patient import PARTICULARS, Consent, Patient, Sex, Smoking

_OUTCOMES = ("result", INCONCLUSIVE, "refused", "blinded")
_NO_TEST = "no_test"
_REASONS = (
    Exclusion.NO_CONSENT, Exclusion.LOCKED, _NO_TEST, Exclusion.VOIDED, Exclusion.NO_BREATH,
    Exclusion.NO_DIAGNOSIS, Exclusion.FLAWED, Exclusion.TREATED, Exclusion.OTHER_SETUP,
)  # fmt: skip
_KINDS: dict[FieldKind, tuple[str, Callable[[str], object]]] = {
    FieldKind.NUMBER: (NUMBER, float),
    FieldKind.DATE: (DAY, date.fromisoformat),
    FieldKind.DATE_AND_TIME: (MOMENT, datetime.fromisoformat),
}


class Scored(NamedTuple):
    test: FiledTest
    result: Result
    order: int


def _numbered(word: str, values: Iterable[Any]) -> Callable[[Any], str | None]:
    """In place of what may be a person's name."""
    return {v: f"{word} {n}" for n, v in enumerate(filter(None, dict.fromkeys(values)), 1)}.get


def _outcome(result: Result) -> str:
    said = result.assessment.result
    if result.blinded or said is None:
        return "blinded" if result.blinded else "refused"
    is_class = result.model and said in result.model.classes
    return "result" if is_class or said != INCONCLUSIVE else INCONCLUSIVE


def _one_of_the_usual(name: str) -> Column:
    """What else is typed there often names a doctor."""
    usual = {fold(each): each for each in PARTICULARS[name].usual}
    chosen = cache(lambda text: text and usual.get(fold(text), "other"))
    return Column(name, TEXT, lambda p: chosen(getattr(p, name)), "", [*usual.values(), "other"])


class StudyWorkbook:
    """From tests that are newest first, and hold only what the exporting person may see."""

    def __init__(
        self,
        definition: StudyDefinition,
        everyone: Sequence[Patient],
        tests: Sequence[FiledTest],
        locked: Collection[str],
        demo: bool,
    ) -> None:
        self._definition, self._demo = definition, demo
        self._barred = [
            Exclusion.LOCKED if p.consent is Consent.GIVEN else Exclusion.NO_CONSENT
            for p in everyone
            if p.consent is not Consent.GIVEN or p.id in locked
        ]
        taken = {p.id: p for p in everyone if p.consent is Consent.GIVEN and p.id not in locked}
        self.patients = sorted(taken.values(), key=lambda p: (len(p.study_code), p.study_code))
        self.tests = [test for test in reversed(tests) if test.patient.id in taken]
        self._tests_of: dict[str, list[FiledTest]] = defaultdict(list)
        for test in self.tests:
            self._tests_of[test.patient.id].append(test)
        self._in_cohort = {test.id for test in Cohort().select(self.tests[::-1], demo).tests}
        staff = {test.operator for test in tests} | {p.consent_taken_by for p in everyone}
        usual = [text for particular in PARTICULARS.values() for text in particular.usual]
        self._safe = NameScreen(
            [*staff, *(p.name for p in everyone)], [*usual, *definition.diagnoses]
        )

    def _typed(self, name: str, choices: Collection[str] = ()) -> Column:
        """A particular that is typed, each value in its commonest spelling."""
        typed = [getattr(patient, name) for patient in self.patients]
        spelled = dict(zip(typed, unify(typed), strict=True))
        if name in CUT:
            own = self._definition.diagnoses
            spelled = {typed: clinical_part(text, own) for typed, text in spelled.items()}
        return Column(name, TEXT, lambda p: self._safe(spelled[getattr(p, name)], p), "", choices)

    def _of_field(self, field: Field, taken: Collection[str]) -> Column:
        kind, read = _KINDS.get(field.kind, (TEXT, str))

        def value(entry: Patient | FiledTest) -> object:
            if not (text := entry.fields.get(field.id, "")) or text in field.choices:
                return text
            try:
                if kind != TEXT:
                    return read(text)
            except ValueError:  # it was entered while the field was of another kind
                pass
            return self._safe(text, entry if isinstance(entry, Patient) else entry.patient)

        about = Message("workbook.own_field", name=field.name)
        limits = field.range and Message("workbook.range", range=field.range)
        retired = Message("workbook.retired") if field.retired else ""
        description = sentences(about, limits, retired)
        return Column(
            column_name(field, taken), kind, value, field.unit, field.choices, description
        )

    def _with_fields(
        self, scope: Scope, columns: list[Column], taken: list[Column]
    ) -> list[Column]:
        """Their names differ from those `taken` too, so that the sheets can be joined."""
        for field in self._definition.research_fields:
            if field.scope is scope:
                columns.append(self._of_field(field, [each.name for each in columns + taken]))
        return columns

    def _age(self, patient: Patient) -> float | None:
        ages = [test.age for test in self._tests_of[patient.id]]
        ages += [patient.age_on(patient.consent_date), patient.age]
        return next((age for age in ages if age is not None), None)

    def _patient_columns(self) -> list[Column]:
        return [
            Column("study_code", TEXT, lambda p: p.study_code),
            Column("sex", TEXT, lambda p: p.sex, "", list(Sex)),
            Column("age", NUMBER, self._age, "years"),
            Column("smoking", TEXT, lambda p: p.smoking, "", list(Smoking)),
            Column("pack_years", NUMBER, lambda p: p.pack_years, "pack-years"),
            self._typed("lung_disease"),
            Column("consent_date", DAY, lambda p: p.consent_date),
            self._typed("consent_form"),
            self._typed("diagnosis", self._definition.diagnoses),
            Column("diagnosis_date", DAY, lambda p: p.diagnosis_date),
            _one_of_the_usual("diagnosis_source"),
            self._typed("histology"),
            self._typed("stage"),
            Column("treated", FLAG, lambda p: p.has_treatment or bool(p.treatment_start)),
            _one_of_the_usual("treatment"),
            Column("treatment_start", DAY, lambda p: p.treatment_start),
            Column("tests", NUMBER, lambda p: len(self._tests_of[p.id])),
        ]

    def _test_columns(self) -> list[Column]:
        operator = _numbered("operator", (test.operator for test in self.tests))
        station = _numbered("station", (test.station for test in self.tests))
        return [
            Column("test_number", NUMBER, lambda t: t.number),
            Column("study_code", TEXT, lambda t: t.patient.study_code),
            Column("test_date", DAY, lambda t: t.day),
            Column("started_at", MOMENT, lambda t: t.started_at if t.instrument else None),
            Column("age_at_test", NUMBER, lambda t: t.age, "years"),
            Column("origin", TEXT, lambda t: t.origin.value, "", [each.value for each in Origin]),
            Column("imported", FLAG, lambda t: not t.instrument),
            Column("station", TEXT, lambda t: station(t.station)),
            Column("instrument", TEXT, lambda t: self._safe(t.instrument)),
            Column("revision", NUMBER, lambda t: t.revision and t.revision.number),
            Column("operator", TEXT, lambda t: operator(t.operator)),
            Column("hours_fasting", NUMBER, lambda t: t.conditions.hours_fasting, "h"),
            Column(
                "hours_since_cigarette", NUMBER, lambda t: t.conditions.hours_since_cigarette, "h"
            ),
            Column("has_room_air", FLAG, lambda t: bool(t.room_air_id)),
            Column("voided", FLAG, lambda t: bool(t.voided)),
            Column("failed", FLAG, lambda t: bool(t.findings)),
            Column("flaws", TEXT, lambda t: self._safe(" ".join(t.findings))),
            Column("in_cohort", FLAG, lambda t: t.id in self._in_cohort),
            Column("in_test_set", FLAG, lambda t: bool(t.test_set)),
        ]

    def _results(self) -> tuple[list[Column], list[Scored]]:
        rows = [
            Scored(test, result, order)
            for test in self.tests
            for order, result in enumerate((r for r in test.results[::-1] if r.model), 1)
        ]
        cards = {result.model_id: result.model for _, result, _ in rows if result.model}
        trained_on = {key: set(card.training_patients) for key, card in cards.items()}
        for test, result, _ in rows:  # a model that was trained on files knows the readings alone
            if result.assessment.seen_in_training:
                trained_on[result.model_id].add(test.patient.id)

        def in_training(row: Scored) -> bool | None:
            model_id = row.result.model_id
            is_known = row.result.assessment.result or cards[model_id].training_patients
            return row.test.patient.id in trained_on[model_id] or (False if is_known else None)

        def predicted(row: Scored) -> str | None:
            said = row.result.assessment.result
            return self._safe(said) if said and _outcome(row.result) == "result" else None

        def refusal(row: Scored) -> str | None:
            reason = row.result.assessment.reason
            return self._safe(reason) if reason and _outcome(row.result) == "refused" else None

        return [
            Column("test_number", NUMBER, lambda r: r.test.number),
            Column("study_code", TEXT, lambda r: r.test.patient.study_code),
            Column("scoring", NUMBER, lambda r: r.order),
            Column("model", TEXT, lambda r: self._safe(r.result.model.name)),
            Column("model_id", TEXT, lambda r: f"m{r.result.model_id[:12]}"),
            Column("outcome", TEXT, lambda r: _outcome(r.result), "", _OUTCOMES),
            Column("predicted", TEXT, predicted),
            Column("score", NUMBER, lambda r: r.result.assessment.score),
            Column("threshold", NUMBER, lambda r: r.result.model.threshold),
            Column("positive_class", TEXT, lambda r: self._safe(r.result.model.positive or "")),
            Column("in_training", FLAG, in_training),
            Column("refusal", TEXT, refusal),
        ], rows

    def _exclusions(self) -> Iterator[tuple[str, str | None, int | None, str]]:
        yield from (("patient", None, None, reason) for reason in sorted(self._barred))
        for patient in self.patients:
            if not self._tests_of[patient.id]:
                yield "patient", patient.study_code, None, _NO_TEST
            for test in self._tests_of[patient.id]:
                if test.id not in self._in_cohort:
                    reason = Cohort().exclusion(test, self._demo) or Exclusion.OTHER_SETUP
                    yield "test", patient.study_code, test.number, str(reason)

    def tables(self) -> Tables:
        results, of_tests = self._results(), self._test_columns()
        of_patients = self._with_fields(
            Scope.PATIENT, self._patient_columns(), of_tests + results[0]
        )
        of_tests = self._with_fields(Scope.TEST, of_tests, of_patients + results[0])
        of_exclusions = [
            Column("level", TEXT, lambda e: e[0], "", ("patient", "test")),
            Column("study_code", TEXT, lambda e: e[1]),
            Column("test_number", NUMBER, lambda e: e[2]),
            Column("reason", TEXT, lambda e: e[3], "", _REASONS),
            Column("explanation", TEXT, lambda e: Message(f"workbook.why.{e[3]}")),
        ]
        about = [
            Column("hospital", TEXT, lambda study: study.hospital),
            Column("study", TEXT, lambda study: study.name),
            Column("exported_at", MOMENT, lambda _: datetime.now(UTC)),
            Column("program_version", TEXT, lambda _: VERSION),
        ]
        return {
            "patients": (of_patients, self.patients),
            "tests": (of_tests, self.tests),
            "results": results,
            "exclusions": (of_exclusions, list(self._exclusions())),
            "about": (about, [self._definition]),
        }
