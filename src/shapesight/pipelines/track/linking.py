"""Passing rows through the linker, and joining its columns to theirs."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.pipelines.track.detections import DetectionBlock
from shapesight.tracking.linker import Linker

Columns = dict[str, Array]


class OutOfOrder(Exception):
    """A stream of rows did not go on as it began, and has to be sorted."""


class Linking:
    """One run of the linker. Each method gives rows in the order that they came, with its columns added."""

    def __init__(self, max_distance: float | None, max_gap: int | None) -> None:
        self._limits = max_distance, max_gap
        self.linker = Linker(*self._limits)

    def frames(self, blocks: Iterable[DetectionBlock]) -> Iterator[Columns]:
        """Link blocks that are ordered by frame within each series. There is at least one block of results.

        All have the columns of the first, although files may differ in their channels or their depth.
        """
        names: list[str] = []
        for block in self._linked(blocks):
            names = names or list(block)
            yield {name: block.get(name, np.full(len(block["track"]), np.nan)) for name in names}

    def _linked(self, blocks: Iterable[DetectionBlock]) -> Iterator[Columns]:
        linkers: dict[int, tuple[Linker, deque[Columns]]] = {}
        for columns, detections, series in blocks:
            if series not in linkers:
                linkers[series] = (
                    Linker(*self._limits, totals=self.linker.totals) if linkers else self.linker,
                    deque(),
                )
            linker, waiting = linkers[series]
            if len(detections) or not waiting:
                waiting.append(columns)
            yield from (_joined(waiting, linked) for linked in linker.add(detections))
        for linker, waiting in linkers.values() or [(self.linker, deque([{"frame": np.empty(0, np.int64)}]))]:
            yield _joined(waiting, linker.finish())

    def stream(self, blocks: Iterator[DetectionBlock]) -> Iterator[Columns]:
        """Link a table, trusting its first block to show the order. Raises OutOfOrder if it did not."""
        first = next(blocks)
        period = self._period(first.detections.frames)
        self.linker = Linker(*self._limits, period)

        def checked() -> Iterator[DetectionBlock]:
            recent, steps = first.detections.frames[:0], 0
            for block in chain([first], blocks):
                frames = np.concatenate([recent, block.detections.frames])
                if (np.diff(frames) < 0).any() or (np.diff(frames) % period).any():
                    raise OutOfOrder
                recent, steps = np.unique(frames)[-2:], math.gcd(steps, self._period(frames, unknown=0))
                yield block
            if steps > period:
                raise OutOfOrder

        return self.frames(checked())

    def whole(self, block: DetectionBlock) -> Columns:
        """Link a table in any order."""
        order = np.argsort(block.detections.frames, kind="stable")
        self.linker = Linker(*self._limits, self._period(block.detections.frames))
        parts = [*self.linker.add(block.detections[order]), self.linker.finish()]
        rows = np.empty_like(order)
        rows[order] = np.arange(len(order))
        linked = {name: np.concatenate([part[name] for part in parts])[rows] for name in parts[0]}
        return dict(zip(clear_of_ours(block.columns, linked), block.columns.values(), strict=True)) | linked

    def _period(self, frames: Floats, unknown: int = 1) -> int:
        """Frames numbered 0, 10, 20 follow one another, unless the user counts gaps in those numbers."""
        if self._limits[1] is not None:
            return 1
        steps = np.diff(np.unique(frames)).astype(np.int64)
        return int(np.gcd.reduce(steps)) if len(steps) > 1 else unknown


def clear_of_ours(names: Iterable[Any], linked: Columns) -> list[Any]:
    """The names of a user's columns, with ``_given`` added to those that the linker's would replace."""
    names = list(names)
    for index, name in enumerate(names):
        if name in linked:
            while name in names:
                name += "_given"
            names[index] = name
    return names


def _joined(waiting: deque[Columns], linked: Columns) -> Columns:
    """Take as many rows off the front of ``waiting`` as have been linked."""
    count, taken = len(linked["track"]), [waiting.popleft()]
    held = len(taken[0]["frame"])
    while held < count:
        taken.append(waiting.popleft())
        held += len(taken[-1]["frame"])
    columns = {
        name: np.concatenate([part.get(name, np.full(len(part["frame"]), np.nan)) for part in taken])
        for name in taken[0]
    }
    waiting.appendleft({name: column[count:] for name, column in columns.items()})
    return (
        dict(
            zip(clear_of_ours(columns, linked), (column[:count] for column in columns.values()), strict=True)
        )
        | linked
    )
