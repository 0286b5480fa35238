"""`breathprint compare`."""

__lazy_modules__ = ["gui.application", "gui.reports.comparison"]

from argparse import Namespace

from engine.base.saving import csv_text
from engine.studies.comparison import compare
from gui.application import start_qt
from gui.reports.comparison import write_comparison_report


def run(arguments: Namespace) -> None:
    comparison = compare(arguments.folders)
    print(csv_text(comparison.rows()), end="")
    if arguments.pdf:
        start_qt(with_window=False)
        write_comparison_report(arguments.pdf, comparison)
