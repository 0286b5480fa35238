"""Runs tasks on a Dask cluster, whose workers have this version of Breathprint installed."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from device.errors import UserError
from device.messages import Message
from engine import VERSION
from engine.base.progress import Progress

_CONNECT_SECONDS = 5


def _check_workers(client: Any, address: str) -> None:
    def greet() -> str:  # nested, so that it is sent whole, also to a worker without Breathprint
        import engine.estimators.numerics

        engine.estimators.numerics.one_thread()  # for good, as a worker's threads share the setting
        return engine.VERSION

    versions = client.run(greet, on_error="return")
    if not versions:
        raise UserError(Message("studies.cluster_without_workers", address=address))
    if others := [worker for worker, version in versions.items() if version != VERSION]:
        raise UserError(Message("studies.worker_version", worker=others[0], version=VERSION))


def run_on_cluster(
    function: Callable[[Any, Any], Any],
    shared: object,
    items: Sequence[Any],
    address: str,
    progress: Progress,
) -> Iterator[tuple[int, Any]]:
    try:
        import distributed
    except ImportError as error:
        raise UserError(Message("studies.cluster_extra")) from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(Message("studies.no_scheduler", address=address)) from error
    with client:  # closing it cancels what is left
        _check_workers(client, address)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task, not scattered: the scheduler can then replace it when its worker dies.
            data = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        pending = {
            client.submit(function, data, item, pure=False): n for n, item in enumerate(items)
        }
        try:
            while pending:
                progress.check()
                time.sleep(0.1)
                for future in [future for future in pending if future.done()]:
                    yield pending.pop(future), future.result()
                    progress.advance()
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise UserError(Message("studies.cluster_failed", address=address)) from error
