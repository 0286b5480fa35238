"""Seals the parts of a ticket that may identify a patient, so that no journal shows them."""

import json
from dataclasses import replace

from device.errors import UserError
from device.link.journal import Ticket
from device.messages import Message
from engine.base.keys import LabKeys, WrongSecret
from engine.records.definition import StudyDefinition


def sealed(ticket: Ticket, definition: StudyDefinition, keys: LabKeys) -> Ticket:
    """A typed study code is sealed too, as someone may have typed a name."""
    if not keys.key:
        return ticket
    harmless = {field.id for field in definition.research_fields}
    secrets = {"fields": ticket.fields, "note": ticket.note, "study_code": ticket.study_code}
    return replace(
        ticket,
        fields={key: value for key, value in ticket.fields.items() if key in harmless},
        note="",
        study_code="",
        sealed=keys.seal(json.dumps(secrets), ticket.test_id),
    )


def unsealed(ticket: Ticket, keys: LabKeys) -> Ticket:
    """With a damaged seal the test is kept all the same, and its note says what was lost."""
    if not ticket.sealed:
        return ticket
    if not keys.key:
        raise UserError(Message("accounts.sign_in_first"))
    try:
        return replace(ticket, sealed="", **json.loads(keys.unseal(ticket.sealed, ticket.test_id)))
    except WrongSecret:
        return replace(ticket, sealed="", note=Message("bench.seal_unread"))
