"""The numbers by which a whole object can be odd, and how each is put in words."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Floats, Ints
from shapesight.core.units import format_length
from shapesight.geometry.moments import moment_columns, region_moments
from shapesight.geometry.pose import as_points
from shapesight.geometry.sequence import pattern_sequences, sequence_features


@dataclass(frozen=True)
class Trait:
    """One number for each object.

    Attributes
    ----------
    label, lower, higher
        What it is called, and what an object is called that has too little or too much of it.
    floor, grainy
        A difference below ``floor + grainy * pixel / radius`` is never odd, however alike the others
        are: it is too slight to matter, or the pixel grid could have made it.
    written
        How it is shown. The trait is the logarithm of a ``length``, an ``area`` or a ``ratio``.
    """

    label: str
    lower: str
    higher: str
    floor: float
    grainy: float
    written: Literal["length", "area", "ratio", "percent", "count"]

    def numbers(self, values: Floats) -> Floats:
        """The values as a reader sees them."""
        if self.written in ("length", "area", "ratio"):
            return np.exp(values)
        return values * (100 if self.written == "percent" else 1)

    def text(self, number: float, unit: str, more: int = 0) -> str:
        """``more`` digits than usual are shown."""
        if self.written in ("length", "area"):
            return format_length(number, unit + "\N{SUPERSCRIPT TWO}" * (self.written == "area"), 3 + more)
        decimals = {"ratio": 2 + more, "percent": 1 + more, "count": 0}[self.written]
        return f"{number:.{decimals}f}" + " %" * (self.written == "percent")


TRAITS = {
    "pieces": Trait("count of pieces", "too few pieces", "too many pieces", 0.2, 0, "count"),
    "holes": Trait("count of holes", "too few holes", "too many holes", 0.2, 0, "count"),
    "area": Trait("area", "small", "large", 0.06, 1.5, "area"),
    "length": Trait("Feret diameter", "short", "long", 0.015, 1.2, "length"),
    "elongation": Trait("major over minor axis", "stubby", "slender", 0.03, 1, "ratio"),
    "bow": Trait("bow over length", "straight", "bent", 0.008, 0.25, "percent"),
    "hole_size": Trait("inner over outer diameter", "narrow hole", "wide hole", 0.02, 0.6, "percent"),
    "hole_offset": Trait(
        "hole's offset over radius", "hole too central", "hole off centre", 0.03, 1, "percent"
    ),
    "meanvdn": Trait("mean over longest radius", "pointed", "full", 0.08, 2, "percent"),
    "dive": Trait("variation of the radius", "round", "lobed", 0.05, 1, "percent"),
    "p_a_s": Trait("perimeter beyond a circle's", "compact", "ragged", 0.06, 1, "percent"),
}
"""The last three are Maruyama's F2, F3 and F17. The others are plainer to a reader."""

SIZES = {"length": 1, "area": 2}
"""The traits that depend on the scale, and on which power of it."""

_ANGLES = np.pi * np.arange(16) / 16
_SPECK = 0.01  # The share of an object below which a hole or a piece is not counted.


class Parts(NamedTuple):
    """The signed area of each ring, or 0 for a speck, and its complex centre."""

    areas: Floats
    centres: Array

    @classmethod
    def of(cls, outlines: Outlines) -> Self:
        areas, x, y = region_moments(Outlines(outlines.rings, np.arange(len(outlines.rings) + 1)))[:3]
        largest = np.maximum.reduceat(areas, outlines.offsets[:-1])
        return cls(
            np.where(np.abs(areas) >= _SPECK * largest[outlines.owners], areas, 0), np.nan_to_num(x + 1j * y)
        )


def measure_traits(outlines: Outlines, parts: Parts, rings: Array, radii: Floats) -> Floats:
    """Every trait, as (n, traits), from the outlines and their outer rings in units of their ``radii``."""
    moments = region_moments(outlines)
    axes = moment_columns(moments)
    flat = Ragged(as_points(rings).reshape(-1, 2), np.arange(len(rings) + 1) * rings.shape[1])
    radial = sequence_features(np.maximum(pattern_sequences(flat, outer=True), 1e-9))
    columns = {
        **radial,
        **_part_traits(parts, outlines.offsets),
        "area": np.log(moments[0]),
        "length": np.log(radii * _longest_shadow(rings)),
        "elongation": np.log(axes["axis_major"] / axes["axis_minor"]),
        "bow": _bow(moments),
    }
    return np.nan_to_num(np.column_stack([columns[name] for name in TRAITS]), posinf=0, neginf=0)


def _part_traits(parts: Parts, offsets: Ints) -> dict[str, Floats]:
    areas, centres = parts

    def total(values: Array) -> Array:
        return np.add.reduceat(values, offsets[:-1])

    solid, open_ = areas.clip(min=0), np.abs(areas.clip(max=0))
    offset = total(open_ * centres) / total(open_).clip(1e-300) - total(solid * centres) / total(solid)
    return {
        "pieces": total(1.0 * (areas > 0)),
        "holes": total(1.0 * (areas < 0)),
        "hole_size": np.sqrt(total(open_) / total(solid)),
        "hole_offset": np.where(total(open_) > 0, np.abs(offset) / np.sqrt(total(solid) / np.pi), 0),
    }


def _longest_shadow(rings: Array) -> Floats:
    x, y = np.ascontiguousarray(rings.real.T), np.ascontiguousarray(rings.imag.T)
    return np.max([np.ptp(x * math.cos(angle) + y * math.sin(angle), axis=0) for angle in _ANGLES], axis=0)


def _bow(moments: Floats) -> Floats:
    """The rise of a bent bar with these moments, over its length. It fades as a shape gets round."""
    xx, xy, yy, xxx, xxy, xyy, yyy = moments[3:]
    angle, gap = np.arctan2(2 * xy, xx - yy) / 2, np.hypot(xx - yy, 2 * xy)
    c, s = np.cos(angle), np.sin(angle)
    # The mean of along^2 * across, in the frame of the main axis.
    lean = c * c * (c * xxy - s * xxx) + 2 * c * s * (c * xyy - s * xxy) + s * s * (c * yyy - s * xyy)
    return np.sqrt(12) / 3.2 * np.abs(lean) / ((xx + yy + gap) / 2) ** 1.5 * gap / (xx + yy)
