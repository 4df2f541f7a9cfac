"""The outlines of many objects, stored flat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import Ragged, offsets_of, spans
from shapesight.core.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Outlines:
    """Closed rings of ``x, y`` points (float64, the first not repeated), grouped by object.

    Object ``i`` owns rings ``offsets[i] .. offsets[i + 1]``. The outside of each piece runs clockwise
    on screen, so its shoelace area is positive; a hole runs the other way.
    """

    rings: Ragged
    offsets: Ints

    @classmethod
    def from_rings(cls, objects: Sequence[Sequence[Floats]]) -> Self:
        """From a list of rings for each object."""
        rings = [ring for rings in objects for ring in rings]
        points = np.concatenate([np.empty((0, 2)), *rings])
        ragged = Ragged(points, offsets_of([len(ring) for ring in rings]))
        return cls(ragged, offsets_of([len(rings) for rings in objects]))

    @classmethod
    def concat(cls, parts: Sequence["Outlines"]) -> Self:
        counts = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(Ragged.concat([part.rings for part in parts]), offsets_of(counts))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[Floats]:
        return [self.rings[ring] for ring in range(self.offsets[index], self.offsets[index + 1])]

    @property
    def points(self) -> Ragged:
        """All the points of each object, whichever ring they lie on."""
        return Ragged(self.rings.values, self.rings.offsets[self.offsets])

    @property
    def owners(self) -> Ints:
        """The object of each ring."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def boxes(self) -> Floats:
        """``x0, y0, x1, y1`` of each object, as (n, 4). Each must have a point."""
        points = self.points
        return np.hstack(
            [end.reduceat(points.values, points.offsets[:-1]) for end in (np.minimum, np.maximum)]
        )

    def ring_areas(self) -> Floats:
        """The signed area of each ring: negative for a hole."""
        areas = np.zeros(len(self.rings))
        _shoelace(np.ascontiguousarray(self.rings.values, np.float64), self.rings.offsets, areas)
        return areas

    def take(self, rows: Ints) -> "Outlines":
        counts = np.diff(self.offsets)[rows]
        return Outlines(self.rings.take(spans(self.offsets[rows], counts)), offsets_of(counts))

    def part(self, start: int, stop: int) -> "Outlines":
        """Objects ``start .. stop``, without copying their points."""
        offsets = self.offsets[start : stop + 1]
        return Outlines(self.rings.part(offsets[0], offsets[-1]), offsets - offsets[0])

    def with_rings(self, kept: Bools) -> "Outlines":
        """The same objects with only some of their rings."""
        return Outlines(self.rings.take(np.flatnonzero(kept)), offsets_of(kept)[self.offsets])

    def with_points(self, points: Floats) -> "Outlines":
        """The same rings through other points, such as these ones moved."""
        return Outlines(Ragged(points, self.rings.offsets), self.offsets)


@kernel
def _shoelace(points: Floats, offsets: Ints, areas: Floats) -> None:
    for ring in range(len(areas)):
        first, total = offsets[ring], 0.0
        # Measured from the ring's first point, its first and its closing edge add nothing.
        for at in range(first + 1, offsets[ring + 1] - 1):
            x, y = points[first, 0], points[first, 1]
            total += (points[at, 0] - x) * (points[at + 1, 1] - y) - (points[at, 1] - y) * (
                points[at + 1, 0] - x
            )
        areas[ring] = total / 2
