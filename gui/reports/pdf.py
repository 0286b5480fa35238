"""HTML and images -> numbered A4 pages. Any thread may do this."""

import html
from collections.abc import Sequence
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

from engine.base.saving import write_whole

_STYLE = """
body { font-size: 9pt; }
h1 { font-size: 18pt; margin-bottom: 0; }
h2 { font-size: 12pt; color: #0b7285; margin-top: 14px; margin-bottom: 4px; }
p { margin-top: 3px; margin-bottom: 3px; }
.muted { color: #5f6a76; }
.warn { color: #8a5a00; font-weight: bold; }
th, td { font-size: 7pt; padding: 2px 3px; }
td { white-space: pre; }
td.fact { font-size: 9pt; white-space: normal; padding: 2px 6px 2px 0; }
.result { font-size: 14pt; font-weight: bold; }
th { color: #5f6a76; }
"""
_DOTS_PER_INCH = 96
_FOOTER_HEIGHT = 24
_TEXT_WIDTH = 668
NEW_PAGE = 'style="page-break-before: always"'


def element(tag: str, text: str, attributes: str = "") -> str:
    """The only way text gets into a report, so that it stays text."""
    return f"<{tag} {attributes}>{html.escape(text)}</{tag}>"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head = "".join(element("th", heading, 'align="left"') for heading in headings)
    body = ""
    for place, row in enumerate(rows):
        cells = "".join(element("td", cell) for cell in row)
        body += f'<tr bgcolor="{"#ffffff" if place % 2 else "#f2f4f6"}">{cells}</tr>'
    return f'<table width="100%" cellspacing="0"><thead><tr>{head}</tr></thead>{body}</table>'


def picture(name: str, image: QImage) -> str:
    height = _TEXT_WIDTH * image.height() // image.width()
    return f'<p><img src="{name}" width="{_TEXT_WIDTH}" height="{height}"></p>'


def figure_pages(images: dict[str, QImage]) -> str:
    """Two to a page, each under its name."""
    markup = ""
    for place, (title, image) in enumerate(images.items()):
        markup += element("h2", title, NEW_PAGE * (place % 2 == 0))
        markup += picture(title, image)
    return markup


def write_pdf(path: Path, title: str, body: str, images: dict[str, QImage]) -> None:
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setTitle(title)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(15, 14, 15, 10), QPageLayout.Unit.Millimeter)
    page = QRectF(0, 0, writer.width(), writer.height() - _FOOTER_HEIGHT)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultStyleSheet(_STYLE)
    for name, image in images.items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    document.setLayoutEnabled(False)  # laid out bit by bit, it would need a timer on this thread
    document.setHtml(f"<body>{body}</body>")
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
        footer, low = (
            QRectF(0, page.height(), page.width(), _FOOTER_HEIGHT),
            Qt.AlignmentFlag.AlignBottom,
        )
        painter.setPen(QColor("#5f6a76"))
        painter.drawText(footer, low, title)
        painter.drawText(footer, low | Qt.AlignmentFlag.AlignRight, f"{number + 1} of {pages}")
    painter.end()
    write_whole(path, bytes(content.data().data()))
