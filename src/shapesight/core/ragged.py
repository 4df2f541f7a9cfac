"""Lists of arrays of unequal length, stored flat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.types import Array, Ints


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each row starts, and where the last one ends."""
    offsets = np.zeros(np.size(sizes) + 1, np.int64)
    offsets[1:] = sizes
    return offsets.cumsum(out=offsets)


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges ``start .. start + size``, one after another."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row ``i`` is ``values[offsets[i]:offsets[i + 1]]``. ``offsets`` is int64 and starts at 0."""

    values: Array
    offsets: Ints

    @classmethod
    def from_rows(cls, rows: Sequence[Array]) -> Self:
        """Join one or more arrays, a row each."""
        return cls(np.concatenate(rows), offsets_of([len(row) for row in rows]))

    @classmethod
    def concat(cls, parts: Sequence["Ragged"]) -> Self:
        """The rows of one or more parts, in order."""
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, rows: Ints) -> "Ragged":
        sizes = self.sizes[rows]
        return Ragged(self.values.take(spans(self.offsets[rows], sizes), axis=0), offsets_of(sizes))

    def replaced(self, rows: Ints, others: "Ragged") -> "Ragged":
        """With the rows of ``others`` in place of these ``rows``."""
        places = np.arange(len(self))
        places[rows] = len(self) + np.arange(len(rows))
        return Ragged.concat([self, others]).take(places) if len(rows) else self

    def part(self, start: int, stop: int) -> "Ragged":
        """Rows ``start .. stop``, without copying their values."""
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])
