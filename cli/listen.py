"""`breathprint listen`."""

import json
import math
import time
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from cli.dispatch import tell
from device.discovery.listener import Heard
from device.discovery.probe import Attempt, Probe
from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.lab.profiles import save_profile

_SILENT_SECONDS, _LONGEST_SECONDS, _SETTLING_SECONDS = 30, 180, 12


def _wait(probe: Probe, seconds: float | None) -> Heard:
    """A proposal that stands when the time is up gets a little longer, to settle."""
    began, said = time.monotonic(), ""
    while probe.is_running:
        heard, waited = probe.heard, time.monotonic() - began
        limit = seconds or (_LONGEST_SECONDS if heard.is_text else _SILENT_SECONDS)
        if heard.is_settled and waited >= (seconds or 0):
            return heard
        if waited > limit + _SETTLING_SECONDS * bool(heard.proposal) or (
            heard.misfit and not seconds and waited > _SETTLING_SECONDS
        ):
            raise UserError(_why_not(heard))
        if not heard.proposal and waited > 3 and heard.last_words not in ("", said):
            tell(said := heard.last_words)
        time.sleep(0.05)
    raise UserError(probe.problem)


def _why_not(heard: Heard) -> str:
    if heard.misfit:
        return heard.misfit
    if not heard.data:
        return Message("discovery.nothing_arrives")
    if not heard.is_text:
        return Message("discovery.no_frames")
    return Message("discovery.no_readings", words=heard.last_words)


def run(arguments: Namespace) -> None:
    with closing(Probe(arguments.port, Attempt())) as probe:
        heard = _wait(probe, arguments.seconds)
        settings = replace(probe.attempt.port, baud=probe.baud)
    try:
        profile = heard.profile(arguments.save or "Proposed", settings)
    except ValueError as error:
        raise UserError(Message("discovery.no_profile", cause=error)) from error
    last = [float(heard.values[profile.wire.fields.index(s.field)]) for s in profile.sensors]
    told = {
        "sensors": [sensor.name for sensor in profile.sensors],
        "rate_hz": profile.rate_hz,
        "last": [None if math.isnan(value) else value for value in last],
        "baud": profile.port.baud,
    }
    if arguments.save:
        told["profile"] = save_profile(Home.locate(), profile)
    print(json.dumps(told, ensure_ascii=False))
