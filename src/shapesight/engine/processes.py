"""Processes for a long batch. On small pictures threads spend a third of their time holding the GIL."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from shapesight.core.errors import ShapesightError
from shapesight.core.pool import imap, worker_count, workers

ITEMS_EACH = 100
"""Starting a process takes as long as some thirty small pictures, so it must have many more to do."""

Submit = Callable[[Any], Future[Any]]

_function: Callable[[Any], Any]


def process_map(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Like ``imap``, on processes if there are enough items. The function and the results must pickle."""
    items, count = list(items), worker_count()
    if count == 1 or len(items) < ITEMS_EACH * count or multiprocessing.current_process().daemon:
        yield from imap(function, items)
        return
    # Unlike the standard pool, loky neither forks threads nor runs the user's script again.
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    yield function(items[0])  # Whatever must be compiled is compiled once, here.
    pool = ProcessPoolExecutor(count, initializer=_start, initargs=(function, os.getpid()))
    try:
        yield from imap(lambda item: pool.submit(_call, item).result(), items[1:])
    except BrokenProcessPool as error:
        raise ShapesightError(
            "a worker was killed, perhaps for lack of memory; run the command again with fewer workers"
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def background(function: Callable[[Any], Any]) -> Iterator[Submit]:
    """Calls ``function`` on one item at a time in another process, of low priority, until the block ends."""
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(1, initializer=_start, initargs=(function, os.getpid()))
    latest = pool.submit(os.nice if os.name == "posix" else int, 15)

    def submit(item: Any) -> Future[Any]:
        nonlocal latest
        return (latest := pool.submit(_call, item))

    try:
        yield submit
    finally:
        while not (latest.running() or latest.done()):  # Loky trips over a task that it has not taken up.
            time.sleep(0.001)
        pool.shutdown(kill_workers=True)


def _start(function: Callable[[Any], Any], parent: int) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    if os.name == "posix":  # Windows does not tell a process that its parent has gone.
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _call(item: Any) -> Any:
    with workers(1):
        return _function(item)
