"""The criteria for tests that train or validate a model. It loads no database library."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum, auto

from device.errors import UserError
from device.messages import Message, listed
from engine.base.origins import is_a_breath
from engine.base.text import fold, unify
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, TEST_COLUMN, Sample
from engine.records.entries import FiledTest
from engine.records.patient import Consent, Patient, as_text
from engine.studies.listing import FROM_RECORDS

_SHARED_PARTICULARS = ("sex", "smoking", "pack_years", "lung_disease", "histology", "stage")


class Exclusion(StrEnum):
    """Why a test is left out of a cohort, or a patient out of a model's track record."""

    VOIDED = auto()
    NO_BREATH = auto()
    NO_CONSENT = auto()
    NO_DIAGNOSIS = auto()
    OTHER_DIAGNOSIS = auto()
    FLAWED = auto()
    TREATED = auto()
    OUTSIDE_DATES = auto()
    OTHER_INSTRUMENT = auto()
    IN_TRAINING = auto()
    BLINDED = auto()
    INCONCLUSIVE = auto()
    UNKNOWN_CLASS = auto()


def describe_exclusions(counts: Counter[Exclusion]) -> str:
    return listed((Message(f"lab.excluded.{why}", count=n) for why, n in counts.most_common()), 9)


@dataclass(frozen=True)
class Cohort:
    """The criteria that a test must meet."""

    diagnoses: tuple[str, ...] = ()
    """Empty for all."""
    since: date | None = None
    until: date | None = None
    after_treatment: bool = False
    """Also take tests from the day that treatment began, and later."""
    instrument: str = ""
    """One of a `Selection`'s instruments; empty for that with the most tests."""

    def __str__(self) -> str:
        """As the source of a study."""
        return FROM_RECORDS

    def exclusion(self, test: FiledTest, demo: bool) -> Exclusion | None:
        patient, day = test.patient, test.day
        dated = (self.since or date.min) <= (day or date.min) <= (self.until or date.max)
        exclusions = {
            Exclusion.VOIDED: test.voided,
            Exclusion.NO_BREATH: not is_a_breath(demo, test.origin),
            Exclusion.NO_CONSENT: patient.consent is not Consent.GIVEN,
            Exclusion.NO_DIAGNOSIS: not patient.diagnosis,
            Exclusion.OTHER_DIAGNOSIS: self.diagnoses
            and fold(patient.diagnosis) not in map(fold, self.diagnoses),
            Exclusion.FLAWED: test.findings,
            Exclusion.TREATED: not self.after_treatment and not patient.is_untreated_on(day),
            Exclusion.OUTSIDE_DATES: not dated or (self.until and not day),
        }
        return next((exclusion for exclusion, holds in exclusions.items() if holds), None)

    def select(self, tests: Sequence[FiledTest], demo: bool) -> Selection:
        """From tests that are newest first."""
        judged = [(test, self.exclusion(test, demo)) for test in tests]
        sound = [test for test, exclusion in reversed(judged) if not exclusion]
        by_instrument = {
            # An imported recording has no phases of its own, and goes with any.
            " · ".join(filter(None, [phases, layout])): [
                test for test in sound if test.layout == layout and test.phases in ("", phases)
            ]
            for phases, layout in {(test.phases, test.layout) for test in sound}
        }
        instruments = sorted(by_instrument, key=lambda kind: (-len(by_instrument[kind]), kind))
        taken = by_instrument.get(self.instrument) or (
            by_instrument[instruments[0]] if sound else []
        )
        left_out = Counter(exclusion for _, exclusion in judged if exclusion)
        left_out[Exclusion.OTHER_INSTRUMENT] = len(sound) - len(taken)
        return Selection(taken, +left_out, instruments)


@dataclass(frozen=True)
class Selection:
    """The tests that meet a cohort's criteria."""

    tests: list[FiledTest]
    """Oldest first."""
    left_out: Counter[Exclusion]
    instruments: list[str]
    """Each set of sensors with its phases, by falling number of tests."""

    @property
    def patients(self) -> list[Patient]:
        return list({test.patient.id: test.patient for test in self.tests}.values())

    def describe_left_out(self) -> str:
        counts = describe_exclusions(self.left_out)
        return counts and Message("lab.tests_left_out", counts=counts)

    def samples(self) -> list[Sample]:
        """No name, birth date or note goes in, and operators are numbered."""
        if not (tests := self.tests):
            raise UserError(Message("lab.empty_cohort"))
        labels = unify([test.patient.diagnosis for test in tests])
        operators = {name: n for n, name in enumerate(dict.fromkeys(t.operator for t in tests), 1)}
        counts: Counter[str] = Counter()
        samples = []
        for test, label in zip(tests, labels, strict=True):
            patient = test.patient
            counts[patient.id] += 1
            metadata = {
                PATIENT_COLUMN: patient.id,
                TEST_COLUMN: test.id,
                "age": test.age,
                **{name: getattr(patient, name) for name in _SHARED_PARTICULARS},
                "date": test.day,
                "station": test.station,
                REVISION_COLUMN: test.revision and test.revision.id,
                "operator": test.operator and f"operator {operators[test.operator]}",
                **vars(test.conditions),
            }
            texts = {name: as_text(value) for name, value in metadata.items()}
            name = f"{patient.study_code} test {counts[patient.id]}"
            samples.append(Sample(name, label, patient.study_code, texts))
        return samples
