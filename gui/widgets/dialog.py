"""A dialog with one action, done in a job, whose problems show in place."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from device.messages import Message
from engine.base.progress import Progress
from gui.jobs import Job
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, Part, column, row
from gui.widgets.passwords import password_field


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str = "", action: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.problem, self._progress = label(wrap=True), label(role="muted")
        self.job = Job(self, self.tell)
        self.confirm = button(action, lambda: None if self.job.running else self.act(), "primary")
        self.confirm.setDefault(True)
        self.cancel = button(Message("widgets.cancel"), self.reject)
        self.job.cancelled.connect(self.reject)
        self.job.watch(self._show_progress)
        self.tell("")

    def act(self) -> None:
        raise NotImplementedError

    def lay_out(
        self, width: int, *parts: Part, grow: Part = None, others: tuple[QWidget, ...] = ()
    ) -> None:
        buttons = row(self._progress, STRETCH, self.cancel, *others, self.confirm)
        layout = column(*parts, self.problem, 4, buttons, spacing=10, grow=grow)
        layout.setContentsMargins(18, 18, 18, 18)
        self.setLayout(layout)
        self.setMinimumWidth(width)

    def fit(self) -> None:
        """`adjustSize` would leave room for text that wraps at a narrower width."""
        self.adjustSize()
        self.resize(self.width(), self.heightForWidth(self.width()))

    def tell(self, text: str, tone: str = "bad") -> None:
        restyle(self.problem, tone=tone)
        show_text(self.problem, text)
        if text and (layout := self.layout()):  # Qt would rather cut wrapped text off
            layout.invalidate()
            needed = layout.totalMinimumHeightForWidth(self.width())
            self.resize(self.width(), max(self.height(), needed))

    def run[Result](
        self, work: Callable[[Progress], Result], done: Callable[[Result], object]
    ) -> None:
        self.tell("")
        self.job.start(work, done)

    def _show_progress(self) -> None:
        progress = self.job.progress
        doing = progress and (progress.describe() or Message("widgets.working"))
        self._progress.setText(doing or "")

    def reject(self) -> None:
        """It stays until its work has stopped, so that the outcome is seen."""
        if self.job.running:
            self.job.cancel()
        else:
            super().reject()


class Ask(Dialog):
    """A confirmation dialog that can also take a line of text, such as the reason."""

    def __init__(self, parent: QWidget, *fields: QWidget) -> None:
        super().__init__(parent)
        self.text, self.answer = label(wrap=True), QLineEdit()
        self.password, self.given_password = password_field(Message("widgets.your_password")), ""
        self._work: Callable[[str, Progress], object] = lambda *_: None
        self._done: Callable[..., object] = lambda _: None
        self.lay_out(480, self.text, *fields, self.answer, self.password, STRETCH)

    def begin[Result](
        self,
        action: str,
        text: str,
        work: Callable[[str, Progress], Result],
        done: Callable[[Result], object],
        prompt: str = Message("widgets.reason_prompt"),
        with_password: bool = False,
    ) -> None:
        """Without a prompt it only asks whether to go on. The work finds `given_password`."""
        self._work, self._done = work, done
        self.setWindowTitle(action)
        self.confirm.setText(action)
        self.text.setText(text)
        self.answer.clear()
        self.answer.setPlaceholderText(prompt)
        self.answer.setVisible(bool(prompt))
        self.password.setText("")
        self.password.setVisible(with_password)
        self.tell("")
        self.fit()
        self.open()
        (self.answer if prompt else self.password).setFocus()

    def act(self) -> None:
        def done(result: object) -> None:
            self.accept()
            self._done(result)

        answer, work = self.answer.text(), self._work
        self.given_password = self.password.text()
        self.password.setText("")
        self.run(lambda progress: work(answer, progress), done)
