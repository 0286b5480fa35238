"""The study's definition: a line about it, and the dialog in which it is changed."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from device.messages import Message, listed
from engine.base.progress import Progress
from engine.records.definition import LONGEST_VALUE, Field, StudyDefinition
from engine.records.entries import Role
from gui.jobs import Job
from gui.pages.settings.study_field import FieldDialog
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import number
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, form, holder, row
from gui.widgets.table import Rows


class StudySection(QWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._loading = session, Job(self, banner.error)
        self.dialog, self.summary = StudyDialog(session, self), label(role="muted", wrap=True)
        self.define = button(Message("settings.study.ask"), self._begin)
        title = label(Message("records.study.name"), "title")
        self.setLayout(row(title, self.summary, self.define, spacing=16, grow=self.summary))
        session.status_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        definition = self._session.status.definition
        fields = listed(field.name for field in definition.fields if not field.retired)
        parts = [definition.name, definition.hospital, fields]
        hint = Message("settings.study.hint")
        self.summary.setText(" · ".join(filter(None, parts)) or hint)
        self.define.setEnabled(self._session.may(Role.INVESTIGATOR, Role.ADMINISTRATOR))

    def _begin(self) -> None:
        def load(_: Progress) -> tuple[StudyDefinition, list[str]]:
            return lab.definition.get(), lab.patients.diagnoses()

        lab = self._session.lab
        self._loading.start(load, lambda loaded: self.dialog.begin(*loaded))


class StudyDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("settings.study.title"), Message("patients.save"))
        self._session, self._stored = session, StudyDefinition()
        self.texts = {
            name: QLineEdit(maxLength=LONGEST_VALUE)
            for name in ("name", "hospital", "consent_form")
        }
        self.target = number(0, 10**7, 0)
        self.target.setSpecialValueText(Message("settings.study.no_target"))
        self.diagnoses = QPlainTextEdit(tabChangesFocus=True)
        self.fields = Rows(
            Message("records.study.field"),
            Message("settings.study.of"),
            Message("settings.study.takes"),
        )
        self.fields.share_width(170, 70)
        self.field_dialog = FieldDialog(self)
        self.add = button(Message("settings.study.add"), lambda: self._edit(None))
        self.edit = button(Message("patients.ask_edit"), lambda: self._edit(self.fields.current()))
        self.up = button(Message("settings.study.up"), self._move_up)
        self.retire = button("", self._retire)
        self.fields.chosen.connect(self._offer_actions)
        self.fields.activated.connect(self.edit.click)
        inputs = {**self.texts, "target": self.target}
        about = column(
            form({Message(f"records.study.{name}"): each for name, each in inputs.items()}), 6,
            label(Message("settings.study.diagnoses_caption"), "caption"),
            self.diagnoses,
            label(Message("settings.study.diagnoses_hint"), "muted", True),
        )  # fmt: skip
        (left := holder(about)).setFixedWidth(380)
        right = column(
            label(Message("settings.study.fields_caption"), "caption"),
            card(column(self.fields), 8),
            row(self.add, STRETCH, self.up, self.edit, self.retire),
        )
        body = row(left, right, spacing=22, grow=right)
        self.lay_out(1000, body, grow=body)
        self.setMinimumHeight(500)

    def begin(self, stored: StudyDefinition, diagnoses_in_use: list[str]) -> None:
        self._stored = stored
        for name, widget in self.texts.items():
            widget.setText(getattr(stored, name))
        self.target.setValue(stored.target or 0)
        self.diagnoses.setPlainText("\n".join(stored.diagnoses or diagnoses_in_use))
        self._list(list(stored.fields))
        self.tell("")
        self.open()

    def _list(self, fields: list[Field], chosen: Field | None = None) -> None:
        self.fields.fill(fields, lambda f: [f.title, f.scope.label, " · ".join(f.rules)])
        self.fields.choose(lambda field: field is chosen)

    def _is_stored(self, field: Field | None) -> bool:
        return any(field and field.id == each.id for each in self._stored.fields)

    def _offer_actions(self, field: Field | None) -> None:
        for action in (self.edit, self.retire):
            action.setEnabled(field is not None)
        self.up.setEnabled(self.fields.currentIndex().row() > 0)
        if not self._is_stored(field):
            self.retire.setText(Message("settings.study.remove"))
        elif field and field.retired:
            self.retire.setText(Message("settings.study.reinstate"))
        else:
            self.retire.setText(Message("settings.study.retire"))

    def _put(self, old: Field | None, new: Field | None) -> None:
        fields = [new if field is old else field for field in self.fields.entries]
        self._list(list(filter(None, fields if old else [*fields, new])), new)

    def _edit(self, field: Field | None) -> None:
        self.field_dialog.begin(field, self._is_stored(field), lambda new: self._put(field, new))

    def _retire(self) -> None:
        field = self.fields.current()
        self._put(
            field, replace(field, retired=not field.retired) if self._is_stored(field) else None
        )

    def _move_up(self) -> None:
        fields, place = list(self.fields.entries), self.fields.currentIndex().row()
        fields.insert(place - 1, field := fields.pop(place))
        self._list(fields, field)

    def act(self) -> None:
        def done(definition: StudyDefinition) -> None:
            self.accept()
            session.status.definition = definition
            session.status_changed.emit()
            session.records_changed.emit()

        session, stored = self._session, self._stored
        name, hospital, consent_form = (widget.text() for widget in self.texts.values())
        typed = StudyDefinition(
            hospital, name, self.target.value() or None, consent_form,
            tuple(self.diagnoses.toPlainText().splitlines()), tuple(self.fields.entries),
        )  # fmt: skip
        self.run(lambda _: session.lab.definition.define(stored, typed), done)
