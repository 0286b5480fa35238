"""Setting an instrument up, and the bench, through the real window."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from device.discovery import listener
from device.discovery.uses import Use
from device.link import link as link_module
from device.link.journal import CRASHED
from device.profile import Phase, load_profile
from device.recording import Origin
from device.simulator.examples import in_style
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from device.simulator.virtual_port import NativeEnd
from engine.base.home import Home
from engine.lab import bench as bench_module
from engine.records.entries import Control
from gui.pages.instrument.wire_form import WireForm
from gui.plots.downsampling import Downsampler
from tests.filing import breath, enrol, file_test, leave_journal
from tests.signed_in import signed_in_lab

LONG = 60_000
FAST = replace(load_profile(), rate_hz=40, clock_hz=None)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(listener, "SETTLING_SECONDS", 0.2)


def enter(qtbot, field, text):
    field.clear()
    qtbot.keyClicks(field, f"{text}\r")


@pytest.mark.parametrize(
    "style", ["csv", *(pytest.param(s, marks=pytest.mark.soak) for s in ("binary", "modbus"))]
)
@pytest.mark.soak
def test_an_unknown_instrument_is_set_up_and_tests_a_breath(
    open_window, operator, qtbot, click, style
):
    window = open_window(demo=True)
    setup, live, played = (
        window.page("instrument").setup,
        window.page("bench"),
        in_style(FAST, style),
    )
    with Simulator(Synthetic(0, played)) as simulator:
        window.go_to("instrument")
        click(window.page("instrument").new)
        setup.port.setEditText(simulator.port)
        click(setup.listen)
        if style == "binary":
            qtbot.waitUntil(lambda: "Nothing arrives yet" in setup.status.text())
            for name in ("start", "stop"):
                enter(qtbot, setup.commands.fields.controls[name], getattr(played.commands, name))
        elif style == "modbus":
            setup.wire_form.kind.setCurrentText("Modbus RTU")
            setup.wire_form.kind.activated.emit(0)
            enter(qtbot, setup.wire_form.details.controls["types"], "13*i16")
            enter(qtbot, setup.timing.controls["rate_hz"], 40)
        qtbot.waitUntil(lambda: "times a second" in setup.status.text(), timeout=LONG)
        first = int(style == "binary")
        assert len(setup.table.fields) == 13 + first and setup.raw.toPlainText()
        assert (setup.table.uses[0].value == Use.CLOCK) == first
        setup.table.setCurrentCell(first, 4)
        setup.table.setCurrentCell(first, 0)
        for column, text in ((3, "MQ-2"), (4, "V"), (5, str(played.sensors[0].scale))):
            setup.table.cell(first, column).setText(text)
        setup.table.copy_down()
        for row in (-2, -1):
            setup.table.uses[row].setCurrentText("humidity")
        qtbot.waitUntil(lambda: setup.table.cell(first, 1).text()[:2] == "1.")
        enter(
            qtbot,
            setup.commands.fields.controls["idle"],
            "write 500=0" if style == "modbus" else "x",
        )
        times = {"baseline": 0.5, "sample": 1.5, "purge": 0, "warm_up": 600, "steady": 0.5}
        for name, seconds in times.items():
            enter(qtbot, setup.timing.controls[f"{name}_seconds"], seconds)
        click(setup.confirm)
        assert "needs a name" in setup.problem.text()
        setup.name.setText("Room 2")
        click(setup.confirm)
        qtbot.waitUntil(lambda: live.isVisible() and live.connection.link is None)
        saved = load_profile("room-2", window.session.home.profiles)
        assert saved.rate_hz == pytest.approx(40, rel=0.1) and saved.sensors[5].unit == "V"
        click(live.guide.button, "Connect")
        click(live.guide.other, "Record without a result")
        qtbot.waitUntil(lambda: live.guide.title.text().startswith("Warming up"), timeout=LONG)
        click(live.guide.other, "Start anyway")
        qtbot.waitUntil(lambda: live.guide.button.text() == "Begin the sample", timeout=LONG)
        simulator.enter(Phase.SAMPLE)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        live.monitor.traces.relative.setFocus()
        qtbot.keyClick(live.monitor.traces.relative, Qt.Key.Key_Space)
        assert "lacks TGS2620" in operator.result(live).reason
        test = live.outcome.test
        assert window.session.lab.records.tests.recording(test.id).profile == saved
        assert test.revision.title == "Room 2, revision 1"
        assert "frames/s" in live.monitor.vitals.frame_rate.text()
        live.connection.shut_down()


def test_a_first_connect_leads_to_set_up_where_numbers_are_marked_and_commands_tried(
    open_window, qtbot, click, monkeypatch
):
    monkeypatch.setattr(link_module, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr("device.discovery.probe.REPLY_SECONDS", 0.3)
    window = open_window()
    setup, connection = window.page("instrument").setup, window.page("bench").connection
    with closing(NativeEnd()) as end:

        def play():
            end.send(b"pump is on\n" * (b"go" in end.receive(0)) + b"MQ2: 101\nMQ3: 202\nX: 3\n")

        (timer := QTimer(interval=30, timeout=play)).start()
        connection.port.setEditText(end.port)
        click(connection.toggle)
        qtbot.waitUntil(lambda: "✓ Reading 3 values" in setup.status.text(), timeout=LONG)
        click(setup.mark)
        text = setup.marking.text
        for up in (1, 2):
            cursor = text.textCursor()
            cursor.setPosition(
                text.document().findBlockByNumber(text.blockCount() - 1 - up).position() + 6
            )
            qtbot.mouseClick(text.viewport(), Qt.LeftButton, pos=text.cursorRect(cursor).center())
        assert setup.marking.problem.text() == "Marked: MQ2 and MQ3"
        click(setup.marking.confirm)
        qtbot.waitUntil(lambda: "✓ Reading 2 values" in setup.status.text(), timeout=LONG)
        setup.tabs.setCurrentIndex(1)
        enter(qtbot, setup.commands.fields.controls["sample"], "go")
        click(setup.commands.tries["sample"])
        qtbot.waitUntil(lambda: "Waiting" not in setup.commands.reply.text())
        assert setup.commands.reply.text() == "It replied: pump is on"
        setup.name.setText("Marked")
        click(setup.confirm)
        qtbot.waitUntil(lambda: not setup.isVisible())
        click(connection.toggle)
        qtbot.waitUntil(lambda: connection.ready, timeout=LONG)
        assert connection.link.recent().values[-1].tolist() == [101, 202]
        connection.shut_down()
        timer.stop()


@pytest.mark.soak
def test_control_runs_a_replaced_sensor_and_its_acceptance(
    open_window, qtbot, click, answer, monkeypatch
):
    kept_awake, real = [], bench_module.awake
    monkeypatch.setattr(bench_module, "awake", lambda: kept_awake.append(1) or real())
    window = open_window(demo=True)
    page, live, station = window.page("instrument"), window.page("bench"), window.session.lab
    patient, simulated = enrol(station, "A"), breath(diseased=False, origin=Origin.SIMULATED)
    simulated = replace(simulated, values=(simulated.values + breath(diseased=True).values) / 2)
    assert file_test(station, patient, simulated).assessment.result
    window.go_to("instrument")
    click(page.log)
    answer(page.ask, "replaced TGS826")
    qtbot.waitUntil(page.compare.isVisible)
    live.connection.speed.setCurrentText("50× speed")
    click(page.runs[Control.BLANK])
    click(live.guide.button, "Start test")
    qtbot.waitUntil(lambda: "run is filed" in live.banner.message.text(), timeout=LONG)
    assert kept_awake and file_test(station, patient, simulated).assessment.result is None
    window.go_to("instrument")
    qtbot.waitUntil(
        lambda: page.chart.isVisible() and page.sensors.cell(0, 1).data() == "1 of 6 runs"
    )
    click(page.compare)
    qtbot.waitUntil(lambda: len(page.acceptance.table.entries) == 13)
    page.acceptance.reason.setText("as before")
    click(page.acceptance.confirm)
    qtbot.waitUntil(lambda: not page.compare.isVisible())
    assert file_test(station, patient, simulated).assessment.result


def test_after_a_crash_the_interrupted_test_is_offered(open_window, qtbot, click):
    station = signed_in_lab(Home.locate())
    patient = enrol(station, "A")
    leave_journal(station, ending=CRASHED, patient_id=patient.id)
    station.close()
    live = open_window().page("bench")
    qtbot.waitUntil(lambda: bool(live.monitor.traces.together.curves))
    assert "program closed" in live.outcome.result.detail.text()
    click(live.guide.button, "Repeat the test")
    assert live.intake.subject == patient and live.outcome.test is None


def test_the_views_of_a_recording(open_window, qtbot):
    live = open_window().page("bench")
    live.outcome.test, view, recording = object(), live.monitor.traces, breath()
    live._timer.stop()
    live.monitor.setCurrentIndex(1)
    view.show_recording(recording)
    view.relative.setChecked(True)
    view.sensors.list.clicked.emit(view.sensors.list.model().index(0))
    plot = view.together
    assert 0 not in plot.curves and abs(plot.curves[1].getData()[1][:100]).max() < 0.03
    qtbot.wait(50)
    _, panel, labels, _ = plot._panels[0]
    at = QPointF(plot.mapFromScene(panel.vb.mapViewToScene(QPointF(100, 0.5))))
    QApplication.sendEvent(
        plot.viewport(),
        QMouseEvent(QEvent.MouseMove, at, at, Qt.NoButton, Qt.NoButton, Qt.NoModifier),
    )
    rise = recording.values[750, 1] - recording.values[100, 1]
    assert labels._values[0] == pytest.approx(rise, abs=0.03)
    view.views.setCurrentIndex(1)
    image = view.apart.grab().toImage()
    assert len({image.pixel(x, y) for x in range(0, 800, 3) for y in range(400)}) > 12
    view.views.setCurrentIndex(2)
    assert np.hypot(*view.radar.outline.getData()).max() == pytest.approx(1)


def test_a_growing_recording_is_thinned_as_the_whole_would_be_with_its_peaks_and_gaps():
    rng = np.random.default_rng(0)
    time = np.delete(np.arange(60_000) / 1000, slice(20_000, 21_000))
    whole = replace(
        breath(), values=rng.normal(size=(len(time), 2)), time=time, phase=None, profile=None
    )
    thinner = Downsampler()
    for end in [*np.sort(rng.integers(1, len(time), 20)), len(time)]:
        grown = thinner.downsample(
            replace(whole, values=whole.values[:end], time=time[:end]), (0, 60), "it"
        )
    assert np.array_equal(grown.y, Downsampler().downsample(whole, (0, 60)).y, equal_nan=True)
    assert (
        np.nanmax(grown.y) == whole.values.max()
        and np.isnan(grown.y).sum() == 2
        and len(grown.x) < 2200
    )


def test_the_wire_form_names_its_choices(qtbot):
    qtbot.addWidget(form := WireForm())
    form.show_choice(None, None)
    assert (form.framing.currentText(), form.kind.itemText(1)) == ("8N1", "Numbers in text")
