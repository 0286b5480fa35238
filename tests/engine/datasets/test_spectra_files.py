import shutil
import socket

import numpy as np
import pytest

from device.errors import UserError
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.io import mz_xml
from engine.datasets.io.files import File
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task


@pytest.fixture
def formats(public_data):
    return public_data / "spectra/formats"


def write(path, mz, intensity, header="m/z,intensity"):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack([mz, intensity]), delimiter=",", header=header, comments="")


@pytest.mark.parametrize(
    "name",
    [
        "ascii.txt",
        "csv1.csv",
        "csv1.csv.gz",
        "csv2.csv",
        "csv.zip",
        "tiny1.mzXML3.0.mzXML",
        "tiny1-compressed.mzXML3.0.mzXML",
    ],
)
def test_one_spectrum_in_every_format(formats, name):
    dataset = read_dataset(formats / name)
    assert dataset.kind is Kind.SPECTRA and dataset.axis.tolist() == [1, 2, 3, 4, 5]
    assert dataset.values.tolist() == [[6, 7, 8, 9, 10]]


def test_mzml_is_read_without_the_network(formats, monkeypatch):
    monkeypatch.delattr(socket, "getaddrinfo")
    for name in ("tiny1.mzML1.1.mzML", "tiny1-compressed.mzML1.1.mzML"):
        scans = [scan.intensity.tolist() for scan in mz_xml.read_scans(File.at(formats / name))]
        assert scans == [[6, 7, 8, 9, 10], [10, 9, 8, 7, 6]]
        assert "their mean" in read_dataset(formats / name).notes[0]
    assert read_dataset(formats / "test.mzML").values.shape == (1, 19914)
    assert read_dataset(formats / "tiny.pwiz.1.1.mzML").peak_lists


def test_a_cut_off_mzml_is_explained(formats, tmp_path):
    (tmp_path / "cut.mzML").write_bytes((formats / "test.mzML").read_bytes()[:9000])
    with pytest.raises(UserError, match=r"cut\.mzML cannot be read"):
        read_dataset(tmp_path / "cut.mzML")


def test_bruker_folders_agree_with_the_vendors_export(formats, tmp_path):
    folder = shutil.copytree(
        formats / "bruker-flex", tmp_path / "flex", copy_function=shutil.copyfile
    )
    folder.chmod(0o755)
    (folder / "samples.csv").write_text("file,label\n0_A1,a\n0_A2/1/1SLin/fid,b\n")
    dataset = read_dataset(folder)
    assert dataset.class_counts == {"a": 1, "b": 1} and not dataset.left_out
    for values, name in zip(dataset.values, ("A1-0_A1.mzXML", "A1-0_A2.mzXML"), strict=True):
        exported = read_dataset(formats / name)
        np.testing.assert_allclose(dataset.axis, exported.axis, rtol=1e-7)
        assert np.array_equal(values, exported.values[0])


@pytest.mark.parametrize(
    ("name", "kind", "shape", "subjects"),
    [
        ("ovarian", Kind.SPECTRA, (253, 15154), 253),
        ("prostate-peaks", Kind.SPECTRA, (652, 779), 326),
        ("arcene", Kind.TABLE, (200, 10000), 200),
    ],
)
def test_the_public_sets(public_data, name, kind, shape, subjects):
    dataset = read_dataset(public_data / "spectra" / name)
    assert (dataset.kind, dataset.values.shape, dataset.subject_count) == (kind, shape, subjects)


def test_different_grids_are_brought_to_one(tmp_path):
    for n in range(5):
        mz = np.linspace(1000 + n, 2000 + n, 300 + n)
        write(tmp_path / f"c{n % 2}/{n}.csv", mz[:: (-1) ** n], 2 * mz[:: (-1) ** n], header="")
    write(tmp_path / "c0/short.csv", np.arange(1000, 1200), np.arange(200))
    dataset = read_dataset(tmp_path)
    assert 1004 <= dataset.axis[0] < dataset.axis[-1] <= 2000
    np.testing.assert_allclose(dataset.values, np.tile(2 * dataset.axis, (5, 1)), rtol=1e-6)
    assert "grids differ" in dataset.notes[-1] and dataset.left_out[0][0] == "c0/short.csv"


def test_peak_lists_are_binned_not_interpolated(tmp_path):
    mz = np.array([1000, 1100, 1900, 2000, 3500, 3600])
    write(tmp_path / "a/1.csv", mz, [1, 2, 3, 4, 5, 6])
    write(tmp_path / "b/2.csv", np.delete(mz, 1) + 0.01, [1, 3, 4, 5, 6])
    assert read_dataset(tmp_path).values.tolist() == [[1, 2, 3, 4, 5, 6], [1, 0, 3, 4, 5, 6]]
    write(tmp_path / "b/3.csv", np.arange(1000, 4000), np.arange(3000))
    with pytest.raises(UserError, match="mixed with lists of peaks"):
        read_dataset(tmp_path)


def test_the_fast_reading_of_long_files_gives_what_the_full_one_does(tmp_path):
    write(tmp_path / "plain.csv", np.arange(1, 500) / 3, np.random.default_rng(0).normal(size=499))
    lines = (tmp_path / "plain.csv").read_text().splitlines()
    (tmp_path / "typed.csv").write_text("\n".join([*lines[:300], "", "# pause", *lines[300:]]))
    for folder in ("plain", "typed"):
        for label in "ab":
            (tmp_path / folder / label).mkdir(parents=True)
            shutil.copy(tmp_path / f"{folder}.csv", tmp_path / folder / label)
    plain, typed = read_dataset(tmp_path / "plain"), read_dataset(tmp_path / "typed")
    assert plain.columns == typed.columns and np.array_equal(plain.values, typed.values)
    (tmp_path / "plain/a/plain.csv").write_text("\n".join([*lines[:400], "999,inf"]))
    with pytest.raises(UserError, match="row 401, column intensity"):
        read_dataset(tmp_path / "plain")


def test_replicates_are_averaged_by_subject(tmp_path):
    (tmp_path / "t.csv").write_text(
        "label,subject,day,20.5,10.5\nx,A,1,1,2\nx,A,2,3,6\ny,B,1,5,5\n"
    )
    dataset = read_dataset(tmp_path / "t.csv", ImportOptions(average_replicates=True))
    assert dataset.columns == ("10.5", "20.5") and dataset.values.tolist() == [[4, 2], [5, 5]]
    assert [(s.name, s.metadata["day"]) for s in dataset.samples] == [("A", ""), ("B", "1")]


def text_spectrum(tmp_path, content):
    (tmp_path / "s.txt").write_text(content)
    return read_dataset(tmp_path / "s.txt")


@pytest.mark.parametrize(
    "content",
    [
        "m/z,Signal/Noise,Intensity\n10,1,7\n11,1,8\n12,1,9\n",
        "Index,Centroid Mass,Height\n1,10,7\n2,11,8\n3,12,9\n",
        "Sample,S1\nLaser,220\nmass,intensity\n10,7\n11,8\n12,9\nEND\n",
        "Spectrum 12\n12 9\n11 8\n10 7\n",
    ],
)
def test_exports_with_more_than_the_spectrum(tmp_path, content):
    dataset = text_spectrum(tmp_path, content)
    assert (dataset.columns, dataset.values.tolist()) == (("10", "11", "12"), [[7, 8, 9]])


def test_two_intensities_are_not_chosen_between(tmp_path):
    with pytest.raises(UserError, match="Intensity A and Intensity B"):
        text_spectrum(tmp_path, "m/z,Intensity A,Intensity B\n10,1,7\n11,1,8\n")


def test_a_profile_with_rounded_mz_is_no_peak_list(tmp_path):
    write(tmp_path / "s.csv", np.arange(1000, 1100, 0.15).round(1), np.arange(667))
    assert not read_dataset(tmp_path / "s.csv").peak_lists


def test_a_peak_survives_where_the_typical_spectrum_has_no_points(tmp_path):
    for number, centres in enumerate([(1000, 1500)] * 3 + [(1000, 1200, 1500)]):
        mz = np.concatenate([centre + np.linspace(-2, 2, 41) for centre in centres])
        write(tmp_path / f"{len(centres)}/{number}.csv", mz, np.tile(np.hanning(41), len(centres)))
    dataset = read_dataset(tmp_path)
    assert dataset.values[:, dataset.columns.index("1200")].tolist() == [0, 0, 0, 1]


def test_lettered_replicates_stay_together(tmp_path):
    for number in range(12):
        name = f"{['control', 'cancer'][number // 6]}/p{number // 2}{'ab'[number % 2]}.csv"
        write(tmp_path / name, np.arange(40), np.arange(40) + number)
    assert len(set(make_task(read_dataset(tmp_path)).groups)) == 6
