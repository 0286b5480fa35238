import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from device.profile import load_profile
from device.protocol import MAX_LINE_BYTES, Announcement, Confirmation, Frame, LineSplitter, decode
from device.recording import Origin

frames = st.builds(
    Frame,
    st.integers(0, 2**32),
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=13),
)


def messages(chunks):
    splitter = LineSplitter()
    return [decode(line) for chunk in chunks for line in splitter.feed(chunk)]


@given(st.lists(frames, max_size=8), st.lists(st.integers(0, 2000)))
def test_any_chunking_gives_the_frames_that_were_sent(sent, cuts):
    stream = b"".join(frame.encode() for frame in sent)
    assert messages(stream[a:b] for a, b in pairwise([0, *sorted(cuts), None])) == sent


@given(st.binary(max_size=300), frames)
def test_the_line_after_any_garbage_is_read(garbage, frame):
    assert messages([garbage, b"\n", frame.encode()])[-1] == frame


def test_an_endless_line_is_dropped_whole():
    chunks = [b"7" * MAX_LINE_BYTES] * 50 + [b",1.0\n", b"8,2.0\n"]
    assert messages(chunks) == [Frame(8, [2.0])]


def test_the_lines_in_the_manual():
    assert decode(b"41,1.902,0.35,24.1") == Frame(41, [1.902, 0.35, 24.1])
    assert decode(b"41,1.902,0.35,24.1*0C") == Frame(41, [1.902, 0.35, 24.1])
    assert decode(b"41,1.903,0.35,24.1*0C") is None
    assert decode(b"OK SAMPLE") == Confirmation("SAMPLE")
    assert decode(b"# warming up") is None


def test_a_failed_reading_is_missing_and_the_rest_is_kept():
    values = decode(b"1,,nan,inf,2.5").values
    assert all(map(math.isnan, values[:3])) and values[3] == 2.5


def test_no_announcement_can_claim_to_be_a_real_instrument():
    line = Announcement(Origin.MEASURED, load_profile()).encode().strip()
    assert decode(line) == Announcement(Origin.SIMULATED, load_profile())


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "Expecting"), ('{"format": 2}', "format"), ('{"format": 1, "name": "x"}', "rate_hz")],
)
def test_a_bad_profile_names_its_fault(tmp_path, content, cause):
    (tmp_path / "mine.json").write_text(content)
    with pytest.raises(UserError, match=cause):
        load_profile("mine", tmp_path)
