"""From a board's text to its sensors, on a clock of the test's own."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.discovery.listener import Listener
from device.discovery.pattern import fields_of, from_marks
from device.discovery.proposal import Misfit, propose
from device.discovery.tokens import tokens_in
from device.formats import codec_for
from device.formats.lines import checksum
from device.formats.protocol import Frame

BOOT = "\xf0\0\nrst:0x1 (POWERON),boot:0x13\nload:0x3ff0,len:1184\nNose v1.2 ready\n"
UNNAMED = "Sensor 1|Sensor 2|Sensor 3"
# {1} is sensor 1, which sends about 100; {w} is a status that changes, and {n} the frame's number.
BOARDS = {
    "MQ2: {1}\nMQ3: {2}\nMQ7: {3}\n": "MQ2|MQ3|MQ7",
    "MQ-2 = {1} ppm, MQ-135 = {2} ppm\n": "MQ-2|MQ-135",
    "MQ2 {1}\nMQ3 {2}\n": "MQ2|MQ3",
    "MQ2,{1},MQ3,{2}\n": "MQ2|MQ3",
    "Sensor 1: {1}\nSensor 2: {2}\n": "Sensor 1|Sensor 2",
    "CH 1 {1} CH 2 {2}\n": "CH 1|CH 2",
    "adc[0] = {1}\nadc[1] = {2}\n": "adc[0]|adc[1]",
    "1,{1}\n2,{2}\n3,{3}\n": UNNAMED,
    "1:{1:.0f},2:{2:.0f},3:{3:.0f}\n": UNNAMED,
    "{1:.0f}:{2:.0f}:{3:.0f}\n": UNNAMED,
    "{1:.0f}*{2:.0f}*{3:.0f}\n": UNNAMED,
    "({1}, {2}, {3})\r": UNNAMED,
    "{1:9.2f}{2:9.2f}{3:9.2f}\n": UNNAMED,
    "start;{1};{2};{3};\n": UNNAMED,
    "{1},{w},{2},{3},idle\n": UNNAMED,
    "12:00:{n:02} -> {1},{2},{3}\n": UNNAMED,
    "{n}\t{1}\t{2}\t{3}\n": UNNAMED,
    "Reading {n}: {1}, {2}, {3}\n": UNNAMED,
    "\x1b[32mI ({ms}) nose: {1},{2},{3}\x1b[0m\n": UNNAMED,
    "<{1},{2},{3}>": UNNAMED,
    "{1},{2},{3};": UNNAMED,
    "{1}\n{2}\n{3}\n\n": UNNAMED,
    "{1}\n{2}\n{3}\n---\n": UNNAMED,
    "A{1}B{2}C{3}": "A|B|C",
    "MQ2: {1} MQ3: {2} ": "MQ2|MQ3",
    "x,y\n{1},{2}\n": "x|y",
    "MQ2\n{1}\nMQ3\n{2}\n": "MQ2|MQ3",
    "{1} ppm CO\n{2} ppm H2\n": "CO|H2",
    "Left\nRaw: {1}\nRight\nRaw: {2}\n": "Left Raw|Right Raw",
    "Cell 1 (A0) Raw: {1} | {w} | PPM: {2}\nCell 2 (A1) Raw: {3} | {w} | PPM: {4}\n": (
        "Cell 1 (A0) Raw|Cell 1 (A0) PPM|Cell 2 (A1) Raw|Cell 2 (A1) PPM"
    ),
    "{w} | NO2: {1} | C2H5OH: {2}\n": "NO2|C2H5OH",
    "Gas: {1} (Quality: 0)\nT: {2}°C 75.2°F\nfree heap: {9}\n": "Gas|T",
    "--- Sample #{n} ---\nPM2.5: {1} ug/m3\nPM10: {2} ug/m3\n": "PM2.5|PM10",
    "GAS,{1},{2}\nENV,{3},{4}\n": "GAS 1|GAS 2|ENV 1|ENV 2",
    "V: {1} V: {2}\n": "V|V (2)",
    "温度：{1}℃，传感器1：{2}\n": "温度|传感器1",
    '{{"time":{ms},"id":"esp32-01","gas":[{1},{2}]}}\nDEBUG: heap={9}\n': "gas.0|gas.1",
    '{{"H2":{1},"H2":{2}}}': "H2|H2 (2)",
    '{{"name":"MQ2","v":{1}}}\n{{"name":"MQ3","v":{2}}}\n': "name MQ2 v|name MQ3 v",
    '{{\n "mq2": {1},\n "mq3": {2}\n}}\n': "mq2|mq3",
}


def frames(form, count, seed=0):
    rng = random.Random(seed)
    for n in range(count):
        values = [round(100 * k + 9 * rng.random(), 2) for k in range(10)]
        yield form.format(*values, n=n, ms=1000 * n + 35, w=rng.choice(["Clear", "GAS"]))


def follow(seconds):
    """What is heard after each second's text."""
    listener = Listener(0)
    for second, text in enumerate(seconds, 1):
        listener.feed(text.replace("\n", "\r\n").encode(), second)
        yield listener.heard


def readings(heard):
    fields = heard.proposal.wire.fields
    return {s.name: heard.values[fields.index(s.field)] // 100 for s in heard.uses.sensors}


@pytest.mark.parametrize(("form", "names"), BOARDS.items())
def test_each_sensor_once_under_its_own_name_and_never_a_wrong_tick(form, names):
    settled = [heard for heard in follow([BOOT, *frames(form, 12)]) if heard.is_settled]
    wanted = [(name, k) for k, name in enumerate(names.split("|"), 1)]
    assert settled and all(list(readings(heard).items()) == wanted for heard in settled)
    assert settled[-1].rate_hz == 1


@pytest.mark.parametrize(
    "warming", ["Heating: {} seconds to go\n", "还剩 0 分 {} 秒\n", "{}\n", "T-{} s of 20\n", "."]
)
def test_a_countdown_gets_no_tick_and_the_header_after_it_names_the_sensors(warming):
    seconds = [*map(warming.format, range(15, 0, -1)), "\nms,MQ2,Temp (°C)\n"]
    heard = list(follow([*seconds, *frames("{ms},{1},{2}\n", 9)]))
    assert not any(each.is_settled for each in heard[:17]) and heard[-1].is_settled
    assert readings(heard[-1]) == {"MQ2": 1, "Temp (°C)": 2} and heard[-1].boot_seconds == 17
    assert (heard[-1].uses.clock, heard[-1].uses.clock_hz) == ("ms", 1000)
    assert [sensor.climate for sensor in heard[-1].uses.sensors] == [False, True]


def test_a_frame_does_not_depend_on_a_countdown_within_it():
    lines = [f"Ready in about {9 - n} s\n" * (n < 9) for n in range(14)]
    heard = list(follow(map(str.__add__, lines, frames("a: {1}\nb: {2}\n", 14), strict=True)))
    assert all(each.is_settled and readings(each) == {"a": 1, "b": 2} for each in heard[6:])


def test_a_proposal_gives_way_when_the_stream_changes():
    heard = list(follow([*frames("R0={1} R1={2}\n", 8), *frames("x={1} y={2} z={3}\n", 8)]))
    assert heard[7].is_settled and not heard[10].is_settled
    assert heard[-1].is_settled and readings(heard[-1]) == {"x": 1, "y": 2, "z": 3}


def test_a_status_word_that_was_never_seen_costs_no_frame():
    wire = propose(b"a: 1 Clear b: 2\tClear\n" * 5).wire
    assert codec_for(wire).feed(b"\na: 7 GAS FOUND b: 8\tALARM 2\n") == [Frame([7, 8])]


def test_sensors_that_nothing_tells_apart_get_no_proposal():
    heard = list(follow(frames("{1}\n{2}\n{3}\n", 12)))
    assert not any(each.is_settled for each in heard) and "take turns" in heard[-1].misfit


@pytest.mark.parametrize("covered", ["$NOSE,1.5,2", "NOSE,1.5,2"])
def test_a_checksum_with_or_without_its_dollar_and_one_that_fails(covered):
    line = b"$NOSE,1.5,2*%02X\r\n" % checksum(covered.encode())
    assert codec_for(propose(line * 5).wire).feed(line * 2) == [Frame([1.5, 2])]
    with pytest.raises(Misfit, match="fail their checksum"):
        propose(line.replace(b"5,", b"7,") * 5)


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("1,5;2,25", [1.5, 2.25]),
        ("MQ2 raw: 5 MQ3 raw: 3,5 Temp: 24C", [5, 3.5, 24]),
        ("DATA:512,498", [512, 498]),
        ("a=-2e3 b=0x1F c=.5", [-2000, 31, 0.5]),
        ("417", [417]),
    ],
)
def test_numbers_as_firmware_spells_them(line, values):
    data = f"{line}\n".encode() * 5
    assert codec_for(propose(data).wire).feed(data)[-1] == Frame(values)


def test_marked_numbers_are_the_format():
    texts = ["Unit 7 says 12 of 300", "junk", "and also 5.5"] * 3
    marks = {(3, tokens_in(texts[3])[1]), (5, tokens_in(texts[5])[0])}
    proposal = from_marks(texts, marks, "")
    (frame,) = codec_for(proposal.wire).feed(b"\nUnit 7 says 13 of 301\nother\nand also 6.5\n")
    by_name = dict(zip(proposal.wire.fields, frame.values, strict=True))
    assert [by_name[name] for name in by_name if name not in proposal.asides] == [13, 6.5]


def test_a_typed_pattern_names_its_fields():
    assert fields_of("MQ2: {} ppm\nT={}, H={}") == ("MQ2", "T", "H")
    assert fields_of("start;{};{}") == ("1", "2")


@given(st.text("ab12 ,.:;=*-(){}[]\t\n$°", max_size=30), st.integers(0, 9))
def test_whatever_is_proposed_reads_the_stream_that_it_came_from(form, seed):
    form = form.replace("{", "{{").replace("}", "}}").replace("1", "{1}") + "\n"
    heard = list(follow(frames(form, 8, seed)))[-1]
    assert not heard.proposal or len(heard.values) == len(heard.proposal.wire.fields)
