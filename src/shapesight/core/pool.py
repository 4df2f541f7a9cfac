"""Spreading work over threads.

Each call starts its own threads, so a fork inherits no half-dead pool, and calls from several
threads do not wait for each other. Work that is already on a pool thread runs in place.
"""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Anything that maps in order, as ``imap`` does: threads here, or a cluster."""

_CGROUP = Path("/sys/fs/cgroup")
_workers: ContextVar[int | None] = ContextVar("workers", default=None)


def worker_count() -> int:
    """The number of threads that the calling code may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _workers.get() or min(cores or 1, _quota(_CGROUP))


@cache
def _quota(cgroup: Path) -> int:
    """The cores' worth of time that a container is given, from version 2 or 1 of Linux's control groups.

    joblib knows it too, but importing that would add a tenth to the time of a small scan.
    """
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):  # With no limit, the first number is "max" or -1.
            time, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            if time > 0:
                return math.ceil(time / period)
    return sys.maxsize


@contextmanager
def workers(count: int | None) -> Iterator[None]:
    """Use at most ``count`` threads inside the block. ``None`` changes nothing."""
    token = _workers.set(count or _workers.get())
    try:
        yield
    finally:
        _workers.reset(token)


def imap(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield ``function(item)`` in order, working only a few items ahead of the consumer."""
    count, rest = worker_count(), iter(items)
    first = list(islice(rest, 2))
    if count == 1 or len(first) < 2:
        yield from map(function, chain(first, rest))
        return
    pool = ThreadPoolExecutor(count, initializer=_workers.set, initargs=(1,))
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(first, rest):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_ranges(function: Callable[[int, int], Result], count: int, *, least: int = 1) -> list[Result]:
    """Call ``function(start, stop)`` on consecutive ranges that cover ``count`` items.

    A range has at least ``least`` items, so that small jobs start no thread. The ranges depend on
    the thread count: what ``function`` gives for an item must not depend on its range.
    """
    parts = max(1, min(4 * worker_count(), count // least))
    bounds = [count * part // parts for part in range(parts + 1)]
    return list(imap(lambda span: function(*span), pairwise(bounds)))
