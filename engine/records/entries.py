"""What the records hold, as plain objects. Importing this loads no database library."""

import uuid
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from device.recording import Origin
from engine.models.assessment import Assessment
from engine.models.card import Card

MAX_CODE_LENGTH, MAX_NAME_LENGTH = 64, 200


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"


@dataclass(frozen=True)
class Patient:
    study_code: str
    name: str = ""
    sex: Sex | None = None
    birth_date: date | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def title(self) -> str:
        return " · ".join(filter(None, [self.study_code, self.name]))


@dataclass(frozen=True)
class FiledTest:
    id: str
    patient: Patient
    started_at: datetime
    origin: Origin
    assessment: Assessment
    model: Card | None


@dataclass(frozen=True)
class FiledModel:
    id: str
    """The SHA-256 of its file."""
    card: Card
    in_use: bool
