"""Named examples as they are stored: nothing that a later release would derive differently."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats
from shapesight.match.distance import outlines_of
from shapesight.name.looks import STEPS, looks_of

MAX_EXAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class Examples:
    """Outlines, their names as an array of ``str``, and their ``name.looks``."""

    outlines: Outlines
    names: Array
    looks: Floats

    def __post_init__(self) -> None:
        count = len(self.outlines)
        if not 0 < count <= MAX_EXAMPLES:
            raise InputError(f"naming needs from 1 to {MAX_EXAMPLES:,} examples, got {count:,}")
        if self.names.shape != (count,) or not all(isinstance(name, str) and name for name in self.names):
            raise InputError(f"{count} examples need {count} names, each a text that is not empty")
        if self.looks.shape != (count, len(STEPS)) or self.looks.dtype != np.float64:
            raise InputError("the examples' sizes and tones do not fit their outlines")

    @classmethod
    def from_shapes(cls, shapes: Sequence[Shape], names: Sequence[str]) -> Self:
        outlines = outlines_of(shapes)
        return cls(outlines, np.array([str(name) for name in names], object), looks_of(shapes, outlines))

    def to_arrays(self) -> dict[str, Any]:
        rings = self.outlines.rings
        outlines = {"points": rings.values, "ring_offsets": rings.offsets, "offsets": self.outlines.offsets}
        return {**outlines, "names": self.names, "looks": self.looks}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        keys = "points", "ring_offsets", "offsets", "names", "looks"
        points, ring_offsets, offsets, names, looks = (np.asarray(stored.get(key)) for key in keys)
        if points.dtype != np.float64 or points.shape[1:] != (2,) or not (abs(points) < 1e100).all():
            raise InputError("the examples' points are not pairs of finite numbers")
        if not (_divides(ring_offsets, len(points), 3) and _divides(offsets, len(ring_offsets) - 1, 1)):
            raise InputError("the examples' rings do not fit their points")
        return cls(outlines_of(Outlines(Ragged(points, ring_offsets), offsets)), names.astype(object), looks)


def _divides(offsets: Array, total: int, least: int) -> bool:
    """Whether the offsets cut ``total`` items into rows of at least ``least``."""
    if offsets.dtype != np.int64 or offsets.ndim != 1 or len(offsets) < 2:
        return False
    return bool(offsets.min() == offsets[0] == 0 and offsets[-1] == total and np.diff(offsets).min() >= least)
