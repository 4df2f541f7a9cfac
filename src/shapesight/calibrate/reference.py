"""The scale from a reference object of known size."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Bools, Floats
from shapesight.core.units import Length, parse_real_length
from shapesight.geometry.columns import measure_outlines
from shapesight.geometry.table import measure_objects

if TYPE_CHECKING:
    from shapesight.name.library import Library

_AGREEMENT, _LIKE_SIZE = 0.03, 0.2
_ROUND_SLANT, _OTHER_SLANT = 0.05, 0.1  # Of width over length: slants of 18 and of 25 degrees.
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

    def scale(self, objects: Objects, label: str, library: "Library | None" = None) -> Scale:
        """The scale of the picture called ``label``, given its objects and the examples that named them."""
        named = objects[objects["name"] == self.name]
        whole = measure_objects(replace(named[~named.flagged("border")], picture=None, scale=Scale()))
        if not len(whole):
            problem = "is cut by the border" if len(named) else "was not found"
            raise InputError(f"{label}: the reference {self.name!r} {problem}, so the picture has no scale")
        # A round bean may pass for a coin, but fits it far worse than the coin does. NaN keeps them all.
        # Discs of nearly one size are coins whose fits differ by chance.
        fits = ~(whole["distance"] > _WORSE_FIT * whole["distance"].min() + _NOISE)
        is_disc = _is_disc(whole.columns)
        sizes = np.where(is_disc, whole["diameter"], whole["length"])
        is_round = is_disc & (np.log(whole["axis_major"] / whole["axis_minor"]) < _ROUND_SLANT)
        fits |= is_round & (abs(np.log(sizes / np.median(sizes[fits]))) < _LIKE_SIZE)
        whole, sizes = whole[fits], sizes[fits]
        # There is no vote, since three coins of another kind would outvote the right one.
        if np.ptp(sizes) > max(_AGREEMENT * sizes.mean(), 1):
            raise InputError(
                f"{label}: {len(sizes)} objects are named {self.name!r}, from {sizes.min():.0f} to "
                f"{sizes.max():.0f} px across, so it is not clear which is the reference; "
                "leave only one in the picture, or give examples of the others"
            )
        self._check_slant(whole, label, library)
        side, used = self.size.value / float(sizes.mean()), np.column_stack([centres(whole), sizes])
        return Scale(
            self.size.unit, (side, side), source="reference", references=tuple(map(tuple, used.tolist()))
        )

    def _check_slant(self, found: Objects, label: str, library: "Library | None") -> None:
        """Seen at a slant, sizes depend on direction and place, and one object cannot tell by how much."""
        examples: Mapping[str, Array] = found.columns
        if library is not None and self.name in library.names:
            examples = measure_outlines(
                library.examples.outlines.take(np.flatnonzero(library.names == self.name))
            )
        seen = float(np.median(found["axis_minor"] / found["axis_major"]))
        proper = np.where(_is_disc(examples), 1, examples["axis_minor"] / examples["axis_major"])
        nearest = proper[abs(proper - seen).argmin()]
        allowed = (_ROUND_SLANT if nearest == 1 else _OTHER_SLANT) + 1 / found["axis_minor"].min()
        if abs(np.log(seen / nearest)) > allowed:
            raise InputError(
                f"{label}: the reference {self.name!r} is {seen:.2f} times as wide as long, "
                f"not {nearest:.2f}, so it is seen at a slant or is another object; "
                "photograph from straight above, or use the sheet"
            )


def flag_reference(objects: Objects, scale: Scale) -> Objects:
    """With the flag ``reference`` on the objects that gave the scale."""
    if not scale.references:
        return objects
    used = np.array(scale.references)
    gaps = np.linalg.norm(centres(objects)[:, None] - used[:, :2], axis=2)
    extents = np.maximum(objects["x1"] - objects["x0"], objects["y1"] - objects["y0"])[:, None]
    return objects.with_flag(
        "reference", ((gaps < 0.1 * used[:, 2]) & (extents > 0.6 * used[:, 2])).any(axis=1)
    )


def centres(objects: Objects) -> Floats:
    return np.column_stack([objects["x"], objects["y"]])


def _is_disc(columns: Mapping[str, Array]) -> Bools:
    """A disc's area gives its diameter far more steadily than any two points of its edge."""
    area, major, minor = columns["area"], columns["axis_major"], columns["axis_minor"]
    return (minor > 0.8 * major) & (area > 0.98 * np.pi / 4 * major * minor)
