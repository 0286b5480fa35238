"""`listen`, on a real port."""

import json
import threading
from contextlib import closing

import pytest

from cli.dispatch import run_command
from cli.parser import parse
from device.discovery import listener
from device.profile import load_profile
from device.simulator.virtual_port import NativeEnd
from engine.base.home import Home


@pytest.fixture
def listen(monkeypatch, capsys):
    def run(text, *options):
        def play():
            while not over.wait(0.05):
                end.send(text)

        with closing(NativeEnd()) as end:
            (board := threading.Thread(target=play)).start()
            status = run_command(parse(["listen", "--port", end.port, *options]))
            over.set()
            board.join()
        return status, *capsys.readouterr()

    over = threading.Event()
    monkeypatch.setattr(listener, "SETTLING_SECONDS", 0.1)
    return run


def test_it_tells_the_sensors_and_saves_their_profile(listen):
    status, out, _ = listen(b"MQ2: 101\r\nMQ3: nan\r\n", "--save", "Room 2")
    told = json.loads(out)
    assert (status, told["sensors"], told["last"]) == (0, ["MQ2", "MQ3"], [101, None])
    assert load_profile("Room 2", Home.locate().profiles).rate_hz == told["rate_hz"] > 2


def test_text_without_readings_is_quoted(listen):
    status, out, err = listen(b"No sensor found\r\n", "--seconds", "0.7")
    assert (status, out) == (2, "") and "No sensor found" in err
