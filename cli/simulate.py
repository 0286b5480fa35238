"""`breathprint simulate`."""

import sys
import time
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from cli.dispatch import tell
from device.errors import UserError
from device.messages import Message
from device.profile import Phase, load_profile
from device.simulator.examples import in_style
from device.simulator.simulator import Simulator
from device.simulator.sources import Replay, Source, Synthetic
from device.simulator.virtual_port import SocketEnd
from engine.datasets.io.files import File
from engine.datasets.io.recording_file import read_recording
from engine.lab.simulated_cohort import CANCERS, CONTROLS, write_cohort


def run(arguments: Namespace) -> None:
    if arguments.what == "cohort":
        write_cohort(arguments.folder, arguments.effect, arguments.seed)
        print(Message("cli.cohort_written", count=CANCERS + CONTROLS, folder=arguments.folder))
        return
    source = _source(arguments)
    end = SocketEnd() if arguments.socket else None
    with Simulator(source, arguments.speed, end) as simulator, suppress(KeyboardInterrupt):
        print(simulator.port, flush=True)
        if not source.profile.commands.sample:
            tell(Message("cli.no_valve"))
            for _ in sys.stdin:
                simulator.enter(None if simulator.phase else Phase.SAMPLE)
        while True:
            time.sleep(1)


def _source(arguments: Namespace) -> Source:
    if arguments.replay:
        if arguments.format != "own" or arguments.rate:
            raise UserError(Message("cli.replay_options"))
        return Replay(read_recording(File.at(arguments.replay)))
    profile = load_profile()
    if arguments.rate:
        profile = replace(profile, rate_hz=arguments.rate, clock_hz=None)
    profile = in_style(profile, arguments.format)
    if arguments.speed != 1 and not profile.wire.clock:
        raise UserError(Message("cli.format_has_no_clock", format=arguments.format))
    return Synthetic(profile=profile)
