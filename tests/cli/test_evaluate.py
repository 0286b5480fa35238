"""`breathprint evaluate`, beside `predict` and scikit-learn."""

import csv
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import resources
from device.errors import UserError
from engine.datasets.dataset import ImportOptions, checksum
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.models.class_mapping import map_classes
from engine.models.storage import load_model, save_model
from engine.studies.predictions import Predictions
from tests.cli.test_predict_layouts import rows_of, save, trained
from tests.conftest import ROOT

HEADER = ["sample", "subject", "label", *(f"f{n}" for n in range(1, 9))]


def samples(seed, count=40, labels=("control", "cancer"), shift=0):
    """Two of each subject."""
    rng = np.random.default_rng(seed)
    return [
        [f"{seed}-{n}", f"P{seed}-{n // 2}", labels[n // 2 % 2], *values]
        for n in range(count)
        for values in [rng.normal(10 + shift + 0.8 * (n // 2 % 2), 1, 8).round(4)]
    ]


def model_of(data, method="raw+lda", **options):
    task = make_task(read_dataset(data, ImportOptions(**options)))
    save_model(trained(task, method), path := data.with_suffix(".bpmodel"))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_of(save(tmp_path_factory.mktemp("model") / "old.csv", [HEADER, *samples(0, 120)]))


@pytest.fixture
def evaluate(breathprint, tmp_path):
    def run(model, data, *options):
        if isinstance(data, list):
            data = save(tmp_path / "new.csv", [HEADER, *data])
        done = breathprint("evaluate", model, data, "--out", tmp_path / "out", *options)
        calls, summary = (
            list(csv.DictReader((tmp_path / "out" / name).read_text("utf-8-sig").splitlines()))
            for name in ("predictions.csv", "summary.csv")
        )
        return calls, {row["figures"]: row for row in summary}, done.stderr

    return run


def column(calls, name):
    return [call[name] for call in calls]


def test_the_outcomes_are_predicts_and_the_figures_follow(model, evaluate, breathprint, tmp_path):
    rows = samples(1)
    rows[3][3:] = [1e4] * 8
    calls, summary, _ = evaluate(model, rows)
    printed = breathprint("predict", model, tmp_path / "new.csv", status=2).stdout
    given = [c["predicted"] * (c["outcome"] == "result") for c in calls]
    assert given == column(csv.DictReader(printed.splitlines()), "result")
    assert calls[3]["outcome"] == "refused" and calls[3]["predicted"] and calls[3]["reason"]
    results = [call for call in calls if call["outcome"] == "result"]
    for figures, own in ((summary["in_use"], results), (summary["every_call"], calls)):
        truth = column(own, "truth")
        expected = balanced_accuracy_score(truth, column(own, "predicted"))
        auc = roc_auc_score([t == "cancer" for t in truth], np.array(column(own, "score"), float))
        assert float(figures["balanced_accuracy"]) == pytest.approx(expected)
        assert float(figures["auc"]) == pytest.approx(auc)
        assert (int(figures["samples"]), figures["subjects"]) == (len(own), "20")


def test_a_shifted_batch_is_refused_whole_and_still_called(model, evaluate):
    calls, summary, _ = evaluate(model, samples(1, shift=np.tile([-1, 1], 4)))
    assert set(column(calls, "outcome")) == {"refused"} and all(column(calls, "predicted"))
    assert any("Taken together" in reason for reason in column(calls, "reason"))
    assert not summary["in_use"]["accuracy"] and summary["every_call"]["accuracy"]


def test_training_samples_and_their_subjects_do_not_count(model, evaluate):
    rows = samples(1, 12)
    rows[0][3:] = samples(0)[0][3:]
    calls, summary, notes = evaluate(model, rows)
    assert column(calls, "left_out") == ["trained_on", "subject_trained_on", *[""] * 10]
    assert summary["every_call"]["samples"] == "10" and "trained on 1-0" in notes


def test_a_model_of_means_knows_the_replicates(evaluate, tmp_path):
    old = samples(0)
    path = model_of(data := save(tmp_path / "old.csv", [HEADER, *old]), average_replicates=True)
    rows = [old[0], *old[2:4], *samples(1, 4)]
    assert column(evaluate(path, rows)[0], "left_out") == ["trained_on"] * 3 + [""] * 4
    averaged = evaluate(path, rows, "--average-replicates")[0]
    assert column(averaged, "left_out") == ["trained_on"] * 2 + [""] * 2
    model, means = load_model(path), read_dataset(data, ImportOptions(average_replicates=True))
    earlier = replace(model.card, training_checksums=tuple(map(checksum, means.values)))
    save_model(replace(model, card=earlier), path)
    assert column(evaluate(path, rows[1:])[0], "left_out") == ["trained_on"] * 2 + [""] * 4


def test_one_class_gives_only_its_own_rate(model, evaluate):
    rows = samples(1, 12, ("asthma", "CANCER"))
    rows[0][2] = ""
    calls, summary, notes = evaluate(model, rows)
    assert column(calls, "left_out")[:3] == ["no_label", "unknown_class", ""]
    figures = summary["every_call"]
    assert figures["sensitivity"] and not (figures["specificity"] or figures["balanced_accuracy"])
    assert "no class asthma" in notes and "of control" in notes
    calls, *_ = evaluate(model, rows, "--positive", "cancer")
    assert column(calls, "truth")[:3] == ["", "control", "cancer"]


@pytest.mark.parametrize(
    ("labels", "classes", "positive", "expected"),
    [
        ("Lung-Cancer|healthy|gout", "control|lung cancer", "", [1, 0, None]),
        ("II|I|benign", "benign+control|I+II", "", [1, 1, 0]),
        ("HER2-|her2+", "HER2-|HER2+", "", [0, 1]),
        ("0|1|2", "control|cancer", "1|2", [0, 1, 1]),
        ("0|1", "control|cancer", "", None),
        ("control|cancer", "control|cancer", "control", None),
        ("a|b", "a|b|c", "a", None),
    ],
)
def test_labels_find_the_models_classes_or_are_refused(labels, classes, positive, expected):
    arguments = labels.split("|"), classes.split("|"), positive and positive.split("|")
    if expected is None:
        with pytest.raises(UserError):
            map_classes(*arguments)
    else:
        assert list(map(map_classes(*arguments).get, arguments[0])) == expected


def test_unreadable_missing_and_flawed_recordings_are_refused(cohort, evaluate, tmp_path):
    header, *listed = rows_of(cohort / "samples.csv")
    (data := tmp_path / "data").mkdir()
    save(data / "samples.csv", [header, *listed[:5]])
    names = [row[0] for row in listed[:5]]
    for name in names[2:]:
        shutil.copy(cohort / name, data)
    (data / names[1]).write_bytes(b"\0\1\2")
    titles, *frames = rows_of(data / names[2])
    place = titles.index(
        next(t for t in titles if t.startswith(load_model(resources.DEMO_MODEL).card.columns[0]))
    )
    save(data / names[2], [titles, *([*f[:place], "1.5", *f[place + 1 :]] for f in frames)])
    calls, summary, _ = evaluate(resources.DEMO_MODEL, data)
    found = {c["sample"]: (c["outcome"] == "refused", bool(c["predicted"])) for c in calls}
    assert [found[name] for name in names] == [(True, False)] * 2 + [(True, True)] + [
        (False, True)
    ] * 2
    assert summary["in_use"]["refused"] == "3"


def test_spectra_on_axes_of_their_own_are_known_again(spectra, evaluate, tmp_path):
    rng = np.random.default_rng(0)
    for path in sorted(spectra.rglob("?.csv")):
        points = np.loadtxt(path, delimiter=",", skiprows=1)
        points[:, 0] *= 1 + rng.normal(0, 1e-4)
        (folder := tmp_path / "spectra" / path.parent.name).mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / path.name, points, delimiter=",", header="M/Z,Intensity", comments="")
    path = model_of(tmp_path / "spectra", "centroid")
    shutil.copy(spectra / "cancer/11.csv", tmp_path / "spectra/cancer")
    calls, *_ = evaluate(path, tmp_path / "spectra")
    assert [c["sample"] for c in calls if c["left_out"] != "trained_on"] == ["cancer/11.csv"]


def test_other_results_are_not_overwritten(model, breathprint, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    breathprint("evaluate", model, model.with_suffix(".csv"), "--out", tmp_path, status=2)
    assert (tmp_path / "summary.csv").read_text() == "mine"


def test_the_order_of_many_samples_does_not_narrow_an_interval():
    rows = np.arange(1200)
    truth, predicted = rows % 2, np.where(rows < 600, rows % 2, 1 - rows % 2)
    found = Predictions(0 * rows, rows, rows, truth, predicted, np.eye(2)[predicted])
    accuracy = found.estimates()[None]["accuracy"]
    assert accuracy.high - accuracy.low == pytest.approx(2 * 1.96 * 0.5 / 1200**0.5, rel=0.15)


@pytest.mark.soak
def test_it_needs_no_torch(cohort, tmp_path):
    words = ["evaluate", resources.DEMO_MODEL, cohort, "--out", tmp_path]
    script = "import sys, main; assert not main.main() and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, *words], cwd=ROOT, check=True)
