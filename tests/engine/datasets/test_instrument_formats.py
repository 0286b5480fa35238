"""Bruker flex, mzML and mzXML files, written here as their makers write them."""

import base64
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.external_set import with_test_set
from engine.datasets.io.bruker import read_flex
from engine.datasets.io.files import File
from engine.datasets.io.spectrum_file import read_spectrum
from engine.datasets.reader import read_dataset

PLAIN = {"DELAY": 30000, "DW": 20.5, "ML1": 400000.5, "ML2": 250.25, "ML3": -0.04, "TD": 2000}
HPC = {"HPClUse": "yes", "HPClOrd": 1, "HPClBLo": 500, "HPClBHi": 1500}
COUNTS = np.arange(2000, dtype="<i4")


def acqu(**changes):
    fields = {name: value for name, value in (PLAIN | changes).items() if value is not None}
    lines = [f"##${name}= {value} \r\n" for name, value in fields.items()]
    return f"##TITLE= XMASS\r\n{''.join(lines)}$$ a comment\r\n##END=\r\n".encode()


def flex(**changes):
    return read_flex("A1", COUNTS.tobytes(), acqu(**changes), pytest.fail)


def spot(folder, counts=COUNTS, **changes):
    folder.mkdir(parents=True)
    (folder / "fid").write_bytes(counts.tobytes())
    (folder / "acqu").write_bytes(acqu(**changes))
    return folder


def cubic(*constants):
    block = f"V1.0CTOF2CalibrationConstants {' '.join(map(str, constants))} 2"
    return f"<V3.0CCalibrator 12 1 V1.0CHPCData Order 0 endCHPCData {block} {block} >"


@given(st.floats(-0.3, 0.3), st.floats(-0.01, 0.01), st.floats(-30, 30), st.floats(0, 40000))
def test_a_cubic_calibration_gives_back_each_flight_time(ml3, third, offset, delay):
    scan = flex(NTBCal=cubic(delay, 20.5, 600.5, 350000, ml3, third, offset))
    u = np.sqrt(scan.mz + offset)
    times = 600.5 + np.sqrt(1e12 / 350000) * u + ml3 * u**2 + third * u**3
    np.testing.assert_allclose(times, delay + 20.5 * scan.intensity, atol=1e-3)
    assert scan.intensity[-1] == 1999 and scan.mz[0] > 0


def test_hpc_is_subtracted_within_its_limits_and_fades_beyond():
    plain = flex().mz
    terms = "< V1.0CHPCData Order 1 vCoeff V1.0VectorDouble 2 -0.01\r\n4e-005 c2 -0.04 c0 237 >"
    shift = plain - flex(**HPC, HPCStr=terms).mz
    within = (plain >= 500) & (plain <= 1500)
    np.testing.assert_allclose(shift[within], 4e-5 * plain[within] - 0.01)
    after = np.searchsorted(plain, 1500)
    assert shift[after] == pytest.approx(0.05 * np.exp(-((plain[after] - 1500) ** 2)))
    assert not shift[(plain < 490) | (plain > 1510)].any()
    assert np.array_equal(flex(**HPC | {"HPClOrd": 0}, HPCStr="<>").mz, plain)


def test_decimal_commas_line_ends_and_the_byte_order():
    content = acqu(BYTORDA=1).replace(b".", b",").replace(b"\n", b"")
    scan = read_flex("A1", COUNTS.astype(">i4").tobytes(), content, pytest.fail)
    assert np.array_equal(scan.mz, flex().mz) and np.array_equal(scan.intensity, COUNTS)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"SPType": 2}, "MS/MS"),
        ({"TLift": "3,5"}, "MS/MS"),
        ({"Lift1": 19, "Lift2": 4}, "MS/MS"),
        ({"NTBCal": "<V1.0CLift2CalibrationConstants V3.0CTOFCalibrationConstants 1>"}, "CLift2"),
        ({"NTBCal": "<V2.0CTOF2CalibrationConstants 1 2 3 4 5 6 7 8>"}, "unknown calibration"),
        ({"NTBCal": cubic(30000, 20.5, 600)}, "no usable calibration"),
        ({"NTBCal": cubic(30000, 20.5, 600, 350000, 0, -1, 0)}, "no usable calibration"),
        (HPC | {"HPCStr": "<V1.0VectorDouble 2 0.1 c2 0>"}, "HPCStr is incomplete"),
        ({"ML1": 0}, "no usable calibration"),
        ({"ML2": "nan"}, "no usable calibration"),
        ({"ML2": None}, "lacks the field 'ML2'"),
    ],
)
def test_what_has_no_sure_axis_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        flex(**changes)


def test_a_short_fid_is_read_as_far_as_it_goes(tmp_path):
    folder = spot(tmp_path / "0_A1/1/1SLin", COUNTS[:1900])
    for path in (tmp_path, folder / "fid"):
        dataset = read_dataset(path)
        np.testing.assert_allclose(dataset.axis, flex().mz[:1900])
        assert dataset.values[0, -1] == 1899 and "fewer points" in dataset.notes[0]


def encoded(array, packed):
    return base64.b64encode(zlib.compress(array, 0) if packed else array).decode()


def term(name, value=""):
    return f'<cvParam cvRef="MS" accession="MS:0" name="{name}" value="{value}"/>'


def mzml(path, mz, scans, packed=False):
    """A scan is its intensities, its sign and its MS level."""
    spectra = ""
    for intensity, sign, level in scans:
        arrays = "".join(
            f"<binaryDataArray>{term('64-bit float')}{term(f'{name} array')}"
            f"{term('zlib compression' if packed else 'no compression')}"
            f"<binary>{encoded(np.array(values, '<f8'), packed)}</binary></binaryDataArray>"
            for name, values in (("m/z", mz), ("intensity", intensity))
        )
        spectra += (
            f'<spectrum id="s" defaultArrayLength="{len(mz)}">{term("ms level", level)}'
            f'<referenceableParamGroupRef ref="{sign}"/>'
            f"<binaryDataArrayList>{arrays}</binaryDataArrayList></spectrum>"
        )
    groups = "".join(
        f'<referenceableParamGroup id="{sign}">{term(name)}</referenceableParamGroup>'
        for sign, name in {"+": "positive scan", "-": "negative scan", "any": "other"}.items()
    )
    path.with_suffix(".mzML").write_text(
        f'<mzML version="1.1.0">{groups}<run><spectrumList>{spectra}</spectrumList></run></mzML>'
    )
    return path.with_suffix(".mzML")


def mzxml(path, mz, scans, packed=False):
    compression = "zlib" if packed else "none"
    body = "".join(
        f'<scan num="{number}" msLevel="{level}" polarity="{sign}" peaksCount="{len(mz)}">'
        f'<peaks precision="64" byteOrder="network" compressionType="{compression}">'
        f"{encoded(np.column_stack([mz, intensity]).astype('>f8'), packed)}</peaks></scan>"
        for number, (intensity, sign, level) in enumerate(scans)
    )
    path.with_suffix(".mzXML").write_text(f"<mzXML><msRun>{body}</msRun></mzXML>")
    return path.with_suffix(".mzXML")


@pytest.mark.parametrize("write", [mzml, mzxml])
def test_opposite_polarities_in_a_file_are_not_averaged(tmp_path, write):
    scans = [([1, 2], "+", 1), ([3, 6], "any", 1), ([9, 9], "-", 2)]
    assert read_dataset(write(tmp_path / "s", [5, 6], scans, True)).values.tolist() == [[2, 4]]
    with pytest.raises(UserError, match="both positive and negative ions"):
        read_dataset(write(tmp_path / "s", [5, 6], [*scans, ([9, 9], "-", 1)]))


@pytest.mark.parametrize("write", [mzml, mzxml])
def test_opposite_polarities_make_no_dataset(tmp_path, write):
    spot(tmp_path / "a/0_A1/1/1SLin", POLARI=0)
    write(tmp_path / "a/s", flex().mz, [(COUNTS, "-", 1)] * 2)
    assert len(read_dataset(tmp_path)) == 2
    write(tmp_path / "a/s", flex().mz, [(COUNTS, "+", 1)] * 2)
    with pytest.raises(UserError, match=r"positive ions \(s\.mz.*negative ions \(0_A1\)"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(("write", "points"), [(mzml, 1_000_000), (mzxml, 500_000)])
def test_an_array_of_more_than_ten_megabytes(tmp_path, write, points):
    mz = np.linspace(100, 2000, points)
    scan = read_spectrum(File.at(write(tmp_path / "s", mz, [(2 * mz, "+", 1)])))
    assert np.array_equal(scan.mz, mz) and np.array_equal(scan.intensity, 2 * mz)


def test_an_mzxml_scan_with_too_few_points_is_refused(tmp_path):
    path = mzxml(tmp_path / "s", [5, 6], [([1, 2], "+", 1)])
    path.write_text(path.read_text().replace('peaksCount="2"', 'peaksCount="3"'))
    with pytest.raises(UserError, match="damaged"):
        read_dataset(path)


def test_deep_nesting_is_refused(tmp_path):
    (path := tmp_path / "s.mzML").write_text(
        f"<mzML>{' ' * 100_000}<spectrum>{'<a>' * 1500}{'</a>' * 1500}</spectrum></mzML>"
    )
    with pytest.raises(UserError, match="nested too deeply"):
        read_dataset(path)


@pytest.mark.parametrize("averaged", [False, True])
def test_a_test_set_has_the_polarity_of_the_training_data(tmp_path, averaged):
    for folder, sign in (("first", "+"), ("same", "+"), ("opposite", "-")):
        for n, label in enumerate("ab"):
            (tmp_path / folder / label).mkdir(parents=True)
            mzml(tmp_path / folder / label / "s", [5, 6], [([1, 2 + n], sign, 1)])
    options = ImportOptions(subject="name prefix", average_replicates=averaged)
    first = read_dataset(tmp_path / "first", options)
    assert len(with_test_set(first, tmp_path / "same", options, Progress())) == 4
    with pytest.raises(UserError, match=r"positive ions \(a/s.*negative ions \(test/a/s"):
        with_test_set(first, tmp_path / "opposite", options, Progress())


def test_a_sheet_names_a_spot_by_any_path_that_is_its_alone(tmp_path):
    for name in ("a/0_A1", "b/0_A2", "b/0_A3"):
        spot(tmp_path / name / "1/1SLin")
    (sheet := tmp_path / "samples.csv").write_text("file,label\na,x\nb/0_A2/1/1SLin/fid,y\n")
    assert read_dataset(tmp_path).class_counts == {"x": 1, "y": 1}
    sheet.write_text("file,label\na,x\nb,y\n")
    with pytest.raises(UserError, match="there is no file 'b'"):
        read_dataset(tmp_path)
