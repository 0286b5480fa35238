import gc

import pytest
from PySide6.QtCore import Qt

from engine.base.home import Home
from gui.theme import follow_system_theme
from tests.signed_in import signed_in_window

LONG = 60_000


@pytest.fixture(scope="session")
def themed(qapp):
    follow_system_theme(qapp)


@pytest.fixture
def open_window(qtbot, themed):
    """As in the program, garbage is collected on the window's thread only."""
    windows = []

    def start(demo=False, make=signed_in_window):
        window = make(Home.locate(demo))
        windows.append(window)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(
            lambda: window.session.is_open and not window.session.model_job.running, timeout=LONG
        )
        return window

    gc.disable()
    gc.freeze()  # so that the collection below looks only at what this test made
    yield start
    for window in windows:
        window.session.testing = False
        window.close()
        window.deleteLater()
    qtbot.wait(10)
    gc.enable()
    gc.collect()
    gc.unfreeze()


@pytest.fixture
def click(qtbot):
    def press(widget, text=None):
        """Waits until the button is usable, and says `text`."""
        qtbot.waitUntil(lambda: widget.isEnabled() and text in (None, widget.text()), timeout=LONG)
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    return press


class Operator:
    def __init__(self, qtbot, click):
        self.qtbot, self.click = qtbot, click

    def register(self, live, code, name=""):
        self.click(live.intake.register)
        self.qtbot.keyClicks(live.intake.registration.fields["study_code"], code)
        live.intake.registration.fields["name"].setText(name)
        live.intake.registration.fields["consent"].setCurrentText("given")
        self.click(live.intake.registration.confirm)
        self.qtbot.waitUntil(lambda: live.intake.picker.text().startswith(code))

    def connect(self, live, port):
        live.connection.port.setEditText(port)
        self.click(live.connection.toggle, "Connect")

    def start_until_sample(self, live):
        self.click(live.guide.button, "Start test")
        self.qtbot.waitUntil(lambda: live.guide.title.text() == "Sample", timeout=LONG)

    def result(self, live):
        self.qtbot.waitUntil(lambda: live.outcome.test is not None, timeout=LONG)
        return live.outcome.test.assessment


@pytest.fixture
def operator(qtbot, click):
    return Operator(qtbot, click)


@pytest.fixture
def answer(qtbot, click):
    def reply(ask, text=""):
        assert ask.isVisible()
        ask.answer.setText(text)
        click(ask.confirm)
        qtbot.waitUntil(lambda: not ask.job.running, timeout=LONG)
        assert not ask.isVisible(), ask.problem.text()

    return reply
