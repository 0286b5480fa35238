"""The log of faults. It says where each one arose, and never with what data."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from typing import Any

from engine.base.home import Home


class _WithoutValues(logging.Formatter):
    """Logs only an exception's type and frames, as its message may quote a name."""

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # as another handler may have written it out
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        lines: list[str] = []
        error = ei[1]
        while error and len(lines) < 500:
            lines += [f"{type(error).__qualname__}\n", *traceback.format_tb(error.__traceback__)]
            error = error.__cause__ or error.__context__
        return "".join(lines)


def start_log(home: Home) -> logging.Handler:
    path = home.folder("logs") / "breathprint.log"
    handler = RotatingFileHandler(path, maxBytes=2**20, backupCount=3, encoding="utf-8")
    handler.setFormatter(_WithoutValues("%(asctime)s %(name)s %(message)s"))
    # Libraries' messages may quote data too.
    handler.addFilter(lambda entry: entry.name.partition(".")[0] in ("device", "engine", "gui"))
    logging.getLogger().addHandler(handler)
    return handler
