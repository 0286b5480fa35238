"""One test on one page."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage

from device.recording import Recording
from engine import VERSION
from engine.records.entries import FiledTest
from gui.plots.export import figure_image
from gui.plots.traces import Traces
from gui.reports.pdf import element, picture, write_pdf
from gui.widgets.result_view import caveat, detail, headline, source_of, validated

_LONGEST_TEXT = 300


def hours(value: float | None) -> str:
    return "–" if value is None else f"{value:g} h"


def traces_image(recording: Recording) -> QImage:
    """On the window's thread only."""
    return figure_image(lambda traces: traces.show_recording(recording), Traces, QSize(760, 590))


def _side_by_side(*groups: dict[str, object]) -> str:
    rows = ""
    for pairs in zip(*(group.items() for group in groups), strict=True):
        cells = (
            element("td", title, 'class="fact muted" width="17%"')
            + element("td", str(value or "–")[:100], 'class="fact" width="33%"')
            for title, value in pairs
        )
        rows += f"<tr>{''.join(cells)}</tr>"
    return f'<table width="100%" cellspacing="0">{rows}</table>'


def write_test_report(path: Path, test: FiledTest, traces: QImage) -> None:
    """It leaves the reference diagnosis out, so that it cannot be taken for the result."""
    patient, result = test.patient, test.result
    who: dict[str, object] = {
        "Study code": patient.study_code,
        "Name": patient.name,
        "Sex": patient.sex,
        "Birth date": patient.birth_date,
        "Smoking": patient.smoking,
        "Lung disease": patient.lung_disease,
    }
    how: dict[str, object] = {
        "Tested": test.when,
        "Operator": test.operator,
        "Station": test.station,
        "Source": source_of(test),
        "Fasting": hours(test.conditions.hours_fasting),
        "Last cigarette": hours(test.conditions.hours_since_cigarette),
    }
    body = element("h1", "Breath test")
    if test.voided:
        body += element("p", f"Voided: {test.voided[:_LONGEST_TEXT]}", 'class="warn"')
    body += element("h2", "Patient and test") + _side_by_side(who, how)
    body += element("h2", "Result") + element("p", headline(result)[0], 'class="result"')
    body += element("p", " ".join(detail(result).splitlines())[:_LONGEST_TEXT])
    if result.model and result.assessment.result:
        figures = ". ".join(validated(result.model).splitlines())
        body += element("p", f"Model: {result.model.name[:100]}. {figures}.", 'class="muted"')
    body += element("p", caveat(test), 'class="warn"')
    quality = " ".join(test.findings)[:_LONGEST_TEXT] or "The recording passed the quality checks."
    body += element("h2", "Recording") + element("p", quality) + picture("traces", traces)
    write_pdf(path, f"Breathprint {VERSION} · test {test.id[:8]}", body, {"traces": traces})
