"""A radar chart of the gas sensors' responses."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from device.messages import Message
from gui.plots.canvas import INK, Canvas, colour
from gui.plots.downsampling import Downsampled

_RINGS = (0.25, 0.5, 0.75, 1)
_MOST_NAMES = 40


class Radar(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._layout_for: object = None
        self.outline, self._scale = pg.PlotCurveItem(), pg.TextItem()
        self._names: list[pg.TextItem] = []

    def _lay_out(self, columns: list[int], spokes: np.ndarray) -> None:
        self.clear()
        plot = self.add_plot(0, 0)
        plot.showAxes(False)
        plot.setAspectLocked()
        plot.setRange(xRange=(-1.3, 1.3), yRange=(-1.3, 1.15), padding=0)
        faint, closed = pg.mkPen(120, 130, 142, 70), np.r_[spokes, spokes[:1]]
        rays = np.column_stack([0 * spokes, spokes]).ravel()
        for web in (*(ring * closed for ring in _RINGS), rays):
            plot.addItem(pg.PlotCurveItem(web.real, web.imag, pen=faint, antialias=True))
        self.outline = pg.PlotCurveItem(
            pen=pg.mkPen(colour(7), width=2),
            brush=colour(7, 50),
            fillLevel="enclosed",
            antialias=True,
        )
        self._scale, self._names = pg.TextItem("", INK, anchor=(0.5, 0.5)), []
        self._scale.setPos(0, -1.24)
        for column, spoke in zip(columns, spokes, strict=True):
            name = pg.TextItem(
                "", colour(column), anchor=(0.5 - spoke.real / 2, 0.5 + spoke.imag / 2)
            )
            name.setPos(1.02 * spoke.real, 1.02 * spoke.imag)
            self._names.append(name)
        for item in (self.outline, self._scale, *self._names):
            plot.addItem(item)

    def draw(self, downsampled: Downsampled, shown: Sequence[int], level: np.ndarray) -> None:
        sensors = downsampled.recording.sensors
        columns = [c for c in shown if not sensors[c].climate] or list(shown)
        spokes = 1j * np.exp(-2j * np.pi * np.arange(len(columns)) / len(columns))
        if self._layout_for != (sensors, columns):
            self._layout_for = (sensors, columns)
            self._lay_out(columns, spokes)
        sizes = np.nan_to_num(np.abs(downsampled.y[:, columns] - level[columns])).max(0, initial=0)
        # Before a breath there is only noise, which must not fill the plot.
        rim = max(sizes.max(), 0.1 * np.nan_to_num(np.abs(level[columns])).mean(), 1e-9)
        corners = np.r_[sizes * spokes, sizes[:1] * spokes[:1]] / rim
        self.outline.setData(corners.real, corners.imag)
        units = ", ".join(dict.fromkeys(sensors[c].unit for c in columns if sensors[c].unit))
        self._scale.setText(Message("plots.radar.scale", rim=rim, units=units))
        every = 1 + len(columns) // _MOST_NAMES
        for name, column, size in list(zip(self._names, columns, sizes, strict=True))[::every]:
            name.setText(f"{sensors[column].name}  {size:.3g}")
