"""A patient's particulars, and what may stand in each. Empty text and None mean unknown."""

import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, Self

from device.errors import UserError
from engine.dates import read_date
from engine.words import fold, listed, tidy

_OLDEST = date(1900, 1, 1)
_MOST_PACK_YEARS = 400
_UNKNOWN = re.compile(
    r"[?\-–—]*|#?n[./]?a|nan|null|unknown|unk|not(known|available|yet)|pending|awaited|tb[acd]"
    r"|未知|不详|待定"
)


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"


class Smoking(StrEnum):
    NEVER = "never"
    FORMER = "former"
    CURRENT = "current"


class Consent(StrEnum):
    GIVEN = "given"
    REFUSED = "refused"
    WITHDRAWN = "withdrawn"


_SPELLINGS: dict[StrEnum, str] = {
    Sex.FEMALE: "f|w|woman|女",
    Sex.MALE: "m|man|男",
    Smoking.NEVER: "(never|non)-?smoke[dr]|从不",
    Smoking.FORMER: "(former|ex)(-?smoker)?|quit|已戒",
    Smoking.CURRENT: "(current)?smoker|吸烟",
    Consent.GIVEN: "y|yes|true|1|signed|是",
    Consent.REFUSED: "n|no|false|0|declined|否",
    Consent.WITHDRAWN: "withdrew|撤回",
}


@dataclass(frozen=True)
class Particular:
    title: str
    kind: type = str
    longest: int = 200
    usual: tuple[str, ...] = ()
    """Offered in the form; any other text is accepted too."""
    headings: tuple[str, ...] = ()
    """Other names of its column in a patient list."""

    def read(self, text: str, day_first: bool | None = None) -> Any:
        """Raises ValueError with the rest of a sentence about `text`."""
        if self.kind is str:
            return text if self.title in ("Study code", "Name") or not is_unknown(text) else ""
        if is_unknown(text):
            return None
        if self.kind is date:
            return read_date(text, day_first)
        if issubclass(self.kind, StrEnum):
            for member in self.kind:
                if re.fullmatch(f"{member}|{_SPELLINGS[member]}", fold(text)):
                    return member
            raise ValueError(f"is none of {listed(self.kind)}")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise ValueError("is not a number") from None


def is_unknown(text: str) -> bool:
    return bool(_UNKNOWN.fullmatch(fold(text)))


PARTICULARS = {
    "study_code": Particular(
        "Study code",
        longest=64,
        headings=("subject", "code", "subject id", "patient id", "study id", "id", "编号"),
    ),
    "name": Particular("Name", headings=("patient name", "full name", "姓名")),
    "sex": Particular("Sex", Sex, headings=("gender", "性别")),
    "birth_date": Particular("Birth date", date, headings=("date of birth", "dob", "出生日期")),
    "consent": Particular(
        "Consent", Consent, headings=("consent status", "informed consent", "知情同意")
    ),
    "smoking": Particular("Smoking", Smoking, headings=("smoking history", "smoking status")),
    "pack_years": Particular("Pack-years", float),
    "lung_disease": Particular(
        "Lung disease", usual=("none", "COPD", "asthma"), headings=("pulmonary disease",)
    ),
    "comorbidities": Particular("Comorbidities", longest=1000),
    "diagnosis": Particular(
        "Reference diagnosis", usual=("lung cancer", "healthy control"), headings=("label", "诊断")
    ),
    "diagnosis_date": Particular("Diagnosis date", date, headings=("date of diagnosis",)),
    "diagnosis_source": Particular(
        "Diagnosis source", usual=("histology", "cytology", "CT", "clinical follow-up")
    ),
    "histology": Particular("Histology", usual=("adenocarcinoma", "squamous", "SCLC")),
    "stage": Particular("Stage", usual=("I", "II", "III", "IV"), headings=("clinical stage",)),
    "treatment_start": Particular("Treatment start", date, headings=("start of treatment",)),
    "notes": Particular("Notes", longest=10_000, headings=("comments", "备注")),
}


GROUPS = {
    "Patient": ("study_code", "name", "sex", "birth_date", "consent", "smoking", "pack_years"),
    "Clinic": (
        "diagnosis",
        "diagnosis_date",
        "diagnosis_source",
        "histology",
        "stage",
        "treatment_start",
    ),
    "Other": ("lung_disease", "comorbidities", "notes"),
}


def near_miss(diagnosis: str, known: Iterable[str]) -> str | None:
    """The diagnosis that this new one may be a misspelling of."""
    spelled = {fold(each): each for each in (*PARTICULARS["diagnosis"].usual, *known)}
    if fold(diagnosis) in spelled:
        return None
    return next((spelled[key] for key in get_close_matches(fold(diagnosis), spelled, 1, 0.8)), None)


def as_text(value: object) -> str:
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Patient:
    study_code: str
    name: str = ""
    sex: Sex | None = None
    birth_date: date | None = None
    consent: Consent | None = None
    smoking: Smoking | None = None
    pack_years: float | None = None
    lung_disease: str = ""
    comorbidities: str = ""
    diagnosis: str = ""
    """The reference diagnosis. It comes from the clinic, never from a model."""
    diagnosis_date: date | None = None
    diagnosis_source: str = ""
    histology: str = ""
    stage: str = ""
    treatment_start: date | None = None
    notes: str = ""
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def title(self) -> str:
        return " · ".join(filter(None, [self.study_code, self.name]))

    @property
    def objects(self) -> bool:
        return self.consent in (Consent.REFUSED, Consent.WITHDRAWN)

    def age_on(self, day: date | None) -> int | None:
        if not (born := self.birth_date) or not day:
            return None
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    def differences(self, other: Patient) -> list[str]:
        return [name for name in PARTICULARS if getattr(self, name) != getattr(other, name)]

    def checked(self) -> Self:
        """With its text tidied. Raises UserError for what cannot be true."""
        tidied: dict[str, Any] = {}
        for name, particular in PARTICULARS.items():
            value, title = getattr(self, name), particular.title
            if particular.kind is str:
                lines = value.splitlines() if name == "notes" else [value]
                tidied[name] = "\n".join(map(tidy, lines)).strip()
                if len(tidied[name]) > particular.longest:
                    raise UserError(f"{title} can have at most {particular.longest:,} characters.")
            elif isinstance(value, date):
                # Treatment may be planned ahead.
                if value < _OLDEST or (value > date.today() and name != "treatment_start"):
                    raise UserError(f"{title} must lie between 1900 and today.")
                if self.birth_date and value < self.birth_date:
                    raise UserError(f"{title} lies before the birth date.")
        if not fold(self.study_code):
            raise UserError("Enter a study code.")
        if self.pack_years and not (0 < self.pack_years <= _MOST_PACK_YEARS):
            raise UserError(f"Pack-years must be from 0 to {_MOST_PACK_YEARS}.")
        if self.pack_years and self.smoking is Smoking.NEVER:
            raise UserError("Someone who never smoked has no pack-years.")
        return replace(self, **tidied)
