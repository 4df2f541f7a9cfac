"""Named examples, and naming by the nearest of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats
from shapesight.match.align import Edges, align_edges

UNKNOWN = "unknown"


class Library:
    """Examples of each name."""

    def __init__(self, outlines: Outlines, names: Array, upright: bool) -> None:
        self.outlines, self.names, self.upright = outlines, names, upright
        self._edges = Edges.of(outlines)

    @classmethod
    def from_shapes(cls, shapes: Sequence[Shape], names: Sequence[str], upright: bool = False) -> Self:
        return cls(Outlines.from_rings([shape.rings for shape in shapes]), np.array(names, object), upright)

    def __len__(self) -> int:
        return len(self.names)

    def name(self, items: Objects | Sequence[Shape]) -> dict[str, Array]:
        """The columns name (always the nearest), distance, known, runner_up and mirrored."""
        is_table = isinstance(items, Objects)
        outlines = items.outlines if is_table else Outlines.from_rings([shape.rings for shape in items])
        gaps, mirrored = self._gaps(outlines)
        rows, best = np.arange(len(gaps)), gaps.argmin(axis=1)
        second = np.where(self.names == self.names[best, None], np.inf, gaps).argmin(axis=1)
        return {
            "name": self.names[best],
            "distance": gaps[rows, best],
            "known": gaps[rows, best] <= 1,
            "runner_up": self.names[second],
            "mirrored": mirrored[rows, best],
        }

    def misfit(self, outlines: Outlines) -> Floats:
        """At most 1 for a shape that is known."""
        return self._gaps(outlines)[0].min(axis=1)

    def _gaps(self, outlines: Outlines) -> tuple[Floats, Array]:
        size = len(outlines), len(self)
        if not len(outlines):
            return np.empty(size), np.empty(size, bool)
        edges, pairs = Edges.of(outlines), np.ascontiguousarray(np.argwhere(np.ones(size)))
        fit = align_edges(edges, self._edges, pairs, self.upright)
        gaps = (fit.gaps - 0.15 / abs(edges.poses.axes[pairs[:, :1]])).clip(0, 0.1)
        gaps = gaps.reshape(*size, 2, -1).mean(axis=3).max(axis=2) / 0.024
        return gaps, fit.mirrored.reshape(size)

    def to_arrays(self) -> dict[str, Any]:
        rings = self.outlines.rings
        return {
            "points": rings.values,
            "ring_offsets": rings.offsets,
            "offsets": self.outlines.offsets,
            "names": self.names,
            "upright": self.upright,
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        outlines = Outlines(Ragged(stored["points"], stored["ring_offsets"]), stored["offsets"])
        return cls(outlines, stored["names"], stored["upright"])
