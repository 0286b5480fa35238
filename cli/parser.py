"""The command line's grammar. It imports nothing heavy, so `--help` is immediate."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from device.simulator.examples import STYLES
from engine import VERSION


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _number(low: float, high: float) -> Callable[[str], float]:
    """A whole number if `low` is one."""

    def number(text: str) -> float:
        if not low <= (value := type(low)(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}")
        return value

    return number


_SEED = _number(0, 2**32 - 1)


def _add_layout(parser: argparse.ArgumentParser) -> None:
    layouts = ["usual", "transposed", "side-by-side"]
    parser.add_argument("--layout", choices=layouts, help="how a file is arranged")


def _add_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a folder, a zip or a table")
    add("--label", metavar="COLUMN", help="the column that holds the classes")
    add("--subject", metavar="COLUMN", help="the column that says whose sample it is")
    add("--classes", type=_names, default=(), metavar="A,B", help="use only these classes")
    add("--positive", type=_names, default=(), metavar="CLASS,...", help="the diseased classes")
    add("--channels", type=_names, metavar="A,B", help="use only these sensors")
    add("--features", metavar="FIRST:LAST", help="a table's feature columns")
    add("--kind", choices=["recordings", "spectra", "table"], help="what the files are")
    _add_layout(parser)
    add("--skip-unreadable", action="store_true", help="go on without files that cannot be read")
    add("--average-replicates", action="store_true", help="use the mean of each subject's samples")


def _add_fitting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    add("--seed", type=_SEED, default=0, metavar="N", help="default 0")
    add(
        "--prevalence", type=_number(1e-6, 0.999), metavar="P", help="such as 0.02, for PPV and NPV"
    )
    add("--permutations", type=_number(19, 9999), default=0, metavar="N", help="a permutation test")
    add("--learning-curve", action="store_true", help="also fit on parts of the subjects")
    add("--jobs", type=_number(1, 61), metavar="N", help="cores to use; default all")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="breathprint", description="With no command, opens the window.")
    parser.add_argument("--demo", action="store_true", help="the simulator and demo records")
    parser.add_argument("--version", action="version", version=f"Breathprint {VERSION}")
    command = parser.add_subparsers(dest="command", metavar="COMMAND").add_parser

    _add_data(command("info", help="say what is read from a dataset, as JSON"))

    study = command("study", help="compare methods; run it again to resume")
    _add_data(study)
    add = study.add_argument
    add(
        "--methods",
        type=_names,
        metavar="A,B",
        help="such as auto, panel or gru-ae+msep; or all: breath, spectra",
    )
    scheme = study.add_mutually_exclusive_group().add_argument
    scheme("--splits", type=int, metavar="N", help="random 7:2:1 splits; default 50")
    scheme("--folds", type=int, metavar="K", help="stratified K-fold, shuffled by the seed")
    scheme("--split-by", metavar="COLUMN", help="hold out each value in turn")
    scheme("--test", type=Path, metavar="DATA", help="test on this second dataset")
    add("--search", type=int, default=1, metavar="N", help="try N settings inside each split")
    _add_fitting(study)
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--pdf", action="store_true", help="also write report.pdf")
    add("--out", type=Path, required=True, metavar="DIR")

    compare = command("compare", help="set finished studies side by side, as CSV")
    compare.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    compare.add_argument("--pdf", type=Path, metavar="FILE", help="also write a report")

    train = command("train", help="validate a method by subject, then fit a model")
    _add_data(train)
    train.add_argument("--method", metavar="A", help="default gru-ae+msep, boosted-fe or raw+msep")
    _add_fitting(train)
    train.add_argument("--name", help="shown beside results; default the file's name")
    train.add_argument("--out", type=Path, required=True, metavar="MODEL")

    predict = command("predict", help="score files; prints file,result,score,threshold")
    predict.add_argument("model", type=Path, metavar="MODEL")
    predict.add_argument("files", type=Path, nargs="+", metavar="FILE")
    _add_layout(predict)

    listen = command("listen", help="propose a profile for the instrument on a port")
    listen.add_argument("--port", required=True, help="such as COM3 or /dev/ttyUSB0")
    listen.add_argument(
        "--seconds", type=_number(0.1, 3600), metavar="N", help="default: until it is sure"
    )
    listen.add_argument("--save", metavar="NAME", help="keep the profile under this name")

    record = command("record", help="run one test without the window, into a file")
    record.add_argument("--port", required=True, help="such as COM3 or /dev/ttyUSB0")
    record.add_argument("--out", type=Path, required=True, metavar="FILE")
    record.add_argument("--profile", default="default", metavar="NAME")
    record.add_argument("--model", type=Path, help="also score it")

    simulate = command("simulate", help="make a simulated cohort, or play an instrument")
    what = simulate.add_subparsers(dest="what", required=True).add_parser
    cohort = what("cohort", help="write 214 simulated recordings")
    cohort.add_argument("folder", type=Path, metavar="DIR")
    cohort.add_argument(
        "--effect", type=_number(0.0, 10), default=1.0, metavar="X", help="0 is no class difference"
    )
    cohort.add_argument("--seed", type=_SEED, default=0, metavar="N")
    device = what("device", help="print a port, then serve on it until stopped")
    device.add_argument("--replay", type=Path, metavar="FILE", help="play this recording")
    device.add_argument("--speed", type=_number(0.1, 10_000), default=1.0, metavar="X")
    device.add_argument("--format", choices=STYLES, default="own", help="the style of firmware")
    device.add_argument("--rate", type=_number(0.1, 1000), metavar="HZ", help="default 7.5")
    device.add_argument("--socket", action="store_true", help="serve on loopback, not on a pty")

    selftest = command(
        "selftest", help="a simulated test, a small study and more; exit 0 if all works"
    )
    selftest.add_argument("--port", help="use this port, with the simulator at its far end")
    return parser.parse_args(words)
