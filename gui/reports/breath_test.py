"""Draws a breath test's report as a PDF."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage

from device.recording import Recording
from engine.records.entries import FiledTest
from engine.reports.breath_test import breath_test_report
from gui.plots.export import figure_image
from gui.plots.traces import Traces
from gui.reports.pdf import write_pdf


def traces_image(recording: Recording) -> QImage:
    """On the window's thread only."""
    return figure_image(lambda traces: traces.show_recording(recording), Traces, QSize(760, 590))


def write_test_report(path: Path, test: FiledTest, traces: QImage) -> None:
    write_pdf(path, breath_test_report(test), {"traces": traces})
