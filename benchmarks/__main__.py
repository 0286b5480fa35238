"""python -m benchmarks [--toy] [NAME...]: each in a process of its own, with its peak memory."""

import argparse
import resource
import subprocess
import sys
from importlib import import_module

NAMES = (
    "gru", "study", "spectra", "window", "records", "scaling", "peers", "refusals",
    "sign_in", "overview", "hand_over", "coverage", "drift", "breath_accuracy", "live",
)  # fmt: skip


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    parser.add_argument("--toy", action="store_true", help="only to see that they still run")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}")
    if len(arguments.names) != 1:
        command = [sys.executable, "-m", "benchmarks", *["--toy"] * arguments.toy]
        return max(subprocess.call([*command, name]) for name in arguments.names or NAMES)
    print(f"## {arguments.names[0]}", flush=True)
    import_module(f"benchmarks.{arguments.names[0]}").main(arguments.toy)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak of the benchmark's own process: {peak:.0f} MB\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
