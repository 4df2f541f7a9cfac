"""The pictures of a folder as they arrive, each when it seems to be whole."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import watchfiles

from shapesight.io.inputs import folder_files
from shapesight.io.pictures import PICTURE_SUFFIXES

QUIET_SECONDS = 2.0
"""How long a file must stay unchanged before it is read, unless its content can show that it is whole."""

PATIENCE_SECONDS = 5.0
"""How long a file that cannot be read must stay unchanged before it counts as failed."""

# The decoders of these formats refuse a file that is cut short.
_SELF_CHECKING = frozenset(".png .jpg .jpeg .tif .tiff .bmp .webp .pgm .ppm .pnm".split())  # noqa: SIM905
_TAIL = 512
_RETRY_SECONDS, _SWEEP_SECONDS, _SWEEP_SHARE = 0.5, 2.0, 0.01
_TICK_MS, _GATHER_MS = 50, 2

State = tuple[int, int]
"""A file's size and the time of its last write."""


class Arrival(NamedTuple):
    """A file to try. It is ``overdue`` once it has been unchanged so long that a failure is final."""

    path: Path
    state: State
    overdue: bool


@dataclass
class _Waiting:
    state: State | None = None
    since: float = 0.0
    next_try: float = 0.0


def state_of(path: Path) -> State | None:
    """None unless it is an ordinary file."""
    with suppress(OSError):
        if stat.S_ISREG((facts := path.stat()).st_mode):
            return facts.st_size, facts.st_mtime_ns
    return None


class Arrivals:
    """Offers each file that is not done, again and again until it is. Between them it gives None.

    The system tells of new files at once. The folder is also listed now and then, since a network drive may
    not tell.
    """

    def __init__(self, folder: Path, output: Path, is_done: Callable[[Path, State], bool]) -> None:
        self._folder, self._real, self._is_done = folder, folder.resolve(), is_done
        self._output = output.resolve()
        self._waiting: dict[Path, _Waiting] = {}
        self._next_sweep = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    def __iter__(self) -> Iterator[Arrival | None]:
        changes = watchfiles.watch(
            self._real,
            watch_filter=None,
            debounce=_TICK_MS,
            step=_GATHER_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            poll_delay_ms=_TICK_MS,
            ignore_permission_denied=True,
        )
        with closing(changes):
            for changed in changes:  # The first listing comes after the watch has begun, so nothing slips by.
                self._expect(self._pictures_among(changed))
                if time.monotonic() >= self._next_sweep:
                    self._sweep()
                for path in list(self._waiting):
                    if (arrival := self._due(path)) is not None:
                        yield arrival
                        self._drop_if_done(path, state_of(path))
                yield None

    def _pictures_among(self, changed: set[tuple[watchfiles.Change, str]]) -> Iterator[Path]:
        for change, name in changed:
            path = Path(name)
            if not path.is_relative_to(self._real) or self._is_output(path):
                continue
            below = path.relative_to(self._real)
            if any(part.startswith(".") for part in below.parts):
                continue
            if path.suffix.lower() in PICTURE_SUFFIXES:
                yield self._folder / below
            elif change == watchfiles.Change.added and path.is_dir():  # It may bring files unannounced.
                yield from folder_files(self._folder / below, skip=self._output)

    def _is_output(self, path: Path) -> bool:
        return path.is_relative_to(self._output) and self._output.is_relative_to(self._real)

    def _sweep(self) -> None:
        start = time.monotonic()
        self._expect(folder_files(self._folder, skip=self._output))
        end = time.monotonic()
        self._next_sweep = end + max(_SWEEP_SECONDS, (end - start) / _SWEEP_SHARE)

    def _expect(self, paths: Iterable[Path]) -> None:
        """Queue the files that are not done, the oldest first."""
        states = ((path, state_of(path)) for path in paths if path not in self._waiting)
        new = [(path, state) for path, state in states if state and not self._is_done(path, state)]
        for path, state in sorted(new, key=lambda each: each[1][1]):
            self._waiting[path] = _Waiting(state, time.monotonic())

    def _drop_if_done(self, path: Path, state: State | None) -> None:
        if state is None or self._is_done(path, state):
            del self._waiting[path]

    def _due(self, path: Path) -> Arrival | None:
        waiting, state, now = self._waiting[path], state_of(path), time.monotonic()
        if state is None:
            del self._waiting[path]
            return None
        if state != waiting.state:
            waiting = self._waiting[path] = _Waiting(state, now)
        quiet = now - waiting.since
        if now < waiting.next_try or (quiet < QUIET_SECONDS and not _may_be_whole(path)):
            return None
        waiting.next_try = now + _RETRY_SECONDS
        return Arrival(path, state, quiet >= PATIENCE_SECONDS)


def _may_be_whole(path: Path) -> bool:
    """Some writers give a file its full size first. Its end is then zeros until they have finished."""
    if path.suffix.lower() not in _SELF_CHECKING:
        return False
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
            return any(file.read(_TAIL))
    except OSError:
        return False
