"""Starts the window."""

import logging
import os
import signal
import sys
from types import TracebackType

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMessageBox

import resources
from device.errors import UserError, explain
from device.messages import Message
from engine.base.home import Home
from engine.base.log import start_log
from gui.application import start_qt
from gui.jobs import UNEXPECTED
from gui.single_start import SingleStart
from gui.theme import follow_system_theme
from gui.window import Window

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run_window(demo: bool) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        print(Message("window.no_screen"), file=sys.stderr)
        return 2
    app = start_qt(with_window=True)
    app.setWindowIcon(QIcon(str(resources.ICON)))
    follow_system_theme(app)
    try:
        home = Home.locate(demo)
        os.umask(0o777 & ~home.mode)  # whatever is written is as private as the data folder
        start_log(home)
    except (UserError, OSError) as error:
        QMessageBox.critical(
            None, "Breathprint", Message("window.no_data_folder", cause=explain(error))
        )
        return 2
    start = SingleStart(home)
    if not start.is_first():
        if start.knock():
            return 0
        QMessageBox.information(None, "Breathprint", Message("window.already_open"))
        return 2
    # Left to itself, Python may collect a Qt object from a job's thread, which crashes Qt.
    _collector = GarbageCollector()
    window: Window | None = None

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        logging.getLogger(__name__).error("unexpected error", exc_info=(kind, error, trace))
        if window:
            window.banner.error(UNEXPECTED)
        else:
            logs = home.root / "logs"
            text = Message("window.unexpected_at_start", unexpected=UNEXPECTED, folder=logs)
            QMessageBox.critical(None, "Breathprint", text)

    sys.excepthook = report
    window = Window(home)
    start.answer_with(window)
    signal.signal(signal.SIGINT, lambda *_: app.closeAllWindows())
    window.show()
    return app.exec()
