"""Files that ship with the program."""

from pathlib import Path

FOLDER = Path(__file__).parent
PROFILES = FOLDER / "profiles"
DEMO_MODEL = FOLDER / "demo.bpmodel"
MANUAL = FOLDER.parent / "docs"
LOCALE = FOLDER / "locale"
ICON = FOLDER / "icon.svg"
