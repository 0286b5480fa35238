"""File and folder dialogs that open in the folder last used."""

import re
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget


class FileDialogs:
    def __init__(self, memory: QSettings) -> None:
        self._memory = memory

    def ask_file(self, parent: QWidget, title: str, kinds: str) -> Path | None:
        return self._remembered(
            QFileDialog.getOpenFileName(parent, title, self._folder(), kinds)[0]
        )

    def ask_files(self, parent: QWidget, title: str, kinds: str) -> list[Path]:
        answers = QFileDialog.getOpenFileNames(parent, title, self._folder(), kinds)[0]
        self._remembered("".join(answers[:1]))
        return list(map(Path, answers))

    def ask_folder(self, parent: QWidget, title: str) -> Path | None:
        return self._remembered(QFileDialog.getExistingDirectory(parent, title, self._folder()))

    def ask_new_file(self, parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
        suggested = Path(
            self._folder(), "".join(c if c.isalnum() or c in " .+-" else "_" for c in name)
        )
        dialog = QFileDialog(parent, title, str(suggested), kinds)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

        def follow(kind: str) -> None:
            dialog.setDefaultSuffix("".join(re.findall(r"\*\.(\w+)", kind)[:1]))

        follow(kinds)
        dialog.filterSelected.connect(follow)
        answer = dialog.selectedFiles()[0] if dialog.exec() else ""
        dialog.deleteLater()
        return self._remembered(answer)

    def _folder(self) -> str:
        return str(self._memory.value("folder", str(Path.home())))

    def _remembered(self, answer: str) -> Path | None:
        if not answer:
            return None
        self._memory.setValue("folder", str(Path(answer).parent))
        return Path(answer)
