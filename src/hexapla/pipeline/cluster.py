"""Mapping a function over chunks on Dask distributed.

The function and the chunks travel inside tasks, never by `scatter`, so the scheduler can redo a dead worker's work.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from hexapla.core.console import log
from hexapla.core.errors import InputError, import_extra
from hexapla.core.parallel import results_in_order
from hexapla.core.version import VERSION

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 10  # seconds for the scheduler to answer


def map_on_cluster(work: Callable[[T], R], items: Iterable[T], address: str) -> Iterator[R]:
    """Like `map`, reading only a little ahead. `work`, with the model that it holds, is sent once."""
    with _connected(address) as client:
        _check_versions(client)
        shared = _share(client, work)
        # As bytes, since Dask would search every segment of a list for tasks.
        tasks = (client.submit(_run, shared, pickle.dumps(item), VERSION, pure=False) for item in items)
        yield from map(pickle.loads, results_in_order(tasks, ahead=4 * _threads(client)))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    dask = import_extra("distributed", "cluster")
    try:
        client = dask.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        cure = "give the address that `dask scheduler` printed, such as tcp://HOST:8786"
        raise InputError(f"No Dask scheduler answers at {address}; {cure}") from error
    try:
        yield client
    except dask.KilledWorker as error:
        raise InputError("Several workers died on the same chunk; see their logs, and give them more memory") from error
    except Exception as error:
        if isinstance(error, CancelledError | dask.comm.CommClosedError) or client.status != "running":
            raise InputError(f"The Dask scheduler at {address} was lost; restart it and run again") from error
        raise
    finally:
        client.close()


def _check_versions(client: Any) -> None:
    """By the standard library's function, which also runs where hexapla is missing."""
    from importlib import metadata

    try:
        client.run_on_scheduler(metadata.version, "hexapla")
    except metadata.PackageNotFoundError:
        _require(VERSION, None, "The scheduler")
    for worker, found in client.run(metadata.version, "hexapla", on_error="return").items():
        if not isinstance(found, OSError):  # a worker that has just died is no obstacle
            _require(VERSION, found, f"The worker {worker}")


def _require(wanted: str, found: object, who: str) -> None:
    if found != wanted:
        has = f"hexapla {found}" if isinstance(found, str) else "no hexapla"
        raise InputError(f"{who} has {has}, and this is {wanted}; install the same version on every machine")


def _share(client: Any, work: object) -> Any:
    packed = import_extra("cloudpickle", "cluster").dumps(work)
    with import_extra("dask", "cluster").config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.submit(pickle.loads, packed, pure=False)


def _threads(client: Any) -> int:
    if not client.nthreads():
        log.warning("The Dask scheduler has no workers yet; waiting for one.")
        client.wait_for_workers(1)
    return max(sum(client.nthreads().values()), 4)  # more workers may be on their way


def _run(work: Callable[[Any], object], item: bytes, version: str) -> bytes:
    _require(version, VERSION, "A worker that joined")
    return pickle.dumps(work(pickle.loads(item)))
