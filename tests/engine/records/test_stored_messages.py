"""Messages in the database: stored as values, sealed and copied as text, in any language."""

from dataclasses import replace

import numpy as np
import pytest

from device import messages
from device.messages import Message, code_of, listed, sentences, to_text
from engine.base.progress import Progress
from engine.records import seals
from engine.records.db import schema
from engine.records.entries import Control
from engine.records.patient import Consent
from tests.filing import breath, enrol, file_control, file_test

STOPPED = Message("records.code_taken", code="Zoë")


@pytest.fixture
def switch_language(monkeypatch):
    """To one in which every message begins with a mark."""
    english = messages._catalogue

    class Marked:
        def __init__(self, domain):
            self.catalogue = english(domain)

        def gettext(self, code):
            return code if (text := self.catalogue.gettext(code)) == code else f"»{text}"

        def ngettext(self, code, plural, count):
            text = self.catalogue.ngettext(code, plural, count)
            return code if text == code else f"»{text}"

    return lambda: monkeypatch.setattr(messages, "_catalogue", Marked)


def fill(station):
    flat = replace(breath(), values=np.ones_like(breath().values), interruption=STOPPED)
    test = file_test(station, enrol(station, "A"), flat)
    file_control(station, Control.REFERENCE, flat)
    station.records.todos.add([sentences(STOPPED, STOPPED)])
    return test


def stored_text(station):
    tables = ("tests", "results", "revisions", "control_runs", "todos")
    queries = (schema.as_stored(schema.metadata.tables[name]).select() for name in tables)
    return list(map(station.records.database.rows, queries))


def test_what_was_stored_is_read_in_the_language_of_the_day(station, switch_language):
    before, records = fill(station), station.records
    switch_language()
    test = records.tests.with_id(before.id)
    filed, registered = records.audit.history(test.patient.id)
    texts = [
        records.tests.recording(test.id).interruption,
        *test.findings,
        test.assessment.reason,
        test.layout,
        test.revision.reason,
        records.instruments.control_runs()[0].flaws,
        records.todos.open()[0].text,
        filed.action,
        registered.changes[1].what,
        registered.changes[1].new,
    ]
    assert test.findings and test == before and texts[0] == STOPPED
    assert [text for text in texts if not (code_of(text) and text.startswith("»"))] == []


def test_another_language_changes_no_seal_no_copy_and_no_todo(station, switch_language):
    test, records = fill(station), station.records
    backup, before = station.backups.make(), stored_text(station)
    switch_language()
    stopped = Message(STOPPED.code, **STOPPED.arguments)
    records.todos.add([sentences(stopped, stopped)])
    station.patients.edit(test.patient, replace(test.patient, consent=Consent.WITHDRAWN))
    station.backups.restore(backup, Progress())
    assert stored_text(station) == before and seals.breaks(records.database) == []
    assert file_test(station, enrol(station, "B")).layout == test.layout


def test_typed_text_that_looks_like_a_message_stays_text(station):
    typed, records = to_text(STOPPED), station.records
    test = file_test(station, patient := enrol(station, "audit.erased", notes=typed))
    station.tests.set_voided(test, True, typed)
    voided, _, registered = records.audit.history(patient.id)
    texts = [
        records.instruments.log_change(breath().profile, typed).reason,
        records.tests.with_id(test.id).voided,
        voided.changes[-1].new,
        registered.changes[-1].new,
        registered.changes[0].new,
    ]
    assert texts == [typed] * 4 + ["audit.erased"] and not any(map(code_of, texts))


def test_a_message_may_be_longer_than_a_servers_plain_text(station):
    long = sentences(STOPPED, listed(["传感器" * 1000] * 6))
    test = file_test(station, enrol(station, "A"), replace(breath(), interruption=long))
    assert len(to_text(long).encode()) > 2**16
    assert station.records.tests.recording(test.id).interruption == long
