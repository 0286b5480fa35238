"""Runs tasks in low-priority processes, which stop on cancel and die with their parent."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from device.errors import UserError
from device.messages import Message
from engine.base.awake import awake
from engine.base.progress import Progress
from engine.studies.cluster import run_on_cluster

Workers = int | str | None
"""So many local cores, all of them, or the address of a cluster."""
IN_THIS_PROCESS = 0
MOST_WORKERS = 61
"""Windows waits on no more."""
PRELOADED = ["engine.studies.fitting"]
"""Where a fork server starts the workers, it imports these once for all studies."""
_BELOW_NORMAL_PRIORITY = 0x4000
_shared = b""


def core_count() -> int:
    return os.process_cpu_count() or 1


def _start_worker(lifeline: Any, shared: bytes) -> None:
    global _shared
    _shared = shared

    def exit_when_cut() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=exit_when_cut, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    threadpool_limits(1)  # for the libraries that are loaded already
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        windll.kernel32.SetPriorityClass(c_void_p(-1), _BELOW_NORMAL_PRIORITY)
    else:
        os.nice(10)


@cache
def _unpacked() -> Any:
    return pickle.loads(_shared)


def _call[Item, Result](function: Callable[[Any, Item], Result], item: Item) -> Result:
    return function(_unpacked(), item)


def run_each[Shared, Item, Result](
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    jobs: Workers,
    progress: Progress,
) -> Iterator[tuple[int, Result]]:
    """Yield (place of the item, function(shared, item)) as each finishes. The PC stays awake."""
    with awake():
        if jobs == IN_THIS_PROCESS or not items:
            for place, item in enumerate(items):
                yield place, function(shared, item)
                progress.advance()
        elif isinstance(jobs, str):
            yield from run_on_cluster(function, shared, items, jobs, progress)
        else:
            yield from _run_on_cores(function, shared, items, jobs, progress)


def _run_on_cores(
    function: Callable[[Any, Any], Any],
    shared: object,
    items: Sequence[Any],
    jobs: int | None,
    progress: Progress,
) -> Iterator[tuple[int, Any]]:
    context = multiprocessing.get_context()
    context.set_forkserver_preload(PRELOADED)
    # Closing the held end, by cancel or by this process dying, ends every worker.
    lifeline, held_end = context.Pipe(duplex=False)
    workers = min(jobs or core_count(), len(items), MOST_WORKERS)
    executor = ProcessPoolExecutor(
        workers, context, _start_worker, (lifeline, pickle.dumps(shared))
    )
    try:
        pending = {executor.submit(_call, function, item): n for n, item in enumerate(items)}
        while pending:
            progress.check()
            for future in wait(pending, 0.1, FIRST_COMPLETED).done:
                yield pending.pop(future), future.result()
                progress.advance()
    except BrokenExecutor as error:
        raise UserError(Message("studies.worker_stopped")) from error
    finally:
        held_end.close()
        executor.shutdown()
        lifeline.close()
