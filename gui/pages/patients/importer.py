"""The dialog that imports patients or recordings. It shows what would change first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from device.messages import Message, paragraphs
from engine.base.progress import Progress
from engine.lab.imports import Preview
from engine.records.patient import Patient
from gui.pages.analysis.file_filters import ARCHIVE_FILES
from gui.pages.patients.column_map import ColumnMap, SteadyChoice
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, holder, row, scrolling
from gui.widgets.table import Rows

_TABLES = Message("patients.import.tables", patterns="*.csv *.tsv *.txt *.xlsx *.xls *.ods")
_UNICODE = "unicode"


class Importer(Dialog):
    imported = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(
            parent, Message("patients.import.title"), Message("patients.import.action")
        )
        self._session = session
        self._path = Path()
        self._preview: Preview | None = None
        self._encoding: str | None = None
        self._chosen: list[tuple[int, str]] = []
        self.summary, self.notes = label(role="heading", wrap=True), label(wrap=True)
        self.encoding, self.columns = SteadyChoice(self._choose_encoding), ColumnMap()
        self.encoding.setMaxVisibleItems(16)
        self.columns.mapped.connect(self._choose_field)
        self.decodings = Rows(Message("patients.import.encoding"), Message("patients.import.reads"))
        self.decodings.clicked.connect(self._take_decoding)
        self.decodings.activated.connect(self._take_decoding)
        self._columns_card = card(column(self.columns), 8)
        self._columns_card.setFixedWidth(630)
        self._decodings_card = card(column(self.decodings), 8)
        self._notes = scrolling(holder(column(self.notes, STRETCH)))
        self.job.ended.connect(self._allow_choices)
        self._encoding_row = holder(
            row(label(Message("patients.import.encoding")), self.encoding, grow=self.encoding)
        )
        body = row(self._decodings_card, self._columns_card, self._notes, spacing=18)
        self.lay_out(980, self.summary, self._encoding_row, body, grow=body)
        self.setMinimumHeight(600)

    def ask_list(self) -> None:
        self.read(self._session.files.ask_file(self, Message("patients.import.name_list"), _TABLES))

    def ask_folder(self) -> None:
        self.read(self._session.files.ask_folder(self, Message("patients.import.name_recordings")))

    def ask_archive(self) -> None:
        title = Message("patients.import.name_recordings")
        self.read(self._session.files.ask_file(self, title, ARCHIVE_FILES))

    def ask_files(self, patient: Patient) -> None:
        if paths := self._session.files.ask_files(
            self, Message("patients.import.recordings_of", code=patient.study_code), _TABLES
        ):
            self._begin()
            self._look(partial(self._session.lab.imports.preview_files, paths, patient))

    def read(self, path: Path | None) -> None:
        if path:
            self._path = path
            self._begin()
            self._look_at_list()

    def _begin(self) -> None:
        self._encoding, self._chosen = None, []
        self.columns.show_columns(Preview())
        for part in (self._encoding_row, self._decodings_card, self._columns_card):
            part.hide()
        self._notes.show()
        self.open()

    def _take_decoding(self) -> None:
        self._encoding = self.decodings.current().encoding
        self._look_at_list()

    def _choose_encoding(self) -> None:
        self._encoding = None if self.encoding.value == _UNICODE else self.encoding.value
        self._chosen = []
        self._look_at_list()

    def _choose_field(self, place: int, field: str) -> None:
        self._chosen = [*self._chosen, (place, field)]
        self._look_at_list()

    def _look_at_list(self) -> None:
        preview = self._session.lab.imports.preview
        self._look(partial(preview, self._path, encoding=self._encoding, choices=self._chosen))

    def _look(self, make_preview: Callable[[Progress], Preview]) -> None:
        self._preview = None
        self.summary.setText(Message("patients.import.nothing_yet"))
        self.notes.clear()
        self.confirm.setEnabled(False)
        self.run(make_preview, self._show)

    def _show(self, preview: Preview) -> None:
        self._preview = preview
        self.columns.show_columns(preview)
        self._columns_card.setVisible(bool(preview.columns))
        self.tell(str(preview.problem or ""))
        self._offer_encodings(preview)
        if plan := preview.plan:
            self.summary.setText(Message("patients.import.brings", what=plan.describe()))
            self.notes.setText(paragraphs(*plan.notes))
            self.confirm.setEnabled(not plan.is_empty)

    def _offer_encodings(self, preview: Preview) -> None:
        ordered = preview.decodings
        titles = {each.encoding or _UNICODE: f"{each.title}:  {each.sample}" for each in ordered}
        chosen = self._encoding or _UNICODE
        asking = bool(titles) and chosen not in titles
        self.encoding.offer(titles, chosen)
        self.decodings.fill(ordered, lambda each: [each.title, each.sample])
        self._encoding_row.setVisible(chosen in titles)
        self._decodings_card.setVisible(asking)
        self._notes.setVisible(not asking)
        if asking:
            self.summary.setText(Message("patients.import.which_encoding"))
            self.tell("")
            self.decodings.setFocus()

    def act(self) -> None:
        def done(_: None) -> None:
            self.accept()
            self.imported.emit(Message("patients.import.done", what=plan.describe()))
            self._session.records_changed.emit()

        assert self._preview and self._preview.plan
        plan = self._preview.plan
        # A choice now would begin a new preview, and hide how the import ends.
        self._allow_choices(False)
        self.run(partial(self._session.lab.imports.carry_out, plan), done)

    def _allow_choices(self, allowed: bool = True) -> None:
        self.encoding.setEnabled(allowed)
        self.columns.setEnabled(allowed)
