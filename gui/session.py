"""What the pages share: the station, once it has opened, and what the window remembers."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.home import Home
from engine.progress import Progress
from gui.jobs import Job

if TYPE_CHECKING:
    from engine.station import Station


class Session(QObject):
    opened = Signal()
    """The records can be used."""
    models_changed = Signal()
    records_changed = Signal()
    told = Signal(str, str)
    """A message for the whole window, and its tone."""

    def __init__(self, home: Home, parent: QObject) -> None:
        super().__init__(parent)
        self.home = home
        self.memory = QSettings(str(home.folder() / "window.ini"), QSettings.Format.IniFormat, self)
        self._station: Station | None = None
        self.testing = False
        self.model_job = Job(self, lambda message: self.told.emit(message, "bad"))
        self.model_job.ended.connect(self.models_changed)
        self._opening = Job(self, lambda message: self.told.emit(message, "bad"))
        self._opening.start(self._open, self._take_station)

    @property
    def is_open(self) -> bool:
        return self._station is not None

    @property
    def station(self) -> "Station":
        assert self._station, "pages stay disabled until the records are open"
        return self._station

    def _open(self, _: Progress) -> "Station":
        from engine.records.entries import Patient
        from engine.station import Station  # the database library would delay the window

        station = Station(self.home)
        if self.home.demo and not station.records.find_patients(limit=1):
            station.records.register(Patient("DEMO-001"))
        return station

    def _take_station(self, station: "Station") -> None:
        def resume(_: Progress) -> list[str]:
            return [*station.resume_model(), *station.recover()]

        def report(messages: list[str]) -> None:
            self.told.emit(" ".join(messages), "warn")
            self.records_changed.emit()

        self._station = station
        self.model_job.start(resume, report)
        self.opened.emit()

    def close(self) -> None:
        if self._station:
            self._station.records.close()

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
        return str(self.memory.value("folder", str(Path.home())))

    def _remembered(self, answer: str) -> Path | None:
        if not answer:
            return None
        self.memory.setValue("folder", str(Path(answer).parent))
        return Path(answer)
