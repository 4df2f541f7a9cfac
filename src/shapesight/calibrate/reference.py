"""The scale from a reference object of known size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.scale import Scale
from shapesight.core.types import Floats
from shapesight.core.units import Length, parse_real_length
from shapesight.geometry.table import measure_objects

_AGREEMENT = 0.05
_WORSE_FIT, _NOISE = 1.5, 0.04  # Of distances to the examples.


@dataclass(frozen=True)
class Reference:
    """An object of known size in every picture: its diameter if it is round, or else its length."""

    name: str
    size: Length

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, size = str(text).rpartition("=")
        if not name.strip():
            raise UsageError(f"the reference must be a name and a size, such as coin=23mm; got {text!r}")
        return cls(name.strip(), parse_real_length(size, "the reference's size"))

    def scale(self, objects: Objects, label: str) -> Scale:
        """The scale of the picture called ``label``, given its named objects."""
        named = objects[objects["name"] == self.name]
        whole = measure_objects(named[~named.flagged("border")])
        if not len(whole):
            problem = "is cut by the border" if len(named) else "was not found"
            raise InputError(f"{label}: the reference {self.name!r} {problem}, so the picture has no scale")
        # A round bean may pass for a coin, but fits it far worse than the coin does. NaN keeps them all.
        distances = whole["distance"]
        sizes = _sizes(whole)[~(distances > _WORSE_FIT * distances.min() + _NOISE)]
        agreeing = sizes[np.abs(sizes / np.median(sizes) - 1) <= _AGREEMENT]
        if 2 * len(agreeing) <= len(sizes):
            raise InputError(
                f"{label}: {len(sizes)} objects are named {self.name!r}, from {sizes.min():.0f} to "
                f"{sizes.max():.0f} px across, so it is not clear which is the reference"
            )
        side = self.size.value / float(agreeing.mean())
        return Scale(self.size.unit, (side, side))


def centres(objects: Objects) -> Floats:
    return np.column_stack([objects["x"], objects["y"]])


def _sizes(objects: Objects) -> Floats:
    """In pixels. A disc's area gives its diameter far more steadily than any two points of its edge."""
    area, major, minor = objects["area"], objects["axis_major"], objects["axis_minor"]
    is_disc = (minor > 0.8 * major) & (area > 0.98 * np.pi / 4 * major * minor)
    return np.where(is_disc, np.sqrt(4 * area / np.pi), objects["length"])
