"""Patients and tests for the records, without an instrument."""

from dataclasses import replace
from datetime import date

import numpy as np

from device.link.journal import Journal, Ticket
from device.profile import Phase
from device.recording import Origin
from device.simulator.sensor_array import simulate_recording
from engine.base.progress import Progress
from engine.lab.unfiled_tests import UnfiledTest, journal_path
from engine.records.patient import Consent, Patient, Sex, Smoking

FULL = Patient(
    "A-1", "Zoë 张𠮷", Sex.FEMALE, date(1961, 4, 23), Consent.GIVEN, Smoking.FORMER, 12.5, "COPD",
    "diabetes", "lung cancer", date(2020, 2, 3), "histology", "squamous", "IIIA", None,
    "first line\n'); DROP TABLE patients;--",
)  # fmt: skip


def breath(seed=0, diseased=True, origin=Origin.MEASURED):
    return replace(simulate_recording(np.random.default_rng(seed), diseased, 4), origin=origin)


def enrol(station, code, diagnosis="", **others):
    patient = Patient(code, **{"consent": Consent.GIVEN, "diagnosis": diagnosis} | others)
    return station.patients.register(patient, even_if_alike=True)


def plan_import(station, path, **choices):
    preview = station.imports.preview(path, Progress(), **choices)
    if preview.problem:
        raise preview.problem
    return preview.plan


def file_test(station, /, patient, recording=None, **ticket):
    ticket = Ticket(patient.id, **ticket)
    waiting = UnfiledTest(journal_path(station.home, ticket), ticket, recording or breath(), True)
    return station.bench.file_under(waiting, patient)


def file_control(station, kind, recording):
    instruments = station.records.instruments
    revision = instruments.revision_for(recording.profile, station.settings.station)
    return instruments.file_control(Ticket(control=kind.value), recording, revision)


def enrol_cohort(station, count=16, origin=Origin.MEASURED):
    patients = []
    for n in range(count):
        patients.append(enrol(station, f"P{n}", ["healthy control", "lung cancer"][n % 2]))
        file_test(station, patients[-1], breath(n, n % 2, origin))
    return patients


def leave_journal(station, frames=400, ending="The power failed.", **ticket):
    ticket, recording = Ticket(**ticket), breath()
    path = journal_path(station.home, ticket)
    journal = Journal(path, ticket, recording.profile, recording.origin)
    for row in range(frames):
        journal.append(
            recording.time[row], Phase(recording.phase[row]), recording.values[row].tolist()
        )
    journal.close(ending)
    return path
