"""The criteria for tests that train or validate a model. It loads no database library."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum, auto

from device.errors import UserError
from device.messages import Message, listed
from engine.base.origins import is_a_breath
from engine.base.text import fold, unify
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, TEST_COLUMN, Sample
from engine.lab.clinical_terms import CUT, clinical_part
from engine.lab.criteria import Criterion
from engine.records.definition import StudyDefinition
from engine.records.entries import FiledTest
from engine.records.patient import Consent, Patient, as_text
from engine.studies.listing import FROM_RECORDS

_SHARED_PARTICULARS = ("sex", "smoking", "pack_years")
MEASURED, IMPORTED = "measured", "imported"
NO_TEST_SET = "none"


class Exclusion(StrEnum):
    """Why a test is left out of a cohort, or a patient out of a model's track record."""

    LOCKED = auto()
    VOIDED = auto()
    NO_BREATH = auto()
    NO_CONSENT = auto()
    NO_DIAGNOSIS = auto()
    OTHER_DIAGNOSIS = auto()
    FLAWED = auto()
    TREATED = auto()
    OUTSIDE_DATES = auto()
    OTHER_INSTRUMENT = auto()
    OTHER_SETUP = auto()
    OTHER_SOURCE = auto()
    OTHER_SET = auto()
    IN_TEST_SET = auto()
    IN_TRAINING = auto()
    BLINDED = auto()
    INCONCLUSIVE = auto()
    UNKNOWN_CLASS = auto()


type Reason = Exclusion | Criterion


def _counted(reason: Reason, count: int) -> str:
    if isinstance(reason, Criterion):
        return Message("lab.excluded.criterion", count=count, title=reason.attribute.title)
    return Message(f"lab.excluded.{reason}", count=count)


def describe_exclusions[Why: Reason](counts: Counter[Why]) -> str:
    return listed((_counted(why, count) for why, count in counts.most_common()), len(counts))


def instrument_of(test: FiledTest) -> tuple[str, str]:
    """Its station and its profile's name. An import has no profile, and may name no station."""
    return test.station, test.instrument


def _has_setup(test: FiledTest, setup: tuple[str, str]) -> bool:
    """An imported recording has no phases of its own, and goes with any."""
    return test.setup in (setup, (setup[0], ""))


@dataclass(frozen=True)
class Cohort:
    """The criteria that a test must meet. One of the locked test set meets none."""

    diagnoses: tuple[str, ...] = ()
    """Empty for all."""
    since: date | None = None
    until: date | None = None
    after_treatment: bool = False
    """Also take tests from the day that treatment began, and later."""
    instrument: tuple[str, str] | None = None
    """As `instrument_of` gives it; None for all."""
    setup: tuple[str, str] | None = None
    """The sensors and phases, of which a cohort has one; None for that with the most tests."""
    source: str = ""
    """MEASURED, IMPORTED or an import's id; empty for all."""
    test_set: str = ""
    """The moment at which one was opened, or NO_TEST_SET; empty for all."""
    criteria: tuple[Criterion, ...] = ()

    def __str__(self) -> str:
        """As the source of a study."""
        return FROM_RECORDS

    def mismatch(self, test: FiledTest) -> Reason | None:
        """By the user's filters alone, whether or not the test is fit for a study."""
        day, diagnosis = test.day, fold(test.patient.diagnosis)
        dated = (self.since or date.min) <= (day or date.min) <= (self.until or date.max)
        sources = ("", MEASURED) if test.instrument else ("", IMPORTED, test.import_id)
        reasons: dict[Reason, object] = {
            Exclusion.IN_TEST_SET: self.test_set == NO_TEST_SET and test.test_set,
            Exclusion.OTHER_DIAGNOSIS: self.diagnoses
            and diagnosis not in map(fold, self.diagnoses),
            Exclusion.OUTSIDE_DATES: not dated or (self.until and not day),
            Exclusion.OTHER_SOURCE: self.source not in sources,
            Exclusion.OTHER_INSTRUMENT: self.instrument not in (None, instrument_of(test)),
            Exclusion.OTHER_SETUP: self.setup and not _has_setup(test, self.setup),
            **{criterion: not criterion.holds(test) for criterion in self.criteria},
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    def exclusion(self, test: FiledTest, demo: bool) -> Reason | None:
        """The lock comes first, so that no count tells anything of the locked test set."""
        patient = test.patient
        unfit = {
            Exclusion.LOCKED: test.locked,
            Exclusion.OTHER_SET: self.test_set not in ("", NO_TEST_SET, test.test_set),
            Exclusion.VOIDED: test.voided,
            Exclusion.NO_BREATH: not is_a_breath(demo, test.origin),
            Exclusion.NO_CONSENT: patient.consent is not Consent.GIVEN,
            Exclusion.NO_DIAGNOSIS: not patient.diagnosis,
            Exclusion.FLAWED: test.findings,
            Exclusion.TREATED: not self.after_treatment and not patient.is_untreated_on(test.day),
        }
        return next((reason for reason, holds in unfit.items() if holds), self.mismatch(test))

    def select(self, tests: Sequence[FiledTest], demo: bool) -> Selection:
        """From tests that are newest first."""
        of_any_setup = replace(self, setup=None)
        judged = [(test, of_any_setup.exclusion(test, demo)) for test in reversed(tests)]
        sound = [test for test, reason in judged if not reason]
        titles = {t.setup: " · ".join(filter(None, [t.phases, t.layout])) for t in sound}
        sizes = {setup: sum(_has_setup(test, setup) for test in sound) for setup in titles}
        setups = {s: titles[s] for s in sorted(titles, key=lambda s: (-sizes[s], s))}
        chosen = self.setup or next(iter(setups), ("", ""))
        taken = [test for test in sound if _has_setup(test, chosen)]
        left_out = Counter(reason for _, reason in judged if reason)
        left_out[Exclusion.OTHER_SETUP] = len(sound) - len(taken)
        return Selection(taken, +left_out, setups)


@dataclass(frozen=True)
class Selection:
    """The tests that meet a cohort's criteria."""

    tests: list[FiledTest]
    """Oldest first."""
    left_out: Counter[Reason]
    setups: dict[tuple[str, str], str]
    """Each set of sensors with its phases, and its title, by falling number of tests."""

    @property
    def patients(self) -> list[Patient]:
        return list({test.patient.id: test.patient for test in self.tests}.values())

    def describe_left_out(self) -> str:
        counts = describe_exclusions(self.left_out)
        return counts and Message("lab.tests_left_out", counts=counts)

    def samples(self, definition: StudyDefinition) -> list[Sample]:
        """No name, birth date, note or identifying field goes in, and operators are numbered."""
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
                **{n: clinical_part(getattr(patient, n), definition.diagnoses) for n in CUT},
                "date": test.day,
                "station": test.station,
                REVISION_COLUMN: test.revision and test.revision.id,
                "operator": test.operator and f"operator {operators[test.operator]}",
                **vars(test.conditions),
                **{field.title: test.value(field.id) for field in definition.research_fields},
            }
            texts = {name: as_text(value) for name, value in metadata.items()}
            name = f"{patient.study_code} test {counts[patient.id]}"
            samples.append(Sample(name, label, patient.study_code, texts))
        return samples
