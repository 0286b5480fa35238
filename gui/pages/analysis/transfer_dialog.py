"""The dialog that asks for a transfer set, as `breathprint train --transfer` takes one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from device.messages import Message
from gui.pages.analysis.file_filters import DATA_FILES
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, row


class TransferDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, train: Callable[[Path], object]) -> None:
        title = Message("analysis.transfer.title")
        super().__init__(parent, title, Message("analysis.transfer.train"))
        self._train, self._path = train, Path()
        ask, files = Message("analysis.transfer.ask"), session.files
        self.folder = button(
            Message("design.folder"), lambda: self._choose(files.ask_folder(self, ask))
        )
        self.file = button(
            Message("design.file"), lambda: self._choose(files.ask_file(self, ask, DATA_FILES))
        )
        self._name = label(wrap=True)
        hint = Message("analysis.transfer.hint")
        sources = row(self.folder, self.file, 6, self._name, grow=self._name)
        self.lay_out(520, label(hint, wrap=True), sources, STRETCH)
        self.resize(520, self.heightForWidth(520))
        self.confirm.setEnabled(False)

    def _choose(self, path: Path | None) -> None:
        if path:
            self._path = path
            self._name.setText(path.name)
            self.confirm.setEnabled(True)

    def act(self) -> None:
        self.accept()
        self._train(self._path)
