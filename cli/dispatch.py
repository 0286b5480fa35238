"""Runs a command, and turns a user's mistake into one message and exit status 2."""

import io
import sys
from argparse import Namespace
from importlib import import_module

from device.errors import explain
from device.messages import Message

MISTAKE, INTERRUPTED = 2, 130


def tell(message: str) -> None:
    """On standard error, which leaves standard output to the results."""
    print(message, file=sys.stderr)


def complain(message: str) -> None:
    tell(f"breathprint: {message}")


def run_command(arguments: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        status: int | None = import_module(f"cli.{arguments.command}").run(arguments)
    except KeyboardInterrupt:
        complain(Message("cli.stopped"))
        return INTERRUPTED
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        complain(message)
        return MISTAKE
    return status or 0
