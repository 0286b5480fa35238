"""What build.spec makes beside the program: its icon, version details, and the licences."""

import struct
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import resources
from engine import VERSION

_ICON_SIZES = (16, 24, 32, 48, 64, 256)
_HERE = Path(__file__).parent


def write_icon(path: Path) -> Path:
    """An .ico is a directory of images, which may be PNGs."""
    from PySide6.QtCore import QBuffer
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    directory, images = struct.pack("<HHH", 0, 1, len(_ICON_SIZES)), b""
    for size in _ICON_SIZES:
        image, png = QImage(size, size, QImage.Format.Format_ARGB32), QBuffer()
        image.fill(0)
        with QPainter(image) as painter:
            QSvgRenderer(str(resources.ICON)).render(painter)
        image.save(png, "PNG")
        offset = 6 + 16 * len(_ICON_SIZES) + len(images)
        directory += struct.pack("<BBxxHHII", size % 256, size % 256, 1, 32, png.size(), offset)
        images += bytes(png.data().data())
    path.write_bytes(directory + images)
    return path


def version_details(name: str) -> Any:
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    texts = {
        "FileDescription": "Breathprint",
        "FileVersion": VERSION,
        "LegalCopyright": "MIT licence",
        "OriginalFilename": f"{name}.exe",
        "ProductName": "Breathprint",
        "ProductVersion": VERSION,
    }
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language]
    )


def write_installer_settings(path: Path) -> None:
    path.write_text(f'!define VERSION "{VERSION}"\n')


def _licences(modules: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    def texts(paths: Iterable[Any]) -> list[str]:
        return [Path(path).read_text("utf-8", "replace") for path in paths if Path(path).is_file()]

    yield f"Breathprint {VERSION}", texts([_HERE.parent / "LICENSE"])
    python = Path(sys.base_prefix)
    yield (
        "Python and its libraries",
        texts([*python.glob("LICENSE*"), *python.glob("licences/**/*")]),
    )
    yield (
        "Qt, through PySide6",
        texts([_HERE / "qt-notice.txt", *sorted(_HERE.glob("*GPL-3.txt"))[::-1]]),
    )
    owners = metadata.packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())}
    for package in map(metadata.distribution, sorted(names - {"breathprint"}, key=str.lower)):
        words = ("licen", "copying", "notice")
        files = (f for f in package.files or () if any(w in str(f).lower() for w in words))
        found = texts(file.locate() for file in files if file.suffix not in (".py", ".pyc"))
        named = package.metadata.get("License-Expression") or package.metadata.get("License", "")
        yield f"{package.name} {package.version}", found or [f"Licence: {named}"]


def write_licences(path: Path, modules: Iterable[str]) -> None:
    """Of every distribution that one of these modules comes from."""
    rule = "=" * 78
    parts = (
        f"{rule}\n{title}\n{rule}\n\n" + "\n\n".join(texts) for title, texts in _licences(modules)
    )
    path.write_text("\n\n".join(parts), "utf-8")
