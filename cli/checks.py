"""The checks that `study` and `train` take as options, and print."""

import textwrap
from argparse import Namespace
from collections.abc import Sequence

from device.messages import Message
from engine.checks.check import Check, CheckKind
from engine.checks.review import OptionalChecks

_ALWAYS_PRINTED = (
    CheckKind.COMPARISON,
    CheckKind.SELECTION,
    CheckKind.PREVALENCE,
    CheckKind.PERMUTATION,
    CheckKind.LEARNING_CURVE,
)


def optional_checks(arguments: Namespace) -> OptionalChecks:
    return OptionalChecks(arguments.prevalence, arguments.permutations, arguments.learning_curve)


def print_checks(checks: Sequence[Check]) -> None:
    """Concerns, and what was asked for. The rest is in the file."""
    for check in checks:
        if check.concern or check.kind in _ALWAYS_PRINTED:
            text = check.full_text
            text = Message("cli.concern", text=text) if check.concern else text
            print(textwrap.fill(text, 100, subsequent_indent="  "))
