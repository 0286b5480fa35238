"""Qt's application object, for the window or for drawing a report without one."""

import ctypes
import sys

from PySide6.QtWidgets import QApplication


def _under_wine() -> bool:
    if sys.platform == "win32":
        return hasattr(ctypes.windll.ntdll, "wine_get_version")
    return False


def start_qt(with_window: bool) -> QApplication:
    if _under_wine():  # which lacks the WinRT settings that Qt asks for
        QApplication.setDesktopSettingsAware(False)
    # Linux may have no screen; on Windows the offscreen platform has no fonts.
    offscreen = not with_window and sys.platform == "linux"
    app = QApplication(["breathprint", *["-platform", "offscreen"] * offscreen])
    app.setApplicationName("Breathprint")
    return app
