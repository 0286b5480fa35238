"""Use cases of the audit trail: reading, exporting and verifying it."""

from collections.abc import Iterator
from pathlib import Path

from device.messages import Message
from engine.base.progress import Progress
from engine.base.workbook import Sheet, write_workbook
from engine.lab.backups import BackupUseCases
from engine.lab.records_connection import RecordsConnection
from engine.lab.use_cases import UseCases
from engine.lab.view import CLINICAL
from engine.records.actions import FILE, REASON
from engine.records.entries import Change, Event, Role, TrailFilter, Verdict
from engine.records.patient import PARTICULARS, Patient
from engine.records.trail import Trail

PAGE = 200
_READERS = Role.INVESTIGATOR, Role.ADMINISTRATOR
# A typed reason, or the name of a cohort's folder, may give a diagnosis away.
_TELLING = [*(PARTICULARS[name].title for name in CLINICAL), REASON, FILE]
_WIDTHS = {
    "time": 19, "who": 18, "station": 16, "event": 26, "patient": 14, "field": 22, "before": 30,
    "after": 40, "event_id": 38,
}  # fmt: skip


class TrailUseCases(UseCases):
    def __init__(self, connection: RecordsConnection, backups: BackupUseCases) -> None:
        super().__init__(connection)
        self._backups = backups

    def _trail(self, *roles: Role) -> Trail:
        self._require(*roles)
        return Trail(self._records.database, () if self.sees_diagnoses else _TELLING)

    def choices(self) -> tuple[list[str], list[str]]:
        """The people and the actions that occur in it."""
        trail = self._trail(*_READERS)
        return trail.people(), trail.actions()

    def page(self, wanted: TrailFilter, after: Event | None = None) -> list[Event]:
        """Newest first. Fewer than `PAGE` are the last."""
        return self._trail(*_READERS).page(wanted, PAGE, after)

    def of(self, patient: Patient) -> list[Event]:
        """Newest first."""
        return list(self._trail().all(TrailFilter(patient_id=patient.id)))

    def export(self, wanted: TrailFilter, path: Path, progress: Progress) -> None:
        """A workbook, with a row for each changed value."""

        def rows() -> Iterator[list[object]]:
            for event in trail.all(wanted):
                head = [event.at, event.who, event.station, event.action, event.patient]
                for change in event.changes or [Change("", "", "")]:
                    yield [*head, change.what, change.old, change.new, event.id]

        trail = self._trail(*_READERS)
        self._records.audit.note_bulk_export(Message("audit.trail"), path, wanted.patient_id)
        progress.begin(Message("audit.exporting"), 0)
        write_workbook(path, [Sheet("audit_trail", _WIDTHS, rows())], progress)

    def verify(self, progress: Progress) -> Verdict:
        """Checks every seal, and compares the events with the latest backup's."""
        self._require(*_READERS)
        with self._connection.copying:
            verdict = self._backups.check_trail(self._backups.latest(), progress)
        found = Message("audit.found_changed" if verdict.breaks else "audit.found_intact")
        self._records.audit.note(
            Message("audit.verified"), Change(Message("audit.field.verdict"), "", found)
        )
        return verdict
