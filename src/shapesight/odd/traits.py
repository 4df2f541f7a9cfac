"""The numbers by which a whole object can be odd, and how each is put in words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Floats
from shapesight.core.units import format_length
from shapesight.measure.moments import moment_columns, region_moments
from shapesight.measure.pose import as_points
from shapesight.measure.sequence import pattern_sequences, sequence_features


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
        As an ``area`` or a ``ratio``, whose logarithm is the trait; as a ``percent``; or as a ``count``.
    """

    label: str
    lower: str
    higher: str
    floor: float
    grainy: float
    written: Literal["area", "ratio", "percent", "count"]

    def numbers(self, values: Floats) -> Floats:
        """The values as a reader sees them."""
        if self.written in ("area", "ratio"):
            return np.exp(values)
        return values * (100 if self.written == "percent" else 1)

    def text(self, number: float, unit: str) -> str:
        if self.written == "area":
            return format_length(number, f"{unit}\N{SUPERSCRIPT TWO}", 3)
        return {"ratio": "{:.2f}", "percent": "{:.1f} %", "count": "{:.0f}"}[self.written].format(number)


TRAITS = {
    "pieces": Trait("count of pieces", "too few pieces", "too many pieces", 0.2, 0, "count"),
    "holes": Trait("count of holes", "too few holes", "too many holes", 0.2, 0, "count"),
    "area": Trait("area", "small", "large", 0.06, 1.5, "area"),
    "elongation": Trait("length over width", "stubby", "stretched", 0.03, 1, "ratio"),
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

_SPECK = 0.01  # The share of an object below which a hole or a piece is not counted.


def counted_rings(outlines: Outlines) -> Floats:
    """The signed area of each ring, or 0 for a speck."""
    areas = outlines.ring_areas()
    largest = np.maximum.reduceat(areas, outlines.offsets[:-1])
    return np.where(np.abs(areas) >= _SPECK * largest[outlines.owners], areas, 0)


def measure_traits(outlines: Outlines, rings: Array) -> Floats:
    """Every trait, as (n, traits), from the outlines and their outer rings as ``odd.fitting`` takes them."""
    moments = region_moments(outlines)
    axes = moment_columns(moments)
    flat = Ragged(as_points(rings).reshape(-1, 2), np.arange(len(rings) + 1) * rings.shape[1])
    radial = sequence_features(np.maximum(pattern_sequences(flat, outer=True), 1e-9))
    columns = {
        **radial,
        **_ring_traits(outlines),
        "area": np.log(moments[0]),
        "elongation": np.log(axes["axis_major"] / axes["axis_minor"]),
        "bow": _bow(rings),
    }
    return np.nan_to_num(np.column_stack([columns[name] for name in TRAITS]), posinf=0, neginf=0)


def _ring_traits(outlines: Outlines) -> dict[str, Floats]:
    areas = counted_rings(outlines)
    _, x, y = region_moments(Outlines(outlines.rings, np.arange(len(areas) + 1)))[:3]
    centres = np.nan_to_num(x + 1j * y)

    def total(values: Array) -> Array:
        return np.add.reduceat(values, outlines.offsets[:-1])

    solid, open_ = areas.clip(min=0), np.abs(areas.clip(max=0))
    offset = total(open_ * centres) / total(open_).clip(1e-300) - total(solid * centres) / total(solid)
    return {
        "pieces": total(1.0 * (areas > 0)),
        "holes": total(1.0 * (areas < 0)),
        "hole_size": np.sqrt(total(open_) / total(solid)),
        "hole_offset": np.where(total(open_) > 0, np.abs(offset) / np.sqrt(total(solid) / np.pi), 0),
    }


def _bow(rings: Array) -> Floats:
    """The rise of a parabola along the main axis, over its length. It fades as a ring gets round."""
    square = (rings * rings).mean(axis=1, keepdims=True)
    posed = rings * np.exp(-0.5j * np.angle(square))
    along, across = posed.real**2, posed.imag
    curve = (along * across).mean(axis=1) / along.var(axis=1)
    return np.abs(curve * square[:, 0]) * np.ptp(posed.real, axis=1) / 4
