"""Guesses at objects, each at the level of the pyramid where it was made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, rasterise, shift
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Ints


@dataclass(frozen=True, eq=False)
class Candidates:
    """Runs in the pixels of each candidate's own ``level``, and columns with a row for each."""

    runs: Ragged
    columns: Mapping[str, Array]

    @classmethod
    def concat(cls, parts: Sequence["Candidates"]) -> Self:
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0].columns}
        return cls(Ragged.concat([part.runs for part in parts]), columns)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, rows: Array) -> "Candidates":
        """The candidates at these positions, or where this mask is true."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Candidates(self.runs.take(rows), {name: each[rows] for name, each in self.columns.items()})

    def with_columns(self, **columns: Array) -> "Candidates":
        return replace(self, columns={**self.columns, **columns})

    def moved(self, dx: int, dy: int) -> "Candidates":
        return replace(self, runs=shift(self.runs, dx, dy))

    def boxes(self) -> Ints:
        """In the picture's pixels."""
        return boxes(self.runs).astype(np.int64) << self["level"][:, None]

    def areas(self) -> Ints:
        """In the picture's pixels."""
        return areas(self.runs) << 2 * self["level"].astype(np.int64)

    def runs_at(self, level: int) -> Ragged:
        """All the runs in the pixels of one level. Those of other levels are redrawn from smooth outlines."""
        other = np.flatnonzero(self["level"] != level)
        if not len(other):
            return self.runs
        outlines = mask_outlines(pixel_edges(self.runs.take(other)))
        factors = (2.0 ** (self["level"][other] - level))[outlines.points.owners]
        redrawn = rasterise(outlines.with_points(outlines.rings.values * factors[:, None]))
        return self.runs.replaced(other, redrawn)
