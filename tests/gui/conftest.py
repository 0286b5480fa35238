import gc

import pytest
from PySide6.QtCore import Qt

from engine.home import Home
from gui.theme import follow_system_theme
from gui.window import Window


@pytest.fixture(scope="session")
def themed(qapp):
    follow_system_theme(qapp)


@pytest.fixture
def open_window(qtbot, themed):
    """As in the program, garbage is collected on the window's thread only."""
    windows = []

    def start(demo=False):
        window = Window(Home.locate(demo))
        windows.append(window)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.models.isEnabled, timeout=120_000)
        return window

    gc.disable()
    yield start
    for window in windows:
        window.session.testing = False
        window.close()
        window.deleteLater()
    qtbot.wait(10)
    gc.enable()
    gc.collect()


@pytest.fixture
def click(qtbot):
    def press(widget, text=None):
        """Waits until the button is usable, and says `text`."""
        qtbot.waitUntil(
            lambda: widget.isEnabled() and text in (None, widget.text()), timeout=120_000
        )
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    return press
