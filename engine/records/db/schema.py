"""The tables as the newest migration leaves them. Moments are ISO 8601 text in UTC."""

import json
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.mysql import LONGTEXT, MEDIUMTEXT

from device.messages import from_text, to_text
from engine.records.db.keys import KEY_LENGTH, SEARCH_LENGTH

metadata = sa.MetaData()
LAYOUT_LENGTH = 191


class _JsonText(sa.TypeDecorator[Any]):
    """MySQL's own JSON type rewrites numbers, and is sorted in a memory that a card overflows."""

    impl, cache_ok = LONGTEXT, True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else json.loads(value)


_JSON = sa.JSON(none_as_null=True).with_variant(_JsonText(), "mysql")


class _MessageText(sa.TypeDecorator[str]):
    """A message with its code and arguments, or plain text: a user's, or an earlier release's."""

    impl, cache_ok = sa.Text, True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[str]:
        return MEDIUMTEXT() if dialect.name == "mysql" else sa.Text()

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and to_text(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and from_text(value)


def as_stored(table: sa.Table) -> sa.Table:
    """The same table, whose messages are read and written as their stored text."""
    table = table.to_metadata(sa.MetaData())
    for column in table.columns:
        if isinstance(column.type, _MessageText):
            column.type = sa.Text()
    return table


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    # A binary collation compares text as SQLite does.
    return sa.Table(
        name, metadata, *parts,
        mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin",
    )  # fmt: skip


def _text(name: str, length: int, **options: Any) -> sa.Column[str]:
    return sa.Column(name, sa.String(length), nullable=False, **options)


def _id(length: int = 36) -> sa.Column[str]:
    return _text("id", length, primary_key=True)


patients = _table(
    "patients",
    _id(),
    _text("study_code", 64),
    _text("name", 200),
    sa.Column("sex", sa.String(16)),
    sa.Column("birth_date", sa.Date),
    sa.Column("consent", sa.String(16)),
    sa.Column("smoking", sa.String(16)),
    sa.Column("pack_years", sa.Double),
    _text("lung_disease", 200),
    sa.Column("comorbidities", sa.Text, nullable=False),
    _text("diagnosis", 200),
    sa.Column("diagnosis_date", sa.Date),
    _text("diagnosis_source", 200),
    _text("histology", 200),
    _text("stage", 200),
    sa.Column("treatment_start", sa.Date),
    sa.Column("notes", sa.Text, nullable=False),
    _text("registered_at", 32),
    _text("code_key", KEY_LENGTH, unique=True),
    _text("code_likeness", KEY_LENGTH, index=True),
    _text("name_likeness", KEY_LENGTH, index=True),
    _text("search_key", SEARCH_LENGTH),
    sa.Column("import_id", sa.String(36), index=True),
    sa.Column("age", sa.Double),
    _text("treatment", 200, server_default=""),
    sa.Column("consent_date", sa.Date),
    _text("consent_form", 200, server_default=""),
    _text("consent_taken_by", 200, server_default=""),
    sa.Column("withdrawal_date", sa.Date),
    _text("withdrawal_reason", 200, server_default=""),
    sa.Column("fields", _JSON),  # texts, by the ids of `study_fields`
    # A search reads this alone, not the wide rows.
    sa.Index("ix_patients_search", "registered_at", "search_key", "diagnosis", "consent", "id"),
)

tests = _table(
    "tests",
    _id(),
    sa.Column("patient_id", sa.ForeignKey("patients.id"), nullable=False, index=True),
    sa.Column("started_at", sa.String(32)),  # of an imported recording, the date alone
    _text("operator", 200),
    _text("station", 255),
    _text("origin", 16),
    sa.Column("profile", _JSON),
    sa.Column("hours_fasting", sa.Double),
    sa.Column("hours_since_cigarette", sa.Double),
    sa.Column("interruption", _MessageText),
    sa.Column("findings", _JSON, nullable=False),  # messages, by `to_json`
    _text("checksum", 64),
    _text("fingerprint", 32, index=True),  # of the values alone, which an export keeps
    sa.Column("voided", sa.Text),
    sa.Column("revision_id", sa.String(36)),
    sa.Column("import_id", sa.String(36), index=True),
    sa.Column("layout", sa.String(LAYOUT_LENGTH), index=True),
    sa.Column("age", sa.Double),
    sa.Column("fields", _JSON),
    sa.Column("note", sa.Text),
    sa.Column("room_air_id", sa.String(36)),  # one of `control_runs`
)

# No row is ever deleted, so no number is given twice.
test_numbers = _table(
    "test_numbers",
    sa.Column("number", sa.Integer, primary_key=True),
    _text("test_id", 36, unique=True),
)

# The study's definition.
study = _table(
    "study", _text("name", 32, primary_key=True), sa.Column("value", _JSON, nullable=False)
)
study_fields = _table(
    "study_fields",
    _id(),
    sa.Column("place", sa.Integer, nullable=False),
    sa.Column("definition", _JSON, nullable=False),
)

# Readings and models' files, in pieces that fit any server's packets.
pieces = _table(
    "pieces",
    _text("owner_id", 64, primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("content", sa.LargeBinary(2**24 - 1), nullable=False),
)

models = _table("models", _id(64), sa.Column("card", _JSON, nullable=False), _text("added_at", 32))

# What a model made of a test. A reference diagnosis is never kept here, nor derived from here.
results = _table(
    "results",
    _id(),
    sa.Column("test_id", sa.ForeignKey("tests.id"), nullable=False, index=True),
    sa.Column("model_id", sa.ForeignKey("models.id")),
    _text("assessed_at", 32),
    sa.Column("result", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("votes", _JSON),
    sa.Column("reason", _MessageText),
    sa.Column("seen_in_training", sa.Boolean, nullable=False),
    sa.Column("blinded", sa.Boolean, nullable=False),
)

revisions = _table(
    "revisions",
    _id(),
    _text("station", 255),
    _text("instrument", 100),
    sa.Column("number", sa.Integer, nullable=False),
    _text("began_at", 32),
    sa.Column("reason", _MessageText, nullable=False),
    sa.Column("scales", _JSON, nullable=False),
)

control_runs = _table(
    "control_runs",
    _id(),
    sa.Column("revision_id", sa.ForeignKey("revisions.id"), nullable=False, index=True),
    _text("kind", 32),
    _text("started_at", 32),
    _text("operator", 200),
    sa.Column("figures", _JSON, nullable=False),
    sa.Column("flaws", _MessageText, nullable=False),
    # For reading its pieces back. Runs from before revision 0007 lack them.
    sa.Column("profile", _JSON),
    sa.Column("origin", sa.String(16)),
    sa.Column("checksum", sa.String(64)),
)

# A model may score on these revisions, beside those that it was trained on.
acceptances = _table(
    "acceptances",
    sa.Column("model_id", sa.ForeignKey("models.id"), primary_key=True),
    sa.Column("revision_id", sa.ForeignKey("revisions.id"), primary_key=True),
)

# What holds for every station: the model in use, and blinded mode.
policies = _table("policies", _text("name", 32, primary_key=True), _text("value", 64))

# Who may sign in. None is ever deleted, as the audit trail names them.
accounts = _table(
    "accounts",
    _id(),
    _text("name", 100),
    _text("roles", 64),
    sa.Column("wrapped", _JSON),  # the lab's key, by the password; NULL once deactivated
    sa.Column("temporary", sa.Boolean, nullable=False),
    _text("changed_at", 32),
)

# The lab's key as the recovery key wraps it, for the stations that join.
recovery_wraps = _table(
    "recovery_wraps",
    _text("key_id", 16, primary_key=True),
    sa.Column("wrapped", _JSON, nullable=False),
)

# The audit trail. Events outlive their patients; an erasure deletes only the changes.
# Seals cover the stored text, so `audit` itself encodes the messages in these two tables.
events = _table(
    "events",
    _id(),
    _text("at", 32, index=True),
    _text("who", 255),
    _text("station", 255),
    _text("action", 64),
    sa.Column("patient_id", sa.String(36), index=True),
    sa.Column("other_patient_id", sa.String(36), index=True),
    sa.Column("test_id", sa.String(36), index=True),
    # The chain of `seals`. Events from before revision 0004 are outside it.
    sa.Column("previous", sa.String(64)),
    sa.Column("digest", sa.String(64)),
    sa.Column("seal", sa.String(64)),
    sa.Index("ix_events_action_at", "action", "at"),
    sa.Index("ix_events_who_at", "who", "at"),
)

changes = _table(
    "changes",
    sa.Column("event_id", sa.ForeignKey("events.id"), primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True, autoincrement=False),
    _text("what", 64),
    sa.Column("old", sa.Text, nullable=False),
    sa.Column("new", sa.Text, nullable=False),
    sa.Column("salt", sa.String(32)),
)

# What was erased: opaque ids, and keyed hashes of study codes and readings.
tombstones = _table(
    "tombstones", _text("mark", 64, primary_key=True), _text("kind", 16), _text("salt", 32)
)

# Who was used, put aside in the locked test set, or opened. Like events, marks outlive patients.
set_marks = _table(
    "set_marks", _text("patient_id", 36, primary_key=True), _text("mark", 32, primary_key=True)
)

# What an erasure could not reach, until someone has seen to it.
todos = _table(
    "todos",
    _id(64),
    _text("added_at", 32),
    sa.Column("text", _MessageText, nullable=False),
    sa.Column("done", sa.Boolean, nullable=False),
)

# This database's own, and never copied over another's. Each row also serves as a lock.
state = _table("state", _text("name", 32, primary_key=True), _text("value", 64))
STATES = LAST_SEAL, IMPORTS, UNCOMPACTED, DEFINITION = (
    "last seal",
    "imports",
    "uncompacted",
    "definition",
)
