import numpy as np
import pytest

from device.errors import UserError
from engine.datasets.dataset import ImportOptions
from engine.datasets.reader import read_dataset
from engine.datasets.task import evident_positive, make_task

PEOPLE, EACH = 24, 3
PERSON = np.repeat(np.arange(PEOPLE), EACH)


@pytest.fixture
def table(tmp_path):
    """Rows in random order. `alike` is how far people differ, beside a noise of 1."""

    def write(title, cell, alike=0.0, options=None, features=15):
        rng = np.random.default_rng(1)
        values = alike * rng.normal(size=(PEOPLE, features))[PERSON]
        values += rng.normal(size=values.shape)
        lines = [f"{title},label," + ",".join(f"f{n}" for n in range(features))]
        for row in (order := rng.permutation(len(PERSON))):
            label = ["control", "cancer"][PERSON[row] % 2]
            lines.append(",".join([cell(PERSON[row], row), label, *map(str, values[row])]))
        (tmp_path / "t.csv").write_text("\n".join(lines))
        return make_task(read_dataset(tmp_path / "t.csv", options)), PERSON[order]

    return write


@pytest.mark.parametrize(
    ("title", "cell", "alike"),
    [
        ("sample", lambda who, row: f"P{who:02}_{row % EACH}", 0),
        ("sample", lambda who, row: f"{who + 100}{'abc'[row % EACH]}", 0),
        ("sample", lambda who, row: f"rep{row % EACH} donor{who}", 0),
        ("sample", lambda who, row: f"D{who}_rep{row % EACH}.raw", 0),
        ("Probandennummer", lambda who, row: str(who + 700), 0),
        ("病历号", lambda who, row: f"K-{who}", 0),
        ("sample", lambda who, row: f"s{row * 29 % 72}", 4),
    ],
)
def test_replicates_stay_together_whatever_shows_them(table, title, cell, alike):
    task, people = table(title, cell, alike)
    assert len(set(zip(task.groups, people, strict=True))) == PEOPLE
    # By their values alone, two people who are much alike may pass for one.
    assert PEOPLE - 4 * bool(alike) <= task.dataset.subject_count == task.groups.max() + 1


@pytest.mark.parametrize("features", [2, 15, 300])
@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("sample", lambda who, row: f"{['control', 'cancer'][who % 2]}_{row}"),
        ("age", lambda who, row: str(40 + row * 7 % 23)),
        ("histology", lambda who, row: f"kind {row % 7}" if who % 2 else ""),
        ("batch", lambda who, row: str(row % 3)),
    ],
)
def test_unrelated_samples_stay_apart(table, title, cell, features):
    assert table(title, cell, features=features)[0].dataset.subject_count == len(PERSON)


def test_a_named_subject_column_stands(table):
    task, _ = table("sample", lambda who, row: f"P{who}_{row}", 4, ImportOptions(subject="sample"))
    assert task.dataset.subject_count == len(PERSON)


def test_the_shots_of_a_bruker_spot_are_one_subject(tmp_path):
    rng = np.random.default_rng(0)
    for shot in (f"{k}/0_A{s}/{n}/1SLin" for k in "ab" for s in (1, 2) for n in (1, 2, 3)):
        (folder := tmp_path / shot).mkdir(parents=True)
        (folder / "fid").write_bytes(rng.integers(1000, size=200).astype("<i4").tobytes())
        fields = {"DELAY": 20000, "DW": 1, "ML1": 2e6, "ML2": 0, "ML3": 0, "TD": 200}
        (folder / "acqu").write_text("".join(f"##${k}= {v}\n" for k, v in fields.items()))
    dataset = read_dataset(tmp_path)
    assert (len(dataset), dataset.subject_count) == (12, 4)


@pytest.mark.parametrize(
    ("classes", "column", "positive"),
    [
        (("COPD", "NSCLC"), "", None),
        (("benign", "cancer"), "", None),
        (("no disease", "benign"), "", "benign"),
        (("control", "healthy smoker"), "", None),
        (("normal", "abnormal"), "", "abnormal"),
        (("no", "yes"), "cancer", "yes"),
        (("no", "yes"), "Healthy", None),
        (("0", "2"), "", None),
    ],
)
def test_the_positive_class_is_guessed_only_beside_a_plainly_healthy_one(classes, column, positive):
    assert evident_positive(classes, column) == evident_positive(classes[::-1], column) == positive


@pytest.mark.parametrize(
    "option", [{"label": "name prefix"}, {"subject": "folder"}, {"features": "a:b"}]
)
def test_an_option_that_loose_files_cannot_follow_is_refused(tmp_path, option):
    for name in ("ill_1.csv", "well_1.csv"):
        np.savetxt(tmp_path / name, np.arange(100).reshape(50, 2), "%d", ",", header="a,b")
    with pytest.raises(UserError, match=f"--{next(iter(option))} does not apply"):
        read_dataset(tmp_path, ImportOptions(**option))
