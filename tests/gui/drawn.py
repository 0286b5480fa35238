"""Reads back the data that a canvas has drawn."""

import numpy as np
import pyqtgraph as pg


def show_tab(results, key):
    tabs = results.tabs
    place = [tabs.tabData(n) for n in range(tabs.count())].index(key)
    assert tabs.isTabVisible(place)
    tabs.setCurrentIndex(place)


def plots(canvas):
    """Row by row."""
    cells = canvas.ci.items
    return sorted((item for item in cells if isinstance(item, pg.PlotItem)), key=cells.get)


def _items(plot, kind):
    return [item for item in plot.items if isinstance(item, kind) and item.isVisible()]


def lines(plot):
    """Each as (points, 2)."""
    return [np.column_stack(line.getData()) for line in _items(plot, pg.PlotCurveItem)]


def spectra(plot):
    return [np.column_stack(line.getOriginalDataset()) for line in _items(plot, pg.PlotDataItem)]


def dots(plot):
    """All series in the order of drawing, as (points, 2)."""
    return np.vstack([np.column_stack(s.getData()) for s in _items(plot, pg.ScatterPlotItem)])


def bars(plot):
    (item,) = _items(plot, pg.BarGraphItem)
    return item.opts


def texts(plot):
    """By (y, x)."""
    return {(int(t.y()), int(t.x())): t.toPlainText() for t in _items(plot, pg.TextItem)}


def tick_names(plot, side):
    return [name for _, name in plot.getAxis(side)._tickLevels[0]]


def cells(table, column):
    return [table.cell(row, column).data() for row in range(table.model().rowCount())]
