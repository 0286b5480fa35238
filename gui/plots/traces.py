"""A recording's sensors over time in one plot, live or stored."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from device.messages import Message
from device.profile import Phase, Sensor
from device.recording import Recording
from gui.plots.canvas import INK, Canvas, colour, pen, with_unit
from gui.plots.downsampling import Downsampled, Downsampler, times_of
from gui.plots.end_labels import EndLabels

SHADE = (11, 150, 175, 24)
_AXIS_WIDTH = 58
_MOST_THICK_LINES = 16


def sample_span(recording: Recording) -> tuple[float, float] | None:
    """None unless the recording has a sample beside other phases."""
    rows = recording.rows(Phase.SAMPLE)
    if rows.start == rows.stop or rows == slice(0, len(recording.values)):
        return None
    time = times_of(recording)
    return time[rows.start], time[rows.stop - 1]


def value_range(values: np.ndarray) -> tuple[float, float]:
    """With some air, and never so narrow that noise looks like a response."""
    low = np.fmin.reduce(values, None, initial=np.inf)
    high = np.fmax.reduce(values, None, initial=-np.inf)
    low, high = (low, high) if low <= high else (0, 1)
    height = max(high - low, abs(high) * 0.05, 1e-9)
    top = (high + low + 1.2 * height) / 2
    return top - 1.14 * height, top


def _axis_title(sensors: list[Sensor], relative: bool) -> str:
    units = ", ".join(dict.fromkeys(sensor.unit for sensor in sensors if sensor.unit))
    if sensors[0].climate:
        return f"Δ {units}" if relative else units
    title = Message("plots.traces.change" if relative else "plots.traces.reading")
    return with_unit(title, units or Message("plots.traces.no_unit"))


class Traces(Canvas):
    """Gas sensors share a plot; temperature and humidity each keep their own scale below it."""

    def __init__(self) -> None:
        super().__init__()
        self._layout_for: object = None
        self._panels: list[tuple[list[int], pg.PlotItem, EndLabels, pg.LinearRegionItem]] = []
        self.curves: dict[int, pg.PlotCurveItem] = {}
        self._captions: list[pg.TextItem] = []
        self._cursor = pg.InfiniteLine()

    def _lay_out(
        self, sensors: tuple[Sensor, ...], shown: Sequence[int], clocked: bool, relative: bool
    ) -> None:
        self.clear()
        self._panels, self.curves = [], {}
        climate = [column for column in shown if sensors[column].climate][:3]
        gas = [column for column in shown if column not in climate]
        panels = [columns for columns in (gas, *([column] for column in climate)) if columns]
        width = 2 if len(gas) <= _MOST_THICK_LINES else 1
        for place, columns in enumerate(panels):
            last = place == len(panels) - 1
            x_title = Message("plots.time" if clocked else "plots.step")
            y_title = _axis_title([sensors[c] for c in columns], relative)
            plot = self.add_plot(place, 0, x_title if last else "", y_title)
            plot.getAxis("left").setWidth(_AXIS_WIDTH)
            plot.getAxis("bottom").setStyle(showValues=last)
            plot.disableAutoRange()
            shade = pg.LinearRegionItem(movable=False, brush=SHADE, pen=pg.mkPen(None))
            plot.addItem(shade)
            for column in columns:
                stroke = pg.mkPen(INK, width=2) if place else pen(column, width, dashed=width > 1)
                self.curves[column] = pg.PlotCurveItem(pen=stroke)
                plot.addItem(self.curves[column])
            colours = [pg.mkColor(INK) if place else colour(column) for column in columns]
            labels = EndLabels(plot.vb, [sensors[column].name for column in columns], colours)
            self.addItem(labels, place, 1)
            if place:
                for item in (plot, labels):
                    item.setFixedHeight(96 if last else 60)
            self._panels.append((columns, plot, labels, shade))
        self._captions = [pg.TextItem(phase.title, INK, anchor=(0, 0)) for phase in Phase]
        self._cursor = pg.InfiniteLine(
            pen=INK, label="", labelOpts={"position": 0.04, "color": INK}
        )
        for item in (*self._captions, self._cursor):
            self._panels[0][1].addItem(item)

    def time_at(self, point: QPointF) -> float | None:
        scene = self.mapToScene(point.toPoint())
        views = (plot.vb for _, plot, _, _ in self._panels)
        under = (view for view in views if view.sceneBoundingRect().contains(scene))
        return next((view.mapSceneToView(scene).x() for view in under), None)

    def show_recording(self, recording: Recording) -> None:
        self.draw(Downsampler().downsample(recording), range(len(recording.sensors)))

    def draw(
        self,
        downsampled: Downsampled,
        shown: Sequence[int],
        level: np.ndarray | None = None,
        cursor: int | None = None,
    ) -> None:
        """`level` is taken off every reading. The labels give the `cursor`'s row, or the last."""
        recording, time = downsampled.recording, times_of(downsampled.recording)
        layout = (recording.sensors, shown, recording.time is not None, level is not None)
        if self._layout_for != layout:
            self._layout_for = layout
            self._lay_out(*layout)
        y = downsampled.y if level is None else downsampled.y - level
        at = -1 if cursor is None else cursor
        row = recording.values[at] if len(time) else np.full(y.shape[1], np.nan)
        sample, tops = sample_span(recording), []
        for columns, plot, labels, shade in self._panels:
            for column in columns:
                self.curves[column].setData(downsampled.x, y[:, column], connect="finite")
            low, high = value_range(y[:, columns])
            tops.append(high)
            plot.setRange(xRange=downsampled.span, yRange=(low, high), padding=0)
            labels.set_values((row if level is None else row - level)[columns])
            shade.setVisible(sample is not None)
            shade.setRegion(sample or (0, 0))
        self._cursor.setVisible(cursor is not None)
        if cursor is not None:
            self._cursor.setPos(time[cursor])
            seconds = Message("plots.traces.seconds", time=time[cursor])
            self._cursor.label.setFormat(seconds if layout[2] else f"{time[cursor]:.1f}")
        pixels = self._panels[0][1].vb.width() / (downsampled.span[1] - downsampled.span[0])
        for caption, phase in zip(self._captions, Phase, strict=True):
            part = time[recording.rows(phase)]
            fits = (
                len(part) > 0 and (part[-1] - part[0]) * pixels > caption.boundingRect().width() - 8
            )
            caption.setVisible(sample is not None and bool(fits))
            caption.setPos(part[:1].sum(), tops[0])
