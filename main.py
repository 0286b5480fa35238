"""Breathprint: opens the window, or hands a subcommand to `cli`."""

import io
import multiprocessing
import sys


def main() -> int:
    if sys.stdout is None:  # as in the windowed build
        sys.stdout = sys.stderr = io.StringIO()
    multiprocessing.freeze_support()
    from cli.parser import parse

    arguments = parse(sys.argv[1:])
    if arguments.command is None:
        from gui.app import run_window

        return run_window(arguments.demo)
    from cli.dispatch import run_command

    return run_command(arguments)


if __name__ == "__main__":
    sys.exit(main())
