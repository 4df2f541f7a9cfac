"""The fixed grid that ribbons are sought on, and pictures at half the size."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array, Bools, Box, Floats
from shapesight.filters.smoothing import smooth

_BAND_PIXELS = 1 << 20
_FILL_SIGMA = 4.0


@dataclass(frozen=True)
class Tile:
    """A ``core`` that the tile answers for, inside the ``window`` that it reads."""

    core: Box
    window: Box

    @property
    def inner(self) -> tuple[slice, slice]:
        """The core's rows and columns in the window."""
        (x0, y0, x1, y1), (left, top) = self.core, self.window[:2]
        return np.s_[y0 - top : y1 - top, x0 - left : x1 - left]

    def place(self, shrink: int = 1) -> tuple[slice, slice]:
        """The core's rows and columns in the whole picture, or in one ``shrink`` times smaller."""
        x0, y0, x1, y1 = (-(-edge // shrink) for edge in self.core)
        return np.s_[y0:y1, x0:x1]


def tiles(picture: Picture, side: int, margin: int) -> list[Tile]:
    """Cover a picture with like cores of at most ``side`` pixels, each starting on an even pixel."""

    def spans(length: int) -> list[tuple[int, int]]:
        count = -(-length // side)
        return list(pairwise([*(length * part // count // 2 * 2 for part in range(count)), length]))

    return [
        Tile((x0, y0, x1, y1), picture.clip((x0 - margin, y0 - margin, x1 + margin, y1 + margin)))
        for (y0, y1), (x0, x1) in product(spans(picture.height), spans(picture.width))
    ]


def read_planes(picture: Picture, box: Box) -> Floats:
    """A box as float32 (channels, rows, columns), with NaN where it is not valid."""
    values, valid = picture.window(box)
    planes = np.moveaxis(values, 2, 0).astype(np.float32, order="C")
    if valid is not None:
        planes[:, ~valid] = np.nan
    return planes


def opponents(planes: Floats) -> Floats:
    """Brightness, then up to two colour differences: for RGB, red less blue, and both less green."""
    count = len(planes)
    waves = np.cos(np.pi * np.arange(min(count, 3))[:, None] * (np.arange(count) + 0.5) / count) / count
    return np.einsum("oc,cyx->oyx", waves.astype(np.float32), planes)


def fill_in(planes: Floats, known: Bools) -> Floats:
    """Continue (channels, rows, columns) planes from the ``known`` pixels into the others."""
    if known.all():
        return planes
    if not known.any():
        return np.zeros_like(planes)
    weight = np.maximum(smooth(known, _FILL_SIGMA), np.float32(1e-2))
    filled = planes.copy()
    for plane in filled:
        mean = plane[known].mean()
        plane[~known] = mean
        np.copyto(plane, mean + smooth(plane - mean, _FILL_SIGMA) / weight, where=~known)
    return filled


def halve(planes: Array, times: int = 1) -> Floats:
    """The means of 2 x 2 blocks over the last two axes. An odd last row or column stands for two."""
    for _ in range(times):
        *lead, height, width = planes.shape
        if height % 2 or width % 2:
            planes = np.pad(planes, [(0, 0)] * len(lead) + [(0, height % 2), (0, width % 2)], "edge")
        rows = np.add(planes[..., ::2, :], planes[..., 1::2, :], dtype=np.float32)
        planes = (rows[..., ::2] + rows[..., 1::2]) / 4
    return planes.astype(np.float32, copy=False)


def halve_picture(picture: Picture, times: int) -> Picture:
    """A picture halved so many times, read band by band."""
    if not times:
        return picture
    step = max(1, _BAND_PIXELS // picture.width >> times) << times

    def band(top: int) -> Floats:
        return halve(read_planes(picture, picture.clip((0, top, picture.width, top + step))), times)

    return Picture(np.moveaxis(np.hstack(list(imap(band, range(0, picture.height, step)))), 0, 2))
