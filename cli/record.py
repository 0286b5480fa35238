"""`breathprint record`."""

__lazy_modules__ = ["engine.models.storage"]

import os
import sys
import threading
from argparse import Namespace
from concurrent.futures import wait
from contextlib import closing
from pathlib import Path

from cli.dispatch import tell
from cli.predict import print_assessments
from device.errors import UserError
from device.link import journal
from device.link.journal import Ticket
from device.link.link import Link
from device.messages import Message
from device.profile import load_profile
from device.recording import Recording
from engine.base.awake import awake
from engine.base.home import Home
from engine.base.saving import check_writable, write_csv
from engine.datasets.io.recording_file import recording_csv
from engine.models.assessment import without_model
from engine.models.storage import load_model


def _begin_sample_on_enter(link: Link) -> None:
    tell(Message("cli.record.press_enter"))
    if os.read(sys.stdin.fileno(), 1024):  # unbuffered, or exit would wait for its lock
        link.begin_sample()
    else:
        link.end_test(Message("cli.record.nobody_there"))


def _run_test(link: Link, journal_path: Path) -> Recording:
    said = ""
    while not link.settled.wait(1):
        if link.says not in ("", said):
            tell(said := link.says)
    if link.needs_set_up:
        raise UserError(Message("cli.record.set_it_up", problem=link.problem))
    test, announced, asked = link.start_test(journal_path, Ticket()), None, False
    try:
        while not wait([test.finished], 0.05).done:
            if test.phase is not announced:
                announced = test.phase
                words = {"title": announced.title, "prompt": announced.prompt}
                tell(Message("cli.record.phase", seconds=link.profile.seconds(announced), **words))
            if test.awaits_operator and not asked:
                asked = True
                # Apart, so that a test that ends meanwhile is saved without a key.
                threading.Thread(target=_begin_sample_on_enter, args=[link], daemon=True).start()
    except KeyboardInterrupt:
        link.end_test(Message("link.stopped_by_operator"))
    return test.finished.result()


def run(arguments: Namespace) -> int:
    out: Path = arguments.out
    journal_path = out.with_name(out.name + journal.SUFFIX)
    check_writable(out)
    for path in (out, journal_path):
        if path.exists() and path.stat().st_size:
            raise UserError(Message("cli.record.exists", path=path))
    profile, model = load_profile(arguments.profile, Home.locate().profiles), None
    if arguments.model:
        model = load_model(arguments.model)
    with closing(Link(arguments.port, profile)) as link, awake():
        recording = _run_test(link, journal_path)
    write_csv(out, recording_csv(recording))
    journal_path.unlink()
    tell(Message(f"cli.record.saved.{recording.origin}", count=len(recording.values), out=out))
    if model:
        return print_assessments(model.card, [(str(out), model.assess(recording))])
    if (assessment := without_model(recording)).is_refusal:
        raise UserError(assessment.reason)
    return 0
