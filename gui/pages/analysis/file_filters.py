"""The files that the dialogs for opening data offer."""

from device.messages import Message
from engine.datasets.io.archives import ARCHIVES
from engine.datasets.io.formats import SUFFIXES

_ARCHIVES = " ".join(f"*{suffix}" for suffix in ARCHIVES)
_DATA = " ".join(f"*{suffix}" for suffix in (*SUFFIXES, ".gz"))
ARCHIVE_FILES = Message("analysis.filter.archives", patterns=_ARCHIVES)
DATA_FILES = Message("analysis.filter.data", patterns=f"{_ARCHIVES} {_DATA}")
