"""The study's own data, clicked and scanned through the window."""

from dataclasses import replace
from datetime import date

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from device.recording import Origin
from engine.lab.bench_state import Outcome
from engine.models.assessment import Assessment
from engine.records.definition import FieldKind
from engine.records.entries import FiledTest, Result
from engine.records.patient import Patient
from tests.filing import breath, enrol
from tests.study_fields import ARM, BAG, COLLECTED, FIELDS, define


def open_study(open_window, qtbot, *fields, demo=False, **others):
    window = open_window(demo)
    define(window.session.lab, *fields, **others)
    window.session.reload()
    qtbot.waitUntil(lambda: window.session.status.definition.fields == fields)
    return window


def test_a_study_is_defined_in_the_settings(open_window, qtbot, click):
    window = open_window()
    enrol(window.session.lab, "P1", "asthma")
    section = window.go_to("settings").study
    dialog, field = section.dialog, section.dialog.field_dialog
    click(section.define)
    qtbot.waitUntil(dialog.isVisible)
    dialog.texts["name"].setText("BREATHE")
    click(dialog.add)
    field.name.setText("Bag number")
    field.required.setChecked(True)
    field.unique.setChecked(True)
    click(field.confirm)
    click(dialog.add)
    field.name.setText("Volume")
    qtbot.keyClick(field.kind, Qt.Key.Key_Down)
    field.lowest.setText("0,5")
    click(field.confirm)
    click(dialog.up)
    click(dialog.confirm)
    qtbot.waitUntil(lambda: "BREATHE" in section.summary.text())
    definition = window.session.lab.definition.get()
    volume, bag = definition.fields
    assert bag == BAG and "asthma" in definition.diagnoses
    assert (volume.kind, volume.lowest, volume.identifies) == (FieldKind.NUMBER, 0.5, False)


@pytest.mark.soak
def test_a_bag_is_scanned_its_result_covered_and_another_breath_begun(
    open_window, operator, qtbot, click
):
    window = open_study(open_window, qtbot, COLLECTED, BAG, demo=True)
    live, lab = window.page("bench"), window.session.lab
    live.state.covers_results = True
    live.connection.speed.setCurrentText("50× speed")
    live.intake.picker.choose(enrol(lab, "P1", birth_date=date(1961, 4, 23)))
    qtbot.waitUntil(lambda: live.guide.prompt.text() == "Bag number is required.", timeout=30_000)
    assert "1961-04-23" in live.intake.identity.text()
    qtbot.keyClicks(QApplication.focusWidget(), "9:30\r")
    qtbot.keyClicks(QApplication.focusWidget(), "B17")
    qtbot.waitUntil(live.guide.button.isEnabled, timeout=30_000)
    for keys in ("\r", "\r", "B18\r"):  # a scanner's two line ends, and a stray scan
        qtbot.keyClicks(QApplication.focusWidget(), keys)
    assert not window.session.testing
    click(live.guide.button, "Start test")
    operator.result(live)
    test = live.outcome.test
    assert test.fields == {BAG.id: "B17", COLLECTED.id: f"{date.today()} 09:30"}
    assert not live.outcome.result.isVisible()
    click(live.outcome.cover, "Uncover the result")
    qtbot.waitUntil(live.outcome.result.isVisible)
    click(live.outcome.details)
    qtbot.waitUntil(live.outcome.correction.isVisible)
    qtbot.keyClicks(live.outcome.correction.note, "Coughed\r")
    qtbot.waitUntil(lambda: live.outcome.test.note == "Coughed")
    click(live.guide.other, "Another breath of this patient")
    assert live.intake.picker.patient == test.patient
    assert not any(live.intake.conditions.values.values.values())


def test_the_editor_asks_for_values_consent_and_a_reason(open_window, qtbot, click):
    window = open_study(open_window, qtbot, *FIELDS, consent_form="2.1", diagnoses=("a", "b"))
    page, lab = window.go_to("patients"), window.session.lab
    editor = page.editor
    editor.register("P1")
    editor.fields["age"].setText("61")
    editor.fields["consent"].setCurrentText("given")
    editor.fields["diagnosis"].setCurrentText("a")
    click(editor.confirm)
    qtbot.waitUntil(lambda: editor.problem.text() == "Study arm is required.")
    editor.values.inputs[ARM.id].setCurrentText("NA")
    click(editor.confirm)
    qtbot.waitUntil(lambda: len(page.patients.entries) == 1)
    (patient,) = page.patients.entries
    assert (patient.age, patient.consent_date, patient.consent_form) == (61, date.today(), "2.1")
    editor.edit(patient)
    editor.fields["diagnosis"].setCurrentText("b")
    click(editor.confirm)
    assert editor.reason.isVisible()
    qtbot.keyClicks(editor.reason, "Histology\r")
    qtbot.waitUntil(lambda: page.patients.entries == [replace(patient, diagnosis="b")])
    other = enrol(lab, "P2", fields={ARM.id: "A"})
    page.search.clear()
    qtbot.keyClicks(page.having.field, "Study")
    qtbot.waitUntil(lambda: page.patients.entries == [other])


def test_outside_the_demo_each_result_is_covered_anew(open_window):
    live = (window := open_window()).page("bench")
    for test_id in "ab":
        results = (Result(Assessment("cancer", 0.9)),)
        test = FiledTest(test_id, Patient("P1"), None, Origin.MEASURED, results=results)
        live.state.outcome = Outcome(test, breath())
        assert live.state.is_covered
        live.outcome.cover.click()
        assert not live.state.is_covered
    window.session.lock()
    assert live.state.is_covered
    live.state.clear_outcome()
