"""Draws a report on numbered A4 pages. Any thread may do this."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
)

from device.messages import Message
from engine.base.saving import write_whole
from engine.reports.document import Report
from gui.reports.markup import STYLE_SHEET, html_of

_DOTS_PER_INCH = 96
_FOOTER_HEIGHT = 24


def write_pdf(path: Path, report: Report, images: dict[str, QImage]) -> None:
    """`images` has a picture for each of the report's figures."""
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setTitle(report.footer)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(15, 14, 15, 10), QPageLayout.Unit.Millimeter)
    page = QRectF(0, 0, writer.width(), writer.height() - _FOOTER_HEIGHT)
    document = QTextDocument()
    document.setLayoutEnabled(False)  # laid out bit by bit, it would need a timer on this thread
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultStyleSheet(STYLE_SHEET)
    for name, image in images.items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    document.setHtml(html_of(report, images))
    document.setPageSize(QSizeF(page.size()))
    document.setLayoutEnabled(True)
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette = QPalette(Qt.GlobalColor.white)
    painter = QPainter(writer)
    for number in range(pages := document.pageCount()):
        if number:
            writer.newPage()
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
    write_whole(path, bytes(content.data().data()))
