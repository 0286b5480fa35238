"""A patient's particulars, and what may stand in each. Empty text and None mean unknown."""

import re
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, Self

from device.errors import UserError
from device.messages import Message, listed
from engine.base.dates import read_date
from engine.base.text import fold, tidy

_OLDEST = date(1900, 1, 1)
_UNKNOWN = re.compile(
    r"[?\-–—/\\]*|#?n[./]?a|nan|null|0000-00-00|unknown|unk|not(known|available|yet)|pending|awaited|tb[acd]"
    r"|not(recorded|stated|asked)|未知|不[详詳明]|待[定查]|未[签簽]署?"
)
_NONE = re.compile(
    r"no?|none|nil|false|0|never|untreated|not(treated|started|applicable)|notreatment"
    r"|(treatment-?)?na[iï]ve|[无無否]|[未无無](经|接受)?治[疗療]|未[开開]始"
)
_NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?"


class Labelled(StrEnum):
    """A choice that is stored by its value, and shown by a label from the catalogue."""

    @property
    def label(self) -> str:
        return Message(f"records.{type(self).__name__.lower()}.{self.name.lower()}")


class Sex(Labelled):
    FEMALE = "female"
    MALE = "male"


class Smoking(Labelled):
    NEVER = "never"
    FORMER = "former"
    CURRENT = "current"
    EVER = "ever"
    """Former or current, as where a list says only 'yes'."""


class Consent(Labelled):
    GIVEN = "given"
    REFUSED = "refused"
    WITHDRAWN = "withdrawn"


_SPELLINGS: dict[StrEnum, str] = {
    Sex.FEMALE: "f|w|woman|女性?",
    Sex.MALE: "m|man|男性?",
    Smoking.NEVER: "no?|none|(never|non)-?smoke[dr]"
    "|[无無否]|[从從][不未](吸[烟菸煙])?|不吸[烟菸煙]",
    Smoking.FORMER: "(former|ex|past|previous)(-?smoker)?|quit|已?戒[烟菸煙]?|(既往|曾经?)吸烟",
    Smoking.CURRENT: "(current)?smoker|(现在|目前|当前)?吸[烟菸煙]",
    Smoking.EVER: "y|yes|ever-?smoke[dr]|有|是",
    Consent.GIVEN: "y|yes|true|1|signed|consented|obtained|是|有|已?同意|已[签簽]署?",
    Consent.REFUSED: "n|no|false|0|declined|否|不同意|已?拒[绝絕]",
    Consent.WITHDRAWN: "withdrew|revoked|已?(撤[回销銷]|退出)",
}


@dataclass(frozen=True)
class Particular:
    """A field of a patient's record: its title, its type and its limits."""

    title: str
    kind: type = str
    longest: int = 200
    usual: tuple[str, ...] = ()
    """Offered in the form; any other text is accepted too."""
    most: int = 0
    """Of a number."""
    unit: str = ""
    """A pattern for what may follow a number."""
    verbatim: bool = False
    """Even a text such as 'NA' is a value, and does not mean unknown."""

    def read(self, text: str, day_first: bool | None = None) -> Any:
        """Raises ValueError with a message that quotes `text`."""
        if self.kind is str:
            return text if self.verbatim or not is_unknown(text) else ""
        if is_unknown(text):
            return None
        if self.kind is date:
            return None if _NONE.fullmatch(fold(text)) else read_date(text, day_first)
        if issubclass(self.kind, Labelled):
            for member in self.kind:
                spellings = f"{member}|{_SPELLINGS[member]}"
                if re.fullmatch(spellings, fold(text)) or text == member.label:
                    return member
            choices = listed(member.label for member in self.kind)
            raise ValueError(Message("records.not_a_choice", text=text[:40], choices=choices))
        return read_number(text, self.unit)

    def check(self, value: Any) -> None:
        """Raises UserError for a text that is too long, or a number out of range."""
        if self.kind is str and len(value) > self.longest:
            raise UserError(Message("records.too_long", title=self.title, longest=self.longest))
        if self.kind is float and value is not None and not 0 <= value <= self.most:
            raise UserError(Message("records.out_of_range", title=self.title, most=self.most))


def read_number(text: str, unit: str = "") -> float:
    """`unit` is a pattern for what may follow it. Raises ValueError with a message."""
    if not (match := re.fullmatch(f"({_NUMBER})({unit})?", fold(text))):
        raise ValueError(Message("records.not_a_number", text=text[:40]))
    return float(match[1].replace(",", "."))


def is_unknown(text: str) -> bool:
    return bool(_UNKNOWN.fullmatch(fold(text)))


PARTICULARS = {
    "study_code": Particular(Message("records.field.study_code"), longest=64, verbatim=True),
    "name": Particular(Message("records.field.name"), verbatim=True),
    "sex": Particular(Message("records.field.sex"), Sex),
    "birth_date": Particular(Message("records.field.birth_date"), date),
    "age": Particular(
        Message("records.field.age"), float, most=130, unit="y|yrs?|y/?o|years?(old)?|周?[岁歲]"
    ),
    "consent": Particular(Message("records.field.consent"), Consent),
    "consent_date": Particular(Message("records.field.consent_date"), date),
    "consent_form": Particular(Message("records.field.consent_form")),
    "consent_taken_by": Particular(Message("records.field.consent_taken_by")),
    "withdrawal_date": Particular(Message("records.field.withdrawal_date"), date),
    "withdrawal_reason": Particular(Message("records.field.withdrawal_reason")),
    "smoking": Particular(Message("records.field.smoking"), Smoking),
    "pack_years": Particular(
        Message("records.field.pack_years"), float, most=400, unit="py|pack-?years?|包年"
    ),
    "lung_disease": Particular(
        Message("records.field.lung_disease"), usual=("none", "COPD", "asthma")
    ),
    "comorbidities": Particular(Message("records.field.comorbidities"), longest=1000),
    "diagnosis": Particular(
        Message("records.field.diagnosis"), usual=("lung cancer", "healthy control")
    ),
    "diagnosis_date": Particular(Message("records.field.diagnosis_date"), date),
    "diagnosis_source": Particular(
        Message("records.field.diagnosis_source"),
        usual=("histology", "cytology", "CT", "clinical follow-up"),
    ),
    "histology": Particular(
        Message("records.field.histology"), usual=("adenocarcinoma", "squamous", "SCLC")
    ),
    "stage": Particular(Message("records.field.stage"), usual=("I", "II", "III", "IV")),
    "treatment": Particular(
        Message("records.field.treatment"),
        usual=("none", "surgery", "chemotherapy", "radiotherapy"),
    ),
    "treatment_start": Particular(Message("records.field.treatment_start"), date),
    "notes": Particular(Message("records.field.notes"), longest=10_000),
}


OF_A_WITHDRAWAL = ("withdrawal_date", "withdrawal_reason")
OF_CONSENT = ("consent", "consent_date", "consent_form", "consent_taken_by", *OF_A_WITHDRAWAL)
GROUPS = {
    Message("records.group.patient"): (
        "study_code", "name", "sex", "birth_date", "age", "smoking", "pack_years",
    ),
    Message("records.group.consent"): OF_CONSENT,
    Message("records.group.clinic"): (
        "diagnosis", "diagnosis_date", "diagnosis_source", "histology", "stage", "treatment",
        "treatment_start",
    ),
    Message("records.group.other"): ("lung_disease", "comorbidities", "notes"),
}  # fmt: skip


def near_miss(diagnosis: str, known: Iterable[str]) -> str | None:
    """The diagnosis that this new one may be a misspelling of."""
    spelled = {fold(each): each for each in (*PARTICULARS["diagnosis"].usual, *known)}
    if fold(diagnosis) in spelled:
        return None
    return next((spelled[key] for key in get_close_matches(fold(diagnosis), spelled, 1, 0.8)), None)


def as_text(value: object) -> str:
    """As it is exported: a choice is its stored code."""
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def in_words(value: object) -> str:
    """As it is shown: a choice is its label."""
    return value.label if isinstance(value, Labelled) else as_text(value)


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
    age: float | None = None
    """In years, as it was stated. It counts where there is no birth date, and does not advance."""
    treatment: str = ""
    consent_date: date | None = None
    consent_form: str = ""
    """The version of the form that was signed."""
    consent_taken_by: str = ""
    withdrawal_date: date | None = None
    withdrawal_reason: str = ""
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The known values of the study's own fields, by their ids."""
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def title(self) -> str:
        return " · ".join(filter(None, [self.study_code, self.name]))

    @property
    def objects(self) -> bool:
        return self.consent in (Consent.REFUSED, Consent.WITHDRAWN)

    @property
    def has_treatment(self) -> bool:
        return bool(self.treatment) and not _NONE.fullmatch(fold(self.treatment))

    def is_untreated_on(self, day: date | None) -> bool:
        """Not on the day that treatment began, nor where either date is unknown."""
        if self.treatment_start:
            return day is not None and day < self.treatment_start
        return not self.has_treatment

    def age_on(self, day: date | None) -> int | None:
        if not (born := self.birth_date) or not day:
            return None
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    @property
    def age_in_words(self) -> str:
        if (years := self.age_on(date.today())) is not None:
            return Message("patients.brief.age", count=years)
        if self.age is not None:
            return Message("patients.brief.stated_age", age=self.age)
        return Message("patients.brief.age_unknown")

    def value(self, key: str) -> Any:
        """Of a particular, or of the study's field with that id."""
        return getattr(self, key) if key in PARTICULARS else self.fields.get(key, "")

    def with_values(self, values: Mapping[str, Any]) -> Self:
        particulars = {key: value for key, value in values.items() if key in PARTICULARS}
        fields = {**self.fields, **values}.items()
        known = {key: value for key, value in fields if value and key not in PARTICULARS}
        return replace(self, **particulars, fields=known)

    def differences(self, other: Patient) -> list[str]:
        keys = {**PARTICULARS, **self.fields, **other.fields}
        return [key for key in keys if self.value(key) != other.value(key)]

    def is_corrected_by(self, other: Patient) -> bool:
        """Whether a known diagnosis or value of the study's fields differs. That takes a reason."""
        keys = ("diagnosis", *self.fields)
        return any(self.value(key) and tidy(other.value(key)) != self.value(key) for key in keys)

    def with_consent(self, consent: Consent | None, taken_by: str, form: str) -> Self:
        """As of today. A withdrawal keeps the particulars of the consent that it ends."""
        if consent is self.consent:
            return self
        if consent is Consent.WITHDRAWN:
            return replace(self, consent=consent, withdrawal_date=date.today())
        blank = replace(self, consent=consent, withdrawal_date=None, withdrawal_reason="")
        if consent is not Consent.GIVEN:
            return replace(blank, consent_date=None, consent_form="", consent_taken_by="")
        return replace(
            blank, consent_date=date.today(), consent_form=form, consent_taken_by=taken_by
        )

    def checked(self) -> Self:
        """With its text tidied. Raises UserError for what cannot be true."""
        tidied: dict[str, Any] = {}
        for name, particular in PARTICULARS.items():
            value, title = getattr(self, name), particular.title
            if not value:
                continue
            if particular.kind is str:
                lines = value.splitlines() if name == "notes" else [value]
                value = tidied[name] = "\n".join(map(tidy, lines)).strip()
            elif isinstance(value, date):
                # Treatment may be planned ahead.
                if value < _OLDEST or (value > date.today() and name != "treatment_start"):
                    raise UserError(Message("records.date_out_of_range", title=title))
                if self.birth_date and value < self.birth_date:
                    raise UserError(Message("records.before_birth", title=title))
            particular.check(value)
        if not fold(self.study_code):
            raise UserError(Message("records.code_needed"))
        if self.pack_years and self.smoking is Smoking.NEVER:
            raise UserError(Message("records.pack_years_of_never_smoker"))
        if self.consent is not Consent.WITHDRAWN and (
            self.withdrawal_date or self.withdrawal_reason
        ):
            raise UserError(Message("records.withdrawal_without_withdrawing"))
        if (self.withdrawal_date or date.max) < (self.consent_date or date.min):
            raise UserError(Message("records.withdrawal_before_consent"))
        return replace(self, **tidied)
