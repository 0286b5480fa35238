"""Files as instruments, terminals and other programs lay them out give the right readings."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import Question, UserError
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.io.files import File
from engine.datasets.io.layout import Layout
from engine.datasets.io.recording_file import read_recording
from engine.datasets.many_files import UnreadableFiles
from engine.datasets.reader import read_dataset

rng = np.random.default_rng(0)
NAMES, CHANNELS = ["MQ2", "MQ3", "MQ7"], ["Channel 1", "Channel 2", "Channel 3"]
VALUES = (rng.normal(0, 2, (12, 3)) + np.array([510, 720, 330])).round(2)
SECONDS = (np.arange(12) / 2).tolist()


def lines(form, values=VALUES):
    return [
        form.format(*row, t=n / 2, ms=500 * n, at=f"10:00:{n / 2:06.3f}")
        for n, row in enumerate(values.tolist())
    ]


def recording(rows, name="r.csv", notes=None, layout=None):
    content = "\r\n".join(rows).encode()
    said = [] if notes is None else notes
    return read_recording(File(name, len(content), lambda: content), said.append, layout)


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def labview(x_columns, *segments, separator="\t", decimal="."):
    rows = ["LabVIEW Measurement|", "Separator|Tab", f"Decimal_Separator|{decimal}"]
    rows += [f"X_Columns|{x_columns}", "***End_of_Header***|"]
    head = "X_Value|MQ2|MQ3|MQ7|Comment"
    if x_columns == "Multi":
        head = "X_Value|MQ2|X_Value|MQ3|X_Value|MQ7|Comment"
    for start, body in segments:
        rows += ["|", "Channels|3||", "Date|2024/02/01", f"Time|10:00:0{start}.000000000000001"]
        rows += ["***Start_Special***", "1|2|3|4", "***End_Special***", "X0|0.0|0.0|0.0|"]
        rows += ["Delta_X|0.5|0.5|0.5|", "***End_of_Header***|||", head]
        rows += [f"{body[0]}|valve open", *body[1:]]
    return [row.replace("|", separator).replace(".", decimal) for row in rows]


PLAIN = lines("{},{},{}")
PUTTY = "=~=~=~=~=~= PuTTY log 2024.02.01 10:00:00 =~=~=~=~=~="
BOOT = ["rst:0x1 (POWERON_RESET),boot:0x13", 'Nose "v2', "Warming up, please, wait..."]
SAVED = {
    "tagged header": (
        ["#base|2024,1,2,3", "#header:time,MQ2,MQ3,MQ7", *lines("{t},{},{},{}")], NAMES, SECONDS,
    ),
    "header behind a hash": (["#MQ2,MQ3,MQ7", "#V,V,V", *PLAIN], NAMES, None),
    "gnuplot": (["# run 4", "# time MQ2 MQ3 MQ7", *lines("{t} {} {} {}")], NAMES, SECONDS),
    "MATLAB": (["% MQ2 MQ3 MQ7", *lines("{} {} {}")], NAMES, None),
    "listed columns": (["# Columns: MQ2, MQ3, MQ7", *lines("{}\t{}\t{}")], NAMES, None),
    "only a remark": (["# first try", *PLAIN], CHANNELS, None),
    "one X": (labview("One", (0, lines("{t}|{}|{}|{}"))), NAMES, SECONDS),
    "no X": (labview("No", (0, lines("|{}|{}|{}")), decimal=","), NAMES, SECONDS),
    "an X each": (
        labview("Multi", (0, lines("{t}|{}|{t}|{}|{t}|{}")), separator=","), NAMES, SECONDS,
    ),
    "segments": (
        labview("No", (0, lines("|{}|{}|{}")[:6]), (4, lines("|{}|{}|{}")[6:])),
        NAMES, [t + (t >= 3) for t in SECONDS],
    ),
    "PuTTY": (
        [PUTTY, *BOOT, "MQ2,MQ3,MQ7", *PLAIN[:4], "51", "Pump on", *PLAIN[4:], "510.2,720.1,3"],
        NAMES, None,
    ),
    "begun within a number": ([PUTTY, "0.5,720.1,330.2", *PLAIN], CHANNELS, None),
    "stale lines": ([PUTTY, "0.1,330.2", PLAIN[3], *BOOT, "MQ2,MQ3,MQ7", *PLAIN], NAMES, None),
    "no banner": ([*BOOT, "MQ2,MQ3,MQ7", *PLAIN[:6], "Pump on", *PLAIN[6:]], NAMES, None),
    "a cut first line": (["0.1,330.2", *PLAIN], CHANNELS, None),
    "prefixed": ([PUTTY, *lines("start;{};{};{}")], CHANNELS, None),
    "Arduino": (["09:59:58.000 -> MQ2 MQ3 MQ7", *lines("{at} -> {} {} {}")], NAMES, SECONDS),
    "Tera Term": (lines("[2024-02-01 {at}] {},{},{}"), CHANNELS, SECONDS),
    "a stamp and a tab": (lines("{at}\t{},{},{}"), CHANNELS, SECONDS),
    "a counter before labels": (lines("{ms},MQ2:{},MQ3:{},MQ7:{}"), NAMES, None),
    "only LabVIEW's names": (
        ["X_Value\tMQ2\tMQ3\tMQ7\tComment", *lines("{t}\t{}\t{}\t{}")], NAMES, SECONDS,
    ),
    "labelled": (["3: 720, MQ7: 331", *lines("MQ2: {}, MQ3: {}, MQ7: {}")], NAMES, None),
    "labelled with units": (
        ["Ro = 10", *lines("{at} -> MQ2:{}ppm MQ3 = {} mV MQ7:{}")], NAMES, SECONDS,
    ),
    "a line for each label": (lines("MQ2: {}\nMQ3: {}\nMQ7: {}\n-----"), NAMES, None),
    "keys": (lines("millis={ms},MQ2={},MQ3={},MQ7={}\nDEBUG: fan ok"), NAMES, SECONDS),
    "JSON": (lines('{{"MQ2": {}, "MQ3": {}, "MQ7": {}}}'), NAMES, None),
    "units": (["time,MQ2,MQ3,MQ7", *lines("{ms} ms,{} kΩ,{}%,{} °C")], NAMES, SECONDS),
    "a row per sensor": ([" ".join(map(str, row)) for row in VALUES.T], CHANNELS, None),
    "a named row per sensor": (
        [",".join(map(str, row)) for row in np.c_[["time", *NAMES], np.c_[SECONDS, VALUES].T]],
        NAMES, SECONDS,
    ),
    "a row per reading": (
        ["time,sensor,value", *lines("{t},MQ2,{}\n{t},MQ3,{}\n{t},MQ7,{}")], NAMES, SECONDS,
    ),
    "newest first": (["time,MQ2,MQ3,MQ7", *lines("{t},{},{},{}")[::-1]], NAMES, SECONDS),
    "an unnamed time of day": (lines("{at},{},{},{}"), CHANNELS, SECONDS),
    "a clock that restarts": ([f"{n % 7}0,{row}" for n, row in enumerate(PLAIN)], CHANNELS, None),
    "a coarse clock": (
        ["time,MQ2,MQ3,MQ7", *(f"{(n + 1) // 2},{row}" for n, row in enumerate(PLAIN))],
        NAMES, SECONDS,
    ),
    "a spreadsheet's dates": (
        ["time,MQ2,MQ3,MQ7", *(f"{45000.4 + n / 172800},{row}" for n, row in enumerate(PLAIN))],
        NAMES, SECONDS,
    ),
    "semicolons in cells": (["MQ2,MQ3,MQ7,note", *lines("{},{},{},fan; pump")], NAMES, None),
}  # fmt: skip


@pytest.mark.parametrize("way", SAVED)
def test_a_recording_is_read_alike_alone_and_for_a_model(way, tmp_path):
    rows, names, seconds = SAVED[way]
    read = recording(rows)
    assert read.sensor_names == names and read.values.tolist() == VALUES.tolist()
    assert seconds is read.time or read.time.tolist() == seconds
    dataset = read_dataset(save(tmp_path / "r.csv", rows))
    assert (dataset.kind, list(dataset.columns)) == (Kind.RECORDINGS, names)
    np.testing.assert_allclose(dataset.values[0, 1], VALUES[0], rtol=1e-6)


@given(
    st.lists(
        st.sampled_from([row for rows, *_ in SAVED.values() for row in rows[:14]]), max_size=25
    )
)
def test_any_mixture_of_such_lines_is_read_or_explained(rows):
    try:
        read = recording(rows)
    except UserError as error:
        assert "r.csv" in str(error)
    else:
        assert read.time is None or (np.diff(read.time) > 0).all()


@pytest.mark.parametrize("details", [0, 15, 38, 39, 70])
def test_a_long_file_is_read_below_any_number_of_details(details):
    above = [f"Setting {n},on" for n in range(details)]
    read = recording([*above, "MQ2,MQ3,MQ7", *PLAIN * 20])
    assert read.sensor_names == NAMES and read.values.tolist() == VALUES.tolist() * 20


def test_a_repeated_stamp_keeps_the_clock_and_its_gaps():
    stamps = [0, 1, 2, 2, 4, 5, 5, 20, 21, 22, 23, 24]
    read = recording(["time,a,b,c", *map("{},{}".format, stamps, PLAIN, strict=True)])
    assert read.time.tolist() == [0, 1, 2, 3, 4, 5, 6, 20, 21, 22, 23, 24]


def test_thousands_may_be_set_off_by_a_space_or_an_apostrophe():
    read = recording(["a;b", "1\xa0719,5;2'000", "999,5;1\u202f000"])
    assert read.values.tolist() == [[1719.5, 2000], [999.5, 1000]]


def test_prefixes_are_converted_within_a_column_and_refused_between_files(tmp_path):
    read = recording(["a,b", "900 kOhm,1", "950 kOhm,2", "1.5 MOhm,1"])
    assert read.values[:, 0].tolist() == [900, 950, 1500] and read.sensors[0].unit == "kOhm"
    for name, unit in (("x", "kΩ"), ("y", "Ohm")):
        save(tmp_path / f"{name}.csv", ["a,b,c", *lines(f"{{}} {unit},{{}},{{}}")])
    with pytest.raises(UserError, match=r"a is in kΩ in x\.csv, but in Ohm in y\.csv"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a;b", "1,5;2,5", "1,5;0.20.2075", "1,5;2,5"], "row 3, column b: '0.20.2075' is not a n"),
        (["a;b", "1,5;2,5", "1,5;2.x", "1,5;2,5"], "'2.x' is not a number"),
        (["a,b", "1 V,2", "1 V,3", "2 ppm,1"], "row 4, column a: '2 ppm' has another unit"),
        (labview("One", (0, ["0|1|2|3", "1|1|x|3"])), "row 18, column MQ3: 'x' is not a number"),
        (["time,a,b,c", *lines("{at},{},{},{}"), "Total,1,2,3"], "row 14, column time: no time"),
        ([PUTTY, *BOOT], "no lines of readings"),
        ([PUTTY, *PLAIN, *lines("{},{}")], "too many lines have other values"),
    ],
)
def test_the_true_cause_is_named(rows, message):
    with pytest.raises(UserError, match=message):
        recording(rows)


def bosch(cycles, pause=0):
    columns = ["Sensor Index", "Time Since PowerOn", "Temperature", "Resistance Gassensor"]
    columns += ["Heater Profile Step Index", "Error Code"]
    block = [
        [sensor, 3000 * cycle + 900 * step + 20 * sensor + pause * (cycle // 3), 20 + cycle,
         1000 * sensor + 100 * step + cycle, step, int((cycle, step, sensor) == (2, 1, 0))]
        for cycle in range(cycles) for step in range(3) for sensor in range(2)
    ]  # fmt: skip
    block = [[*row[:3], 0, *row[4:]] if row[-1] else row for row in block]
    body = {"dataColumns": [{"name": name} for name in columns], "dataBlock": block}
    return json.dumps({"rawDataBody": body}, indent=1).split("\n")


def test_a_bosch_board_gives_a_channel_for_each_sensor_and_heater_step():
    read = recording(bosch(5), "r.bmerawdata")
    assert read.sensor_names[4:] == ["Sensor 1 step 1", "Sensor 1 step 2", "Temperature"]
    levels = [0, 100, 200, 1000, 1100, 1200, 20]
    assert read.values.tolist() == np.add.outer(range(5), levels).tolist()
    assert read.time.tolist() == [0, 3, 6, 9, 12]
    assert recording(bosch(9, pause=18_000), "r.bmerawdata").time is None
    with pytest.raises(UserError, match="breaks off at line 50"):
        recording(bosch(5)[:50], "r.bmerawdata")


def samples_in_columns(title, *more):
    return [
        "Name,p1,p2,p3,p4,p5,p6",
        f"{title},ill,ill,ill,well,well,well",
        *more,
        "acetone,1.5,2,3,4,5,6",
        "C2,7,8,9,10,11,12",
        "C3,6,5,4,3,2,1",
    ]


def test_a_table_with_its_samples_in_columns(tmp_path):
    path = save(tmp_path / "t.csv", samples_in_columns("Group", "Age,50,61,72,43,54,65"))
    dataset = read_dataset(path)
    assert dataset.columns == ("acetone", "C2", "C3") and dataset.values[0].tolist() == [1.5, 7, 6]
    assert [(s.name, s.label) for s in dataset.samples[2:4]] == [("p3", "ill"), ("p4", "well")]
    with pytest.raises(UserError, match="row C1, column 3: 'x'"):
        read_dataset(save(path, samples_in_columns("Label", "C1,1,x,3,4,5,6")))
    with pytest.raises(Question, match="--features"):
        read_dataset(save(path, samples_in_columns("Label", "stage,2,1,2,0,0,0")))
    with pytest.raises(Question, match="--layout"):
        read_dataset(save(path, samples_in_columns("Outcome")))
    for answer in (ImportOptions(layout=Layout.TRANSPOSED), ImportOptions(label="Outcome")):
        assert read_dataset(path, answer).class_counts == {"ill": 3, "well": 3}


def test_a_class_named_disease_does_not_turn_a_table(tmp_path):
    rows = ["label,f1,f2,f3,f4,f5", "disease,1,1,0,0,1", "well,1,0,0,0,1", "well,0,1,1,0,1"]
    assert read_dataset(save(tmp_path / "t.csv", rows)).class_counts == {"disease": 1, "well": 2}


def test_a_block_of_numbers_that_could_be_either_way_is_asked_about():
    values = rng.normal(size=(8, 30))
    rows = [",".join(map(str, row)) for row in values]
    with pytest.raises(Question, match="8 rows and 30 columns"):
        recording(rows)
    assert recording(rows, layout=Layout.USUAL).values.tolist() == values.tolist()
    assert recording(rows, layout=Layout.TRANSPOSED).values.tolist() == values.T.tolist()


def test_unlabelled_spectra_are_not_taken_for_sensors(tmp_path):
    rows = [["sample", *range(500, 700)], *([f"s{n}", *[100 * n] * 200] for n in range(3))]
    dataset = read_dataset(save(tmp_path / "t.csv", [",".join(map(str, row)) for row in rows]))
    assert (dataset.kind, dataset.values.shape) == (Kind.SPECTRA, (3, 200))


BESIDE = lines("{},{},{},{},{},{}", np.c_[VALUES, VALUES + 50])


@pytest.mark.parametrize(
    ("header", "second"),
    [
        (["MQ2,MQ3,MQ7,MQ2,MQ3,MQ7"], "2"),
        (["MQ2,MQ3,MQ7,MQ2.1,MQ3.1,MQ7.1"], "2"),
        (["A,A,A,B,B,B", "MQ2,MQ3,MQ7,MQ2,MQ3,MQ7"], "2"),
    ],
)
def test_recordings_side_by_side(header, second, tmp_path):
    dataset = read_dataset(save(tmp_path / "r.csv", [*header, *BESIDE]))
    assert list(dataset.columns) == NAMES and dataset.samples[1].name == f"r.csv:{second}"
    np.testing.assert_allclose(dataset.values[:, 1:], [VALUES, VALUES + 50], rtol=1e-6)


def test_paired_names_are_recordings_only_if_they_differ_between_files(tmp_path):
    def write(path, *people):
        header = ",".join(f"{name}_{person}" for person in people for name in NAMES)
        return save(path, [header, *BESIDE])

    path = write(tmp_path / "ill.csv", "P1", "P2")
    with pytest.raises(Question, match="side by side"):
        read_dataset(path)
    assert read_dataset(path, ImportOptions(layout=Layout.USUAL)).values.shape == (1, 13, 6)
    assert read_dataset(path, ImportOptions(layout=Layout.SIDE_BY_SIDE)).values.shape == (2, 13, 3)
    write(tmp_path / "well.csv", "P1", "P2")
    assert read_dataset(tmp_path).values.shape == (2, 13, 6)
    write(tmp_path / "well.csv", "P3", "P4")
    dataset = read_dataset(tmp_path)
    assert dataset.class_counts == {"ill": 2, "well": 2} and dataset.subject_count == 4


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("tea1 tea2 Tea10 wine1 wine2", {"tea": 3, "wine": 2}),
        ("P1_ill_raw P2_ill_raw P3_well_raw P4_well_raw", {"ill": 2, "well": 2}),
        ("green_tea_1 green_tea_2 beer_1 beer_2", {"beer": 2, "green tea": 2}),
        ("CO_1 CO_2 CO2_1 CO2_2 NO_1 NO_2", {"CO": 2, "CO2": 2, "NO": 2}),
        ("茶1 茶2 酒1 酒2", {"茶": 2, "酒": 2}),
        ("P1_a P1_b P2_a P2_b", {}),
        ("day1_1 day1_2 day2_1 day2_2", {}),
        ("tea_hot tea_cold beer_hot beer_cold", {}),
    ],
)
def test_classes_in_the_names_of_files(names, classes, tmp_path):
    for name in names.split():
        save(tmp_path / f"{name}.csv", PLAIN)
    assert read_dataset(tmp_path).class_counts == classes
    if not classes:
        chosen = read_dataset(tmp_path, ImportOptions(label="name part 2"))
        assert list(chosen.class_counts.values()) == [2, 2]


def test_all_bad_files_are_named_and_can_be_left_out(tmp_path):
    bad = [f"bad{n}.csv" for n in range(10)]
    for name in bad[1:]:
        save(tmp_path / name, ["a,b,c", *PLAIN, "1,oops,3", *PLAIN] if "1" not in name else [])
    for name in ("x.csv", "y.csv"):
        save(tmp_path / name, ["a,b,c", *PLAIN])
    save(tmp_path / "samples.csv", ["file,label", *(f"{n},ill" for n in [*bad, "x.csv", "y.csv"])])
    with pytest.raises(UnreadableFiles, match=r"(?s)no file 'bad0.*empty.*'oops'.*--skip") as error:
        read_dataset(tmp_path)
    dataset = read_dataset(tmp_path, ImportOptions(skip_unreadable=True))
    assert [sample.name for sample in dataset.samples] == ["x.csv", "y.csv"]
    assert all(name in str(error.value) and name in dataset.all_notes()[0] for name in bad)


def test_classes_without_a_title_are_not_taken_for_units(tmp_path):
    path = save(tmp_path / "t.csv", ["a,b,c,d", "ill,ill,well,well", *lines("{},{},{},7")])
    with pytest.raises(Question, match="the row of ill and well looks like classes"):
        read_dataset(path)
    assert len(read_dataset(path, ImportOptions(kind=Kind.RECORDINGS))) == 1
