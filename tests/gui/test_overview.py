"""The Overview page, and the cohort dialog's filters, test set and training."""

from functools import partial

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage

from device.recording import Origin
from engine.lab import cohort_training
from engine.methods.table import DEFAULT_METHOD, Kind
from engine.models.training import train
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import breath, enrol, file_test


@pytest.mark.soak
def test_from_a_filter_over_locking_and_training_to_the_evaluation(
    open_window, qtbot, click, tmp_path, monkeypatch
):
    monkeypatch.setitem(DEFAULT_METHOD, Kind.RECORDINGS, "response+lda")
    monkeypatch.setattr(cohort_training, "train", partial(train, jobs=IN_THIS_PROCESS))
    window = open_window()
    lab, page = window.session.lab, window.go_to("overview")
    qtbot.waitUntil(lambda: "Nobody" in page._empty._title.text())
    for n in range(13):
        patient = enrol(lab, f"P{n}", ["asthma", "cancer"][n % 2], age=40.0 + n)
        file_test(lab, patient, breath(n, n % 2, Origin.MEASURED))
    window.session.records_changed.emit()
    click(page.cohort)
    cohort = window.page("patients").cohort
    qtbot.waitUntil(lambda: "13 tests" in cohort.summary.text())
    add = cohort.filters.add
    add.setCurrentIndex(add.findText("Age at the test"))
    add.activated.emit(0)
    qtbot.keyClicks(low := cohort.filters.rows[0].low, "41")
    qtbot.keyClick(low, Qt.Key.Key_Return)
    assert not cohort.job.running
    qtbot.waitUntil(lambda: "1 by the filter" in cohort.left_out.text())
    click(cohort.put_aside)
    click(cohort.aside.confirm, "Lock 4 patients")
    qtbot.waitUntil(lambda: "4 in the locked test set" in cohort.left_out.text())
    click(cohort.confirm)
    qtbot.waitUntil(cohort.positive.isVisible)
    cohort.positive.ticks.offer(["asthma", "cancer"], ["cancer"])
    click(cohort.positive.confirm)
    models = window.page("models")
    qtbot.waitUntil(lambda: models.isVisible() and bool(models.models.current()), timeout=60_000)
    card = models.models.current().card
    assert (card.positive, card.subjects) == ("cancer", 8)

    window.go_to("overview")
    qtbot.waitUntil(lambda: bool(page.overview) and page.overview.locked == 4)
    page.diagram.save(tmp_path / "flow.png")
    page.diagram.save(tmp_path / "flow.svg")
    assert QImage(tmp_path / "flow.png").width() > 900
    assert "In the locked test set" in (tmp_path / "flow.svg").read_text()
    item = next(item for box, item in page.diagram.drawing.items_by_box if box.title == "Excluded")
    at = page.diagram.mapFromScene(item.sceneBoundingRect().topRight() + QPointF(-14, 13))
    qtbot.mouseClick(page.diagram.viewport(), Qt.MouseButton.LeftButton, pos=at)
    qtbot.waitUntil(lambda: len(page.patients.patients.entries) == 4)
    code = page.patients.patients.current()[1]
    click(page.patients.confirm)
    qtbot.waitUntil(lambda: window.page("patients").record.patient.study_code == code)

    window.go_to("overview")
    qtbot.waitUntil(page.open_set.isVisible)
    click(page.open_set)
    page.opening.reason.setText("the final model")
    click(page.opening.confirm)
    qtbot.waitUntil(lambda: bool(models.evaluation.attempt), timeout=60_000)
    assert len(models.evaluation.attempt.evaluation.cases) == 4
