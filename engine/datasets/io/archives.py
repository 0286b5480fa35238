"""The members of a zip or tar archive. Nothing is extracted to disk."""

import lzma
import posixpath
import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import chardet

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.limits import MAX_FILE_BYTES, check_totals

ARCHIVES = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
UNPACKING_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
    EOFError,
    RuntimeError,
)
# Names are too short to tell more code pages apart.
_NAME_ENCODINGS = ("utf-8", "gb18030", "cp850")
_ZIP_NAME_IS_UTF8 = 0x800
_ENTRIES_PER_FILE = 4
"""Beside its files, a tar archive lists their folders, and macOS's notes on both."""


class Member(NamedTuple):
    name: str
    size: int
    load: Callable[[], bytes]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES)


@contextmanager
def open_archive(path: Path) -> Iterator[list[Member]]:
    with path.open("rb") as source, ExitStack() as stack:
        try:
            if path.suffix.lower() == ".zip":
                members = _zip_members(stack.enter_context(zipfile.ZipFile(source)))
            else:
                with tarfile.open(fileobj=source, encoding="utf-8") as archive:
                    members = _tar_members(path, archive)
        except (*UNPACKING_ERRORS, OSError, UnicodeError) as error:
            raise UserError(Message("files.archive_damaged", path=path)) from error
        # A later entry replaces an earlier one of its name, as it does in unpacking.
        yield list({(name := _normal(m.name)): m._replace(name=name) for m in members}.values())


def _normal(name: str) -> str:
    """macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", posixpath.normpath(name.replace("\\", "/")).lstrip("/"))


def _encoding_of(names: Iterable[bytes]) -> str:
    """The code page of names in an archive that does not state it."""
    parts = dict.fromkeys(part for name in names for part in re.split(rb"[/.]", name))
    words = b" ".join(part for part in parts if not part.isascii())
    found = chardet.detect(
        words,
        max_bytes=len(words) + 1,
        include_encodings=_NAME_ENCODINGS,
        no_match_encoding="gb18030",
    )
    return str(found["encoding"])


def _zip_members(archive: zipfile.ZipFile) -> list[Member]:
    entries = archive.infolist()
    # zipfile reads an unmarked name as code page 437, unless an extra field holds it in Unicode.
    unmarked = {
        entry: entry.orig_filename.encode("cp437")
        for entry in entries
        if not entry.flag_bits & _ZIP_NAME_IS_UTF8
        and _normal(entry.filename) == _normal(entry.orig_filename)
    }
    encoding = _encoding_of(unmarked.values())
    names = [unmarked[e].decode(encoding) if e in unmarked else e.filename for e in entries]
    return [
        Member(name, entry.file_size, partial(archive.read, entry))
        for name, entry in zip(names, entries, strict=True)
        if not name.endswith(("/", "\\"))
    ]


def _tar_members(path: Path, archive: tarfile.TarFile) -> list[Member]:
    """A compressed stream cannot be entered midway, so one pass packs each file anew in memory."""
    found: dict[str, Member] = {}
    links, total = {}, 0
    for count, entry in enumerate(archive):
        total += entry.size
        check_totals(path, max(len(found), count // _ENTRIES_PER_FILE), total)
        name = posixpath.normpath(entry.name)
        if entry.isreg() and (content := archive.extractfile(entry)):
            # One past the limit is refused by its size, if it is ever read.
            packed = zstd.compress(content.read() if entry.size <= MAX_FILE_BYTES else b"", 1)
            found[name] = Member(name, entry.size, partial(zstd.decompress, packed))
        elif entry.islnk() or entry.issym():
            start = posixpath.dirname(name) if entry.issym() else ""
            links[name] = posixpath.normpath(posixpath.join(start, entry.linkname))
    # tarfile takes a lost or damaged header for the end. Reading on also verifies the checksum.
    if set(archive.fileobj.read(2**20)) != {0}:
        raise tarfile.ReadError("no end marker")
    for name, target in links.items():
        found[name] = found.get(target) or Member(name, 0, partial(_refuse_link, name))
    raw = [name.encode("utf-8", archive.errors) for name in found]
    encoding = _encoding_of(raw)
    return [
        member._replace(name=name.decode(encoding))
        for name, member in zip(raw, found.values(), strict=True)
    ]


def _refuse_link(name: str) -> bytes:
    raise UserError(Message("files.link_outside", file=name))
