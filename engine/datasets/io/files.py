"""A folder, an archive or one file, as named contents within the size limits."""

import gzip
import io
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.archives import UNPACKING_ERRORS, is_archive, open_archive
from engine.datasets.io.limits import MAX_FILE_BYTES, MAX_FILES, check_size, check_totals

STUDY_FILE = "study.json"
_BRUKER_FILES = ("fid", "acqu")
_SYSTEM_FILES = {"__MACOSX", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class File:
    name: str
    """Its path below the dataset's root, with forward slashes."""
    size: int
    _load: Callable[[], bytes]
    calibration: File | None = None
    """Of a Bruker spectrum, whose folder counts as one file: its acqu beside this, its fid."""

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> File:
        return cls(name or path.name, path.stat().st_size, path.read_bytes)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    def read(self) -> bytes:
        check_size(self.name, self.size)
        try:
            content = self._load()
            if self.name.lower().endswith(".gz"):
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
        except (*UNPACKING_ERRORS, gzip.BadGzipFile) as error:
            raise UserError(Message("files.cannot_unpack", file=self.name, cause=error)) from error
        check_size(self.name, len(content))
        return content


def _is_hidden(part: str) -> bool:
    return part.startswith((".", "~$")) or part in _SYSTEM_FILES


def _walk(root: Path) -> Iterator[File]:
    def fail(error: OSError) -> None:
        raise error

    for visited, (folder, folders, names) in enumerate(os.walk(root, True, fail, True)):
        if visited > MAX_FILES:
            raise UserError(Message("files.too_many_folders", path=root, most=MAX_FILES))
        # A study saved beside its data is no part of them.
        folders[:] = [
            n for n in folders if not (_is_hidden(n) or Path(folder, n, STUDY_FILE).exists())
        ]
        for path in (Path(folder, name) for name in names if not _is_hidden(name)):
            yield File.at(path, path.relative_to(root).as_posix())


def _with_bruker_folders_joined(files: list[File], root_name: str) -> list[File]:
    """SPOT/1/1SLin/fid and all that lies beside it become one file, SPOT."""
    by_name = {file.name: file for file in files}
    folders = [
        PurePosixPath(name).parent
        for name in by_name
        if posixpath.basename(name) == "fid" and f"{name[:-3]}acqu" in by_name
    ]
    spots = [f.parent.parent if f.parent.name.isdigit() else f for f in folders]
    repeats, joined = Counter(spots), []
    for folder, spot in zip(folders, spots, strict=True):
        name = spot if repeats[spot] == 1 else folder
        fid, acqu = (by_name[str(folder / part)] for part in _BRUKER_FILES)
        joined.append(replace(fid, name=str(name) if name.name else root_name, calibration=acqu))
    inside = set(folders)
    return joined + [f for f in files if inside.isdisjoint(PurePosixPath(f.name).parents)]


def _collect(path: Path, found: Iterable[File]) -> list[File]:
    files: list[File] = []
    total = 0
    for file in found:
        files.append(file)
        check_totals(path, len(files), total := total + file.size)
    if not files:
        raise UserError(Message("files.no_files", path=path))
    files = _with_bruker_folders_joined(files, path.name)
    # Zipping a folder wraps everything in one more level, which is no part of the dataset.
    wrapper = posixpath.commonpath([posixpath.dirname(file.name) for file in files])
    start = len(wrapper) + 1 if wrapper else 0
    return sorted((replace(f, name=f.name[start:]) for f in files), key=lambda f: f.name)


@contextmanager
def open_files(path: Path) -> Iterator[list[File]]:
    if not path.exists():
        raise UserError(Message("files.missing", path=path))
    if path.is_dir():
        yield _collect(path, _walk(path))
    elif is_archive(path):
        with open_archive(path) as members:
            shown = (m for m in members if not any(map(_is_hidden, m.name.split("/"))))
            yield _collect(path, (File(*member) for member in shown))
    elif path.name in _BRUKER_FILES and all(path.with_name(n).is_file() for n in _BRUKER_FILES):
        yield _collect(path, (File.at(path.with_name(name)) for name in _BRUKER_FILES))
    else:
        yield [File.at(path)]
