"""A new recovery key, which must be saved or printed before it is used."""

__lazy_modules__ = ["PySide6.QtPrintSupport"]

import platform
from datetime import date
from pathlib import Path

from PySide6.QtGui import QFontDatabase, QTextDocument
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from device.errors import UserError
from device.messages import Message, paragraphs
from engine.base.keys import new_recovery_key
from gui.jobs import Job
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, row


class RecoveryKeyPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=session.is_open)
        self._session, self.job = session, Job(self, lambda text: self._say(text, "bad"))
        self.shown, self.state = label(role="prompt"), label(wrap=True)
        self.shown.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        save = button(Message("accounts.key.save"), self._ask_file)
        buttons = row(save, button(Message("accounts.key.print"), self._ask_printer), STRETCH)
        why = Message("accounts.key.why")
        caption = label(Message("accounts.key.caption"), "caption")
        self.setLayout(column(caption, label(why, "muted", True), self.shown, buttons, self.state))
        session.opened.connect(self._enable)
        self.renew()

    def _enable(self) -> None:
        self.setEnabled(True)

    def renew(self) -> None:
        self._is_kept = False
        self.shown.setText(new_recovery_key())
        self.state.hide()

    def kept(self) -> str:
        if not self._is_kept:
            raise UserError(Message("accounts.key.keep_first"))
        return self.shown.text()

    def _sheet(self) -> str:
        title = Message("accounts.key.sheet", station=platform.node(), day=date.today())
        use = Message("accounts.key.use")
        return paragraphs(title, self.shown.text(), use)

    def _say(self, text: str, tone: str) -> None:
        self._is_kept |= tone == "good"
        restyle(self.state, tone=tone)
        self.state.setText(text)
        self.state.show()

    def _ask_file(self) -> None:
        name, kinds = Message("accounts.key.file_name"), Message("accounts.key.files")
        if path := self._session.files.ask_new_file(
            self, name, f"{name} {date.today()}.txt", kinds
        ):
            self.save(path)

    def save(self, path: Path) -> None:
        sheet, entrance = self._sheet(), self._session.lab.entrance
        self.job.start(
            lambda _: entrance.save_recovery_key(sheet, path),
            lambda _: self._say(Message("widgets.saved", path=path), "good"),
        )

    def _ask_printer(self) -> None:
        printer = QPrinter()
        dialog = QPrintDialog(printer, self)
        dialog.setOption(QPrintDialog.PrintDialogOption.PrintToFile, False)
        if dialog.exec():
            self.print_on(printer)
        dialog.deleteLater()

    def print_on(self, printer: QPrinter) -> None:
        QTextDocument(self._sheet()).print_(printer)
        if printer.printerState() is QPrinter.PrinterState.Error:
            self._say(Message("accounts.key.not_printed"), "bad")
        else:
            self._say(Message("accounts.key.printed"), "good")
