"""The base of the entrance's forms: a card with one action, done in a job."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from gui.jobs import Job
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, Part, column, row

if TYPE_CHECKING:
    from engine.lab.entrance import EntranceUseCases

type Work = Callable[[EntranceUseCases, Progress], object]
TITLE_WIDTH = 116


class Form(QFrame):
    finished = Signal()

    def __init__(self, session: Session, title: str, hint: str, action: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedWidth(500)
        self._session, self._is_wanted = session, False
        self.title, self.hint = label(title, "title"), label(hint, "muted", True)
        self.problem, self._progress = label(wrap=True), label(role="muted")
        self.confirm = button(action, self.submit, "primary")
        self.job = Job(self, self.tell)
        self.job.watch(self._show_progress)
        self.tell("")
        session.opened.connect(self._catch_up)

    def lay_out(self, *parts: Part) -> None:
        buttons = row(self._progress, STRETCH, self.confirm)
        layout = column(self.title, self.hint, 2, *parts, self.problem, buttons, spacing=10)
        layout.setContentsMargins(24, 20, 24, 20)
        self.setLayout(layout)

    def work(self) -> Work:
        """Reads the fields, and may raise UserError."""
        raise NotImplementedError

    def tell(self, text: str, tone: str = "bad") -> None:
        restyle(self.problem, tone=tone)
        show_text(self.problem, text)

    def begin(self) -> None:
        self.tell("")
        self.findChildren(QLineEdit)[0].setFocus()

    def forget(self) -> None:
        """Neither a secret stays in its fields, nor a way to undo their clearing."""
        for field in self.findChildren(QLineEdit):
            if field.echoMode() is QLineEdit.EchoMode.Password or field.property("secret"):
                field.setText("")

    def submit(self) -> None:
        self._is_wanted = not self._session.is_open  # someone has typed faster than the lab loads
        if self._is_wanted or self.job.running:
            return
        try:
            work, entrance = self.work(), self._session.lab.entrance
        except UserError as error:
            self.tell(str(error))
            return
        self.tell("")
        self.job.start(lambda progress: work(entrance, progress), self.take)
        self._show_progress()

    def take(self, outcome: object) -> None:
        self.forget()
        self.finished.emit()

    def _catch_up(self) -> None:
        if self._is_wanted:
            self.submit()

    def _show_progress(self) -> None:
        progress = self.job.progress
        doing = progress and (progress.describe() or Message("widgets.working"))
        self._progress.setText(doing or "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self.submit()
        else:
            super().keyPressEvent(event)
