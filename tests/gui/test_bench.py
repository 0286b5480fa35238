"""Whole tests, clicked through the real window against real ports."""

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from device.profile import Phase
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from gui.jobs import Job
from tests.filing import enrol


def test_a_whole_test_and_its_curves_after_a_restart(open_window, operator, qtbot, click):
    window = open_window(demo=True)
    live = window.page("bench")
    operator.register(live, "P-7", "<b>张</b>")
    live.connection.speed.setCurrentText("50× speed")
    shown = {}
    watch = QTimer(interval=10)
    watch.timeout.connect(
        lambda: shown.update({live.guide.prompt.text(): live.guide.countdown.text()})
    )
    watch.start()
    click(live.guide.button, "Start test")
    assessment = operator.result(live)
    watch.stop()
    assert all(":" in shown[phase.prompt] for phase in (Phase.BASELINE, Phase.SAMPLE))
    assert any("Sensors recovered" in prompt for prompt in shown)
    assert len(live.monitor.traces.together.curves) == 13
    assert all(
        len(curve.getData()[0]) >= 1275 for curve in live.monitor.traces.together.curves.values()
    )
    result = live.outcome.result
    assert assessment.result in result.headline.text() and "of 11 trees" in result.detail.text()
    assert (result.badge.text(), result.model.text()) == ("SIMULATED", "Demo model")
    assert "Sensitivity" in result.validation.text() and "Specificity" in result.validation.text()
    assert result.patient.textFormat() is Qt.TextFormat.PlainText
    drawn = live.monitor.traces.together.curves[0].getData()[1].tolist()
    click(live.guide.button, "Next patient")
    assert live.intake.picker.patient is None and live.outcome.test is None
    window.close()

    window = open_window(demo=True)
    window.go_to("patients")
    page = window.page("patients")
    qtbot.waitUntil(lambda: bool(page.record.tests_view.traces.together.curves))
    assert page.patients.current().name == "<b>张</b>"
    assert page.record.tests_view.tests.current().assessment == assessment
    assert page.record.tests_view.traces.together.curves[0].getData()[1].tolist() == drawn
    assert list(window.session.home.folder("journal").iterdir()) == []


@pytest.mark.parametrize("name", ["D01_1.csv", pytest.param("C02_2.csv", marks=pytest.mark.soak)])
@pytest.mark.soak
def test_real_breath_replayed_into_the_window_scores_as_predict_does(
    open_window, operator, click, qtbot, copd_model, public_data, breathprint, start_program, name
):
    file = public_data / "enose/copd-breath" / name
    _, result, score, _ = breathprint("predict", copd_model, file).stdout.split()[1].split(",")
    simulator = start_program("simulate", "device", "--replay", file, "--speed", 60)
    window = open_window()
    window.go_to("models").add(copd_model)
    qtbot.waitUntil((models := window.page("models")).use.isVisible, timeout=60_000)
    click(models.use, "Put in use")
    click(models.ask.confirm)
    live = window.page("bench")
    operator.register(live, "R-1")
    operator.connect(live, simulator.stdout.readline().strip())
    click(live.guide.button, "Start test")
    assessment = operator.result(live)
    assert not assessment.reason
    assert (assessment.result, round(assessment.score, 9)) == (result, round(float(score), 9))
    assert (
        live.outcome.result.badge.text() == "REPLAYED FILE"
        and len(live.monitor.traces.together.curves) == 8
    )
    assert window.session.lab.records.tests.recording(live.outcome.test.id).values.shape == (
        3000,
        8,
    )


@pytest.mark.soak
def test_a_stopped_test_is_kept_with_its_reason(open_window, operator, qtbot, click):
    live = open_window(demo=True).page("bench")
    operator.start_until_sample(live)
    qtbot.keyClick(live, Qt.Key.Key_Return)
    for kind in (QEvent.MouseButtonDblClick, QEvent.MouseButtonRelease):
        at = QPointF(live.guide.button.rect().center())
        event = QMouseEvent(kind, at, at, Qt.LeftButton, Qt.LeftButton, Qt.NoModifier)
        QApplication.sendEvent(live.guide.button, event)
    assert live.connection.link.test is not None
    click(live.guide.button, "Stop test")
    assert "operator stopped" in operator.result(live).reason
    assert live.outcome.result.headline.text() == "No result"
    patient = live.intake.picker.patient
    click(live.guide.button, "Repeat the test")
    qtbot.waitUntil(lambda: live.guide.button.text() == "Start test")
    assert live.intake.picker.patient == patient


@pytest.mark.soak
def test_closing_during_a_test_asks_and_keeps_it(open_window, operator):
    window = open_window(demo=True)
    operator.start_until_sample(window.page("bench"))
    patient = window.page("bench").intake.picker.patient

    def close_answering(answer):
        def reply():
            question = QApplication.activeModalWidget()
            question.button(answer).click()

        QTimer.singleShot(0, reply)
        return window.close()

    assert not close_answering(QMessageBox.No) and window.session.testing
    assert close_answering(QMessageBox.Yes)
    (test,) = open_window(demo=True).session.lab.records.tests.of(patient)
    assert "cut short" in test.assessment.reason


def test_the_labs_window_turns_the_simulator_away(open_window, operator, qtbot):
    live = open_window().page("bench")
    with Simulator(Synthetic()) as simulator:
        operator.connect(live, simulator.port)
        qtbot.waitUntil(lambda: "stay out of the lab's records" in live.banner.message.text())
        qtbot.waitUntil(lambda: live.connection.link is None)


def test_a_patient_is_picked_or_registered_by_keyboard(open_window, operator, qtbot):
    live = open_window().page("bench")
    operator.register(live, "K-12")
    qtbot.keyClicks(live.intake.picker, "k-1\r")
    qtbot.waitUntil(lambda: not live.intake.picker._job.running)
    assert live.intake.picker.patient is None
    operator.register(live, "K-1")
    qtbot.waitUntil(lambda: live.intake.picker.patient is not None)
    qtbot.keyClicks(live.intake.picker, "k-1\r")
    qtbot.waitUntil(lambda: live.intake.picker.text() == "K-1")
    qtbot.keyClicks(live.intake.picker, "new\r")
    qtbot.waitUntil(live.intake.registration.isVisible)
    assert (
        live.intake.picker.patient is None
        and live.intake.registration.fields["study_code"].text() == "new"
    )
    qtbot.keyClicks(live.intake.registration.fields["birth_date"], "04/05/1961\r")
    assert "year, month, day" in live.intake.registration.problem.text()


def test_a_replaced_job_never_delivers(qtbot, qapp):
    job, delivered = Job(qapp, print), []
    job.start(lambda _: "stale", delivered.append)
    job.wait()
    with qtbot.waitSignal(job.ended):
        job.start(lambda _: "fresh", delivered.append)
    assert delivered == ["fresh"]


def test_by_keyboard_a_part_of_another_code_is_registered_and_not_mistaken(open_window, qtbot):
    window = open_window(demo=True)
    intake = window.page("bench").intake
    enrol(window.session.lab, "P10")
    qtbot.waitUntil(lambda: bool(intake.subject) and intake.picker.hasFocus())
    qtbot.keyClicks(intake.picker, "P1\r")
    popup = QApplication.activePopupWidget
    qtbot.waitUntil(lambda: bool(popup() and popup().selectedIndexes()))
    qtbot.keyClick(popup(), Qt.Key.Key_Return)
    assert intake.registration.fields["study_code"].text() == "P1" and not intake.subject
    qtbot.keyClick(intake.registration, Qt.Key.Key_Return)
    guide = window.page("bench").guide
    qtbot.waitUntil(lambda: guide.title.text() == "Consent is not recorded")
    guide.press_if_primary()  # as Enter does, which must not give consent
    assert not intake._recording.running
    guide.button.click()
    qtbot.waitUntil(lambda: guide.title.text() == "Ready", timeout=60_000)
    assert window.session.lab.records.patients.with_code("P1").consent == "given"
    qtbot.keyClick(intake.register, Qt.Key.Key_Return)
    assert intake.registration.isVisible() and not window.session.testing
