"""Locks the window when nobody has used it for a while, and hides its dialogs meanwhile."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QWindow
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QWidget
from shiboken6 import isValid

from gui.help import Manual
from gui.session import Session

KEYS = QKeySequence("Ctrl+L")
_INPUT = {
    QEvent.Type.KeyPress,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseMove,
    QEvent.Type.Wheel,
}


class IdleWatch(QObject):
    def __init__(self, session: Session, change_user: Callable[[], None]) -> None:
        super().__init__(session)
        self._session, self._change_user = session, change_user
        self.used_at = time.time()  # which, unlike a monotonic clock, runs while the PC sleeps
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self.check)
        self._timer.start()
        session.admitted.connect(self._note_use)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusWindowChanged.connect(self._listen_to)

    def _listen_to(self, window: QWindow | None) -> None:
        """A filter on the whole application would slow every plot."""
        if window:
            window.installEventFilter(self)

    def _note_use(self) -> None:
        self.used_at = time.time()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self.check()  # the key that wakes the PC comes too late
            self._note_use()
            if isinstance(event, QKeyEvent) and QKeySequence(event.keyCombination()) == KEYS:
                self._change_user()  # a dialog would keep the window's shortcut from working
        return False

    def check(self) -> None:
        session = self._session
        if session.who and abs(time.time() - self.used_at) > 60 * session.lab.settings.idle_minutes:
            session.lock()


class HiddenDialogs(QObject):
    """They keep what was typed, for the same person's return."""

    def __init__(self, window: QMainWindow, spared: QWidget) -> None:
        super().__init__(window)
        self._window, self._spared = window, spared
        self._hidden: dict[QDialog, bool] = {}
        """With whether each was modal."""
        self._is_hiding = False

    def hide(self) -> None:
        self._is_hiding = True
        while popup := QApplication.activePopupWidget():
            popup.hide()
        for dialog in self._window.findChildren(QDialog):
            if not isinstance(dialog, Manual) and self._spared not in _parents(dialog):
                dialog.installEventFilter(self)
                self._hide(dialog)

    def _hide(self, dialog: QDialog) -> None:
        if self._is_hiding and dialog.isVisible():
            if type(dialog).__module__.startswith("PySide6"):  # Qt's own end when they are hidden
                dialog.reject()
            else:
                self._hidden[dialog] = dialog.windowModality() is not Qt.WindowModality.NonModal
            dialog.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A job that ends may open one."""
        if self._is_hiding and event.type() is QEvent.Type.Show and isinstance(watched, QDialog):
            QTimer.singleShot(0, watched, lambda: self._hide(watched))
        return False

    def bring_back(self) -> None:
        self._is_hiding = False
        for dialog, is_modal in self._hidden.items():
            if isValid(dialog) and not dialog.result():  # or its own job has ended it meanwhile
                QDialog.open(dialog) if is_modal else dialog.show()
        self._hidden.clear()

    def discard(self) -> None:
        for dialog in filter(isValid, self._hidden):
            dialog.done(0)
        self._hidden.clear()


def _parents(widget: QWidget) -> list[QWidget]:
    parent = widget.parentWidget()
    return [parent, *_parents(parent)] if parent else []
