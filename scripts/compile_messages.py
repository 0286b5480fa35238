"""Compiles the catalogues after an edit: `python -m scripts.compile_messages`."""

import io
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

import resources


def compiled(catalogue: Path) -> bytes:
    with catalogue.open("rb") as source:
        write_mo(result := io.BytesIO(), read_po(source, abort_invalid=True))
    return result.getvalue()


if __name__ == "__main__":
    for path in resources.LOCALE.glob("*/*/*.po"):
        path.with_suffix(".mo").write_bytes(compiled(path))
