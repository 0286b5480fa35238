"""Arrays and JSON in one checksummed safetensors file. Opening one runs no code."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from device.errors import UserError
from device.messages import Message
from engine.base.saving import write_whole

Arrays = dict[str, np.ndarray]
_DESCRIPTION, _CHECKSUM = "description.json", "sha256"


def _digest(arrays: Arrays) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _title(kind: str) -> str:
    """A kind that this release does not know goes by its stored name."""
    try:
        return Message(f"base.archive.{re.sub(r'\W+', '_', kind)}")
    except KeyError:
        return kind


class Archive(NamedTuple):
    version: int
    """Of the format that it was written in, which may be an earlier one."""
    description: dict[str, Any]
    arrays: Arrays


@dataclass(frozen=True)
class Format:
    """One kind of archive, in the version that this release writes."""

    kind: str
    version: int

    def pack(self, description: dict[str, Any], arrays: Arrays) -> bytes:
        text = json.dumps({"kind": self.kind, "format": self.version, **description})
        entries = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        entries[_DESCRIPTION] = np.frombuffer(text.encode(), np.uint8)
        return safetensors.numpy.save({**entries, _CHECKSUM: _digest(entries)})

    def unpack(self, content: bytes, name: object) -> Archive:
        try:
            arrays = safetensors.numpy.load(content)
            if not np.array_equal(arrays.pop(_CHECKSUM), _digest(arrays)):
                raise UserError(Message("base.archive_damaged", name=name))
            description = json.loads(arrays.pop(_DESCRIPTION).tobytes())
            kind, version = str(description.pop("kind")), int(description.pop("format"))
        except (SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
            problem = Message("base.not_an_archive", name=name, kind=_title(self.kind))
            raise UserError(problem) from error
        if kind != self.kind:
            found, wanted = _title(kind), _title(self.kind)
            raise UserError(Message("base.other_archive", name=name, kind=found, wanted=wanted))
        if version > self.version:
            raise UserError(Message("base.archive_newer", name=name))
        return Archive(version, description, arrays)

    def write(self, path: Path, description: dict[str, Any], arrays: Arrays) -> None:
        write_whole(path, self.pack(description, arrays))

    def read(self, path: Path) -> Archive:
        return self.unpack(path.read_bytes(), path)
