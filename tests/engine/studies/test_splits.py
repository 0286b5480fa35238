import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold

from device.errors import UserError
from engine.datasets.dataset import Dataset, Kind, Sample
from engine.datasets.task import make_task
from engine.estimators.sampling import pruning_part
from engine.studies.splits import Scheme, Validation, make_splits


def task_of(subjects, labels):
    samples = tuple(
        Sample(f"s{row}", ["control", "cancer"][label], str(subject), {"day": str(row % 3 + 9)})
        for row, (subject, label) in enumerate(zip(subjects, labels, strict=True))
    )
    values = np.arange(len(samples), dtype="f4")[:, None]
    return make_task(Dataset(Kind.TABLE, values, ("f1",), samples))


@given(
    st.integers(0, 10_000),
    st.sampled_from([Scheme.RANDOM, Scheme.FOLDS, Scheme.SHUFFLED_FOLDS, Scheme.COLUMN]),
)
def test_no_subject_is_ever_on_two_sides(seed, scheme):
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.r_[0:60, rng.integers(60, size=30)])
    task = task_of(subjects, subjects % 2)
    for split in make_splits(task, Validation(scheme, 4, "Day"), seed):
        pruning = pruning_part(task.y[split.train], task.groups[split.train], rng)
        parts = [
            set(subjects[rows])
            for rows in (split.test, split.train[pruning], split.train[~pruning])
        ]
        assert all(parts) and sum(map(len, parts)) == len(set.union(*parts))


def test_random_splits_are_7_2_1_in_each_class():
    task = task_of(range(150), [0] * 100 + [1] * 50)
    splits = make_splits(task, Validation(), seed=0)
    assert len({tuple(split.test) for split in splits}) == 50
    train = splits[0].train
    pruning = pruning_part(task.y[train], task.groups[train], np.random.default_rng(0))
    sizes = [
        np.bincount(task.y[rows]).tolist()
        for rows in (train[~pruning], train[pruning], splits[0].test)
    ]
    assert sizes == [[70, 35], [20, 10], [10, 5]]


def test_folds_are_scikit_learns_where_each_sample_is_a_subject():
    labels = np.random.default_rng(0).integers(2, size=47)
    ours = make_splits(task_of(range(47), labels), Validation(Scheme.FOLDS, 3), seed=5)
    theirs = StratifiedKFold(3).split(labels, labels)
    assert [split.test.tolist() for split in ours] == [test.tolist() for _, test in theirs]


def test_a_column_gives_its_values_as_names_in_natural_order():
    splits = make_splits(
        task_of(range(30), np.arange(30) % 2), Validation(Scheme.COLUMN, 0, "day"), 0
    )
    assert [split.name for split in splits] == ["9", "10", "11"]


@pytest.mark.parametrize(
    ("labels", "validation", "message"),
    [
        ([0] * 10 + [1] * 2, Validation(), "'cancer' has 2 subjects"),
        ([0, 1] * 6, Validation(Scheme.FOLDS, 7), "fewer folds"),
        ([0, 0, 1] * 4, Validation(Scheme.COLUMN, 0, "day"), "Split 11 leaves too few"),
        ([0, 1] * 6, Validation(Scheme.COLUMN, 0, "site"), "no column 'site'"),
    ],
)
def test_an_impossible_scheme_is_explained(labels, validation, message):
    with pytest.raises(UserError, match=message):
        make_splits(task_of(range(12), labels), validation, 0)


def test_a_subject_in_two_classes_is_noted_and_tested():
    task = task_of([0, *range(20)], [1, *np.arange(20) % 2])
    assert "several classes: 0." in task.dataset.notes[-1]
    assert any(0 in split.test for split in make_splits(task, Validation(), 0))
