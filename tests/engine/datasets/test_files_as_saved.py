"""The same dataset, saved as people save it, is read alike."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from device.profile import Sensor
from device.recording import Origin, Recording
from engine.datasets.io.files import File
from engine.datasets.io.recording_file import read_recording, recording_csv
from engine.datasets.reader import read_dataset

rng = np.random.default_rng(0)
RECORDINGS = {
    f"p{n}": [
        ["time", "MQ3", "Température °C"],
        *np.c_[np.arange(12) / 2, rng.normal(0, 9, (12, 2)).round(3)].tolist(),
    ]
    for n in range(4)
}
SHEET = [["file", "label", "subject", "age"]] + [
    [name, ["cancer", "contrôle"][n % 2], f"00{n}", 50.5 + n] for n, name in enumerate(RECORDINGS)
]
TABLE = [["sample", "label", "age", "f1", "f2", "f3"]] + [
    [f"s{n}", ["cancer", "contrôle"][n % 2], 50 + n, *rng.normal(0, 9, 3).round(3).tolist()]
    for n in range(6)
]


def text(separator=",", decimal=".", end="\n", encoding="utf-8", above=(), quote="", edit=list):
    def save(rows):
        lines = [
            separator.join(
                quote + (c if isinstance(c, str) else str(c).replace(".", decimal)) + quote
                for c in row
            )
            for row in edit(rows)
        ]
        return end.join([*above, *lines, ""]).encode(encoding)

    return ".csv", save


def workbook(rows, folder):
    book = openpyxl.Workbook()
    for row in [["Breath study"], [], *rows]:
        book.active.append(row)
    book.create_sheet("Notes").append(["checked"])
    book.save(folder)


WAYS = {
    "semicolons": text(";"),
    "decimal commas": text(";", ","),
    "tabs and decimal commas": text("\t", ","),
    "quoted decimal commas": text(",", ",", quote='"'),
    "pipes": text("|"),
    "spaces after commas": text(", "),
    "CR CR LF": text(end="\r\r\n"),
    "CR": text(end="\r"),
    "BOM": text(encoding="utf-8-sig"),
    "UTF-16": text("\t", encoding="utf-16"),
    "Windows-1252": text(";", encoding="cp1252"),
    "title": text(above=["Breath study", ""]),
    "padded title": text(above=["Breath study,,", ",,"]),
    "details above": text(";", above=["Exported by the lab, 2024", "Operator;AB"]),
    "Excel's separator line": text(";", above=["sep=;"]),
    "comments": text(above=["# one, two, three: go"], edit=lambda r: [*r[:3], ["# pause"], *r[3:]]),
    "empty rows": text(
        edit=lambda r: [*r[:2], [], *r[2:3], [""] * len(r[0]), *r[3:], [""] * len(r[0])]
    ),
    "closing separators": text(edit=lambda rows: [[*row, ""] for row in rows]),
    "units": text(edit=lambda r: [r[0], ["-"] * len(r[0]), *r[1:]]),
    "closing remark": text(edit=lambda rows: [*rows, ["End of export"]]),
    "gzip": (".csv.gz", lambda rows: gzip.compress(text()[1](rows))),
    "workbook": (".xlsx", None),
}


def save(path, rows, way):
    suffix, encode = way
    path = path.with_name(path.name + suffix)
    path.write_bytes(encode(rows)) if encode else workbook(rows, path)
    return path


def save_recordings(folder, way):
    folder.mkdir()
    names = [save(folder / name, rows, way).name for name, rows in RECORDINGS.items()]
    sheet = [SHEET[0], *([name, *row[1:]] for name, row in zip(names, SHEET[1:], strict=True))]
    save(folder / "samples", sheet, text() if way[0].endswith("gz") else way)
    return folder


def essence(dataset):
    samples = [(sample.label, sample.subject) for sample in dataset.samples]
    return dataset.values.tolist(), dataset.columns, dataset.grid, samples, dataset.all_notes()


@pytest.mark.parametrize("way", WAYS)
def test_recordings_and_their_sheet(way, tmp_path):
    clean = read_dataset(save_recordings(tmp_path / "clean", text()))
    assert clean.columns == ("MQ3", "Température °C") and clean.grid.seconds == 6
    assert essence(read_dataset(save_recordings(tmp_path / "saved", WAYS[way]))) == essence(clean)


@pytest.mark.parametrize("way", WAYS)
def test_a_table(way, tmp_path):
    clean = read_dataset(save(tmp_path / "clean", TABLE, text()))
    assert clean.columns == ("f1", "f2", "f3")
    assert essence(read_dataset(save(tmp_path / "saved", TABLE, WAYS[way]))) == essence(clean)


def test_a_zip_with_a_wrapping_folder_and_system_files(tmp_path):
    folder = save_recordings(tmp_path / "data", text())
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("__MACOSX/._p0.csv", "x")
        for path in folder.iterdir():
            archive.write(path, f"export/data/{path.name}")
    assert essence(read_dataset(tmp_path / "data.zip")) == essence(read_dataset(folder))


def test_utf_8_is_never_taken_for_a_code_page(tmp_path):
    rows = [TABLE[0], *([row[0], "décédé", *row[2:]] for row in TABLE[1:])]
    assert read_dataset(save(tmp_path / "t", rows, text())).class_counts == {"décédé": 6}


def test_chinese_labels_in_gbk(tmp_path):
    rows = [
        TABLE[0],
        *([row[0], ["肺癌", "健康对照"][n % 2], *row[2:]] for n, row in enumerate(TABLE[1:])),
    ]
    dataset = read_dataset(save(tmp_path / "t", rows, text(encoding="gbk")))
    assert dataset.class_counts == {"肺癌": 3, "健康对照": 3}


def recording(content):
    return read_recording(File("r.csv", len(content), lambda: content.encode()))


@pytest.mark.parametrize(
    ("content", "sensors", "time"),
    [
        ("1.5 2\n1.25  3\n", ["Channel 1", "Channel 2"], None),
        ("1,5 2,5\n1,25 3,5\n", ["Channel 1", "Channel 2"], None),
        (",a,b\n0,1.5,2\n1,1.25,3\n", ["a", "b"], None),
        ("# a,b\n1.5,2\n1.25,3\n", ["a", "b"], None),
        ("a,b\nV,mV\n1.5,2\n1.25,3\n", ["a", "b"], None),
        ("Time (ms),a,T\n100,1.5,24\n350,1.25,24\n", ["a", "T"], [0, 0.25]),
        ("Date,Time,a\n1/2/24,23:59:59.5,1.5\n2/2/24,00:00:00,1.25\n", ["a"], [0, 0.5]),
        ("NO,Nr\n1.5,1\n1.25,2\n", ["NO"], None),
        ("a,Time since start (min.)\n1.5,1\n1.25,2\n", ["a"], [0, 60]),
        ("unix_time,a\n1700000000000,1.5\n1700000000500,1.25\n", ["a"], [0, 0.5]),
        ("a,label,note\n1.5,1,x\n1.25,1,x\n", ["a"], None),
    ],
)
def test_time_index_and_labels_are_never_sensors(content, sensors, time):
    read = recording(content)
    assert read.sensor_names == sensors and read.values[:, 0].tolist() == [1.5, 1.25]
    assert time is read.time or read.time.tolist() == time


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,oops\n4,5\n", "r.csv, row 3, column b: 'oops' is not a number"),
        ("a,b\n1,2\n3,inf\n", "row 3, column b: 'inf' is no reading"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3: fewer cells"),
        ("a,b,c\n1,5,2,5,3,5\n1,5,2,5,3,5\n", "row 2: 6 cells.*decimal comma"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "row 2, column a: '1,234' may hold"),
        ("a;b\n1.234;2.5\n0,5;3.5\n", "row 3, column a: '0,5' has another decimal mark"),
        (",a,b\n0,1,2\n1,3,1\nTotal,4,3\n", "row 4, column 1: 'Total'"),
        ("a,b\n#DIV/0!,2\n3,4\n5,6\n", "row 2, column a: '#DIV/0!'"),
        ("time,a\n0,1\n,2\n2,3\n", "row 3, column time: no time"),
        ("a,A\n1,2\n3,4\n", "two sensors named"),
        ("phase,a\nsample,1\nbaseline,2\n", "row 3, column phase"),
        ("a,b\n", "no rows"),
        ("\n\n", "empty"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(content, message):
    with pytest.raises(UserError, match=message):
        recording(content)


@given(st.text(alphabet='0123456789,;.\t\n\r "#-eab:', max_size=120))
def test_any_text_is_read_or_explained(content):
    try:
        values = recording(content).values
    except UserError as error:
        assert "r.csv" in str(error)
    else:
        assert values.ndim == 2 and not np.isinf(values).any()


@given(st.lists(st.tuples(*[st.floats(-1e15, 1e15)] * 2), min_size=2, max_size=4))
def test_an_export_reads_back_exactly(rows):
    count = len(rows)
    sensors = (Sensor("=cmd()"), Sensor('a,"b"'))
    original = Recording(
        sensors, np.array(rows), np.arange(count) / 8, np.ones(count, "i1"), Origin.SIMULATED
    )
    exported = recording_csv(original)
    again = recording(exported)
    assert ",'=cmd()," in exported and (again.sensors, again.origin) == (sensors, original.origin)
    for part in ("values", "time", "phase"):
        assert np.array_equal(getattr(again, part), getattr(original, part))
