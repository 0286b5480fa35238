"""`breathprint simulate`."""

import time
from argparse import Namespace
from contextlib import suppress

from device.far_end import SocketEnd
from device.simulator import Simulator
from device.sources import Replay, Synthetic
from engine.cohort import CANCERS, CONTROLS, write_cohort
from engine.datasets.files import File
from engine.datasets.recording_file import read_recording


def run(arguments: Namespace) -> None:
    if arguments.what == "cohort":
        write_cohort(arguments.folder, arguments.effect, arguments.seed)
        print(f"Wrote {CANCERS + CONTROLS} simulated recordings to {arguments.folder}")
        return
    source = Replay(read_recording(File.at(arguments.replay))) if arguments.replay else Synthetic()
    end = SocketEnd() if arguments.socket else None
    with Simulator(source, arguments.speed, end) as simulator, suppress(KeyboardInterrupt):
        print(simulator.port, flush=True)
        while True:
            time.sleep(1)
