"""The same tasks on a Dask cluster, whose workers have this version of Breathprint installed."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from device.errors import UserError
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
        raise UserError(f"The cluster at {address} has no workers. Start some, and try again.")
    if others := [worker for worker, version in versions.items() if version != VERSION]:
        raise UserError(f"The worker {others[0]} lacks Breathprint {VERSION}. Install that there.")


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
        raise UserError(
            "A cluster needs the extra: pip install '.[cluster]' in the checkout."
        ) from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}.") from error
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
            raise UserError(
                f"The cluster at {address} failed. Finished splits are kept: resume."
            ) from error
