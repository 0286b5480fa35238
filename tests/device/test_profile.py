import json

import pytest

from device.errors import UserError
from device.formats.protocol import Announcement
from device.profile import load_profile, profile_text
from device.recording import Origin
from device.simulator.examples import STYLES, in_style
from device.wire import command_bytes


@pytest.mark.parametrize("style", STYLES)
def test_a_profile_survives_its_file(style, tmp_path):
    profile = in_style(load_profile(), style)
    (tmp_path / "mine.json").write_text(profile_text(profile), "utf-8")
    assert load_profile("mine", tmp_path) == profile


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "format"),
        ({"rate_hz": "fast"}, "not supported"),
        ({"rate_hz": 2000, "purge_seconds": 20000}, "at most 50,000,000"),
        ({"wire": {"kind": "morse"}}, "morse"),
        ({"wire": {"fields": ["#", "x"]}}, "no field 'CO-B4'"),
        ({"wire": {"kind": "binary", "header": "zz"}}, "hex"),
        ({"commands": {"start": "go\\q"}}, "escape"),
        ({"commands": {"start": 5}}, "not a valid"),
        ({"sensors": [{"name": "a", "scale": 0}]}, "scale"),
    ],
)
def test_a_bad_profile_names_its_fault(tmp_path, change, cause):
    (tmp_path / "mine.json").write_text(json.dumps(load_profile().to_dict() | change))
    with pytest.raises(UserError, match=cause):
        load_profile("mine", tmp_path)


def test_commands_as_text_or_hex():
    assert command_bytes(r"go\x55\\n\r\n") == b"goU\\n\r\n"
    assert command_bytes("hex 55 AA 0x01") == b"\x55\xaa\x01"


def test_no_announcement_can_claim_to_be_a_real_instrument():
    line = Announcement(Origin.MEASURED, load_profile()).encode().strip()
    assert Announcement.decode(line) == Announcement(Origin.SIMULATED, load_profile())
