"""The records' entries, as plain objects. Importing this loads no database library."""

import ipaddress
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum, auto
from pathlib import Path

from device.errors import UserError
from device.link.journal import Conditions
from device.messages import Message
from device.recording import Origin
from engine.base.dates import to_the_minute
from engine.models.assessment import Assessment
from engine.models.card import Card
from engine.records.patient import Labelled, Patient

MOST_LISTED = 200
PUT_ASIDE = "put aside"


class Unreachable(UserError):
    """The database server does not answer. It may again later."""


class NotAllowed(UserError):
    """Nobody is signed in, or the account lacks the role."""


class NewPasswordNeeded(UserError):
    """The password was right, but an administrator chose it."""


class OtherLab(UserError):
    """The server has accounts and a key of its own, so one of its administrators must agree."""


class Stage(Enum):
    """What stands between the start and the records."""

    NEW = auto()
    UPGRADE = auto()
    """An earlier release's lab, which has no accounts."""
    SIGN_IN = auto()
    RECOVER = auto()
    """The key file is lost, or knows no account."""


class Conflict(UserError):
    """Someone else has changed the same particulars. `current` is the patient as now stored."""

    def __init__(self, message: str, current: Patient) -> None:
        super().__init__(message)
        self.current = current

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (str(self), self.current)


class PossibleDuplicate(UserError):
    """A new patient resembles `other`, who is registered already."""

    def __init__(self, message: str, other: Patient) -> None:
        super().__init__(message)
        self.other = other


class Role(Labelled):
    OPERATOR = auto()
    """Registers and tests."""
    INVESTIGATOR = auto()
    """Enters diagnoses, analyses and exports."""
    ADMINISTRATOR = auto()
    """Manages accounts and the station, restores and erases."""


@dataclass(frozen=True)
class Account:
    """A person who may sign in."""

    name: str
    roles: frozenset[Role]
    active: bool = True
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def has(self, *roles: Role) -> bool:
        """Any of them."""
        return self.active and not self.roles.isdisjoint(roles)

    def sees_results(self, blinded: bool) -> bool:
        """In blinded mode only an administrator does, and only those of unblinded patients."""
        return self.has(Role.ADMINISTRATOR) or not blinded

    def sees_diagnoses(self, blinded: bool) -> bool:
        return self.has(Role.INVESTIGATOR) or not blinded


@dataclass(frozen=True)
class Result:
    assessment: Assessment
    """While blinded, it holds neither result nor score."""
    model_id: str | None = None
    model: Card | None = None
    blinded: bool = False

    @property
    def is_refusal(self) -> bool:
        return self.assessment.is_refusal and not self.blinded


@dataclass(frozen=True)
class Revision:
    """An instrument between two changes of its sensors or their scales."""

    id: str
    station: str
    instrument: str
    number: int
    began_at: datetime
    reason: str

    @property
    def title(self) -> str:
        return Message("records.revision", instrument=self.instrument, number=self.number)


class Control(Labelled):
    BLANK = "blank air"
    REFERENCE = "reference gas"
    ROOM_AIR = "room air"
    """A bag of the air that patients breathed. It goes with their tests, and is not charted."""


CHARTED = (Control.BLANK, Control.REFERENCE)


@dataclass(frozen=True)
class ControlRun:
    id: str
    revision_id: str
    kind: Control
    started_at: datetime
    figures: dict[str, float]
    """By sensor."""
    flaws: str
    """A flawed run is kept, and not charted."""


@dataclass(frozen=True)
class FiledTest:
    id: str
    patient: Patient
    started_at: datetime | None
    """None for an imported recording, whose time of day is unknown."""
    origin: Origin
    operator: str = ""
    station: str = ""
    instrument: str = ""
    """The name of its profile; empty for an imported recording."""
    conditions: Conditions = Conditions()  # noqa: RUF009 - it is frozen
    findings: tuple[str, ...] = ()
    """What is wrong with the recording itself, whatever the model."""
    voided: str = ""
    """The reason."""
    results: tuple[Result, ...] = ()
    """Newest first."""
    revision: Revision | None = None
    layout: str = ""
    """A message that names its sensors; equal for tests that can be studied together."""
    phases: str = ""
    """The planned seconds of baseline and sample; empty for an imported recording."""
    stated_day: date | None = None
    stated_age: float | None = None
    """As the sheet of an imported recording gave them."""
    number: int = 0
    """Short, and never given to another test. It is 0 until the test is filed."""
    note: str = ""
    """Free text, which may identify the patient."""
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The known values of the study's own fields, by their ids."""
    room_air_id: str | None = None
    """The run of room air that was chosen for it; or else its instrument's nearest that day."""
    room_air_at: datetime | None = None

    def value(self, field_id: str) -> str:
        """Of one of the study's fields, its own or its patient's. Empty for unknown."""
        return self.fields.get(field_id) or self.patient.fields.get(field_id, "")

    setup: tuple[str, str] = ("", "")
    """What `layout` and `phases` name, as keys that no language changes."""
    import_id: str | None = None
    test_set: str = ""
    """PUT_ASIDE for a patient of the locked test set, and later the moment of its opening."""

    @property
    def locked(self) -> bool:
        return self.test_set == PUT_ASIDE

    @property
    def result(self) -> Result:
        return self.results[0]

    @property
    def assessment(self) -> Assessment:
        return self.result.assessment

    @property
    def day(self) -> date | None:
        return self.started_at.astimezone().date() if self.started_at else self.stated_day

    @property
    def age(self) -> float | None:
        """By the birth date, or else as it was stated for this test or for the patient."""
        ages = (self.patient.age_on(self.day), self.stated_age, self.patient.age)
        return next((age for age in ages if age is not None), None)

    @property
    def when(self) -> str:
        if self.started_at and self.instrument:
            return to_the_minute(self.started_at)
        return str(self.day or Message("records.date_unknown"))


@dataclass(frozen=True)
class FiledModel:
    id: str
    """The SHA-256 of its file."""
    card: Card
    in_use: bool
    trained_on_erased: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Change:
    """A field of an audit event. `what` is a plain key, or a message without arguments."""

    what: str
    old: str
    new: str


@dataclass(frozen=True)
class Event:
    """An entry of the audit trail."""

    at: datetime
    who: str
    station: str
    action: str
    changes: tuple[Change, ...]
    patient: str = ""
    """The present study code."""
    id: str = ""


@dataclass(frozen=True)
class TrailFilter:
    """What an event must be to be listed. What is empty does not count."""

    since: date | None = None
    until: date | None = None
    who: str | None = None
    action: str | None = None
    patient_id: str | None = None
    text: str = ""


@dataclass(frozen=True)
class Verdict:
    """What checking the audit trail has found."""

    sealed: int
    unsealed: int
    """From before release 0.2.1."""
    compared: int
    """With a backup's."""
    breaks: list[str]


@dataclass(frozen=True)
class Server:
    """The address and account of a MySQL or MariaDB server."""

    host: str
    user: str
    database: str = "breathprint"
    port: int = 3306
    certificate: str = ""
    """The file of the authority that signed the server's; empty for those the system trusts."""
    unverified: bool = False
    """The lab has chosen to do without verified TLS."""

    def __post_init__(self) -> None:
        if not (self.host and self.user and self.database):
            raise UserError(Message("database.server_incomplete"))

    def __str__(self) -> str:
        return Message("database.on_server", database=self.database, host=self.host, port=self.port)

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def needs_tls(self) -> bool:
        return not self.unverified and (bool(self.certificate) or not self.is_local)

    @property
    def account(self) -> str:
        return f"{self.user}@{self.host}:{self.port}"

    def is_same_database(self, other: Server | None) -> bool:
        places = (s and (s.host.lower(), s.port, s.database.lower()) for s in (self, other))
        return len(set(places)) == 1


class Occasion(Labelled):
    """Why a backup was made. The value stands in its file's name."""

    AUTOMATIC = "automatic"
    BY_REQUEST = "by request"
    UPGRADE = "before an upgrade"
    RESTORE = "before a restore"
    MOVE = "before the move to a server"


@dataclass(frozen=True)
class Backup:
    path: Path
    made_at: datetime
    occasion: str
    number: int = 0
    """Its place among the backups, which no clock can upset. Those of release 0.2.0 have none."""

    @property
    def label(self) -> str:
        """Someone may have renamed the file."""
        return Occasion(self.occasion).label if self.occasion in Occasion else self.occasion


@dataclass(frozen=True)
class Todo:
    id: str
    since: str
    text: str


class Filter(Labelled):
    ALL = auto()
    UNDIAGNOSED = auto()
    DIAGNOSED = auto()
    NO_CONSENT = auto()
    UNTESTED = auto()


class Order(Labelled):
    NEWEST = auto()
    CODE = auto()
    NAME = auto()
    DIAGNOSIS = auto()
