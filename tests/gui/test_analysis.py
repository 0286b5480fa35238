import subprocess
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage

from engine.datasets.reader import read_dataset
from engine.models.storage import load_model

LONG = 120_000


@pytest.fixture
def page(open_window):
    window = open_window()
    window.tabs.setCurrentIndex(2)
    return window.analysis


@pytest.fixture
def drop(page, qtbot):
    def let_go(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        page.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))
        qtbot.waitUntil(lambda: page.setup.run.text() == "Run study", timeout=LONG)
        return page.setup

    return let_go


def pick(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def tick(ticks, name, state=Qt.Checked):
    ticks.list.findItems(name, Qt.MatchExactly)[0].setCheckState(state)


def test_a_study_from_drop_to_exports_with_a_cancel_between(
    page, drop, cohort, qtbot, click, tmp_path, monkeypatch
):
    setup = drop(cohort)
    assert "15 cancer (positive)" in setup.facts.text() and len(setup.browser.list.entries) == 30
    setup.design_form.splits.setValue(30)
    for name, value in {"updates": "10", "points": "45", "trees": "21", "rounds": "5"}.items():
        setup.design_form.settings[name].setText(value)
    setup.design_form.settings["sigma"].setText("10")  # so that there are errors to look at
    click(setup.run)
    view, results = page.study_view, page.study_view.results
    qtbot.waitUntil(lambda: bool(view.study and view.study.results), timeout=LONG)
    click(view.action, "Cancel")
    qtbot.waitUntil(
        lambda: view.summary is not None and "Stopped after" in view.status.text(), timeout=LONG
    )
    assert len(results.table.entries) == 28 and not view.export.isEnabled()
    click(view.action, "Resume")
    qtbot.waitUntil(view.export.isEnabled, timeout=LONG)
    assert len(view.summary.results) == 30 and results.method == "gru-ae+msep"

    for tab in range(results.tabs.count()):
        results.tabs.setCurrentIndex(tab)
        assert results.tabs.isTabVisible(tab) and not view.grab().isNull()
    pick(results.methods, "Kernel PCA + MSEP")
    results.tabs.setCurrentIndex(7)
    before = len(results.errors.canvas.scene().items())
    results.errors.list.choose()
    assert len(results.errors.canvas.scene().items()) == before + 13

    results.tabs.setCurrentIndex(1)
    export = view.export
    for action, name in (
        (export.figure, "figure.png"), (export.figure, "figure.svg"), (export.tables, "copy"),
        (export.report, "report.pdf"), (export.model, "model.bpmodel"),
    ):  # fmt: skip
        monkeypatch.setattr(page.window().session, "ask_new_file", lambda *_, n=name: tmp_path / n)
        action.trigger()
        qtbot.waitUntil(lambda n=name: view.banner.message.text().endswith(n), timeout=LONG)
    assert QImage(str(tmp_path / "figure.png")).width() == 1800
    assert "Sensitivity" in "".join(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    assert "Kernel PCA + MSEP, by class" in subprocess.check_output(
        ["pdftotext", tmp_path / "report.pdf", "-"], text=True
    )
    assert load_model(tmp_path / "model.bpmodel").card.method == "kpca+msep"
    assert (tmp_path / "copy/summary.csv").exists()

    shown = view.summary.methods["raw+msep"].overall
    click(view.back)
    page._go_to(page._start)
    qtbot.waitUntil(lambda: len(page.studies.entries) == 1)
    view.summary = None
    click(page.open)
    qtbot.waitUntil(lambda: view.summary is not None, timeout=LONG)
    assert view.summary.methods["raw+msep"].overall["auc"] == shown["auc"]


def test_questions_are_answered_in_place(drop, public_data, qtbot):
    setup = drop(public_data / "enose/lung-cancer-table")
    form, message = setup.data_form, setup.banner.message
    assert "which column holds the classes" in message.text() and not setup.run.isEnabled()
    pick(form.label, "Group_name")
    qtbot.waitUntil(lambda: "first and the last feature" in message.text())
    qtbot.keyClicks(form.features, "S1_T1:S6_T3\r")
    qtbot.waitUntil(lambda: "118 samples" in setup.facts.text(), timeout=LONG)
    pick(form.label, "Smoking")
    qtbot.waitUntil(lambda: "1 (positive)" in setup.facts.text() and setup.run.isEnabled())
    assert len(setup.design_form.design().methods) == 21


def test_the_positive_class_and_channels_can_be_corrected(drop, public_data, qtbot):
    path = public_data / "enose/home-activity"
    setup = drop(path)
    assert "banana or wine" in setup.banner.message.text() and not setup.run.isEnabled()
    for name in ("wine", "banana"):
        tick(setup.data_form.positive, name)
        qtbot.waitUntil(lambda name=name: f"{name} (positive)" in setup.facts.text())
    tick(setup.data_form.channels, "humidity", Qt.Unchecked)
    qtbot.waitUntil(lambda: "9 sensors" in setup.facts.text())
    assert (setup.reading.task.dataset.values == read_dataset(path).values[:, :, :9]).all()


def test_a_bad_setting_is_explained_before_anything_runs(page, drop, cohort, click):
    setup = drop(cohort)
    setup.design_form.settings["theta"].setText("3")
    click(setup.run)
    assert "from -1 to 0" in setup.banner.message.text() and page.study_view.study is None
