"""`predict` gives a sample the same result in every arrangement, or none."""

import csv

import numpy as np
import pytest

import resources
from engine.datasets.io.layout import Layout
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.models.prediction import assess_paths
from engine.models.training import train
from engine.studies.design import with_usual_preprocessing
from engine.studies.workers import IN_THIS_PROCESS
from tests.engine.checks.test_checks import table


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))


def scores(assessed):
    return [(name.rpartition(":")[2], each.score) for name, each in assessed]


def trained(task, method):
    settings = with_usual_preprocessing(task.dataset, {})
    return train(task, "m", method, settings, jobs=IN_THIS_PROCESS)


@pytest.mark.parametrize("paired", [False, True])
def test_recordings_side_by_side_get_a_result_each(
    demo_model, cohort, tmp_path, breathprint, paired
):
    paths = [path for path in sorted(cohort.rglob("*.csv")) if path.name != "samples.csv"][:2]
    first, second = map(rows_of, paths)
    if paired:
        first[0], second[0] = [f"{n}_P1" for n in first[0]], [f"{n}_P2" for n in second[0]]
    both = save(tmp_path / "both.csv", [a + b for a, b in zip(first, second, strict=True)])
    alone = [each.score for _, each in assess_paths(demo_model, paths)]
    assert None not in alone
    names = ["P1", "P2"] if paired else ["1", "2"]
    assert scores(assess_paths(demo_model, [both])) == list(zip(names, alone, strict=True))
    said = breathprint("predict", resources.DEMO_MODEL, both, "--layout", "usual", status=2)
    assert said.stdout.splitlines()[1].startswith(f"{both},,")


def test_a_table_scores_alike_when_transposed_and_its_total_not_at_all(tmp_path):
    y = np.arange(40) % 2
    values = (np.random.default_rng(0).normal(20, 1, (40, 4)) + 3 * y[:, None]).astype("f4")
    model = trained(table(values, y), "raw+lda")
    rows = [["sample", *model.card.columns], *([f"p{n}", *values[n]] for n in range(6))]
    right = scores(assess_paths(model, [usual := save(tmp_path / "usual.csv", rows)]))
    assert [name for name, score in right if score is not None] == [f"p{n}" for n in range(6)]
    for corner in ("sample", "feature", ""):
        for classes in ([], [["Class", *"ababab"]]):
            head, *body = zip(*rows, strict=True)
            path = save(tmp_path / "turned.csv", [[corner, *head[1:]], *classes, *body])
            for layout in (None, Layout.TRANSPOSED):
                assert scores(assess_paths(model, [path], layout=layout)) == right
    for wrong, layout in ((path, Layout.USUAL), (usual, Layout.TRANSPOSED)):
        assert [a.score for _, a in assess_paths(model, [wrong], layout=layout)] == [None]
    save(usual, [*rows, ["Mean", *values.mean(0)]])
    assert scores(assess_paths(model, [usual])) == [*right, ("Mean", None)]


def test_spectra_in_columns_score_once_the_layout_is_given(spectra, tmp_path):
    model = trained(make_task(read_dataset(spectra)), "centroid")
    paths = [spectra / "control/0.csv", spectra / "cancer/1.csv"]
    first, second = (rows_of(path)[1:] for path in paths)
    rows = [["m/z", "a", "b"], *([*a, b[1]] for a, b in zip(first, second, strict=True))]
    both = save(tmp_path / "both.csv", rows)
    assert [each.result for _, each in assess_paths(model, [both])] == [None]
    said = assess_paths(model, [both], layout=Layout.TRANSPOSED)
    assert [(name[-1], each.result) for name, each in said] == [("a", "control"), ("b", "cancer")]
