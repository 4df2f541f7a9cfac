"""The pure colours in which software draws on a picture, and the connected components of one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.runs import connect, row_runs
from shapesight.core.types import Array, Bools, Box, Floats

PURE = 0.78
"""Ink lies at least this far towards one end of the range, in each channel."""

_OVERVIEW_COLUMNS = 320
_LUMA, _HUE = (0.299, 0.587, 0.114), 0.4


@dataclass(frozen=True, eq=False)
class Canvas:
    """A picture as it was drawn on: at most three channels, from 0 to 1, with no pixel hidden.

    Attributes
    ----------
    overview : (channels, height, columns)
        Every row, for a bar may be one pixel thick, and every ``step``-th column.
    """

    picture: Picture
    low: float
    span: float
    step: int
    overview: Floats

    @classmethod
    def of(cls, picture: Picture) -> Self:
        picture, step = (
            replace(picture, allowed=None, nodata=None),
            max(1, picture.width // _OVERVIEW_COLUMNS),
        )
        overview = _planes(picture, picture.box, 1, step)
        low, high = 0.0, 255.0
        if picture.pixels.dtype != np.uint8:  # Extremes that hold along a line, as a hot pixel's does not.
            threes = overview[..., :-2], overview[..., 1:-1], overview[..., 2:]
            low = float(np.maximum(np.maximum(*threes[:2]), threes[2]).min(initial=np.inf))
            high = float(np.minimum(np.minimum(*threes[:2]), threes[2]).max(initial=-np.inf))
        low, span = (low, high - low) if high > low else (0.0, 1.0)
        overview -= low
        overview *= 1 / span
        return cls(picture, low, span, step, overview)

    def colour(self, ink: int) -> Floats:
        """The corner of the colour cube that an ink's number stands for."""
        return ((int(ink) - 1) >> np.arange(len(self.overview)) & 1).astype(np.float32)

    def read(self, box: Box, step: int = 1) -> Floats:
        """The (channels, rows, columns) of a box that lies on the picture."""
        return (_planes(self.picture, box, step, step) - self.low) / self.span

    def around(self, box: Box, across: float, down: float) -> Box:
        """A box grown on each side, as far as the picture goes."""
        dx, dy = round(across), round(down)
        return self.picture.clip((box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy))


def ink_numbers(planes: Floats, level: float) -> Array:
    """Each pixel's ink, as a number for ``Canvas.colour``, or 0 if a channel is short of ``level``."""
    inks, pure = np.ones(planes.shape[1:], np.uint8), np.ones(planes.shape[1:], bool)
    for bit, plane in enumerate(planes):
        bright = plane > level
        inks += bright * np.uint8(1 << bit)
        pure &= bright | (plane < 1 - level)
    return inks * pure


def likeness(planes: Floats, colour: Floats) -> Floats:
    """1 where a pixel has the colour, down to 0 for black against white.

    Hue counts for less than brightness, because JPEG blurs it.
    """
    gaps = planes - colour[:, None, None]
    if len(gaps) < len(_LUMA):
        return 1 - abs(gaps).max(axis=0)
    brightness = _LUMA[0] * gaps[0] + _LUMA[1] * gaps[1] + _LUMA[2] * gaps[2]
    return 1 - np.maximum(abs(brightness), _HUE * abs(gaps).max(axis=0))


def purity(colour: Floats) -> float:
    """A colour's likeness to the nearest corner of the colour cube."""
    return float(likeness(colour[:, None, None], colour.round().clip(0, 1)).item())


def components(mask: Bools) -> Ragged:
    """The 8-connected components of a mask, as runs."""
    return connect(row_runs(mask)[0])


def enclosing(boxes: Array) -> Box:
    """The one box round several."""
    x0, y0, x1, y1 = map(int, (*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:]))
    return x0, y0, x1, y1


def _planes(picture: Picture, box: Box, down: int, across: int) -> Floats:
    values = picture.window(box)[0][::down, ::across, :3]
    planes = np.moveaxis(values, 2, 0).astype(np.float32, order="C")
    return np.nan_to_num(planes, copy=False, posinf=0, neginf=0) if values.dtype.kind == "f" else planes
