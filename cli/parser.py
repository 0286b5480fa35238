"""The command line's options and help. It imports nothing heavy, so `--help` is immediate."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from device.messages import Message, listed
from device.simulator.examples import STYLES
from engine import VERSION
from engine.methods.registry import SETTINGS, describe_methods
from engine.methods.table import DEFAULT_METHOD


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, Message("cli.usage_error", program=self.prog, cause=message))


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _number(low: float, high: float) -> Callable[[str], float]:
    """A whole number if `low` is one."""

    def number(text: str) -> float:
        if not low <= (value := type(low)(text)) <= high:
            raise argparse.ArgumentTypeError(Message("cli.out_of_range", low=low, high=high))
        return value

    return number


_SEED = _number(0, 2**32 - 1)


def _add_layout(parser: argparse.ArgumentParser) -> None:
    layouts = ["usual", "transposed", "side-by-side"]
    parser.add_argument("--layout", choices=layouts, help=Message("cli.help.layout"))


def _add_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help=Message("cli.help.data"))
    add("--label", metavar="COLUMN", help=Message("cli.help.label"))
    add("--subject", metavar="COLUMN", help=Message("cli.help.subject"))
    add("--classes", type=_names, default=(), metavar="A,B", help=Message("cli.help.classes"))
    add(
        "--positive",
        type=_names,
        default=(),
        metavar="CLASS,...",
        help=Message("cli.help.positive"),
    )
    add("--channels", type=_names, metavar="A,B", help=Message("cli.help.channels"))
    add("--features", metavar="FIRST:LAST", help=Message("cli.help.features"))
    add("--kind", choices=["recordings", "spectra", "table"], help=Message("cli.help.kind"))
    _add_layout(parser)
    add("--skip-unreadable", action="store_true", help=Message("cli.help.skip_unreadable"))
    add("--average-replicates", action="store_true", help=Message("cli.help.average_replicates"))


def _add_fitting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=Message("methods.help.set", names=listed(SETTINGS, 99)),
    )
    add("--seed", type=_SEED, default=0, metavar="N", help=Message("cli.help.seed"))
    add("--prevalence", type=_number(1e-6, 0.999), metavar="P", help=Message("cli.help.prevalence"))
    add(
        "--permutations",
        type=_number(19, 9999),
        default=0,
        metavar="N",
        help=Message("cli.help.permutations"),
    )
    add("--learning-curve", action="store_true", help=Message("cli.help.learning_curve"))
    add("--jobs", type=_number(1, 61), metavar="N", help=Message("cli.help.jobs"))


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="breathprint", description=Message("cli.help.program"))
    parser.add_argument("--demo", action="store_true", help=Message("cli.help.demo"))
    parser.add_argument("--version", action="version", version=f"Breathprint {VERSION}")
    command = parser.add_subparsers(dest="command", metavar="COMMAND").add_parser

    _add_data(command("info", help=Message("cli.command.info")))

    study = command("study", help=Message("cli.command.study"))
    _add_data(study)
    add = study.add_argument
    add("--methods", type=_names, metavar="A,B", help=describe_methods())
    scheme = study.add_mutually_exclusive_group().add_argument
    scheme("--splits", type=int, metavar="N", help=Message("cli.help.splits"))
    scheme("--folds", type=int, metavar="K", help=Message("cli.help.folds"))
    scheme("--split-by", metavar="COLUMN", help=Message("cli.help.split_by"))
    scheme("--forward-by", metavar="COLUMN", help=Message("cli.help.forward_by"))
    scheme("--test", type=Path, metavar="DATA", help=Message("cli.help.test"))
    add("--search", type=int, default=1, metavar="N", help=Message("cli.help.search"))
    _add_fitting(study)
    add("--cluster", metavar="ADDRESS", help=Message("cli.help.cluster"))
    add("--pdf", action="store_true", help=Message("cli.help.study_pdf"))
    add("--out", type=Path, required=True, metavar="DIR")

    compare = command("compare", help=Message("cli.command.compare"))
    compare.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    compare.add_argument("--pdf", type=Path, metavar="FILE", help=Message("cli.help.compare_pdf"))

    train = command("train", help=Message("cli.command.train"))
    _add_data(train)
    train.add_argument(
        "--method", metavar="A", help=Message("methods.help.default", **DEFAULT_METHOD)
    )
    _add_fitting(train)
    train.add_argument("--transfer", type=Path, metavar="DATA2", help=Message("cli.help.transfer"))
    train.add_argument("--name", help=Message("cli.help.model_name"))
    train.add_argument("--out", type=Path, required=True, metavar="MODEL")

    predict = command("predict", help=Message("cli.command.predict"))
    predict.add_argument("model", type=Path, metavar="MODEL")
    predict.add_argument("files", type=Path, nargs="+", metavar="FILE")
    _add_layout(predict)

    evaluate = command("evaluate", help=Message("cli.command.evaluate"))
    evaluate.add_argument("model", type=Path, metavar="MODEL")
    _add_data(evaluate)
    evaluate.add_argument("--out", type=Path, required=True, metavar="DIR")

    listen = command("listen", help=Message("cli.command.listen"))
    listen.add_argument("--port", required=True, help=Message("cli.help.port"))
    listen.add_argument(
        "--seconds", type=_number(0.1, 3600), metavar="N", help=Message("cli.help.seconds")
    )
    listen.add_argument("--save", metavar="NAME", help=Message("cli.help.save"))

    record = command("record", help=Message("cli.command.record"))
    record.add_argument("--port", required=True, help=Message("cli.help.port"))
    record.add_argument("--out", type=Path, required=True, metavar="FILE")
    record.add_argument("--profile", default="default", metavar="NAME")
    record.add_argument("--model", type=Path, help=Message("cli.help.record_model"))

    simulate = command("simulate", help=Message("cli.command.simulate"))
    what = simulate.add_subparsers(dest="what", required=True).add_parser
    cohort = what("cohort", help=Message("cli.command.cohort"))
    cohort.add_argument("folder", type=Path, metavar="DIR")
    cohort.add_argument(
        "--effect", type=_number(0.0, 10), default=1.0, metavar="X", help=Message("cli.help.effect")
    )
    cohort.add_argument("--seed", type=_SEED, default=0, metavar="N")
    device = what("device", help=Message("cli.command.device"))
    device.add_argument("--replay", type=Path, metavar="FILE", help=Message("cli.help.replay"))
    device.add_argument("--speed", type=_number(0.1, 10_000), default=1.0, metavar="X")
    device.add_argument("--format", choices=STYLES, default="own", help=Message("cli.help.format"))
    device.add_argument(
        "--rate", type=_number(0.1, 1000), metavar="HZ", help=Message("cli.help.rate")
    )
    device.add_argument("--socket", action="store_true", help=Message("cli.help.socket"))

    selftest = command("selftest", help=Message("cli.command.selftest"))
    selftest.add_argument("--port", help=Message("cli.help.selftest_port"))
    selftest.add_argument(
        "--keep", type=Path, metavar="DIR", help=Message("cli.help.selftest_keep")
    )
    return parser.parse_args(words)
