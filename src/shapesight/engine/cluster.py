"""Running the same tasks on dask.distributed."""

import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from shapesight.core.errors import ShapesightError, UsageError
from shapesight.core.pool import Mapper, workers

CONNECT_SECONDS = 10
IDLE_SECONDS = 300
"""How long a cluster may have no worker at all before the run gives up."""

_RESUME = "Finished pictures are kept: run the same command again to go on."


@contextmanager
def connect(scheduler: Any) -> Iterator[Mapper | None]:
    """A mapper that runs on the cluster at an address or behind a ``Client``; None for None."""
    if scheduler is None:
        yield None
    elif isinstance(scheduler, str):
        with _quiet(), _client(scheduler) as client:
            yield partial(_map, client)
    elif hasattr(scheduler, "submit") and hasattr(scheduler, "nthreads"):
        yield partial(_map, scheduler)
    else:
        raise UsageError(f"scheduler must be an address or a dask.distributed Client, got {scheduler!r}")


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs a traceback when it loses its scheduler, which the run reports in its own words."""
    logger = logging.getLogger("distributed.client")
    was, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("a scheduler needs Dask: pip install 'shapesight[cluster]'") from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise UsageError("the scheduler's address is empty; it looks like tcp://HOST:8786")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"{address}: not a scheduler's address, like tcp://HOST:8786 ({error})") from None
    except OSError as error:
        raise ShapesightError(f"{address}: no Dask scheduler answers there. {_RESUME}") from error


def _map(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Yield results in order, with only a few tasks for each of the cluster's threads in flight."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    pending: deque[Any] = deque()
    try:
        # The function carries the model. As a task, not scattered data, it outlives a worker's death.
        shared = _submit(client, partial(_same, function))
        ahead = 4 * max(sum(client.nthreads().values()), 2)
        for item in items:
            pending.append(_submit(client, partial(_call, item), shared))
            if len(pending) > ahead:
                yield _result(client, pending.popleft())
        while pending:
            yield _result(client, pending.popleft())
    except KilledWorker as error:
        raise ShapesightError(
            f"one task killed several workers; give them more memory or use a smaller tile. {_RESUME}"
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise ShapesightError(f"the connection to the Dask scheduler was lost. {_RESUME}") from error


def _submit(client: Any, task: Callable[..., Any], *needs: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(task, *needs, pure=False)


def _result(client: Any, future: Any) -> Any:
    last_seen = time.monotonic()
    while True:
        try:
            return future.result(timeout=min(5, IDLE_SECONDS))
        except TimeoutError:
            if future.status == "error":
                raise
        if client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > IDLE_SECONDS:
            raise ShapesightError(f"the cluster has had no worker for {IDLE_SECONDS} s. {_RESUME}")


def _same(value: Any) -> Any:
    return value


def _call(item: Any, function: Callable[[Any], Any]) -> Any:
    with workers(1):  # Dask already gives each core a task.
        return function(item)
