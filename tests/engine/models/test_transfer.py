"""A model for another instrument: right there, refusing elsewhere, and claiming only what held."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from engine.base.progress import Progress
from engine.checks.review import OptionalChecks
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, ImportOptions
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.models.assessment import cautions
from engine.models.storage import load_model, model_file, model_in
from engine.models.transfer import train_transferred
from engine.models.transfer_set import read_like_study, read_transfer_set, transfer_set
from engine.studies.design import with_usual_preprocessing
from engine.studies.workers import IN_THIS_PROCESS
from tests.engine.checks.test_checks import table
from tests.engine.models.test_right_or_none import people

GAINS = np.random.default_rng(0).lognormal(0, 0.5, 12).astype(np.float32)


def measured(seed, count, gap=6.0):
    values, y = people(seed, count, gap)
    return values * GAINS, y


def transferred(task, new, method="auto", **more):
    settings = with_usual_preprocessing(task.dataset, {})
    transfer = transfer_set(task, new, "new")
    model = train_transferred(task, transfer, "m", method, settings, jobs=IN_THIS_PROCESS, **more)
    return model_in(model_file(model), "m")


def with_each(dataset, **changes):
    samples = (
        replace(sample, **{name: change(n) for name, change in changes.items()})
        for n, sample in enumerate(dataset.samples)
    )
    return replace(dataset, samples=tuple(samples))


@pytest.fixture(scope="module")
def old():
    return table(*people(1, 40, 6.0))


@pytest.mark.parametrize("method", ["auto", "raw+msep"])
def test_it_is_right_on_the_new_instrument_and_refuses_the_old(old, method):
    model, (values, y) = transferred(old, table(*measured(2, 6)).dataset, method), measured(3, 100)
    said = model.judge(values)
    assert np.mean(said.labels == y) > 0.95 and np.mean(np.array(said.refusals, bool)) <= 0.1
    assert all(model.judge(people(4, 30, 6.0)[0]).refusals)
    (claim,) = model.card.performances
    assert claim.tested == 6 and claim.estimates["balanced_accuracy"].low < 0.7
    assert model.card.transfer.describe(model.card.classes) == (
        "new: 3 cancer and 3 control, from 6 subjects."
    )


def test_the_old_datas_skill_does_not_pass_for_the_new_instruments(old):
    card = transferred(old, table(*measured(2, 40, gap=0.0)).dataset, "raw+lda").card
    assert card.estimates["balanced_accuracy"].low < 0.5


@pytest.mark.parametrize("shared", ["copy", "subject", "patient of the records"])
def test_what_is_in_both_sets_flatters_no_figure(shared):
    values, y = people(5, 40, gap=0.0)
    task, noise = table(values, y), np.random.default_rng(0).normal(0, 0.2, values.shape)
    new = table(values + noise * (shared != "copy"), y).dataset
    if shared != "copy":
        new = replace(new, subject_column="who")
        of_records = with_each(task.dataset, metadata=lambda n: {PATIENT_COLUMN: str(n)})
        named = replace(task.dataset, subject_column="who")
        task = make_task(named if shared == "subject" else of_records)
    card = transferred(task, new, "raw+svm").card
    assert card.estimates["auc"].value < 0.75


def test_one_subject_of_each_class_gives_a_model_without_figures(old):
    model, (values, y) = transferred(old, table(*measured(2, 2)).dataset), measured(3, 10)
    assert np.array_equal(model.judge(values).labels, y)
    assert all(np.isnan(each.value) for each in model.card.estimates.values())
    (caution,) = cautions(model.card, [("", each) for each in model.score(values)])
    assert "has no figures" in caution


def test_controls_alone_carry_it_over_but_give_no_figures(old):
    new = table(*measured(2, 12)).dataset
    new = new.only([sample.label == "control" for sample in new.samples], "")
    model, (values, y) = transferred(old, new, "raw+lda"), measured(3, 100)
    assert np.mean(model.judge(values).labels == y) > 0.9
    card = model.card
    assert card.performances[0].tested == 0
    assert "lacks cancer" in card.transfer.describe(card.classes)


def test_recordings_are_carried_over_to_the_new_revision_alone(cohort_task):
    ids = [f"0000000{n}-0000-0000-0000-000000000000" for n in range(2)]
    dataset, is_new = cohort_task.dataset, np.zeros(30, bool)
    for label in (0, 1):
        is_new[np.flatnonzero(cohort_task.y == label)[:2]] = True
    dataset = with_each(dataset, metadata=lambda n: {REVISION_COLUMN: ids[int(is_new[n])]})
    gains = np.geomspace(0.2, 5, len(dataset.columns), dtype=np.float32)
    new = replace(dataset, values=dataset.values * gains)
    task = make_task(dataset.only(~is_new, ""))
    model = transferred(task, new.only(is_new, ""), "response+lda")
    said = model.judge(new.values[~is_new])
    assert np.mean(said.labels == task.y) > 0.9 and not any(said.refusals)
    assert all(model.judge(task.dataset.values).refusals)
    assert model.card.revisions == (ids[1],)


def test_spectra_are_carried_over(spectra):
    dataset, rows = read_dataset(spectra), np.arange(36)
    new = replace(dataset, values=dataset.values * (dataset.axis / 500).astype(np.float32) ** 2)
    task = make_task(dataset.only(rows % 2 == 0, ""))
    model = transferred(task, new.only(rows % 6 == 1, ""), "centroid")
    rest = make_task(new.only(rows % 6 > 2, ""))
    assert np.array_equal(model.judge(rest.dataset.values).labels, rest.y)


def write(path, values, labels, header="label"):
    with path.open("w", newline="") as file:
        names = [f"f{n}" for n in range(values.shape[1])]
        rows = ([label, *row] for label, row in zip(labels, values.tolist(), strict=True))
        csv.writer(file).writerows([[header, *names], *rows])
    return path


def test_labels_join_merged_classes_and_unknown_ones_are_left_out(tmp_path):
    old = write(tmp_path / "old.csv", people(1, 30)[0], ["early", "late", "healthy"] * 10, "truth")
    task = make_task(read_dataset(old, ImportOptions(label="truth")), positive=["early", "late"])
    labels = ["Late", "early", "healthy", "asthma"]
    new = write(tmp_path / "new.csv", measured(2, 4)[0], labels, "truth")
    found = read_like_study(task, new, {}, Progress())
    assert found.for_card.class_counts == {"early+late": 2, "healthy": 1}
    assert "lacks their class" in found.both.dataset.all_notes()[0]


def test_what_cannot_be_done_is_refused_with_its_cause(old, tmp_path):
    values, new = measured(2, 4)[0], table(*measured(2, 4)).dataset
    for cause, path in {
        "none of the classes": write(tmp_path / "a.csv", values, "xyxy"),
        "does not match": write(tmp_path / "b.csv", values[:, :9], ["cancer", "control"] * 2),
    }.items():
        with pytest.raises(UserError, match=cause):
            read_transfer_set(old, path, ImportOptions(), {}, Progress())
    with pytest.raises(UserError, match="would describe the old data"):
        transferred(old, new, optional=OptionalChecks(permutations=9))
    of_study = make_task(with_each(old.dataset, subject=lambda n: f"subject {n + 1}"))
    with pytest.raises(UserError, match="who is in both"):
        transfer_set(of_study, replace(new, subject_column="name"), "")


@pytest.mark.soak
def test_real_drift_from_the_command_line(public_data, breathprint, tmp_path):
    folder, out = public_data / "enose/drift-months", tmp_path / "m.bpmodel"
    done = breathprint(
        "train", folder / "batch1.csv", "--transfer", folder / "batch5-transfer.csv",
        "--method", "raw+svm", "--out", out,
    )  # fmt: skip
    said = " ".join(done.stdout.split())
    assert "Transferred with batch5-transfer.csv" in said and "lacks toluene" in said
    model, rest = load_model(out), read_dataset(folder / "batch5-rest.csv")
    results = zip(model.score(rest.values), rest.samples, strict=True)
    assert np.mean([each.result == sample.label for each, sample in results]) > 0.85
