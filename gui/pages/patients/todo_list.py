"""The dialog of the to-do list. An item stays until it is ticked off."""

from PySide6.QtWidgets import QWidget

from device.messages import Message
from engine.records.entries import Todo
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import card, column
from gui.widgets.table import Rows


class TodoList(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("patients.todo.title"), Message("patients.todo.tick_off"))
        self._session = session
        self.items = Rows(Message("patients.todo.since"), Message("patients.todo.title"))
        self._whole = label(wrap=True)
        self.items.share_width(96)
        self.items.chosen.connect(lambda todo: self._whole.setText(todo.text if todo else ""))
        self.cancel.setText(Message("patients.todo.close"))
        self.confirm.setDefault(False)
        text = Message("patients.todo.hint")
        items = card(column(self.items), 8)
        self.lay_out(760, label(text, "muted", True), items, self._whole, grow=items)

    def begin(self) -> None:
        self.items.fill(self._session.status.todos, lambda todo: [todo.since, todo.text])
        self.items.choose()
        self.tell("")
        self.open()

    def act(self) -> None:
        def done(_: None) -> None:
            session.status.todos = [each for each in session.status.todos if each != todo]
            session.status_changed.emit()
            self.begin() if session.status.todos else self.accept()

        session, todo = self._session, self.items.current()
        assert isinstance(todo, Todo)
        self.run(lambda _: session.lab.todos.tick_off(todo), done)
