"""Importing patients or recordings: what would change is shown before anything does."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.base.progress import Progress
from engine.records.imports.columns import to_remember, with_choice
from engine.records.patient import Patient
from gui.pages.analysis.file_filters import ARCHIVE_FILES
from gui.pages.patients.column_map import ColumnMap, SteadyChoice
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, holder, row, scrolling
from gui.widgets.table import Rows

if TYPE_CHECKING:
    from engine.lab.imports import Preview

_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xls *.ods);;All files (*)"
_UNICODE = "unicode"


class Importer(Dialog):
    imported = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Import", "Import")
        self._session = session
        self._path = Path()
        self._preview: Preview | None = None
        self._encoding: str | None = None
        self._chosen: dict[int, str] = {}
        self.summary, self.notes = label(role="heading", wrap=True), label(wrap=True)
        self.encoding, self.columns = SteadyChoice(self._choose_encoding), ColumnMap()
        self.encoding.setMaxVisibleItems(16)
        self.columns.mapped.connect(self._choose_field)
        self.decodings = Rows("Encoding", "The list then reads")
        self.decodings.clicked.connect(self._take_decoding)
        self.decodings.activated.connect(self._take_decoding)
        self._columns_card = card(column(self.columns), 8)
        self._columns_card.setFixedWidth(630)
        self._decodings_card = card(column(self.decodings), 8)
        self._notes = scrolling(holder(column(self.notes, STRETCH)))
        self.job.ended.connect(self._allow_choices)
        self._encoding_row = holder(row(label("Encoding"), self.encoding, grow=self.encoding))
        body = row(self._decodings_card, self._columns_card, self._notes, spacing=18)
        self.lay_out(980, self.summary, self._encoding_row, body, grow=body)
        self.setMinimumHeight(600)

    def ask_list(self) -> None:
        self.read(self._session.files.ask_file(self, "Patient list", _TABLES))

    def ask_folder(self) -> None:
        self.read(self._session.files.ask_folder(self, "Recordings with a samples.csv"))

    def ask_archive(self) -> None:
        self.read(
            self._session.files.ask_file(self, "Recordings with a samples.csv", ARCHIVE_FILES)
        )

    def ask_files(self, patient: Patient) -> None:
        def preview(progress: Progress) -> Preview:
            from engine.lab.imports import Preview, plan_files

            return Preview(plan=plan_files(self._session.records, paths, patient, progress))

        if paths := self._session.files.ask_files(
            self, f"Recordings of {patient.study_code}", _TABLES
        ):
            self._begin()
            self._look(preview)

    def read(self, path: Path | None) -> None:
        if path:
            self._path = path
            self._begin()
            self._look_at_list()

    def _begin(self) -> None:
        self._encoding, self._chosen = None, {}
        self.columns.show_columns([], [])
        for part in (self._encoding_row, self._decodings_card, self._columns_card):
            part.hide()
        self._notes.show()
        self.open()

    def _take_decoding(self) -> None:
        self._encoding = self.decodings.current().encoding
        self._look_at_list()

    def _choose_encoding(self) -> None:
        self._encoding = None if self.encoding.value == _UNICODE else self.encoding.value
        self._chosen = {}
        self._look_at_list()

    def _choose_field(self, place: int, field: str) -> None:
        self._chosen = with_choice(self._chosen, place, field)
        self._look_at_list()

    def _look_at_list(self) -> None:
        def preview(progress: Progress) -> Preview:
            from engine.lab.imports import preview_import
            from engine.records.imports.list_file import Choices

            remembered = session.lab.keeper.preferences.list_columns
            choices = Choices(encoding, chosen, remembered)
            return preview_import(session.records, path, progress, choices)

        session, path, encoding, chosen = self._session, self._path, self._encoding, self._chosen
        self._look(preview)

    def _look(self, make_preview: Callable[[Progress], Preview]) -> None:
        self._preview = None
        self.summary.setText("Nothing is imported yet.")
        self.notes.clear()
        self.confirm.setEnabled(False)
        self.run(make_preview, self._show)

    def _show(self, preview: Preview) -> None:
        self._preview = preview
        self.columns.show_columns(preview.columns, preview.fields)
        self._columns_card.setVisible(bool(preview.columns))
        self.tell(str(preview.problem or ""))
        self._offer_encodings(preview)
        if plan := preview.plan:
            self.summary.setText(f"This brings {plan.describe()}.")
            self.notes.setText("\n\n".join(plan.notes))
            self.confirm.setEnabled(not plan.is_empty)

    def _offer_encodings(self, preview: Preview) -> None:
        last = self._session.lab.keeper.preferences.list_encoding
        ordered = sorted(preview.decodings, key=lambda each: each.encoding not in (None, last))
        titles = {each.encoding or _UNICODE: f"{each.title}:  {each.sample}" for each in ordered}
        chosen = self._encoding or _UNICODE
        asking = bool(titles) and chosen not in titles
        self.encoding.offer(titles, chosen, title=titles.__getitem__)
        self.decodings.fill(ordered, lambda each: [each.title, each.sample])
        self._encoding_row.setVisible(chosen in titles)
        self._decodings_card.setVisible(asking)
        self._notes.setVisible(not asking)
        if asking:
            self.summary.setText("This list is not in Unicode. Which line reads rightly?")
            self.tell("")
            self.decodings.setFocus()

    def act(self) -> None:
        from engine.lab.imports import carry_out

        def work(progress: Progress) -> None:
            keeper = self._session.lab.keeper
            keeper.change(
                list_columns=keeper.preferences.list_columns | remembered,
                list_encoding=encoding or keeper.preferences.list_encoding,
            )
            carry_out(self._session.records, plan, progress)

        def done(_: None) -> None:
            self.accept()
            self.imported.emit(f"Imported {plan.describe()}.")
            self._session.records_changed.emit()

        assert self._preview and self._preview.plan
        plan, encoding = self._preview.plan, self._encoding
        remembered = to_remember(self._preview.columns)
        # A choice now would begin a new preview, and hide how the import ends.
        self._allow_choices(False)
        self.run(work, done)

    def _allow_choices(self, allowed: bool = True) -> None:
        self.encoding.setEnabled(allowed)
        self.columns.setEnabled(allowed)
