import shutil
import zipfile

import numpy as np
import pytest

from device.errors import Question, UserError
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.external_set import with_test_set
from engine.datasets.io import limits
from engine.datasets.reader import read_dataset
from engine.datasets.task import evident_positive, make_task

rng = np.random.default_rng(0)


def write(path, rows=20, header="a,b", edit=lambda values: None):
    values = rng.normal(size=(rows, header.count(",") + 1))
    edit(values)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, values, delimiter=",", header=header, comments="")


@pytest.mark.parametrize(
    ("name", "shape", "subjects", "note"),
    [
        ("copd-breath", (60, 3001, 8), 30, None),
        ("home-activity", (68, 138, 10), 68, "interpolated"),
        ("vapours", (72, 1185, 8), 72, "stretched"),
        ("wine", (235, 3331, 6), 22, "Channel 1 is dropped from all"),
        ("drift", (900, 128), 900, "No subject column"),
        ("formats/index-column.csv", (1, 2160, 8), 1, None),
        ("formats/smell-inspector.csv", (1, 139, 66), 1, None),
    ],
)
def test_the_public_sets(public_data, name, shape, subjects, note):
    dataset = read_dataset(public_data / "enose" / name)
    assert (dataset.values.shape, dataset.subject_count) == (shape, subjects)
    assert np.isfinite(dataset.values).all() and not dataset.left_out
    assert note in " ".join(dataset.notes) if note else not dataset.notes


def test_a_table_of_unclear_columns_is_asked_about(public_data):
    path = public_data / "enose/lung-cancer-table"
    with pytest.raises(Question, match="--label"):
        read_dataset(path)
    with pytest.raises(Question, match="--features"):
        read_dataset(path, ImportOptions(label="group name"))
    with pytest.raises(UserError, match="label column Group_name is among the features"):
        read_dataset(path, ImportOptions(label="Group_name", features="1:26"))
    dataset = read_dataset(path, ImportOptions(label="Group_name", features="S1_T1:S6_T3"))
    assert (dataset.kind, dataset.values.shape) == (Kind.TABLE, (118, 18))


def test_identical_recordings_of_two_subjects_stay_together(public_data):
    task = make_task(read_dataset(public_data / "enose/copd-breath"))
    group = {s.subject: g for s, g in zip(task.dataset.samples, task.groups, strict=True)}
    assert group["D17"] == group["D18"] and len(set(group.values())) == 29


def test_class_folders_with_every_blemish_reported(tmp_path):
    for person in "ABC":
        for take in (1, 2):
            write(tmp_path / f"Ill/{person}_{take}.csv")
            write(tmp_path / f"healthy/{person}_{take}.csv", header="b,a,c")
    write(tmp_path / "ill /D.csv", 19, edit=lambda values: values[4:6, 0].fill(np.nan))
    write(tmp_path / "Ill/fragment.csv", 5)
    write(tmp_path / "Ill/holes.csv", edit=lambda values: values[2:, 1].fill(np.nan))
    (tmp_path / "Ill/photo.jpg").write_bytes(b"\xff\xd8")
    task = make_task(read_dataset(tmp_path))
    dataset, notes = task.dataset, " ".join(task.dataset.all_notes())
    assert dataset.class_counts == {"Ill": 7, "healthy": 6} and task.positive == "Ill"
    assert dataset.columns == ("a", "b") and len(set(task.groups)) == 7
    assert {name for name, _ in dataset.left_out} == {
        "Ill/fragment.csv",
        "Ill/holes.csv",
        "Ill/photo.jpg",
    }
    for said in ("c is dropped from all", "stretched", "interpolated: ill /D.csv", "replicates"):
        assert said in notes
    expected = np.loadtxt(tmp_path / "healthy/A_1.csv", delimiter=",", skiprows=1)[:, [1, 0]]
    row = [sample.name for sample in dataset.samples].index("healthy/A_1.csv")
    np.testing.assert_allclose(dataset.values[row, 1:], expected, rtol=1e-6)


@pytest.fixture
def sheet(tmp_path):
    for name in "pqrs":
        write(tmp_path / f"{name}.csv")

    def read(*rows, **options):
        (tmp_path / "samples.csv").write_text("\n".join(["file,label,subject,stage", *rows]))
        return read_dataset(tmp_path, ImportOptions(**options))

    return read


def test_labels_are_joined_and_no_file_is_skipped_in_silence(sheet):
    dataset = make_task(
        sheet("p.csv,COPD,1,I", "Q.CSV, copd ,2,II", "r.csv,control,3,", "s.csv,,4,I")
    ).dataset
    assert dataset.class_counts == {"COPD": 2, "control": 1}
    assert dataset.left_out == (("s.csv", "as they have no label"),)
    assert "3 left out, as samples.csv does not list them" in sheet("p.csv,a,1,I").all_notes()[0]


def test_any_column_is_a_label_and_classes_can_be_chosen_or_merged(sheet):
    dataset = sheet(
        "p.csv,a,1,I",
        "q.csv,a,2,II",
        "r.csv,a,3,III",
        "s.csv,a,4,IV",
        label="Stage",
        channels=("B",),
    )
    assert dataset.columns == ("b",) and make_task(dataset).positive is None
    assert make_task(dataset, ["i", "iv"], ["iv"]).classes == ("I", "IV")
    assert make_task(dataset, positive=["III", "IV"]).classes == ("I+II", "III+IV")
    with pytest.raises(Question, match="positive one, I or IV"):
        make_task(dataset, ["I", "IV"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["p.csv,a,1,", "gone.csv,b,2,"], "row 3, column file: there is no file 'gone.csv'"),
        (["../p.csv,a,1,"], "there is no file"),
        (["p.csv,a,1,", "P.csv,b,2,"], "listed twice"),
        (["p.csv,a,1,", "q.csv,b,,"], "row 3, column subject: no subject"),
    ],
)
def test_a_faulty_sheet_is_explained(sheet, rows, message):
    with pytest.raises(UserError, match=message):
        sheet(*rows)


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (["cancer", "no cancer"], "cancer"),
        (["asthma", "Healthy"], "asthma"),
        (["non-smoker", "smoker"], "smoker"),
        (["0", "1"], "1"),
        (["1", "2"], None),
        (["cancer", "copd"], None),
        (["banana", "wine"], None),
    ],
)
def test_the_positive_class_is_told_by_meaning_or_not_at_all(classes, positive):
    assert evident_positive(classes) == evident_positive(classes[::-1]) == positive


def test_a_zip_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOTAL_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.csv", "0" * 2**21)
    with pytest.raises(UserError, match="past the limit of 1 MB"):
        read_dataset(tmp_path / "big.zip")


def test_simulated_and_real_recordings_do_not_mix(cohort, tmp_path):
    folder = shutil.copytree(cohort, tmp_path / "mixed")
    path = folder / "S001.csv"
    path.write_text(path.read_text().replace("simulated", "measured"))
    with pytest.raises(UserError, match="mixed with simulated"):
        read_dataset(folder)


def test_a_second_dataset_takes_the_first_ones_shape(tmp_path):
    for name in ("x/1", "y/2"):
        write(tmp_path / f"first/{name}.csv")
        write(tmp_path / f"second/{name.upper()}.csv", header="b,a")
    write(tmp_path / "second/X/other.csv", header="a,z")
    first = read_dataset(tmp_path / "first")
    both = with_test_set(first, tmp_path / "second", ImportOptions(), Progress())
    assert both.class_counts == {"x": 2, "y": 2} and np.array_equal(both.values[:2], first.values)
    assert [sample.held_out for sample in both.samples] == [False, False, True, True]
    assert "other sensors" in dict(both.left_out)["test/X/other.csv"]


@pytest.mark.parametrize(
    "header",
    ["acetone,isoprene,ethanol,fold1,fold2", "MQ2,MQ3,MQ4,TGS2600,humidity", "a,b,2019,2020"],
)
def test_a_series_among_other_measurements_is_not_taken_for_the_features(tmp_path, header):
    write(tmp_path / "t.csv", header=f"label,{header}")
    with pytest.raises(Question, match="--features"):
        read_dataset(tmp_path / "t.csv")


def test_files_with_and_without_phases_do_not_mix(cohort, tmp_path):
    folder = shutil.copytree(cohort, tmp_path / "mixed")
    path = folder / "S001.csv"
    path.write_text(path.read_text().replace("phase", "note"))
    with pytest.raises(UserError, match=r"but not in S001\.csv"):
        read_dataset(folder)


def test_replicates_in_a_second_dataset_stay_with_their_series(tmp_path):
    for name in (f"{label}/{label}{person}" for label in ("ill", "healthy") for person in "ABC"):
        write(tmp_path / f"first/{name}_1.csv")
        write(tmp_path / f"second/{name}_2.csv")
    both = with_test_set(
        read_dataset(tmp_path / "first"), tmp_path / "second", ImportOptions(), Progress()
    )
    assert len(set(make_task(both).groups)) == 6 and "not trained on: 6" in both.notes[-1]
