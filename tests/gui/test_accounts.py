import re
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit
from shiboken6 import isValid

from device.simulator.simulator import Simulator
from device.simulator.sources import Replay
from engine.base.home import Home
from engine.lab.profiles import save_profile
from engine.records import todos
from engine.records.entries import Role
from gui.page_stack import PAGES
from gui.window import Window
from tests.filing import breath, enrol
from tests.gui.conftest import LONG
from tests.signed_in import TESTER, act_as, quick_wraps


@pytest.fixture(autouse=True)
def _quick():
    with quick_wraps:
        yield


@pytest.fixture
def sign_in(qtbot):
    def enter(window, name, password=""):
        window.change_user()
        form = window.entrance.sign_in
        form.name.setText(name)
        qtbot.keyClicks(form.password, f"{password}\r")
        qtbot.waitUntil(lambda: not (form.job.running or window.session.model_job.running))

    return enter


def with_colleagues(window):
    lab = window.session.lab
    for role in Role:
        act_as(lab, role, name=role.value)
    lab.connection.sign(TESTER)
    return window


def tabs(window):
    return [name for place, name in enumerate(PAGES) if window.tabs.isTabVisible(place)]


def on_screen():
    widgets = (w for w in QApplication.allWidgets() if isinstance(w, QLabel | QLineEdit))
    return " ".join(widget.text() for widget in widgets if widget.isVisible())


@pytest.mark.soak
def test_the_first_start_and_the_way_past_it_for_plain_files(open_window, qtbot, click, tmp_path):
    window = open_window(make=Window)
    form = window.entrance.set_up
    click(window.entrance.guest)
    qtbot.waitUntil(lambda: window.page("analysis").isVisible(), timeout=LONG)
    assert tabs(window) == ["analysis"] and window.page("analysis").from_records.isHidden()
    click(window.bar.sign_in)
    qtbot.keyClicks(form.name, "Ann")
    for field in (form.password.first, form.password.second):
        field.setText("ann's password")
    form.key.save(Home.locate().root / "key.txt")
    qtbot.waitUntil(lambda: "Beside the records" in form.key.state.text())
    click(form.confirm)
    assert "recovery key first" in form.problem.text()
    form.key.save(tmp_path / "key.txt")
    qtbot.waitUntil(lambda: not form.key.job.running)
    key = form.key.shown.text()
    assert key in (tmp_path / "key.txt").read_text()
    click(form.confirm)
    qtbot.waitUntil(window.page("bench").isVisible)
    assert tabs(window) == list(PAGES) and window.bar.person.text() == "Ann"
    window.change_user()
    click(window.entrance.links[form := window.entrance.recover])
    for field, text in zip(
        form.findChildren(QLineEdit), [key, "Ann", *["a new one"] * 2], strict=False
    ):
        field.setText(text)
    click(form.confirm)
    qtbot.waitUntil(window.page("bench").isVisible)
    assert not form.key.text()


@pytest.mark.soak
def test_a_new_colleague_chooses_a_password_and_sees_only_their_pages(
    open_window, qtbot, click, sign_in
):
    window = open_window()
    lab, old_pages = window.session.lab, [window.go_to(name) for name in PAGES]
    enrol(lab, "P1", "mesothelioma")
    lab.blinding.begin()
    click((section := window.page("settings").accounts).manage)
    qtbot.waitUntil(lambda: len(section.dialog.accounts.entries) == 1)
    click(section.dialog.confirm)
    qtbot.keyClicks(section.dialog.editor.name, "Bo")
    qtbot.keyClicks(section.dialog.editor.password, "temporary\r")
    qtbot.waitUntil(lambda: len(section.dialog.accounts.entries) == 2)
    sign_in(window, "Bo", "a guess")
    form = window.entrance.sign_in
    assert "is wrong" in form.problem.text()
    sign_in(window, "Bo", "temporary")
    form.new.first.setText("bo's password")
    qtbot.keyClicks(form.new.second, "bo's password\r")
    qtbot.waitUntil(lambda: not window.session.is_locked and window.session.status.blinded)
    assert tabs(window) == ["bench", "patients", "overview", "instrument"]
    page = window.go_to("patients")
    qtbot.waitUntil(lambda: "P1" in on_screen() and not any(map(isValid, old_pages[1:])))
    assert "mesothelioma" not in on_screen() and not page.patients.entries[0].diagnosis
    window.session.reload()  # no signal may reach a page that is gone
    qtbot.waitUntil(lambda: not window.session.model_job.running)
    lab.connection.sign(TESTER)
    bo = lab.accounts.all()[0]
    lab.accounts.change(replace(bo, active=False))
    lab.connection.sign(bo)
    window.session.poll()
    qtbot.waitUntil(window.entrance.isVisible)


def test_the_idle_lock_hides_a_dialog_and_gives_it_back_only_to_its_owner(
    open_window, qtbot, sign_in
):
    window = with_colleagues(open_window())
    editor = window.page("bench").intake.registration
    editor.register("SECRET-1")
    window.idle.used_at -= 590
    window.idle.check()
    assert "SECRET-1" in on_screen()
    window.idle.used_at -= 20
    window.idle.check()
    assert window.entrance.isVisible() and "SECRET-1" not in on_screen()
    editor.open()  # as a job that ends might
    qtbot.waitUntil(editor.isHidden)
    sign_in(window, "Tester")
    assert "SECRET-1" in on_screen() and editor.isModal()
    qtbot.waitUntil(editor.isActiveWindow)
    QTest.keyClick(editor.windowHandle(), Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier)
    assert window.session.is_locked
    (note := window.page("bench").intake.conditions.note).insert("SECRET-1, typed ahead")
    sign_in(window, "operator")
    note.undo()
    assert not window.session.is_locked and "SECRET-1" not in on_screen()
    editor.register()
    assert not editor.fields["diagnosis"].isVisible()


def test_a_test_outlasts_the_lock_and_a_change_of_user(
    open_window, operator, qtbot, click, sign_in
):
    window = with_colleagues(open_window())
    live, lab = window.page("bench"), window.session.lab
    live.intake.picker.choose(patient := enrol(lab, "P-77", name="Jo Doe"))
    with Simulator(Replay(breath()), speed=100) as simulator:
        operator.connect(live, simulator.port)
        click(live.guide.button, "Start test")
        qtbot.keyClick(window, Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier)
        qtbot.waitUntil(lambda: window.entrance.guide.title.text() == "Sample", timeout=LONG)
        assert "Sample" in on_screen() and not re.search("P-77|Jo Doe", on_screen())
        sign_in(window, "investigator")
        assert window.session.testing
        qtbot.waitUntil(lambda: not window.session.testing, timeout=LONG)
    (test,) = lab.tests.of(patient)
    assert test.operator == lab.trail.of(patient)[0].who == "Tester"
    assert not lab.tests.recording(test.id).interruption and "bench" not in tabs(window)


def test_a_new_person_finds_restored_profiles_and_only_their_own_tasks(open_window, qtbot, sign_in):
    window = with_colleagues(open_window())
    session, told = window.session, []
    session.told.connect(lambda text, _: told.append(text))
    save_profile(session.home, replace(session.profiles.current, name="Restored"))
    with session.lab.records.audit.acting() as act:
        todos.add(act, ["Destroy a copy."])
    sign_in(window, "operator")
    qtbot.waitUntil(lambda: bool(session.status.todos))
    assert "Restored" in session.profiles.names.values() and not any(told)
