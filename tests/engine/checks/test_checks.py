import json

import numpy as np
import pytest

from engine.base.progress import Progress
from engine.checks import method_comparison
from engine.checks.association import independence
from engine.checks.confounders import confounders
from engine.checks.prevalence import at_prevalence
from engine.checks.refitting import _shuffled, learning_curve, permutation_test
from engine.checks.review import OptionalChecks, review_study
from engine.datasets.dataset import Dataset, ImportOptions, Kind, Sample
from engine.datasets.duplicates import find_duplicates
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.lab.simulated_cohort import write_cohort
from engine.models.storage import model_file
from engine.models.training import train
from engine.studies.design import Design
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.metadata import columns_of
from engine.studies.metrics import Estimate
from engine.studies.predictions import Predictions
from engine.studies.splits import Scheme, Validation, make_splits
from engine.studies.study import open_study
from engine.studies.summary import summarise
from engine.studies.workers import IN_THIS_PROCESS


@pytest.fixture
def checks_of(tmp_path):
    def run(task, *methods, optional=None):
        design = Design(methods, Validation(Scheme.FOLDS, 3))
        summary = run_study(begin_study(tmp_path / "study", "", task, design), IN_THIS_PROCESS)
        return {c.kind: c for c in review_study(summary, None, optional, IN_THIS_PROCESS)}

    return run


def table(values, y, **metadata):
    samples = tuple(
        Sample(
            f"name{n}",
            ["control", "cancer"][label],
            f"name{n}",
            {k: str(v[n]) for k, v in metadata.items()},
        )
        for n, label in enumerate(y)
    )
    columns = tuple(f"f{n}" for n in range(values.shape[1]))
    return make_task(Dataset(Kind.TABLE, values.astype(np.float32), columns, samples))


def test_the_duplicate_and_the_age_gap_in_copd_breath(public_data, checks_of):
    checks = checks_of(make_task(read_dataset(public_data / "enose/copd-breath")), "response+lda")
    assert checks["duplicates"].samples == ["D17_2.csv = D18_1.csv"]
    assert "age" in checks["confounders"].figures["differing"]


@pytest.mark.soak
def test_the_columns_that_one_class_of_wine_lacks(public_data, checks_of):
    checks = checks_of(make_task(read_dataset(public_data / "enose/wine")), "response+lda")
    assert checks["missing"].text.startswith("Channel 1 and Channel 2: empty only in high.")
    assert not checks["duplicates"].concern


@pytest.mark.parametrize(
    ("features", "found"), [("S1_T1:S6_T3", "columns"), ("S1_T1:Group", "features")]
)
def test_the_give_away_columns_of_the_lung_cancer_table(public_data, checks_of, features, found):
    options = ImportOptions(label="Group_name", features=features)
    task = make_task(
        read_dataset(public_data / "enose/lung-cancer-table", options), (), ["LC group"]
    )
    figures = checks_of(task, "raw+lda")["giveaways"].figures
    assert set(figures[found]) >= {"Group", "LC_stage", "LC_type"}
    assert set(figures["features"] + figures["columns"]) == {"Group", "LC_stage", "LC_type", "lscm"}


@pytest.mark.soak
def test_a_clean_cohort_raises_no_concern(checks_of, tmp_path):
    write_cohort(tmp_path / "clean", cancers=40, controls=40)
    optional = OptionalChecks(0.01, 19, True)
    checks = checks_of(
        make_task(read_dataset(tmp_path / "clean")), "response+lda", "pca+msep", optional=optional
    )
    assert len(checks) == 11 and not any(check.concern for check in checks.values())
    assert np.mean(checks["permutation"].figures["shuffled"]) == pytest.approx(0.5, abs=0.06)
    stored = json.loads((tmp_path / "study/checks.json").read_text("utf-8"))["checks"]
    assert [each["text"] for each in stored] == [check.text for check in checks.values()]
    looked_at = review_study(summarise(open_study(tmp_path / "study")), "pca+msep")
    assert {check.kind for check in looked_at} == set(checks)
    assert json.loads((tmp_path / "study/checks.json").read_text("utf-8"))["checks"] == stored


@pytest.mark.parametrize("method", ["auto", "panel"])
def test_noise_scores_at_chance(method, tmp_path):
    rng = np.random.default_rng(0)
    task = table(rng.lognormal(size=(200, 2000)), np.arange(200) % 2)
    study = begin_study(tmp_path, "", task, Design((method,), Validation(Scheme.FOLDS, 4)))
    accuracy = run_study(study, IN_THIS_PROCESS).methods[method].overall["balanced_accuracy"]
    assert accuracy.low < 0.5 < accuracy.high


def test_near_copies_stay_together_and_a_card_names_nobody():
    rng = np.random.default_rng(0)
    values, y = rng.lognormal(size=(80, 30)), np.arange(80) % 2
    values[10], values[20] = values[0].round(2), 1.5 * values[2]
    smoking = np.where(rng.random(80) < 0.1 + 0.7 * y, "yes", "no")
    values[:, 0] += 3 * y * (np.arange(80) > 29)
    task = table(values, y, smoking=smoking, operator=["Ann", "Ann", "Bob", "Bob"] * 20)
    assert task.duplicates == [(0, 10), (2, 20)] and task.groups[10] == task.groups[0]
    model = train(task, "m", "raw+lda", {}, jobs=IN_THIS_PROCESS)
    assert {c.kind for c in model.card.checks if c.concern} == {"duplicates", "confounders"}
    assert b"name1" not in model_file(model) and b"Bob" not in model_file(model)


def test_copies_are_found_when_every_sample_has_one_but_not_among_a_few_codes():
    rng = np.random.default_rng(0)
    values, names = np.tile(rng.lognormal(size=(40, 30)), (2, 1)), list(map(str, range(80)))
    values[40:] = values[40:].round(2)
    assert find_duplicates(values, names) == [(n, n + 40) for n in range(40)]
    assert find_duplicates(rng.integers(2, size=(80, 9)).astype(float), names) == []


def test_columns_as_people_name_and_fill_them():
    ages = [">89", "unknown", "63 years", *range(40, 77)]
    days = ["2020-01-02", "2020-01-03"] * 20
    names = {"Age (years)": ages, "SampleDate": days, "stage": ["1a", "1b"] * 20}
    task = table(np.eye(40), np.arange(40) % 2, **names, date_of_diagnosis=days)
    columns = {column.name: column for column in columns_of(task)}
    assert {n for n, c in columns.items() if c.is_circumstance} == {"Age (years)", "SampleDate"}
    assert columns["Age (years)"].numbers[:3] == pytest.approx([89, np.nan, 63], nan_ok=True)
    assert columns["stage"].numbers is None


def test_one_error_in_a_rare_level_is_no_finding():
    levels, wrong = np.repeat(list("abc"), [50, 50, 1]), np.arange(101) > 98
    assert independence(levels, wrong) > 0.01


def test_refitting_keeps_apart_the_batches_that_the_study_holds_out():
    rng = np.random.default_rng(0)
    y, batch = np.arange(120) % 2, np.arange(120) // 60
    values = rng.normal(size=(120, 4))
    values[np.arange(120), batch] += 6 * y  # each batch marks the class in a column of its own
    task = table(values, y, batch=batch)
    design = Design(("raw+lda",), Validation(Scheme.COLUMN, column="batch"))
    permuted = permutation_test(task, design, 3, IN_THIS_PROCESS, Progress())
    assert permuted.figures["balanced_accuracy"] < 0.7
    assert "near chance" in learning_curve(task, design, IN_THIS_PROCESS, Progress()).text


def test_a_subgroup_that_is_missed(checks_of):
    rng = np.random.default_rng(0)
    y, women = np.arange(300) % 2, np.arange(300) % 6 < 2
    values = rng.normal(size=(300, 3)) + 3 * (y * ~women)[:, None]
    check = checks_of(table(values, y, sex=np.where(women, "f", "m")), "raw+lda")["subgroups"]
    assert check.concern and float(check.table[1][2][:-1]) < 50 < float(check.table[2][2][:-1])


def guesses(rng, accuracy, splits=30, subjects=100):
    """A method's calls, the same for a subject whenever it is tested."""
    rows = np.concatenate(
        [np.random.default_rng(n).choice(subjects, 10, False) for n in range(splits)]
    )
    calls = (np.arange(subjects) % 2) ^ (rng.random(subjects) > accuracy)
    return Predictions(
        np.repeat(np.arange(splits), 10),
        rows,
        rows,
        rows % 2,
        calls[rows],
        np.zeros((len(rows), 2)),
    )


@pytest.mark.soak
def test_equal_methods_seldom_differ_and_picking_the_best_of_them_gains_nothing():
    rng = np.random.default_rng(0)
    _, lows, highs = np.transpose(
        [method_comparison.difference(guesses(rng, 0.8), guesses(rng, 0.8)) for _ in range(300)]
    )
    assert np.mean((lows > 0) | (highs < 0)) < 0.08
    lead, low, high = method_comparison.difference(guesses(rng, 0.95), guesses(rng, 0.6))
    assert 0 < low < lead < high and low < 0.35 < high
    same = guesses(rng, 0.8)
    assert (
        "either may be the better"
        in method_comparison.comparison({"sfs": same, "sbs": same}, "sfs").text
    )
    runs = [
        method_comparison.selection({str(n): guesses(rng, 0.7) for n in range(28)}).figures
        for _ in range(15)
    ]
    assert np.mean([run["as_picked"] for run in runs]) > 0.77
    assert np.mean([run["balanced_accuracy"] for run in runs]) == pytest.approx(0.7, abs=0.03)


def test_predictive_values():
    estimates = {"sensitivity": Estimate(0.9, 0, 0.8, 1), "specificity": Estimate(0.8, 0, 0.7, 0.9)}
    figures = at_prevalence(estimates, 0.1, "it").figures
    assert (figures["ppv"], figures["npv"]) == pytest.approx((0.09 / 0.27, 0.72 / 0.73))


def test_shuffling_keeps_a_subjects_samples_together():
    groups, y = np.repeat(np.arange(20), 2), np.r_[np.repeat(np.arange(18) % 2, 2), 0, 1, 0, 1]
    pairs = _shuffled(y, groups, np.random.default_rng(0)).reshape(-1, 2)
    assert (pairs[:18, 0] == pairs[:18, 1]).all() and (pairs[18:].sum(1) == 1).all()
    assert pairs.sum() == y.sum() and (pairs.ravel() != y).any()


def test_a_short_study_still_finds_the_air_before_the_breath(public_data):
    task = make_task(read_dataset(public_data / "enose/copd-breath"))
    splits = make_splits(task, Validation(Scheme.RANDOM, 2), 0)
    assert "age" in (check := confounders(task, splits, "it", 1)).figures["differing"]
    assert "the readings before exposure (" in check.text


@pytest.mark.soak
def test_the_ovarian_classes_differ_where_no_protein_is(public_data, checks_of):
    check = checks_of(make_task(read_dataset(public_data / "spectra/ovarian")), "centroid")
    assert check["confounders"].figures["differing"] == ["the matrix region below m/z 1,000"]
    assert "for all: age, sex and smoking" in check["confounders"].text


def confounders_of(**metadata):
    y = np.arange(80) % 2
    task = table(np.random.default_rng(0).normal(size=(80, 9)), y, **metadata)
    return confounders(task, make_splits(task, Validation(Scheme.FOLDS, 4), 0), "It", 0.9)


def test_a_confounder_is_found_under_any_name_but_a_consequence_is_none():
    tray = ["AB"[n % 2 if n > 7 else n // 4] for n in range(80)]
    check = confounders_of(tray=tray, stage=["", "IV"] * 40, group=[0, 1] * 40)
    assert check.concern and check.figures["differing"] == ["tray"]
    assert "follow from the class: stage and group" in check.text


@pytest.mark.parametrize("known", [1, 12])
def test_what_is_hardly_known_could_not_be_checked(known):
    ages = [50 + n // 2 if n < known else "" for n in range(80)]
    text = confounders_of(age=ages, sex=list("ffmm") * 20).text
    assert f"could not be checked: age (known for {known} of 80)" in text
    assert "shows in sex." in text
