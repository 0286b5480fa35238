"""Runs tests and control runs, and files them, now or when that is possible."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from device.errors import UserError, explain
from device.link.journal import CRASHED, Ticket
from device.link.link import Link
from device.messages import Message, listed, sentences
from engine.base.awake import awake
from engine.base.origins import is_a_breath, storage_refusal
from engine.lab.bench_state import ControlOutcome, Outcome, Start
from engine.lab.control_charts import drifting
from engine.lab.definition import DefinitionUseCases
from engine.lab.patients import PatientUseCases
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.lab.status import Status
from engine.lab.tickets import sealed, unsealed
from engine.lab.unfiled_tests import UnfiledTest, journal_path, journal_paths
from engine.lab.use_cases import ScoringUseCases
from engine.models.assessment import UNFILED, without_model
from engine.records.audit import reason_given
from engine.records.definition import BadValue, Scope, checked_note
from engine.records.entries import (
    Control,
    ControlRun,
    FiledTest,
    Result,
    Revision,
    Role,
    Unreachable,
)
from engine.records.patient import Consent, Patient


class BenchUseCases(ScoringUseCases):
    def __init__(self, connection: RecordsConnection, scorer: Scorer) -> None:
        super().__init__(connection, scorer)
        self._filing = threading.RLock()
        self._definitions = DefinitionUseCases(connection)

    def recover(self, status: Status) -> None:
        """Files what waits in the journal."""
        with self._filing:
            for path in journal_paths(self._connection.home):
                if path not in self._connection.running_tests:
                    self._recover(path, status)

    def _recover(self, path: Path, status: Status) -> None:
        try:
            with path.open("rb") as file:
                begun = file.readline().endswith(b"\n")
            if not begun:  # the program ended before the first frame
                path.unlink()
                return
            waiting = UnfiledTest.read(path)
            waiting = replace(waiting, ticket=unsealed(waiting.ticket, self._connection.keys))
            if waiting.ticket.control:
                self._file_control(waiting)
            elif patient := self._whose(waiting.ticket):
                status.filed.append(test := self._file(waiting, patient, waiting.ticket.operator))
                if waiting.recording.interruption == CRASHED:
                    status.interrupted = Outcome(test, waiting.recording)
                if patient.consent is not Consent.GIVEN:
                    consent, code = patient.consent or "unknown", patient.study_code
                    status.problems.append(Message(f"bench.tested_though.{consent}", code=code))
                self._records.tests.check_unique(patient.id, test.fields, test.id)
            elif waiting.ticket.patient_id in self._records.erased().marks:
                path.unlink()
            else:
                status.unmatched.append(waiting)
        except FileNotFoundError:
            pass  # filed since it was listed
        except BadValue as error:
            filed = Message("bench.filed_with_taken_value", number=test.number)
            status.problems.append(sentences(filed, str(error)))
        except (UserError, OSError) as error:
            self._records.is_blinded()  # raises if the fault lies with the records
            status.problems.append(sentences(Message("bench.not_filed"), explain(error)))

    def _whose(self, ticket: Ticket) -> Patient | None:
        if ticket.patient_id:
            return self._records.patients.with_id(ticket.patient_id)
        # A mistyped code must not fall to whoever is registered under it later.
        return self._records.patients.with_code(ticket.study_code, ticket.started_at or "")

    @contextmanager
    def _recorded(self, link: Link, ticket: Ticket) -> Iterator[UnfiledTest]:
        """Waits until the run has ended, however it ends, and keeps its journal for the caller."""
        if reason := storage_refusal(self._connection.home.demo, link.origin):
            raise UserError(reason)
        ticket = replace(
            ticket, operator=self._connection.operator, station=self._connection.preferences.station
        )
        self._connection.running_tests.add(path := journal_path(self._connection.home, ticket))
        try:
            with awake():
                on_disk = sealed(ticket, self._definitions.remembered(), self._connection.keys)
                recording = link.start_test(path, on_disk).finished.result()
                yield UnfiledTest(path, ticket, recording, is_fresh=True)
        finally:
            self._connection.running_tests.discard(path)

    def run(self, start: Start) -> Outcome | ControlOutcome:
        """Returns once the run has ended, and is filed or kept in the journal."""
        self._require(Role.OPERATOR)
        if isinstance(start.subject, Control):
            return self._run_control(start.link, start.subject)
        return self._run_test(start, start.subject)

    def _run_test(self, start: Start, patient: Patient) -> Outcome:
        """For a patient without an id, the study code decides whose it is."""
        self._check_consent(patient)
        ticket = Ticket(
            patient.id or None,
            study_code=patient.study_code,
            conditions=start.conditions,
            fields=self._checked_values(patient, start.values),
            note=checked_note(start.note),
        )
        with self._recorded(start.link, ticket) as waiting:
            try:
                if not (owner := self._whose(ticket)):
                    raise UserError(Message("bench.nobody_registered", code=patient.study_code))
                return Outcome(
                    self._file(waiting, owner, waiting.ticket.operator), waiting.recording
                )
            except (UserError, OSError) as error:
                return self._unfiled(waiting, patient, explain(error) or "")

    def _checked_values(self, patient: Patient, values: Mapping[str, str]) -> dict[str, str]:
        """Only before a test: one that has been made is filed, whatever its values."""
        checked = self._definitions.last_known().checked_values(Scope.TEST, values)
        try:
            if checked:
                self._records.tests.check_unique(patient.id, checked)
        except BadValue:
            raise
        except UserError:
            pass  # the records are away, and filing will tell
        return checked

    def _check_consent(self, patient: Patient) -> None:
        """As the records have it now; while they are away, as the operator has it."""
        with suppress(UserError):
            known = self._records.patients
            stored = (
                known.with_id(patient.id) if patient.id else known.with_code(patient.study_code)
            )
            patient = stored or (replace(patient, consent=None) if patient.id else patient)
        if patient.consent is not Consent.GIVEN:
            consent = patient.consent or "unknown"
            raise UserError(Message(f"bench.no_consent.{consent}", code=patient.study_code))

    def record_consent(self, patient: Patient) -> Patient:
        """While the records are away it holds for the next test only, and filing that reminds."""
        who, form = self._require(Role.OPERATOR).name, self._definitions.last_known().consent_form
        agreed = patient.with_consent(Consent.GIVEN, who, form)
        with suppress(Unreachable):
            return PatientUseCases(self._connection).edit(patient, agreed) if patient.id else agreed
        return agreed

    def _run_control(self, link: Link, kind: Control) -> ControlOutcome:
        if not is_a_breath(self._connection.home.demo, link.origin):
            raise UserError(Message("bench.replayed_control"))
        with self._recorded(link, Ticket(control=kind.value)) as waiting:
            try:
                run, revision = self._file_control(waiting)
            except UserError as error:
                return ControlOutcome(sentences(str(error), Message("bench.run_in_journal")))
        if kind is Control.ROOM_AIR:
            unlinked = Message("bench.room_air_flawed")
            filed = Message("bench.run_filed.room_air")
            return ControlOutcome(
                sentences(unlinked, run.flaws) if run.flaws else filed, not run.flaws
            )
        if run.flaws:
            return ControlOutcome(sentences(Message("bench.run_not_charted"), run.flaws))
        if sensors := drifting(self._records.instruments.control_runs(), revision, kind):
            return ControlOutcome(Message("bench.outside_limits", sensors=listed(sensors)))
        return ControlOutcome(Message(f"bench.run_filed.{kind.name.lower()}"), is_well=True)

    def _unfiled(self, waiting: UnfiledTest, patient: Patient, why: str) -> Outcome:
        """No result is shown that is not stored. What is reported is what the disk holds."""
        recording = UnfiledTest.read(waiting.path).recording
        if len(recording.values) < len(waiting.recording.values):
            recording = replace(recording, interruption=waiting.recording.interruption)
        results = (Result(without_model(recording, UNFILED)),)
        test = FiledTest(waiting.ticket.test_id, patient, None, recording.origin, results=results)
        return Outcome(test, recording, why)

    def _revision(self, waiting: UnfiledTest) -> Revision | None:
        ticket, recording = waiting.ticket, waiting.recording
        if not recording.profile or not is_a_breath(self._connection.home.demo, recording.origin):
            return None
        station = ticket.station or self._connection.preferences.station
        as_of = None if waiting.is_fresh else ticket.started_at
        return self._records.instruments.revision_for(recording.profile, station, as_of)

    def file_under(self, waiting: UnfiledTest, patient: Patient) -> FiledTest:
        """A test that waits for a person to say whose it is."""
        return self._file(waiting, patient, self._require(Role.OPERATOR).name)

    def _file(self, waiting: UnfiledTest, patient: Patient, who: str) -> FiledTest:
        """The journal goes only after the commit, and a test filed before is not filed again."""
        ticket, revision = replace(waiting.ticket, patient_id=patient.id), self._revision(waiting)
        result = self._scorer.assess(waiting.recording, patient, revision)
        test = self._records.tests.file(ticket, waiting.recording, result, revision, who)
        test = self._view.test(test)
        waiting.path.unlink(missing_ok=True)
        return test

    def _file_control(self, waiting: UnfiledTest) -> tuple[ControlRun, Revision]:
        if not (revision := self._revision(waiting)):
            raise UserError(Message("bench.foreign_run"))
        run = self._records.instruments.file_control(waiting.ticket, waiting.recording, revision)
        waiting.path.unlink(missing_ok=True)
        return run, revision

    def discard(self, waiting: UnfiledTest, reason: str) -> None:
        self._require(Role.OPERATOR)
        with self._records.audit.acting() as act:
            act.note(Message("bench.discarded"), None, [reason_given(reason)])
        waiting.path.unlink(missing_ok=True)
