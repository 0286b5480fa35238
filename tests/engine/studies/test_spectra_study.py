import csv
from dataclasses import replace

import numpy as np
import pytest

from device.errors import Question, UserError
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.methods.options import resolve_methods
from engine.models.prediction import assess_paths
from engine.models.storage import load_model, save_model
from engine.models.training import train
from engine.reports.methods_section import methods_section
from engine.studies.design import Design, usual_validation
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.panels import overlaps, selected_features
from engine.studies.workers import IN_THIS_PROCESS

SPECTRA = resolve_methods(["spectra"], Kind.SPECTRA)
PREPROCESSING = {
    "mz_min": 600.0,
    "smoothing": 2,
    "background": 30,
    "normalise": "tic",
    "align": 0.1,
    "peaks": 3.0,
}


def run(folder, task, settings=None):
    design = Design(SPECTRA, usual_validation(SPECTRA, {"recipe": "published"}), settings or {})
    return run_study(begin_study(folder, "spectra", task, design), IN_THIS_PROCESS)


def scores(summary):
    return {
        method: own.overall["balanced_accuracy"].value for method, own in summary.methods.items()
    }


@pytest.fixture(scope="module")
def ovarian(public_data):
    return read_dataset(public_data / "spectra/ovarian")


@pytest.mark.soak
def test_ovarian_agrees_with_an_independent_numpy_reading_of_the_paper(ovarian, tmp_path):
    summary = run(tmp_path, make_task(ovarian))
    expected = {
        "centroid": 0.845,
        "pca-centroid": 0.889,
        "pca-lda": 1,
        "sfs": 0.946,
        "p-test": 0.975,
        "t-test": 0.961,
        "boosted": 0.972,
        "boosted-fe": 0.977,
    }
    assert {method: scores(summary)[method] for method in expected} == pytest.approx(
        expected, abs=0.002
    )
    assert selected_features(summary, "sfs")[0].in_matrix_region


@pytest.mark.soak
def test_shuffled_labels_score_at_chance(ovarian, tmp_path):
    rng, found = np.random.default_rng(0), []
    for turn in range(4):  # one shuffle alone has a standard deviation of 0.04
        shuffled = replace(ovarian, values=rng.permutation(ovarian.values))
        found.append(list(scores(run(tmp_path / str(turn), make_task(shuffled))).values()))
    assert abs(np.mean(found, axis=0) - 0.5).max() < 0.06


@pytest.mark.parametrize("settings", [{}, PREPROCESSING], ids=["plain", "preprocessed"])
def test_the_planted_peak_is_found_and_listed(spectra, settings, tmp_path):
    summary = run(tmp_path, make_task(read_dataset(spectra)), settings)
    with (tmp_path / "features.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["method", "split", "feature", "rank"]
    methods, table = overlaps(summary)
    assert set(methods) == {row["method"] for row in rows} and len(methods) == 7
    assert np.array_equal(table, table.T) and 0 < table.max() <= 1
    for method in ("t-test", "nsc", "boosted-fe"):
        firsts = [
            float(row["feature"]) for row in rows if (row["method"], row["rank"]) == (method, "1")
        ]
        assert firsts == pytest.approx([1500] * 3, abs=12) and scores(summary)[method] > 0.85
    assert ("SNIP" in methods_section(summary.study)["Preprocessing"]) == bool(settings)


def test_three_classes_need_a_word_on_which_are_diseased(public_data, tmp_path):
    dataset = read_dataset(public_data / "spectra/prostate-peaks", ImportOptions(label="diagnosis"))
    with pytest.raises(Question, match="bph, control and pca"):
        run(tmp_path, make_task(dataset))
    assert make_task(dataset, positive=["pca"]).classes == ("bph+control", "pca")


@pytest.mark.parametrize("method", [*SPECTRA, "pca+msep"])
def test_any_method_is_saved_and_scores_a_spectrum_on_another_grid(spectra, method, tmp_path):
    task = make_task(read_dataset(spectra))
    model = train(
        task,
        "m",
        method,
        PREPROCESSING if method in ("sfs", "pca+msep") else {},
        jobs=IN_THIS_PROCESS,
    )
    save_model(model, tmp_path / "model")
    mz, intensity = np.loadtxt(spectra / "cancer/1.csv", delimiter=",", skiprows=1).T
    finer = np.linspace(mz[0], mz[-1], 2 * len(mz) - 1)
    np.savetxt(tmp_path / "finer.txt", np.column_stack([finer, np.interp(finer, mz, intensity)]))
    np.savetxt(tmp_path / "half.txt", np.column_stack([mz, intensity])[:300])
    paths = [tmp_path / "finer.txt", tmp_path / "half.txt", spectra]
    other_grid, half, *everyone = (
        a for _, a in assess_paths(load_model(tmp_path / "model"), paths)
    )
    before = model.score(task.dataset.values)
    assert [a.result for a in everyone] == [a.result for a in before]
    assert [a.score for a in everyone] == pytest.approx([a.score for a in before], abs=1e-6)
    assert (other_grid.result, other_grid.score) == (
        everyone[0].result,
        pytest.approx(everyone[0].score, abs=1e-4),
    )
    assert half.result is None and "It covers m/z" in half.reason


@pytest.mark.soak
def test_a_table_of_peaks_needs_its_columns_and_takes_no_profile_steps(public_data, tmp_path):
    path = public_data / "spectra/prostate-peaks/prostate-peaks.csv"
    task, rows = (
        make_task(read_dataset(path)),
        [line.split(",") for line in path.read_text().splitlines()[:5]],
    )
    with pytest.raises(UserError, match="only profile spectra take smoothing"):
        run(tmp_path, task, {"smoothing": 3})
    model = train(task, "m", "centroid", {}, jobs=IN_THIS_PROCESS)
    (tmp_path / "half.csv").write_text("\n".join(",".join(row[:400]) for row in rows))
    (tmp_path / "blanks.csv").write_text(
        "\n".join(",".join(c * (c != "0") for c in row) for row in rows)
    )
    half, *blanks = (
        a for _, a in assess_paths(model, [tmp_path / "half.csv", tmp_path / "blanks.csv"])
    )
    assert "lacks the peaks" in half.reason
    whole = model.score(task.dataset.values[:4])
    assert [a.score for a in blanks] == pytest.approx([a.score for a in whole])
    assert [a.result for a in blanks] == [a.result for a in whole]


def test_a_spectrum_needs_to_cover_only_the_range_in_use(spectra, tmp_path):
    model = train(
        make_task(read_dataset(spectra)), "m", "t-test", {"mz_min": 1100.0}, jobs=IN_THIS_PROCESS
    )
    lines = (spectra / "cancer/1.csv").read_text().splitlines()
    (tmp_path / "upper.csv").write_text("\n".join(lines[250:]))
    assert assess_paths(model, [tmp_path / "upper.csv"])[0][1].result == "cancer"
