"""A recording's sensors over time, live or stored."""

import numpy as np
import pyqtgraph as pg

from device.profile import Phase, Sensor
from device.recording import Recording
from gui.plots.canvas import INK, Canvas, colour, pen
from gui.plots.end_labels import EndLabels

_MOST_POINTS = 1500
_AXIS_WIDTH = 58


def envelope(time: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Few enough points to draw at once, keeping every peak."""
    if len(time) <= _MOST_POINTS:
        return time, values
    starts = np.arange(0, len(time), -(-2 * len(time) // _MOST_POINTS))
    extremes = np.stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)], 1)
    return np.repeat(time[starts], 2), extremes.reshape(-1, values.shape[1])


def _axis_title(sensors: list[Sensor]) -> str:
    units = ", ".join(dict.fromkeys(sensor.unit for sensor in sensors if sensor.unit))
    if sensors[0].climate:
        return units
    return f"Sensor reading ({units or 'as recorded'})"


class Traces(Canvas):
    """Gas sensors share a plot; temperature and humidity each keep their own scale below it."""

    def __init__(self) -> None:
        super().__init__()
        self._layout_for: tuple[tuple[Sensor, ...], bool] | None = None
        self._panels: list[tuple[list[int], pg.PlotItem, EndLabels, pg.LinearRegionItem]] = []
        self.curves: dict[int, pg.PlotCurveItem] = {}
        self._captions: list[pg.TextItem] = []

    def _lay_out(self, sensors: tuple[Sensor, ...], clocked: bool) -> None:
        self.clear()
        self._layout_for, self._panels, self.curves = (sensors, clocked), [], {}
        climate = [column for column, sensor in enumerate(sensors) if sensor.climate][:3]
        gas = [column for column in range(len(sensors)) if column not in climate]
        panels = [columns for columns in (gas, *([column] for column in climate)) if columns]
        for place, columns in enumerate(panels):
            last = place == len(panels) - 1
            x_title = ("Time (s)" if clocked else "Step") * last
            plot = self.add_plot(place, 0, x_title, _axis_title([sensors[c] for c in columns]))
            plot.getAxis("left").setWidth(_AXIS_WIDTH)
            plot.getAxis("bottom").setStyle(showValues=last)
            plot.disableAutoRange()
            shade = pg.LinearRegionItem(movable=False, brush=(11, 150, 175, 24), pen=pg.mkPen(None))
            plot.addItem(shade)
            for column in columns:
                self.curves[column] = pg.PlotCurveItem(
                    pen=pen(column) if not place else pg.mkPen(INK, width=2)
                )
                plot.addItem(self.curves[column])
            colours = [pg.mkColor(INK) if place else colour(column) for column in columns]
            labels = EndLabels(plot.vb, [sensors[column].name for column in columns], colours)
            self.addItem(labels, place, 1)
            if place:
                for item in (plot, labels):
                    item.setFixedHeight(96 if last else 60)
            self._panels.append((columns, plot, labels, shade))
        self._captions = [pg.TextItem(phase.name.title(), INK, anchor=(0, 0)) for phase in Phase]
        for caption in self._captions:
            self._panels[0][1].addItem(caption)

    def show_recording(self, recording: Recording, span: tuple[float, float] | None = None) -> None:
        """`span` is the range of the time axis; by default all of the recording."""
        clocked = recording.time is not None
        if self._layout_for != (recording.sensors, clocked):
            self._lay_out(recording.sensors, clocked)
        time = np.arange(float(len(recording.values))) if recording.time is None else recording.time
        # A gap stays a gap: a missing point breaks the line.
        gaps = np.flatnonzero(np.diff(time) > 1.9 * recording.period) + 1
        values = (
            np.insert(recording.values, gaps, np.nan, axis=0) if len(gaps) else recording.values
        )
        x, y = envelope(np.insert(time, gaps, time[gaps]), values)
        span = span or ((time[0], time[-1]) if len(time) > 1 else (0, 1))
        rows = [recording.rows(phase) for phase in Phase]
        phased = recording.phase is not None and rows[Phase.SAMPLE] != slice(0, len(time))
        sample = time[rows[Phase.SAMPLE]] if phased else time[:0]
        tops = []
        for columns, plot, labels, shade in self._panels:
            for column in columns:
                self.curves[column].setData(x, y[:, column], connect="finite")
            shown = y[:, columns][~np.isnan(y[:, columns])]
            low, high = (shown.min(), shown.max()) if shown.size else (0, 1)
            height = max(high - low, abs(high) * 0.05, 1e-9)
            tops.append((high + low + 1.2 * height) / 2)
            plot.setRange(xRange=span, yRange=(tops[-1] - 1.14 * height, tops[-1]), padding=0)
            labels.set_values(
                recording.values[-1, columns] if len(time) else np.full(len(columns), np.nan)
            )
            shade.setVisible(len(sample) > 0)
            shade.setRegion(sample[[0, -1]] if len(sample) else (0, 0))
        for caption, part in zip(self._captions, rows, strict=True):
            caption.setVisible(len(sample) > 0 and part.stop > part.start)
            caption.setPos(time[part][:1].sum(), tops[0])
