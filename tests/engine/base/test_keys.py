import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from engine.base import keys
from engine.base.home import Home
from engine.base.key_file import NAMES, KeyFile, KeyFileLost
from tests.signed_in import KEY, RECOVERY_KEY, quick_wraps


def test_a_recovery_key_is_read_however_it_is_typed():
    issued = keys.new_recovery_key()
    sloppy = f" {issued.replace('O', '0').replace('I', '1').replace('-', ' ').lower()}\n"
    assert keys.read_recovery_key(sloppy) == issued != keys.new_recovery_key()


def test_every_single_slip_in_a_recovery_key_is_noticed():
    letters = RECOVERY_KEY.replace("-", "")
    slips = {
        letters[:at] + other + letters[at + 1 :]
        for at in range(32)
        for other in [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ2345679", "", "é"]
    }
    for slip in slips - {letters}:
        with pytest.raises(UserError, match="typing error"):
            keys.read_recovery_key(slip)


@given(st.text(), st.text(max_size=20))
def test_a_wrap_opens_with_its_own_secret_and_context_alone(secret, context):
    with quick_wraps:
        wrapped = json.loads(json.dumps(keys.wrap(KEY, secret, context)))
    assert keys.unwrap(wrapped, secret, context) == KEY and KEY.hex() not in str(wrapped)
    for other in ((secret + "x", context), (secret, context + "x")):
        with pytest.raises(keys.WrongSecret):
            keys.unwrap(wrapped, *other)


@quick_wraps
def test_a_damaged_wrap_is_refused_at_once():
    wrapped = keys.wrap(KEY, "é", "")
    assert keys.unwrap(wrapped, "e\u0301", "") == KEY
    for harm in ({"salt": "zz"}, {"nonce": None}, {"argon2id": keys.COST | {"iterations": 10**9}}):
        with pytest.raises(keys.WrongSecret):
            keys.unwrap(wrapped | harm, "é", "")


def test_either_copy_of_the_key_file_suffices(tmp_path):
    home, (first, spare) = Home(tmp_path), (tmp_path / name for name in NAMES)
    assert KeyFile.load(home) is None
    (file := KeyFile({"key_id": "1"}, {"a": {"name": "张"}})).save(home)
    whole = first.read_bytes()
    for damaged in (b"", b"[]", b"\xff" * 9, whole[:-9], whole.replace(b'"1"', b'"2"')):
        first.write_bytes(damaged)
        assert KeyFile.load(home) == file
    spare.unlink()
    with pytest.raises(KeyFileLost):
        KeyFile.load(home)
    replace(file, accounts={}).save(home)
    first.write_bytes(first.read_bytes().replace(b'"format": 1', b'"format": 2'))
    with pytest.raises(UserError, match="newer"):
        KeyFile.load(home)
