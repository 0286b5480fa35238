"""The profiles that the pages offer, and the one that is chosen."""

from PySide6.QtCore import QObject, QSettings, Signal

from device.profile import Profile
from engine.base.home import Home
from engine.lab.profiles import list_profiles


class Profiles(QObject):
    changed = Signal()

    def __init__(self, home: Home, memory: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._home, self._memory = home, memory
        self.choose(str(memory.value("profile", "default")))

    @property
    def current(self) -> Profile | None:
        """None if its file is gone or unreadable: another instrument's must not stand in."""
        return self.all.get(self.chosen)

    def choose(self, name: str) -> None:
        self.all, self.problems = list_profiles(self._home)
        self.names = {stem: profile.name for stem, profile in self.all.items()}
        self.chosen = name
        self._memory.setValue("profile", name)
        self.changed.emit()
