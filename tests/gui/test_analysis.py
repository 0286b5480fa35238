import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from engine.datasets.reader import read_dataset
from engine.lab.cohort import Cohort
from engine.models.storage import load_model
from engine.records.patient import Consent
from gui.pages.models.card_view import card_view
from tests.engine.records.test_study_use_cases import begin, run
from tests.filing import enrol_cohort
from tests.gui.drawn import show_tab

LONG = 120_000


@pytest.fixture
def page(open_window):
    window = open_window()
    window.go_to("analysis")
    return window.page("analysis")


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


def tick(ticks, name):
    row = ticks.list.visualRect(
        ticks.list.model().index(ticks.list.model().stringList().index(name))
    )
    QTest.mouseClick(ticks.list.viewport(), Qt.LeftButton, pos=row.center())


@pytest.mark.soak
def test_a_study_from_drop_to_exports_with_a_cancel_between(
    page, drop, cohort, qtbot, click, tmp_path, monkeypatch
):
    setup = drop(cohort)
    assert "15 cancer (positive)" in setup.facts.text() and len(setup.browser.list.entries) == 30
    setup.design_form.splits.setValue(8)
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
    assert len(results.table.entries) == 29 and not view.export.isEnabled()
    click(view.action, "Resume")
    qtbot.waitUntil(view.export.isEnabled, timeout=LONG)
    assert len(view.summary.results) == 8 and results.method == view.summary.best_method
    assert view.train.text() == f"Train {results.methods.currentText()}"
    pick(results.methods, "Kernel PCA + MSEP")
    show_tab(results, "checks")
    checks = results.checks
    qtbot.waitUntil(checks.curve.isEnabled, timeout=LONG)
    qtbot.keyClicks(checks.prevalence, "2\r")
    qtbot.waitUntil(lambda: any("Where 2% have" in c.text for c in checks.checks), timeout=LONG)

    show_tab(results, "comparison")
    export = view.export
    for action, name in (
        (export.figure, "figure.png"), (export.figure, "figure.svg"), (export.tables, "copy"),
        (export.report, "report.pdf"), (export.model, "model.bpmodel"),
    ):  # fmt: skip
        monkeypatch.setattr(
            page.window().session.files, "ask_new_file", lambda *_, n=name: tmp_path / n
        )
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
    assert len(setup.design_form.design().methods) == 23


@pytest.mark.soak
def test_the_positive_class_and_channels_can_be_corrected(drop, public_data, qtbot):
    path = public_data / "enose/home-activity"
    setup = drop(path)
    assert "banana or wine" in setup.banner.message.text() and not setup.run.isEnabled()
    for name in ("wine", "banana"):
        tick(setup.data_form.positive, name)
        qtbot.waitUntil(lambda name=name: f"{name} (positive)" in setup.facts.text())
    tick(setup.data_form.channels, "humidity")
    qtbot.waitUntil(lambda: "9 sensors" in setup.facts.text())
    assert "not chosen: humidity" in setup.notes.text()
    assert (setup.reading.task.dataset.values == read_dataset(path).values[:, :, :9]).all()


def test_a_bad_setting_is_explained_before_anything_runs(page, drop, cohort, click):
    setup = drop(cohort)
    setup.design_form.settings["theta"].setText("3")
    click(setup.run)
    assert "from -1 to 0" in setup.banner.message.text() and page.study_view.study is None


@pytest.mark.soak
def test_spectra_from_preview_to_biomarkers_to_a_model_in_use(
    page, drop, spectra, qtbot, click, tmp_path, monkeypatch
):
    setup, view = drop(spectra), page.study_view
    assert len(setup.design_form.design().methods) == 13
    click(setup.run)
    qtbot.waitUntil(view.export.isEnabled, timeout=LONG)
    click(view.back)
    for step in ("mz_min", "background"):
        setup.data_form.preprocessing.steps[step][0].click()
    qtbot.waitUntil(setup.run.isEnabled, timeout=LONG)
    curves = setup.reading.curves
    assert (curves.before.x[0], curves.x[0]) == (500, 1000)
    plain = view.study
    click(setup.run)
    qtbot.waitUntil(lambda: view.study is not plain and view.export.isEnabled(), timeout=LONG)
    assert view.study.split_count == 3 and view.study.settings_used["background"] == 100

    results, biomarkers = view.results, view.results.biomarkers
    pick(results.methods, "Shrunken")
    show_tab(results, "biomarkers")
    qtbot.wait(50)
    found, plots = biomarkers.plots.found, biomarkers.plots
    assert found[0].position == pytest.approx(1500, abs=10)
    control, cancer = (
        line.yData.max(where=abs(line.xData - 1500) < 9, initial=0)
        for line in plots.spectra.listDataItems()[:2]
    )
    assert plots.curves.classes == ["control", "cancer"] and cancer > control + 2
    mark = plots.marks.points()[0]
    biomarkers.list.selectionModel().clear()
    at = biomarkers.canvas.mapFromScene(plots.spectra.vb.mapViewToScene(mark.pos()))
    qtbot.mouseClick(biomarkers.canvas.viewport(), Qt.LeftButton, pos=at)
    assert found[biomarkers.list.current()].name in plots.distribution.getAxis("bottom").labelText

    monkeypatch.setattr(page.window().session.files, "ask_new_file", lambda *_: tmp_path / "saved")
    view.export.model.trigger()
    qtbot.waitUntil(lambda: "Saved" in view.banner.message.text(), timeout=LONG)
    page.scoring.load(tmp_path / "saved")
    qtbot.waitUntil(page.scoring.files.isEnabled, timeout=LONG)
    page.scoring.score([spectra / "cancer"])
    click(page.scoring.save)
    lines = (tmp_path / "saved").read_text().splitlines()
    assert len(lines) == 19 and all(",cancer," in line for line in lines[1:])

    monkeypatch.setattr(page.window().session.files, "ask_new_file", lambda *_: tmp_path / "moved")
    monkeypatch.setattr(page.window().session.files, "ask_folder", lambda *_: spectra)
    view.export.transfer.trigger()
    click(view.export.transfer_dialog.folder)
    click(view.export.transfer_dialog.confirm)
    qtbot.waitUntil(lambda: view.banner.message.text().endswith("moved"), timeout=LONG)
    shown = card_view(load_model(tmp_path / "moved").card)
    assert any(text.text().startswith(f"{spectra.name}: 18") for text in shown.findChildren(QLabel))

    page._go_to(page._start)
    qtbot.waitUntil(lambda: len(page.studies.entries) == 2)
    page.studies.selectAll()
    click(page.side_by_side)
    qtbot.waitUntil(lambda: len(page.comparison.table.entries) == 13)
    assert page.comparison.table.model().columnCount() == 4


@pytest.mark.soak
def test_holding_out_a_column_with_a_search_and_then_a_second_dataset(
    page, drop, public_data, qtbot, click, tmp_path, monkeypatch
):
    header, *rows = (public_data / "enose/drift/drift.csv").read_text().splitlines()
    for name, batches in {"early.csv": ("b1-", "b4-"), "late.csv": ("b8-",)}.items():
        (tmp_path / name).write_text(
            "\n".join([header, *(r for r in rows if r.startswith(batches))])
        )
    setup, view = drop(tmp_path / "early.csv"), page.study_view
    for name in ("acetaldehyde", "ammonia", "ethanol", "toluene"):
        tick(setup.data_form.classes, name)
    qtbot.waitUntil(lambda: "acetone or ethylene" in setup.banner.message.text())
    tick(setup.data_form.positive, "acetone")
    form = setup.design_form
    for name in ("raw", "kpca"):
        form.features[name].click()
    pick(form.scheme, "Hold out by a column")
    form.budget.setValue(3)
    click(setup.run)
    qtbot.waitUntil(view.export.isEnabled, timeout=LONG)
    assert [result.name for result in view.summary.results] == ["1", "4"]
    assert len(view.summary.methods) == 9 and (view.study.folder / "search.csv").exists()

    click(view.back)
    monkeypatch.setattr(page.window().session.files, "ask_file", lambda *_: tmp_path / "late.csv")
    pick(form.scheme, "Test on a second dataset")
    form._ask_second_file()
    click(setup.run)
    qtbot.waitUntil(lambda: view.study.split_count == 1 and view.export.isEnabled(), timeout=LONG)
    tested = [view.study.task.dataset.samples[row] for row in view.summary.results[0].test]
    assert {(s.metadata["batch"], s.label) for s in tested} == {("8", "acetone"), ("8", "ethylene")}


def test_a_figure_of_a_withdrawn_patients_study_is_not_saved(page, qtbot, tmp_path, monkeypatch):
    session, view = page.window().session, page.study_view
    patient, *_ = enrol_cohort(session.lab, 8)
    run(session.lab, study := begin(session.lab, Cohort()))
    page.open_path(study.folder)
    qtbot.waitUntil(view.export.isEnabled, timeout=LONG)
    show_tab(view.results, "errors")
    session.lab.patients.edit(patient, replace(patient, consent=Consent.WITHDRAWN))
    monkeypatch.setattr(session.files, "ask_new_file", lambda *_: tmp_path / "errors.png")
    view.export.figure.trigger()
    qtbot.waitUntil(view.banner.isVisible, timeout=LONG)
    assert "no consent" in view.banner.message.text() and not (tmp_path / "errors.png").exists()
