"""Evaluating a model, and testing forward in time, in the window."""

from numpy.testing import assert_allclose

from device.recording import Origin
from engine.studies.curves import overview_of
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.workers import IN_THIS_PROCESS
from gui.pages.analysis.design_form import DesignForm
from gui.pages.analysis.results import Results
from tests.engine.studies.test_forward import FORWARD, task_of
from tests.filing import enrol_cohort
from tests.gui.drawn import cells, dots, plots, show_tab, tick_names

LONG = 60_000


def test_a_model_is_evaluated_on_the_records(open_window, qtbot, click, monkeypatch, tmp_path):
    window = open_window(demo=True)
    enrol_cohort(window.session.lab, 4, Origin.SIMULATED)
    page = window.go_to("models")
    qtbot.waitUntil(page.evaluate.isVisible, timeout=LONG)
    click(page.evaluate)
    dialog = page.evaluation
    click(dialog.from_records)
    qtbot.waitUntil(lambda: "4 tests" in dialog.cohort.summary.text())
    click(dialog.cohort.confirm)
    qtbot.waitUntil(dialog.view.isVisible, timeout=LONG)
    assert cells(dialog.view.left_out, 1) == ["lung cancer"] * 2
    dialog.positive.list.clicked.emit(dialog.positive.list.model().index(1))
    qtbot.waitUntil(lambda: not dialog.job.running, timeout=LONG)
    assert cells(dialog.view.figures, 2)[-2:] == ["4", "4"]
    monkeypatch.setattr(window.session.files, "ask_new_file", lambda *_: tmp_path / "out")
    click(dialog.confirm)
    qtbot.waitUntil(lambda: not dialog.job.running, timeout=LONG)
    assert (tmp_path / "out/predictions.csv").read_text().count("\n") == 5


def test_the_form_tells_the_order_and_the_results_plot_each_step(qtbot, tmp_path):
    task = task_of([f"batch{n}" for n in (1, 2, 10) for _ in range(8)])
    qtbot.addWidget(form := DesignForm(None))
    form.adapt_to(task.dataset, {})
    form.scheme.setCurrentText("Forward in time")
    form.scheme.activated.emit(form.scheme.currentIndex())
    assert form.order.text() == "From batch1 to batch10."
    assert form.design().validation.scheme is FORWARD.validation.scheme
    summary = run_study(begin_study(tmp_path, "data", task, FORWARD), IN_THIS_PROCESS)
    qtbot.addWidget(results := Results())
    results.show_summary(summary, overview_of(task.dataset, {}))
    show_tab(results, "over_time")
    (plot,) = plots(results.canvas)
    assert tick_names(plot, "bottom") == ["batch2\nn = 8", "batch10\nn = 8"]
    rates = [step.estimates["balanced_accuracy"].value for step in summary.by_step("raw+lda")]
    assert_allclose(dots(plot)[:2, 1] / 100, rates)
