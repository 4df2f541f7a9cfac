"""Which objects share a border, and how much of it. Borders are counted in pixel edges."""

import numpy as np

from shapesight.core.ragged import Ragged, spans
from shapesight.core.runs import areas
from shapesight.core.types import Floats, Ints

_ROW = 1 << 32


class Borders:
    """The borders of one picture's objects, gathered band by band from the top down.

    Only the runs that a later band can still touch are kept.
    """

    def __init__(self) -> None:
        self._count = 0
        self._runs = np.empty((0, 3), np.int32)
        self._owners = np.empty(0, np.int64)
        self._totals = [np.empty(0)]
        self._stretches = [np.empty((3, 0), np.int64)]

    def add(self, runs: Ragged) -> None:
        """Take the next objects. None of them may start above the top row of the band before."""
        if not len(runs.values):
            return
        near = self._runs[:, 0] >= runs.values[:, 0].min() - 1
        self._runs = np.concatenate([self._runs[near], runs.values])
        self._owners = np.concatenate([self._owners[near], runs.owners + self._count])
        first, second, length = _stretches(self._runs, self._owners)
        fresh = np.maximum(first, second) >= self._count
        inner, outer = fresh & (first == second), fresh & (first != second)
        hidden = np.bincount(first[inner] - self._count, length[inner], len(runs))
        self._totals.append(2 * (runs.sizes + areas(runs) - hidden))
        self._stretches.append(np.stack([first[outer], second[outer], length[outer]]))
        self._count += len(runs)

    def totals(self) -> Floats:
        """The length of each object's whole border, holes included."""
        return np.concatenate(self._totals)

    def shared(self) -> tuple[Ints, Floats]:
        """The (n, 2) pairs of rows that touch, the lower row first, and the length that each shares."""
        first, second, length = np.concatenate(self._stretches, axis=1)
        keys = np.minimum(first, second) * _ROW + np.maximum(first, second)
        keys, pair = np.unique(keys, return_inverse=True)
        return np.column_stack(np.divmod(keys, _ROW)), np.bincount(pair, length, len(keys)).astype(np.float64)


def _stretches(runs: Ints, owners: Ints) -> tuple[Ints, Ints, Ints]:
    """Wherever two runs meet, end to end or one above the other: both owners, and the length."""
    starts = runs[:, 0].astype(np.int64) * _ROW + runs[:, 1]
    order = np.argsort(starts)
    starts, owners = starts[order], owners[order]
    ends = starts + (runs[:, 2] - runs[:, 1])[order]
    left = np.flatnonzero(ends[:-1] == starts[1:])
    # The running maximum keeps the ends sorted even where objects overlap.
    lowest = np.searchsorted(np.maximum.accumulate(ends), starts + _ROW, "right")
    counts = np.searchsorted(starts, ends + _ROW) - lowest
    upper, lower = np.repeat(np.arange(len(starts)), counts), spans(lowest, counts)
    lengths = np.minimum(ends[upper] + _ROW, ends[lower]) - np.maximum(starts[upper] + _ROW, starts[lower])
    met = lengths > 0
    return (
        owners[np.concatenate([left, upper[met]])],
        owners[np.concatenate([left + 1, lower[met]])],
        np.concatenate([np.ones(len(left), np.int64), lengths[met]]),
    )
