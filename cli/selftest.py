"""`breathprint selftest`."""

from argparse import Namespace

from engine.selftest import Failure, run_selftest


def run(arguments: Namespace) -> int:
    try:
        for passed in run_selftest():
            print(f"ok    {passed}", flush=True)
    except Failure as failure:
        print(f"FAIL  {failure}")
        return 1
    return 0
