"""The manual, read offline, and what the program says about itself."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextBlockFormat, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

import resources
from device.messages import Message
from engine import VERSION
from engine.base.home import Home
from gui.widgets.layouts import card, column, lay_out_page, row
from gui.widgets.table import Rows

PAGES = (
    "operating", "records", "overview", "instrument", "protocol", "analysis", "checks", "spectra",
    "files", "command-line", "methods", "administration", "measurements", "architecture",
)  # fmt: skip
_IMAGE_WIDTH = 720


def _markdown(page: str) -> str:
    return (resources.MANUAL / f"{page}.md").read_text("utf-8")


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        image, ratio = QImage(str(resources.MANUAL / QUrl(name).path())), self.devicePixelRatio()
        image = image.scaledToWidth(
            round(_IMAGE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation
        )
        image.setDevicePixelRatio(ratio)
        return image

    def show_page(self, page: str, anchor: str) -> None:
        self.setMarkdown(_markdown(page))
        document, wanted = self.document(), None
        _space_out(document)
        block = document.begin()
        while block.isValid():
            slug = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            wanted = block if block.blockFormat().headingLevel() and slug == anchor else wanted
            block = block.next()
        top = document.documentLayout().blockBoundingRect(wanted).top() if wanted else 0
        self.verticalScrollBar().setValue(round(top))


def _space_out(document: QTextDocument) -> None:
    """Qt sets Markdown with no air around headings or in tables."""
    document.setDocumentMargin(14)
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            style = table.format()
            style.setCellPadding(4)
            style.setBorderCollapse(True)
            style.setBorderBrush(Qt.GlobalColor.gray)
            table.setFormat(style)
    air, block = QTextBlockFormat(), document.begin().next()
    air.setTopMargin(20)
    air.setBottomMargin(6)
    while block.isValid():
        if block.blockFormat().headingLevel():
            QTextCursor(block).mergeBlockFormat(air)
        block = block.next()


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(Message("window.manual_title"))
        self.resize(1060, 660)
        self.contents, self.page = Rows(Message("window.contents")), _Page(openLinks=False)
        self.page.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.contents.fill(PAGES, lambda page: [_markdown(page).partition("\n")[0].lstrip("# ")])
        (side := card(column(self.contents), 8)).setFixedWidth(230)
        lay_out_page(self, row(side, card(column(self.page), 4), spacing=12))
        self.contents.chosen.connect(lambda page: self.page.show_page(page, ""))
        self.page.anchorClicked.connect(self._follow)

    def open_at(self, page: str, anchor: str = "") -> None:
        self.show()
        self.raise_()
        self.contents.choose(lambda each: each == page)
        self.page.show_page(page, anchor)

    def _follow(self, link: QUrl) -> None:
        if (page := link.path().removesuffix(".md") or self.contents.current()) in PAGES:
            self.open_at(page, link.fragment())


def about(parent: QWidget, home: Home) -> QMessageBox:
    text = Message("window.about_text", version=VERSION, root=home.root)
    box = QMessageBox(QMessageBox.Icon.NoIcon, Message("window.about_title"), text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setIconPixmap(parent.windowIcon().pixmap(56, 56))
    box.open()
    return box
