"""`breathprint selftest`."""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import resources
from device.messages import Message
from engine.checks.review import review_study
from engine.lab.selftest import Failure, check, run_selftest
from engine.studies.study import open_study
from engine.studies.summary import summarise
from gui.reports.study import write_report_without_window


def _claims(folder: Path, port: str | None, keep: Path | None) -> Iterator[str]:
    yield from run_selftest(folder, port, keep)
    summary, report = summarise(open_study(folder / "study")), folder / "report.pdf"
    write_report_without_window(summary, review_study(summary), report)
    yield check(report.read_bytes().count(b"/Subtype /Image") > 5, Message("selftest.report"))
    yield check((resources.MANUAL / "operating.md").is_file(), Message("selftest.manual"))


def run(arguments: Namespace) -> int:
    try:
        with tempfile.TemporaryDirectory() as folder:
            for passed in _claims(Path(folder), arguments.port, arguments.keep):
                print(Message("selftest.passed", claim=passed), flush=True)
    except Failure as failure:
        print(Message("selftest.failed", claim=failure))
        return 1
    return 0
