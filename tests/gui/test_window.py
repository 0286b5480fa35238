import re
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt, QUrl

import resources
from engine import VERSION
from engine.base.home import Home
from gui.help import PAGES
from gui.jobs import UNEXPECTED
from gui.pages.settings.page import SettingsPage
from gui.single_start import SingleStart
from tests.conftest import ROOT
from tests.signed_in import signed_in_window


def test_f1_opens_the_manual_at_the_page_in_view_and_links_lead_on(open_window, qtbot):
    window = open_window()
    window.go_to("analysis")
    qtbot.keyClick(window, Qt.Key.Key_F1)
    page = window.manual.page
    assert page.toPlainText().startswith("Analysis")
    page.anchorClicked.emit(QUrl("architecture.md#stored-formats"))
    assert page.toPlainText().startswith("Architecture") and page.verticalScrollBar().value() > 0
    page.anchorClicked.emit(QUrl("https://example.org/"))
    assert window.manual.contents.current() == "architecture"


def test_the_manual_lists_every_page_and_no_link_is_broken():
    texts = {path.name: path.read_text("utf-8") for path in resources.MANUAL.glob("*.md")}
    assert sorted(texts) == sorted(f"{page}.md" for page in PAGES)
    for name, text in texts.items():
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
            assert (resources.MANUAL / target).exists(), (name, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", texts[target or name].lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (name, target, anchor)


def test_about(open_window):
    window = open_window()
    text = window.show_about().text()
    assert VERSION in text and str(window.session.home.root) in text and "research" in text


@pytest.mark.soak
def test_a_second_start_brings_the_first_window_back(open_window, start_program, qtbot):
    window = open_window()
    first = SingleStart(Home.locate(False))
    assert first.is_first()
    first.answer_with(window)
    window.showMinimized()
    second = start_program()
    qtbot.waitUntil(lambda: second.poll() is not None, timeout=60_000)
    assert second.returncode == 0 and not window.isMinimized()


FAULTY = """
from PySide6.QtCore import QTimer
from gui import app

class Faulty(app.Window):
    def show(self):
        super().show()
        QTimer.singleShot(0, lambda: {}["Zo" + "e Smith"])
        QTimer.singleShot(50, lambda: (print(self.banner.message.text()), self.close()))

app.Window = Faulty
raise SystemExit(app.run_window(False))
"""


@pytest.mark.soak
def test_an_unexpected_error_is_shown_and_logged_without_its_data(tmp_path):
    shown = subprocess.check_output([sys.executable, "-c", FAULTY], cwd=ROOT, text=True)
    log = (tmp_path / "home/logs/breathprint.log").read_text()
    assert UNEXPECTED in shown and "KeyError" in log and "Zoe" not in log


FIRST_PAGE = """
import sys

sys.set_lazy_imports_filter(lambda *_: False)  # as under the Python of the installer
import gui.app, gui.pages.bench.page

print(*sys.modules)
"""


def test_the_window_opens_without_the_slow_libraries():
    loaded = subprocess.check_output(
        [sys.executable, "-c", FIRST_PAGE], cwd=ROOT, text=True
    ).split()
    assert "pyqtgraph" in loaded
    assert not {"numba", "scipy", "sklearn", "sqlalchemy", "torch"} & set(loaded)


def test_a_page_that_is_still_loading_appears_by_itself(qtbot):
    window = signed_in_window(Home.locate(False))
    window.show()
    window.session.admitted.connect(lambda: window.tabs.setCurrentIndex(window.tabs.count() - 1))
    assert not window.findChildren(SettingsPage)
    qtbot.waitUntil(
        lambda: any(p.isVisible() for p in window.findChildren(SettingsPage)), timeout=60_000
    )
    window.close()
    window.deleteLater()
