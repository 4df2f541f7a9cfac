"""A picture as the finder sees it: float32 planes, at full size or halved again and again.

The first plane is grey. A colour picture adds red against green and yellow against blue. Pixels that
are not valid are NaN.
"""

from dataclasses import dataclass, replace

import numpy as np

from shapesight.core.picture import Picture, grey
from shapesight.core.types import Array, Box, Floats
from shapesight.filters.smoothing import smooth

# Colour counts for more than its share of the signal, because shading does not change it.
_RED_GREEN, _YELLOW_BLUE = 0.7, 0.8
_BAND_PIXELS = 1 << 21


@dataclass(frozen=True, eq=False)
class Planes:
    """Reads windows of planes.

    Attributes
    ----------
    channel
        The one channel to use, from 0; or None for all.
    colour
        Whether to give the two colour planes.
    offset, gain
        The grey plane is ``(value - offset) * gain``.
    """

    picture: Picture
    channel: int | None = None
    colour: bool = False
    offset: float = 0.0
    gain: float = 1.0

    @classmethod
    def of(cls, picture: Picture, channel: int | str | None) -> "Planes":
        """Planes for the user's choice of channel; see ``FindSettings``."""
        return cls(picture, picture.channel_index(channel), colour=channel is None and picture.channels > 1)

    def size(self, level: int) -> tuple[int, int]:
        """Width and height after halving ``level`` times. An odd last row or column is dropped."""
        return self.picture.width >> level, self.picture.height >> level

    def chosen(self, values: Array) -> Array:
        """The channels of a window that are in use."""
        return values if self.channel is None else values[..., self.channel, None]

    def read(self, box: Box, level: int = 0) -> Floats:
        """The (planes, rows, columns) of a box given in the pixels of ``level``."""
        x0, y0, x1, y1 = box
        step = max(1, _BAND_PIXELS // ((x1 - x0) << 2 * level))
        bands = []
        for top in range(y0, y1, step):
            band = self.sampled((x0 << level, top << level, x1 << level, min(top + step, y1) << level), 1)
            bands.append(halve(band, level))
        return bands[0] if len(bands) == 1 else np.concatenate(bands, axis=1)

    def scaled(self, offset: float, span: float, colour: bool) -> "Planes":
        """Planes in which ``offset`` is 0 and ``span`` is 1."""
        return replace(self, offset=offset, gain=1 / span, colour=colour)

    def sampled(self, box: Box, step: int) -> Floats:
        """The planes at every ``step``-th row and column of a box of the picture."""
        values, valid = self.picture.window(box)
        values, valid = self.chosen(values[::step, ::step]), None if valid is None else valid[::step, ::step]
        if valid is not None and values.dtype.kind == "f":
            values = np.where(valid[..., None], values, 0)
        planes = np.empty((3 if self.colour else 1, *values.shape[:2]), np.float32)
        if self.colour:
            # Other numbers of channels are taken in three groups, as if they were red, green and blue.
            groups = [grey(group) for group in np.array_split(values, min(3, values.shape[2]), axis=2)]
            red, blue = groups[0], groups[-1]
            green = groups[1] if len(groups) == 3 else (red + blue) / 2
            planes[1] = (red - green) * np.float32(_RED_GREEN * self.gain)
            red += green
            planes[2] = (red / 2 - blue) * np.float32(_YELLOW_BLUE * self.gain)
            np.divide(red + blue, 3, out=planes[0])
        else:
            planes[0] = values[..., 0] if values.shape[2] == 1 else grey(values)
        if (self.offset, self.gain) != (0, 1):
            planes[0] -= np.float32(self.offset)
            planes[0] *= np.float32(self.gain)
        if valid is not None:
            planes[:, ~valid] = np.nan
        return planes


def with_colour(values: Floats) -> Floats:
    """(n, planes) values as (n, 3), so that rows from grey and colour pictures can be joined."""
    return np.pad(values, ((0, 0), (0, 3 - values.shape[1])))


def halve(planes: Floats, times: int = 1) -> Floats:
    """Average the valid pixels of each 2 x 2 block, ``times`` over."""
    for _ in range(times):
        gaps = np.isnan(planes[0])
        if gaps.any():
            with np.errstate(invalid="ignore"):
                planes = _block_sums(np.nan_to_num(planes)) / _block_sums((~gaps).astype(np.float32))
        else:
            planes = _block_sums(planes) * np.float32(0.25)
    return planes


def _block_sums(planes: Floats) -> Floats:
    height, width = planes.shape[-2] & ~1, planes.shape[-1] & ~1
    rows = planes[..., 0:height:2, :width] + planes[..., 1:height:2, :width]
    return rows[..., 0::2] + rows[..., 1::2]


def fill_gaps(planes: Floats) -> tuple[Floats, Array | None]:
    """Continue the picture smoothly over its NaN. Also returns which pixels are valid, or None for all."""
    valid = ~np.isnan(planes[0])
    if valid.all():
        return planes, None
    known = np.nan_to_num(planes)
    filled = np.broadcast_to(known.sum(axis=(1, 2), keepdims=True) / max(valid.sum(), 1), planes.shape)
    for sigma in 24.0, 3.0:
        weight = smooth(valid, sigma) + np.float32(0.01)
        filled = (np.stack([smooth(plane, sigma) for plane in known]) + 0.01 * filled) / weight
    return np.where(valid, planes, filled).astype(np.float32), valid
