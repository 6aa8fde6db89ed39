"""Work on all cores, and coroutines for callers that do not await. Kernels release the GIL, so plain threads do."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice, starmap
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CHUNK_CHARACTERS = 150_000  # small enough for a chunk's n-gram table to stay in the processor's cache


def chunks(items: Iterable[T], size_of: Callable[[T], int], limit: int = CHUNK_CHARACTERS) -> Iterator[list[T]]:
    """Cut a stream into lists of about `limit` in size. The cuts depend on the items alone."""
    chunk: list[T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += size_of(item) + 1
        if size >= limit:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def map_in_order(work: Callable[..., R], *arguments: Iterable[object]) -> Iterator[R]:
    """Like `map`, on all cores, reading only a little ahead. A single job starts no thread."""
    rest = zip(*arguments, strict=False)
    head = list(islice(rest, 2))
    if len(head) < 2:
        yield from starmap(work, head)
        return
    with ThreadPoolExecutor(CORES) as pool:
        yield from results_in_order((pool.submit(work, *job) for job in chain(head, rest)), ahead=2 * CORES)


def results_in_order(futures: Iterable[Future[R]], ahead: int) -> Iterator[R]:
    """Draw only so many futures `ahead` of the result that is awaited, which keeps memory flat."""
    pending: deque[Future[R]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def one_core_each() -> Iterator[None]:
    """Keep linear algebra off its own threads, so that its sums are the same on any number of cores."""
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, and only one that is loaded can be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    if not _in_event_loop():
        return asyncio.run(work)
    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(work)
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # an interrupt reaches only this thread, and must stop the calls


def _in_event_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False
