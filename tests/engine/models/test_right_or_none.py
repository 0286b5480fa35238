"""A model gives the right result or none, and its card claims no more than that."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from engine.datasets.io.files import File
from engine.datasets.io.recording_file import read_recording
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.models.assessment import INCONCLUSIVE, score_and_threshold
from engine.models.domain import SHIFTED
from engine.models.storage import model_file, model_in
from engine.models.training import train
from engine.signals.quality import inspect
from engine.studies.design import Design, with_usual_preprocessing
from engine.studies.fitting import Data, Fitter
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.splits import Scheme, Validation
from engine.studies.workers import IN_THIS_PROCESS
from tests.engine.checks.test_checks import table


def trained(task, method, settings=None, study=None):
    settings = with_usual_preprocessing(task.dataset, settings or {})
    model = train(task, "m", method, settings, jobs=IN_THIS_PROCESS, study=study)
    return model_in(model_file(model), "m")


def people(seed, count, gap=2.0, every=2):
    y = (np.arange(count) % every == 0).astype(int)
    values = np.random.default_rng(seed).normal(20, 1, (count, 12))
    values[:, :2] += gap * y[:, None]
    return values.astype(np.float32), y


@pytest.mark.parametrize("settings", [{}, {"recipe": "published"}])
@pytest.mark.parametrize("method", ["boosted-fe", "centroid", "auto"])
def test_a_weak_spectrum_gets_its_result_or_none_and_junk_none(spectra, method, settings):
    task, rng = make_task(read_dataset(spectra)), np.random.default_rng(0)
    model, values = trained(task, method, settings), task.dataset.values
    right = [task.classes[label] for label in task.y]
    assert [each.result for each in model.score(values)] == right
    assert [each.result for each in model.score(values / 2)] == ([None] * 36 if settings else right)
    blanks = 3000 / task.dataset.axis + rng.normal(0, 0.1, values.shape)
    for junk in (rng.permuted(values, axis=1), blanks, rng.normal(5, 1, values.shape)):
        assert not any(model.score(row[None].astype("f4"))[0].result for row in junk[:6])


def test_a_shift_that_no_row_shows_is_plain_in_a_hundred():
    model, (new, y) = trained(table(*people(0, 200)), "raw+lda"), people(1, 300)
    assert np.mean([not each.result for each in model.score(new)]) <= 0.03
    assert np.mean([not each.result for each in model.score(new[y == 1])]) <= 0.03
    shifted = new[:100] + 0.6
    assert np.mean([not model.score(row[None])[0].result for row in shifted]) < 0.2
    assert np.mean([each.reason == SHIFTED for each in model.score(shifted)]) > 0.8


@pytest.mark.soak
def test_drifted_rows_get_few_wrong_calls_even_one_by_one(public_data):
    folder = public_data / "enose/drift-months"
    model = trained(make_task(read_dataset(folder / "batch1.csv")), "raw+lda")
    later = read_dataset(folder / "batch8-rest.csv")
    alone = [model.score(row[None])[0] for row in later.values]
    for said in (alone, model.score(later.values)):
        pairs = zip(said, later.samples, strict=True)
        assert np.mean([a.result not in (None, sample.label) for a, sample in pairs]) <= 0.1


def write_curves(folder, curves):
    for number, curve in enumerate(curves):
        np.savetxt(folder / f"{number}.csv", curve, "%.3f", ",", header="a,b", comments="")


def flaws(path, grid=None):
    recording = read_recording(File.at(path))
    return [finding.flaw for finding in inspect(recording, grid)]


def test_rest_is_no_saturation_and_nor_is_a_plateau_that_is_usual(tmp_path):
    time, rng = np.arange(200), np.random.default_rng(0)
    rise = 100 + 50 * np.sin(np.minimum(time / 40, np.pi))
    write_curves(tmp_path, [np.column_stack([np.maximum(rise - 5 - time / 20, 90), rise + time])])
    assert flaws(tmp_path / "0.csv") == []
    clipped = [np.minimum(100 + time * rng.uniform(1, 2), 200) for _ in range(6)]
    write_curves(tmp_path, [np.column_stack([each, rise + time]) for each in clipped])
    grid = read_dataset(tmp_path).grid
    assert flaws(tmp_path / "0.csv") == ["saturated sensor"] and not flaws(tmp_path / "0.csv", grid)
    write_curves(tmp_path, [np.column_stack([rise + time, clipped[0]])])
    assert flaws(tmp_path / "0.csv", grid) == ["saturated sensor"]


def by_lot():
    """In each lot another feature tells the class, and the others' features mislead."""
    (values, y), lot = people(0, 180, gap=0), np.arange(180) // 60
    values[:, :3] += 3 * (2 * np.eye(3)[lot] - 1) * (2 * y[:, None] - 1)
    values[:, 3:6] += 6 * np.eye(3)[lot]
    return values, y, lot


def test_the_card_leads_with_the_figure_across_batches():
    values, y, lot = by_lot()
    claim, *others = trained(table(values, y, lot=lot), "raw+svm").card.performances
    assert "'lot'" in claim.validation and claim.balanced_accuracy < 0.6
    assert "by subject" in others[-1].validation and others[-1].balanced_accuracy > 0.9


def test_a_model_claims_no_more_than_its_study(tmp_path):
    values, y, lot = by_lot()
    task = table(values, y, sex=lot)  # by which a card would not hold out
    design = Design(("raw+svm",), Validation(Scheme.COLUMN, 0, "sex"))
    study = run_study(begin_study(tmp_path, "", task, design), IN_THIS_PROCESS)
    claimed = trained(task, "raw+svm", study=study).card.estimates["balanced_accuracy"]
    assert claimed == study.methods["raw+svm"].overall["balanced_accuracy"] and claimed.value < 0.6


@pytest.mark.soak
def test_the_cards_rates_and_shares_are_those_in_use():
    model, (new, y) = trained(table(*people(0, 400, 1.2)), "auto"), people(1, 3000, 1.2)
    (claim,), said = model.card.performances, np.array([a.result or "" for a in model.score(new)])
    called = np.isin(said, ["cancer", "control"])
    assert claim.inconclusive == pytest.approx(np.mean(said == INCONCLUSIVE), abs=0.07)
    assert claim.refused == pytest.approx(np.mean(said == ""), abs=0.02)
    accuracy = np.mean((said == "cancer")[called] == y[called])
    assert claim.estimates["accuracy"].value == pytest.approx(accuracy, abs=0.04)
    assert accuracy > 0.86 and not claim.every_call


@pytest.mark.parametrize("method", ["centroid", "t-test", "sfs", "nsc", "pca-centroid", "pca-lda"])
def test_on_one_feature_a_centroid_method_has_that_features_auc(method):
    values, y = people(0, 300)
    data = Data.of(table(values[:, :1], y))
    scores = Fitter(data, np.arange(150), np.arange(150, 300), 0).fit(method, {}).predict()[1]
    own = roc_auc_score(y[150:], values[150:, 0])
    assert roc_auc_score(y[150:], scores[:, 1]) == pytest.approx(own)


@pytest.mark.parametrize("method", ["auto", "panel", "raw+lda", "raw+msep", "nsc", "boosted"])
def test_score_and_threshold_agree_with_the_result(method):
    model = trained(table(*people(0, 120, 1.5, every=6)), method)
    said = [a for a in model.score(people(1, 400, 1.5)[0]) if a.result in model.card.classes]
    assert {a.result for a in said} == {"cancer", "control"}
    assert all((a.score > model.card.threshold) == (a.result == "cancer") for a in said)


def test_a_score_is_never_rounded_onto_its_threshold(demo_model):
    card = replace(demo_model.card, threshold=0.3)
    assert score_and_threshold(card, 0.2996) == ("0.2996", "0.3000")
    assert score_and_threshold(card, 0.81, "%") == ("81%", "30%")


@pytest.fixture
def proteins(tmp_path):
    """Sorted by class. The classes differ in the matrix region alone."""
    mz, rng = np.linspace(100, 12_000, 120), np.random.default_rng(0)
    rows = rng.normal(10, 1, (30, 120)) + 5 * np.outer(np.arange(30) >= 15, mz < 1000)
    lines = [["label", *mz], *([["control", "cancer"][n // 15], *r] for n, r in enumerate(rows))]
    with (tmp_path / "proteins.csv").open("w", newline="") as file:
        csv.writer(file).writerows(lines)
    return tmp_path / "proteins.csv"


@pytest.mark.soak
def test_proteins_are_cut_normalised_and_shuffled_unless_as_published(proteins, breathprint):
    def study(name, *words):
        out = proteins.parent / name
        breathprint("study", proteins, "--methods", "t-test", "--jobs", 1, "--out", out, *words)
        with (out / "features.csv").open() as file:
            lowest = min(float(row["feature"]) for row in csv.DictReader(file))
        stored = json.loads((out / "study.json").read_text())
        return lowest >= 1000, stored["settings_used"]["normalise"], stored["design"]["validation"]

    folds = {"count": 3, "column": None}
    assert study("ours") == (True, "tic", folds | {"scheme": "shuffled folds"})
    assert study("his", "--set", "recipe=published") == (False, None, folds | {"scheme": "folds"})


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--set units=8", "units would change nothing"),
        ("--set wavelet=bior2.2", "wavelet must be"),
        ("--search 4", "no setting to search"),
        ("--channels a", "--channels does not apply"),
    ],
)
def test_what_does_not_apply_is_refused_by_name(proteins, breathprint, tmp_path, words, named):
    command = ["study", proteins, "--methods", "sfs", "--out", tmp_path / "out", *words.split()]
    assert named in breathprint(*command, status=2).stderr
