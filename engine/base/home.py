"""The data folder: database, journals, profiles, studies, backups, settings and logs."""

import filecmp
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from device.errors import UserError
from device.messages import Message
from engine.base.saving import write_whole

_POINTER = "shared-folder.txt"
_STAYS_BEHIND = {_POINTER, "demo", "logs", "window.lock"}


def _own_folder() -> Path:
    return Path(os.environ.get("BREATHPRINT_HOME") or user_data_path("Breathprint", False))


@dataclass(frozen=True)
class Home:
    root: Path
    demo: bool = False
    shared: bool = False
    """With the PC's other accounts. Otherwise it is private to this one."""

    @classmethod
    def locate(cls, demo: bool = False) -> Self:
        """The account's data folder, the shared one that it points to, or the demo's inside it."""
        own = _own_folder()
        if demo or not (own / _POINTER).exists():
            return cls(own / "demo" if demo else own, demo)
        root = Path((own / _POINTER).read_text("utf-8").strip())
        if not root.is_dir():
            raise UserError(
                Message("base.shared_folder_missing", folder=root, pointer=own / _POINTER)
            )
        return cls(root, shared=True)

    @property
    def mode(self) -> int:
        """Permissions for new folders. A shared folder's contents are as open as it is itself."""
        return self.root.stat().st_mode & 0o777 if self.shared else 0o700

    def folder(self, name: str = "") -> Path:
        """A subfolder, made on first use."""
        self.root.parent.mkdir(self.mode, parents=True, exist_ok=True)
        for path in (self.root, self.root / name):
            path.mkdir(self.mode, exist_ok=True)
        return self.root / name

    @property
    def database(self) -> Path:
        return self.folder() / "records.sqlite"

    @property
    def profiles(self) -> Path:
        return self.root / "profiles"

    def is_joined_at(self, folder: Path) -> bool:
        """Whether another account has already moved its data there."""
        return (folder / "settings.json").exists()

    def share(self, folder: Path) -> None:
        """Move the data there, or join the data that are there. The records must be closed."""
        own, folder = self.root.resolve(), folder.resolve()
        if folder == own or own in folder.parents or folder.drive.startswith("\\\\"):
            raise UserError(Message("base.shared_folder_unfit"))
        moved = []
        if not self.is_joined_at(folder):
            if any(folder.iterdir()):
                raise UserError(Message("base.shared_folder_taken", folder=folder))
            moved = [path for path in own.iterdir() if path.name not in _STAYS_BEHIND]
            self._copy(moved, folder)
        write_whole(_own_folder() / _POINTER, str(folder))
        for path in moved:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _copy(self, tops: list[Path], folder: Path) -> None:
        mode = folder.stat().st_mode & 0o2777
        paths = [path for top in tops for path in (top, *top.rglob("*"))]
        # The settings go last, as they mark the folder as whole.
        for path in sorted(paths, key=lambda path: path.name == "settings.json"):
            copy = folder / path.relative_to(self.root.resolve())
            if path.is_dir():
                copy.mkdir()
            elif not filecmp.cmp(path, shutil.copyfile(path, copy), shallow=False):
                raise UserError(Message("base.copy_damaged", path=copy))
            copy.chmod(mode if path.is_dir() else mode & 0o666)
