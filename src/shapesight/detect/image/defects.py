"""Hot pixels, dead pixels and untagged nodata: values that no lens put there."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.types import Array, Floats
from shapesight.detect.image.sample_squares import has_structure, sample_squares
from shapesight.detect.image.tiles import widen

_TAIL = 0.01  # The share of the pixels that is left out at each end of the usual range.
_FAR = 3.0  # Usual ranges between nodata and every real value.
_FILL_VALUES = (-999, -9999, -32767, -32768, -99999, -999999, -(2**31))  # And anything beyond 1e30.
_REACH = 2
_AROUND = np.delete(np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1), 12, axis=1)
_CLUSTER = 4  # Pixels in the largest spike. The smallest object has twice as many.


def without_defects(picture: Picture) -> Picture:
    """The picture with its spikes filled in as it is read, and with its untagged nodata tagged."""
    if picture.pixels.dtype.kind == "b" or min(picture.height, picture.width) <= 2 * _REACH:
        return picture
    squares = sample_squares(picture, picture.box)
    fill = None if picture.nodata is not None else _untagged_nodata(squares, picture.pixels.dtype)
    values = squares.reshape(-1, picture.channels)[:: 1 + squares.size // 20_000].ravel()
    values = np.sort(values[~np.isnan(values) & (values != (np.nan if fill is None else fill))])
    if not len(values):
        return picture
    low, high = values[[int(_TAIL * len(values)), -1 - int(_TAIL * len(values))]]
    repaired = _Repaired(picture, float(2 * low - high), float(2 * high - low), fill)
    if fill is None and picture.pixels.dtype.kind != "f":
        limits = np.iinfo(picture.pixels.dtype)
        if repaired.low <= limits.min and repaired.high >= limits.max:
            return picture
    return replace(picture, pixels=repaired, nodata=picture.nodata if fill is None else fill)


def _untagged_nodata(squares: Floats, dtype: np.dtype[Any]) -> float | None:
    """A usual fill value that lies far from all the other values."""
    # An end of the type's range may instead be a clipped background, or drawn objects.
    ends = (0, np.iinfo(dtype).max) if dtype.kind in "iu" else ()
    if dtype.itemsize == 1:
        return None
    for value in (float(extreme.reduce(squares, axis=None)) for extreme in (np.fmin, np.fmax)):
        certain = value in _FILL_VALUES or abs(value) > 1e30
        if not certain and value not in ends:
            continue
        filled = (squares == value).all(axis=3, keepdims=True)
        rest = np.where(filled, np.nan, squares)
        if not filled.any() or np.isnan(rest).all():
            continue
        low, high = np.nanquantile(rest, [_TAIL / 10, 1 - _TAIL / 10])
        far = not low - _FAR * (high - low) <= value <= high + _FAR * (high - low)
        if far and (certain or (filled.mean() < 0.5 and has_structure(rest))):
            return value
    return None


@dataclass(frozen=True, eq=False)
class _Repaired:
    """A picture's pixels, in which spikes take the median of the pixels round them.

    A spike lies below ``low`` or above ``high``, and far from all but a few of its neighbours: a lens
    would have spread it. Thin lines of the ``fill`` value, such as a dead column, count too.
    """

    picture: Picture
    low: float
    high: float
    fill: float | None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.picture.pixels.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.picture.pixels.dtype

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        (y0, y1, _), (x0, x1, _) = map(slice.indices, key, self.shape)
        left, top, right, bottom = widen((x0, y0, x1, y1), _REACH, self.picture.width, self.picture.height)
        values = np.asarray(self.picture.pixels[top:bottom, left:right])
        return self._repair(values)[y0 - top : y1 - top, x0 - left : x1 - left][
            :: key[0].step, :: key[1].step
        ]

    def _repair(self, window: Array) -> Array:
        values = np.atleast_3d(window)[..., : self.picture.channels]
        # Whole numbers keep the comparisons in the picture's own type.
        low, high = (self.low, self.high) if self.dtype.kind == "f" else (int(self.low), int(self.high) + 1)
        if not values.size or (low <= values.min() and values.max() <= high):
            return window
        suspect = (values < low) | (values > high)
        if self.picture.nodata is not None:
            suspect &= values != self.picture.nodata
        if self.fill is not None:
            filled = values == self.fill
            for corner, down, across in _quadrants(filled):
                suspect[corner] &= ~(filled[corner] & down & across)
        y, x, channel = (each[:, None] for each in np.unravel_index(np.flatnonzero(suspect), suspect.shape))
        rows, columns = (
            side - 1 - np.abs(side - 1 - np.abs(at + steps))  # Mirrored at the border.
            for at, steps, side in zip((y, x), _AROUND, values.shape, strict=False)
        )
        own, around = (
            values[each].astype(np.float64) for each in ((y, x, channel), (rows, columns, channel))
        )
        median = np.sort(around)[:, [around.shape[1] // 2]]
        with np.errstate(invalid="ignore"):
            alike = (np.abs(around - own) < np.abs(around - median)).sum(axis=1, keepdims=True)
            spike = np.isfinite(own) & (np.abs(own - median) > (self.high - self.low) / 3)
        spike &= ((alike < _CLUSTER) | (own == self.fill)) & (median != self.picture.nodata)
        if not spike.any():
            return window
        window = window.copy()
        np.atleast_3d(window)[y[spike], x[spike], channel[spike]] = median[spike]
        return window


def _quadrants(mask: Array) -> list[tuple[tuple[slice, slice], Array, Array]]:
    """For each diagonal direction: the pixels that have room that way, and the mask along each axis."""
    ways = (slice(None, -_REACH), slice(_REACH, None)), (slice(_REACH, None), slice(None, -_REACH))
    return [((y, x), mask[on_y, x], mask[y, on_x]) for y, on_y in ways for x, on_x in ways]
