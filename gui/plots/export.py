"""Renders a figure on white, at a fixed size, as an image or a PNG or SVG file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPaintDevice, QPainter, QPalette
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsScene

from engine.base.saving import write_whole
from gui.plots.canvas import Canvas

Draw = Callable[[Canvas], object]
SIZE = QSize(900, 590)
_DOTS_PER_PIXEL = 2


def _render(scene: QGraphicsScene, device: QPaintDevice, size: QSize, part: QRectF) -> None:
    painter, paper = QPainter(device), QRectF(0, 0, size.width(), size.height())
    painter.fillRect(paper, Qt.GlobalColor.white)
    scene.render(painter, paper, part)
    painter.end()


def _paint(
    draw: Callable[[Any], object],
    device: QPaintDevice,
    kind: type[Canvas] = Canvas,
    size: QSize = SIZE,
) -> None:
    canvas = kind()
    canvas.zoom_hint = ""
    canvas.setPalette(QPalette(Qt.GlobalColor.white))
    canvas.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    canvas.resize(size)
    canvas.show()
    draw(canvas)
    for _ in range(2):  # axes learn their width from being drawn, and the layout follows
        canvas.grab()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    for item in canvas.scene().items():
        if isinstance(item, pg.ScatterPlotItem):  # as shapes, not as small bitmaps
            item.setExportMode(True, {"antialias": True})
        if isinstance(item, pg.ScatterPlotItem | pg.PlotCurveItem) and item.opts["pen"]:
            stroke = pg.mkPen(item.opts["pen"])  # its width counts dots, however small they are
            stroke.setWidthF(stroke.widthF() * device.devicePixelRatio())
            item.setPen(stroke)
    _render(canvas.scene(), device, canvas.size(), QRectF(canvas.rect()))
    canvas.close()
    canvas.deleteLater()


def _image(paint: Callable[[QPaintDevice], object], size: QSize) -> QImage:
    image = QImage(size * _DOTS_PER_PIXEL, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_DOTS_PER_PIXEL)
    paint(image)
    image.setDevicePixelRatio(1)
    return image


def figure_image(
    draw: Callable[[Any], object], kind: type[Canvas] = Canvas, size: QSize = SIZE
) -> QImage:
    return _image(lambda device: _paint(draw, device, kind, size), size)


def _svg(content: QBuffer, size: QSize) -> QSvgGenerator:
    svg = QSvgGenerator()
    svg.setOutputDevice(content)
    svg.setSize(size)
    svg.setResolution(96)
    svg.setViewBox(QRectF(0, 0, size.width(), size.height()))
    return svg


def _save(paint: Callable[[QPaintDevice], object], size: QSize, path: Path) -> None:
    """SVG if the name says so, and otherwise PNG."""
    content = QBuffer()
    if path.suffix.lower() == ".svg":
        paint(_svg(content, size))
    else:
        _image(paint, size).save(content, "PNG")  # type: ignore[call-overload]
    write_whole(path, bytes(content.data().data()))


def save_figure(draw: Draw, path: Path) -> None:
    _save(lambda device: _paint(draw, device), SIZE, path)


def save_scene(scene: QGraphicsScene, path: Path) -> None:
    size = scene.sceneRect().size().toSize()
    _save(lambda device: _render(scene, device, size, scene.sceneRect()), size, path)
