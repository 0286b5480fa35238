"""Breathprint: opens the window, or hands a subcommand to `cli`."""

import io
import multiprocessing
import os
import sys

from platformdirs import user_cache_path


def main() -> int:
    if sys.stdout is None:  # as in the windowed build
        sys.stdout = sys.stderr = io.StringIO()
    multiprocessing.freeze_support()
    from cli.parser import parse

    # The program's own folder may be read-only.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("Breathprint", False) / "numba"))

    arguments = parse(sys.argv[1:])
    if arguments.command is None:
        from gui.app import run_window

        return run_window(arguments.demo)
    from cli.dispatch import run_command

    return run_command(arguments)


if __name__ == "__main__":
    sys.exit(main())
