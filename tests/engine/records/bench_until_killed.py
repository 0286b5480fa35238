"""Runs hurried tests for ever, and prints what it has been told of each."""

import hashlib
import sys
from contextlib import closing
from pathlib import Path

from device.errors import UserError
from device.link.journal import Conditions
from device.link.link import Link
from device.profile import load_profile
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from engine.base.home import Home
from engine.base.key_file import KeyFile
from engine.base.keys import wrap_for_recovery
from engine.lab.bench_state import Start
from engine.lab.lab import Lab
from engine.records.patient import Consent, Patient
from tests.signed_in import KEY, RECOVERY_KEY, quick_wraps


@quick_wraps
def encrypted(demo):
    """Only the demo takes the simulator's tests, so it is given a lab's key."""
    if not KeyFile.load(demo.home):
        KeyFile(wrap_for_recovery(KEY, RECOVERY_KEY)).save(demo.home)
    demo.connection.unlock(KEY)
    return demo


def encrypted_demo(folder):
    return encrypted(Lab(Home(folder, demo=True)))


if __name__ == "__main__":
    station = encrypted_demo(Path(sys.argv[1]))
    station.connection.typed_passwords = {sys.argv[2]: sys.argv[3]}
    with Simulator(Synthetic(), speed=1e4) as far, closing(Link(far.port, load_profile())) as link:
        link.settled.wait()
        print("ready", flush=True)
        while True:
            try:
                outcome = station.bench.run(
                    Start(link, Patient("A", consent=Consent.GIVEN, id=""), Conditions())
                )
            except UserError as error:
                print("refused", error, flush=True)
                break
            digest = hashlib.sha256(outcome.recording.values.tobytes()).hexdigest()
            print("kept" if outcome.why_unfiled else "saved", outcome.test.id, digest, flush=True)
