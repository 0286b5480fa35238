"""How the audit trail stores the names of actions and fields: as codes, and formerly as words."""

from contextlib import suppress

import sqlalchemy as sa

from device.messages import Message, code_of
from engine.records.db.schema import events

ERASED = Message("audit.erased")
EXPORTED = Message("audit.exported")
PRINTED = Message("audit.printed")
IMPORTED = Message("audit.imported")
BACKED_UP = Message("audit.backed_up")
REMOVED = Message("audit.removed_by_restore")
FILE, REASON = Message("audit.field.file"), Message("audit.field.reason")

# As releases up to 0.2.1 stored them. The trail is never rewritten.
_EARLIER_CODES = {
    "Accepted a revision": "audit.revision_accepted",
    "Added a model": "audit.model_added",
    "Began a revision": "audit.revision_began",
    "Began blinded mode": "audit.blinded",
    "Changed a profile": "instruments.changed_profile",
    "Changed the model in use": "audit.model_changed",
    "Copied records in": "audit.copied_in",
    "Discarded a waiting test": "bench.discarded",
    "Edited": "audit.edited",
    "Erased": ERASED.code,
    "Exported": EXPORTED.code,
    "Filed a control run": "audit.control_filed",
    "Filed a test": "audit.test_filed",
    "Imported": IMPORTED.code,
    "Imported a recording": "audit.recording_imported",
    "Moved a test": "audit.test_moved",
    "Registered": "audit.registered",
    "Reinstated a test": "audit.test_reinstated",
    "Restored a backup": "audit.restored",
    "A restore removed a test": REMOVED.code,
    "Scored a test again": "audit.scored_again",
    "Ticked off a to-do": "audit.ticked_off",
    "Unblinded all results": "audit.unblinded_all",
    "Unblinded the results": "audit.unblinded",
    "Undid an import": "lab.audit.import_undone",
    "Voided a test": "audit.test_voided",
    "File": FILE.code,
    "Reason": REASON.code,
    "Reference diagnosis": "records.field.diagnosis",
    "Diagnosis date": "records.field.diagnosis_date",
    "Diagnosis source": "records.field.diagnosis_source",
    "Histology": "records.field.histology",
    "Stage": "records.field.stage",
    "Treatment": "records.field.treatment",
    "Treatment start": "records.field.treatment_start",
    "Lung disease": "records.field.lung_disease",
    "Comorbidities": "records.field.comorbidities",
    "Notes": "records.field.notes",
}


def to_stored(name: str) -> str:
    """A bare code, which is short and can be filtered on."""
    assert not (isinstance(name, Message) and name.arguments)
    return code_of(name) or name


def from_stored(stored: str) -> str:
    with suppress(KeyError):
        return Message(stored)
    return stored


def action_from(stored: str) -> str:
    return from_stored(_EARLIER_CODES.get(stored, stored))


def stored_forms(*names: str) -> list[str]:
    """Of actions or fields, as any release wrote them."""
    codes = list(map(to_stored, names))
    return codes + [words for words, code in _EARLIER_CODES.items() if code in codes]


def is_action(action: str) -> sa.ColumnElement[bool]:
    return events.c.action.in_(stored_forms(action))


def concerning(patient_id: str) -> sa.ColumnElement[bool]:
    return (events.c.patient_id == patient_id) | (events.c.other_patient_id == patient_id)
