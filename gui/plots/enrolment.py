"""Enrolment over time, against the study's target."""

from datetime import date, datetime, time, timedelta

import pyqtgraph as pg
from PySide6.QtCore import Qt

from device.messages import Message
from engine.lab.overview import Overview
from gui.plots.canvas import INK, Canvas, add_line, pen

_FEWEST_DAYS = 14


def _seconds(day: date) -> float:
    """Counted here, as Windows has no timestamps before 1970."""
    return (datetime.combine(day, time()) - datetime(1970, 1, 1)).total_seconds()


def draw_enrolment(canvas: Canvas, overview: Overview) -> None:
    canvas.clear()
    canvas.add_key([Message("overview.enrolled"), Message("overview.tested")])
    plot = canvas.add_plot(1, 0, y=Message("overview.patients"))
    plot.setAxisItems({"bottom": pg.DateAxisItem(utcOffset=0, pen=INK, textPen=INK)})
    last = max([date.today(), *overview.enrolled, *overview.tested])
    first = min([last - timedelta(_FEWEST_DAYS), *overview.enrolled]) - timedelta(1)
    for place, totals in enumerate((overview.enrolled, overview.tested)):
        days, counts = [first, *totals, last + timedelta(1)], [0, *totals.values()]
        steps = [_seconds(day) for day in days for _ in range(2)][1:-1]
        add_line(
            plot, steps, [count for count in counts for _ in range(2)], pen(place, 4 - 2 * place)
        )
    if target := overview.target:
        style = {"color": INK, "position": 0.02, "anchors": [(0, 1), (0, 1)]}
        stroke = pg.mkPen(INK, style=Qt.PenStyle.DashLine)
        plot.addItem(
            pg.InfiniteLine(target, 0, stroke, label=Message("overview.target"), labelOpts=style)
        )
    most = max(5, target or 0, *overview.enrolled.values())
    plot.setRange(
        xRange=(_seconds(first), _seconds(last + timedelta(1))), yRange=(0, 1.1 * most), padding=0
    )
    days_shown = Message("overview.from_to", first=first + timedelta(1), last=last)
    plot.getAxis("bottom").setLabel(days_shown, color=INK)
    plot.showGrid(y=True, alpha=0.15)
