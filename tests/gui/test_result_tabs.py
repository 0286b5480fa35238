"""What each tab of a study's results draws, against the study's own figures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import confusion_matrix

from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.methods.registry import method_title
from engine.studies.comparison import Comparison
from engine.studies.curves import overview_of
from engine.studies.design import Design, k_fold
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.outcomes import reliance_shares
from engine.studies.panels import overlaps, selected_features
from engine.studies.summary import PAPER_RATES
from engine.studies.workers import IN_THIS_PROCESS
from gui.pages.analysis.results import Results
from gui.plots.canvas import Canvas
from gui.plots.comparison import draw_comparison
from tests.gui.drawn import bars, cells, dots, lines, plots, show_tab, spectra, texts, tick_names

BREATH = ("raw+msep", "raw+bagging", "pca+msep", "pca+bagging")
SMALL = {"points": 45, "trees": 11, "sigma": 10.0}  # the noise makes errors to look at


def study_of(folder, task, methods, settings):
    design = Design(methods, k_fold(2, {}), settings)
    summary = run_study(begin_study(folder, "data", task, design), IN_THIS_PROCESS)
    return summary, overview_of(task.dataset, settings)


@pytest.fixture(scope="module")
def breath(tmp_path_factory, cohort_task):
    return study_of(tmp_path_factory.mktemp("study"), cohort_task, (*BREATH, "response+lda"), SMALL)


@pytest.fixture(scope="module")
def peaks(tmp_path_factory, request):
    task = make_task(read_dataset(request.getfixturevalue("spectra")))
    return study_of(tmp_path_factory.mktemp("study"), task, ("t-test", "nsc"), {})


@pytest.fixture
def show(qtbot):
    qtbot.addWidget(results := Results())

    def tab(study, key, method=None):
        results.show_summary(*study)
        results.checks.job.disown()
        results.checks.job.wait()
        if method:
            results.methods.setCurrentIndex(list(study[0].methods).index(method))
        show_tab(results, key)
        return results

    return tab


def percent(estimate, rate):
    """Its value and its interval, as the axis has them."""
    return np.array([estimate.value, estimate.low, estimate.high]) * (1 if rate == "auc" else 100)


def test_comparison(show, breath):
    methods, drawn = breath[0].methods, plots(show(breath, "comparison").canvas)
    assert tick_names(drawn[0], "left") == list(map(method_title, methods))
    rates = ("balanced_accuracy", "sensitivity", "specificity", "auc")
    for plot, rate in zip(drawn, rates, strict=True):
        expected = np.array([percent(own.overall[rate], rate) for own in methods.values()])
        assert_allclose(dots(plot).T, [expected[:, 0], range(len(methods))])
        assert_allclose([line[:, 0] for line in lines(plot)], expected[:, 1:])


def test_classifiers(show, breath):
    for plot, rate in zip(plots(show(breath, "classifiers").canvas), PAPER_RATES, strict=True):
        x, y = dots(plot).T
        assert_allclose(y, [percent(breath[0].methods[m].overall[rate], rate)[0] for m in BREATH])
        assert list(x.round()) == [0, 1, 0, 1] and len(set(x)) == 4


def test_ranks(show, breath):
    drawn = plots(show(breath, "ranks").canvas)
    for plot, rates in zip(drawn, (PAPER_RATES, ("sensitivity",)), strict=True):
        assert_allclose(bars(plot)["height"], [breath[0].rank_points(rates)[m] for m in BREATH])


def test_sweeps(show, breath):
    for plot, rate in zip(plots(show(breath, "sweeps").canvas), PAPER_RATES, strict=True):
        swept = [[at[rate] for at in breath[0].methods[m].sweep] for m in ("raw+msep", "pca+msep")]
        scale = 1 if rate == "auc" else 100
        assert_allclose([line[:, 1] / scale for line in lines(plot)], swept)


def test_roc(show, breath):
    (plot,) = plots(show(breath, "roc", "pca+msep").canvas)
    _chance, *curves = lines(plot)
    for method, curve, dot in zip(("raw+msep", "pca+msep"), curves, dots(plot), strict=True):
        own = breath[0].methods[method]
        assert_allclose(curve.T / 100, own.predictions.roc(1))
        rates = [1 - own.overall["specificity"].value, own.overall["sensitivity"].value]
        assert_allclose(dot / 100, rates, atol=1e-12)


def test_confusion(show, breath):
    (plot,) = plots(show(breath, "confusion", "pca+msep").canvas)
    found = breath[0].methods["pca+msep"].predictions
    counts = confusion_matrix(found.truth, found.predicted)
    assert {at: int(text.split()[0]) for at, text in texts(plot).items()} == dict(
        np.ndenumerate(counts)
    )
    shades = [brush.alpha() for brush in bars(plot)["brushes"]]
    assert_allclose(shades, (14 + 150 * counts / counts.sum(1, keepdims=True)).ravel(), atol=1)
    assert tick_names(plot, "left") == list(breath[0].study.task.classes)


def test_map(show, breath):
    (plot,) = plots(show(breath, "map", "pca+msep").canvas)
    assert_allclose(
        sorted(dots(plot).tolist()), sorted(breath[0].details("pca+msep")["map"].tolist())
    )


def test_reliance(show, breath):
    by_sensor, by_time = plots(show(breath, "reliance", "response+lda").canvas)
    sensors, times = reliance_shares(breath[0].results, "response+lda")
    drawn = dict(zip(tick_names(by_sensor, "left"), bars(by_sensor)["width"] / 100, strict=True))
    names = breath[0].study.task.dataset.grid.sensors
    assert drawn == pytest.approx(dict(zip(names, sensors, strict=True)))
    assert_allclose(bars(by_time)["height"] / 100, times)


def test_errors(show, breath):
    summary, curves = breath
    method = max(summary.methods, key=lambda m: len(summary.methods[m].errors()))
    browser = show(breath, "errors", method).errors
    rows = [error[0] for error in summary.methods[method].errors()]
    assert cells(browser.list, 0) == [summary.study.task.dataset.samples[r].name for r in rows]
    browser.list.choose()
    for sensor, plot in zip(range(13), plots(browser.canvas), strict=True):
        medians = [quartiles[1, :, sensor] for quartiles in curves.quartiles.values()]
        sample = curves.curves[rows[0], :, sensor]
        assert_allclose([line[:, 1] for line in lines(plot)], [*medians, sample])


def test_the_tables(show, breath):
    methods, results = breath[0].methods, show(breath, "summary", "pca+msep")
    assert cells(results.table, 0) == list(map(method_title, methods))
    accuracies = [100 * own.overall["accuracy"].value for own in methods.values()]
    assert_allclose(
        [float(c.split("%")[0]) for c in cells(results.table, 1)], accuracies, atol=0.06
    )
    show_tab(results, "classes")
    assert set(cells(results.classes, 0)) >= set(breath[0].study.task.classes)
    show_tab(results, "methods")
    assert breath[0].study.task.dataset.describe() in results.text.text()


def test_biomarkers(show, peaks):
    (summary, curves), view = peaks, show(peaks, "biomarkers", "nsc").biomarkers
    means, distribution = plots(view.canvas)
    found = selected_features(summary, "nsc")
    assert_allclose([line[:, 1] for line in spectra(means)], list(curves.means.values()))
    assert_allclose(dots(means)[:, 0], [pick.position for pick in found])
    assert cells(view.list, 0)[0].startswith(found[0].name)
    dataset = summary.study.task.dataset
    values = dataset.values[:, list(dataset.axis).index(found[0].position)]
    assert_allclose(np.sort(dots(distribution)[:, 0]), np.sort(values))


def test_overlap(show, peaks):
    (plot,) = plots(show(peaks, "overlap").canvas)
    assert texts(plot) == {at: f"{s:.0%}" for at, s in np.ndenumerate(overlaps(peaks[0])[1])}


def test_panel_size(show, peaks):
    summary, drawn = peaks[0], plots(show(peaks, "panel_size").canvas)
    for method, plot in zip(summary.methods, drawn, strict=True):
        for result, line in zip(summary.results, lines(plot), strict=True):
            sizes, scores = result.outcomes[method].details["curve"]
            assert_allclose([10 ** line[:, 0], line[:, 1] / 100], [sizes, scores])


def test_studies_side_by_side(qtbot, peaks):
    qtbot.addWidget(canvas := Canvas())
    draw_comparison(canvas, Comparison({"a": peaks[0], "b": peaks[0]}))
    x, y = dots(plots(canvas)[0]).T
    rates = [own.overall["balanced_accuracy"].value for own in peaks[0].methods.values()]
    assert_allclose(x / 100, 2 * rates)
    assert list(y.round()) == [0, 1, 0, 1] and len(set(y)) == 4


@pytest.mark.soak
def test_loss_and_reconstruction(show, cohort_task, tmp_path):
    study = study_of(tmp_path, cohort_task, ("gru-ae+msep",), SMALL | {"updates": 4})
    details, results = study[0].details("gru-ae+msep"), show(study, "loss")
    (plot,) = plots(results.canvas)
    assert_allclose(10 ** lines(plot)[0][:, 1], details["loss"], rtol=1e-5)
    assert_allclose(10 ** dots(plot)[0, 1], details["held_out_errors"].mean(), rtol=1e-5)
    show_tab(results, "reconstruction")
    drawn = [[line[:, 1] for line in lines(plot)] for plot in plots(results.canvas)]
    assert_allclose(drawn, np.transpose(details["example"], (2, 0, 1)))


def test_tabs_that_a_study_lacks_leave_no_gap(show, breath, peaks):
    results = show(breath, "summary")
    results.resize(1340, 560)
    results.show()
    tabs = show(peaks, "summary").tabs
    shown = [tabs.tabRect(place) for place in range(tabs.count()) if tabs.isTabVisible(place)]
    assert all(tab.width() > 0 for tab in shown)
    assert [tab.left() for tab in shown[1:]] == [tab.right() + 1 for tab in shown[:-1]]


def test_the_roc_plot_is_square(show, peaks, qtbot):
    results = show(peaks, "confusion")
    results.resize(1340, 560)
    results.show()
    qtbot.wait(10)
    view = plots(show(peaks, "roc").canvas)[0].vb
    qtbot.waitUntil(lambda: view.height() > 300 and abs(view.width() - view.height()) < 3)
    results.resize(1340, 760)
    qtbot.waitUntil(lambda: view.height() > 500 and abs(view.width() - view.height()) < 3)
