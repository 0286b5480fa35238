"""Draws a report on numbered pages, of a PDF or a printer. Any thread may do this."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QImage,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
)

from device.errors import UserError
from device.messages import Message
from engine.base.saving import write_whole
from engine.reports.document import Report
from gui.reports.markup import STYLE_SHEET, html_of

_DOTS_PER_INCH = 96
_FOOTER_HEIGHT, _FOOTER_FONT = 24, 11
_FIGURE_WIDTHS = range(668, 300, -60)
_MARGINS = QMarginsF(15, 14, 15, 10)


def _a4(content: QBuffer) -> QPdfWriter:
    writer = QPdfWriter(content)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(_MARGINS, QPageLayout.Unit.Millimeter)
    return writer


def write_pdf(path: Path, report: Report, images: dict[str, QImage]) -> None:
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = _a4(content)
    writer.setTitle(report.footer)
    draw_pages(writer, report, images)
    write_whole(path, bytes(content.data().data()))


def draw_pages(device: QPagedPaintDevice, report: Report, images: dict[str, QImage]) -> None:
    """Laid out for A4, and scaled to any other paper. `images` has a picture for each figure."""
    # A text's layout starts timers. They need an event dispatcher, which this gives a job's thread.
    QEventLoop()
    nowhere = QBuffer()
    sheet = _a4(nowhere)
    page = QRectF(0, 0, sheet.width(), sheet.height() - _FOOTER_HEIGHT)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(sheet)
    document.setDefaultStyleSheet(STYLE_SHEET)
    for name, image in images.items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    for width in _FIGURE_WIDTHS:
        document.setHtml(html_of(report, images, width))
        document.setPageSize(QSizeF(page.size()))
        if not report.one_page or document.pageCount() == 1:
            break
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette = QPalette(Qt.GlobalColor.white)
    device.setPageMargins(_MARGINS, QPageLayout.Unit.Millimeter)
    scale = min(device.width() / sheet.width(), device.height() / sheet.height())
    if not (painter := QPainter()).begin(device):
        raise UserError(Message("reports.not_printed"))
    painter.translate((device.width() - scale * sheet.width()) / 2, 0)
    painter.scale(scale, scale)
    (font := painter.font()).setPixelSize(_FOOTER_FONT)
    painter.setFont(font)
    for number in range(pages := document.pageCount()):
        if number:
            device.newPage()
        context.clip = clip = page.translated(0, number * page.height())
        painter.save()
        painter.translate(0, -clip.top())
        painter.setClipRect(clip)
        document.documentLayout().draw(painter, context)
        painter.restore()
        footer = QRectF(0, page.height(), page.width(), _FOOTER_HEIGHT)
        low, right = Qt.AlignmentFlag.AlignBottom, Qt.AlignmentFlag.AlignRight
        painter.setPen(QColor("#5f6a76"))
        painter.drawText(footer, low, report.footer)
        painter.drawText(footer, low | right, Message("reports.page", page=number + 1, pages=pages))
    painter.end()
