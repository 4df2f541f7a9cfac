"""Any part of a picture at any zoom, with one contrast for all its parts."""

import math
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.picture import Picture
from shapesight.core.types import Box
from shapesight.report.backdrop import encode
from shapesight.report.display import Display, Reduced, is_stretched, shown_channels

_OVERVIEW_PIXELS = 1 << 22
_LONGEST_SIDE = 1024
_building = Lock()


class _Overview(NamedTuple):
    """The whole picture, shrunk ``step`` times. Coarser tiles come from it, and finer ones from the file."""

    picture: Picture
    step: int
    display: Display


def tile(picture: Picture, box: Box, step: int, channel: int | None, contrast: tuple[float, float]) -> bytes:
    """A JPEG or PNG file of a box, shrunk by ``step``, a power of two that divides its first corner.

    ``channel`` counts from 0; None shows them together. ``contrast`` is as in ``Display.between``.
    """
    x0, y0, x1, y1 = box = picture.clip(box)
    if not 0 < step < 1 << 24 or step.bit_count() != 1 or not min(x1 - x0, y1 - y0) > 0:
        raise UsageError("no such tile")
    if max(x1 - x0, y1 - y0) > step * _LONGEST_SIDE or not np.isfinite(contrast).all():
        raise UsageError("no such tile")
    if channel not in (None, *range(picture.channels)):
        raise UsageError("no such channel")
    channels = shown_channels(picture) if channel is None else [channel]
    with _building:
        overview = _overview(picture, tuple(channels))
    if step >= overview.step:
        picture, coarse, channels = overview.picture, overview.step, list(range(len(channels)))
        box, step = (x0 // coarse, y0 // coarse, -(-x1 // coarse), -(-y1 // coarse)), step // coarse
    return encode(overview.display.between(*contrast).image(Reduced.of(picture, box, step, channels).values))


@lru_cache(maxsize=4)
def _overview(picture: Picture, channels: tuple[int, ...]) -> _Overview:
    step = 2 ** max(0, math.ceil(math.log(picture.width * picture.height / _OVERVIEW_PIXELS, 4)))
    reduced = Reduced.of(picture, picture.box, step, list(channels), is_stretched(picture))
    return _Overview(Picture(reduced.values), step, Display.of(picture, reduced.sample))
