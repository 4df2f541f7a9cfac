"""The parts of a picture that are searched: 8-bit RGB copies of about a megapixel, halved as need be."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from PIL import Image

from shapesight.core.picture import Picture
from shapesight.core.types import Array, Bools, Box, Floats
from shapesight.detect.image.planes import Planes, fill_gaps, halve
from shapesight.io.annotations.base import Annotations
from shapesight.pretrained.rgb import three_channels

MOST_PIXELS = 1_400_000
_TILE, _BAND_PIXELS = 960, 1 << 21
_MOST_GAIN = 4  # For 8-bit values, which would fall into steps.


@dataclass(frozen=True, eq=False)
class Region:
    """A box of a picture that has been halved ``level`` times.

    Attributes
    ----------
    rgb : (height, width, 3) of uint8
    valid
        None if every pixel is. The others continue the picture smoothly.
    corner
        Its ``x, y`` in the pixels of its level.
    cut_sides
        Which of its left, top, right and bottom lie inside the picture, and so may cut an object.
    span
        The picture's values that became 0 and 255.
    """

    rgb: Array
    valid: Bools | None = None
    level: int = 0
    corner: tuple[int, int] = (0, 0)
    cut_sides: tuple[bool, ...] = (False,) * 4
    span: tuple[float, float] = (0.0, 255.0)

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    @property
    def pixels(self) -> int:
        return self.rgb.shape[0] * self.rgb.shape[1]

    @property
    def picture(self) -> Picture:
        is_grey = (self.rgb[..., 0] == self.rgb[..., 1]).all() and (
            self.rgb[..., 1] == self.rgb[..., 2]
        ).all()
        return Picture(self.rgb[..., 0] if is_grey else self.rgb, allowed=self.valid)

    @cached_property
    def rough(self) -> Bools:
        """Which squares of 4 x 4 pixels differ from those beside them, as in a texture."""
        means = np.pad(np.asarray(Image.fromarray(self.rgb).convert("L").reduce(4), np.float32), 1, "edge")
        beside = (means[:-2, 1:-1] + means[2:, 1:-1] + means[1:-1, :-2] + means[1:-1, 2:]) / 4
        return np.abs(means[1:-1, 1:-1] - beside) > 2

    def own(self, marks: Annotations) -> Annotations:
        """The marks whose middles lie here, in this region's pixels."""
        marks, corner = marks.scaled(2.0**-self.level), np.tile(self.corner, 2)
        outlines = marks.outlines and marks.outlines.with_points(marks.outlines.rings.values - self.corner)
        marks = replace(marks, boxes=marks.boxes - corner, ignore=marks.ignore - corner, outlines=outlines)
        middles = (marks.boxes[:, :2] + marks.boxes[:, 2:]) / 2
        # Halving drops an odd last row, on which a mark may lie.
        marks = marks.take(
            np.logical_and.reduce(
                (middles >= 0) & (middles <= np.add(self.size, np.logical_not(self.cut_sides[2:]))), axis=1
            )
        )
        return replace(marks, boxes=marks.boxes.clip(0, np.tile(self.size, 2)))


def top_level(picture: Picture) -> int:
    """The first level on which the whole picture fits in one region."""
    level = max(0, math.ceil(math.log(picture.width * picture.height / MOST_PIXELS, 4)))
    return min(level, int(math.log2(min(picture.width, picture.height))))


def read_region(
    planes: Planes, level: int, box: Box | None = None, span: tuple[float, float] | None = None
) -> Region:
    """Read a box in the pixels of ``level``, by default all. It is stretched over its range and ``span``."""
    frame = 0, 0, *planes.size(level)
    x0, y0, x1, y1 = box or frame
    step, bands = max(1, _BAND_PIXELS // ((x1 - x0) << 2 * level)), []
    for top in range(y0, y1, step):
        values, valid = planes.picture.window(
            (x0 << level, top << level, x1 << level, min(top + step, y1) << level)
        )
        band = np.ascontiguousarray(three_channels(planes.chosen(values)).transpose(2, 0, 1), np.float32)
        bands.append(halve(band if valid is None else np.where(valid, band, np.float32("nan")), level))
    image, valid = fill_gaps(np.concatenate(bands, axis=1))
    cut = np.not_equal((x0, y0, x1, y1), frame)
    if valid is not None and valid.any():  # A margin is no part of the picture.
        rows, columns = (np.flatnonzero(valid.any(axis=axis)) for axis in (1, 0))
        inner = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        cut &= np.equal((columns[0], rows[0], columns[-1] + 1, rows[-1] + 1), (0, 0, x1 - x0, y1 - y0))
        image, valid, x0, y0 = image[:, *inner], valid[inner], x0 + int(columns[0]), y0 + int(rows[0])
    low, high = _range(image, span, planes.picture.pixels.dtype == np.uint8)
    rgb = ((image - np.float32(low)) * np.float32(255 / (high - low)) + 0.5).clip(0, 255).astype(np.uint8)
    valid = None if valid is None or valid.all() else valid
    return Region(
        np.ascontiguousarray(rgb.transpose(1, 2, 0)), valid, level, (x0, y0), tuple(cut.tolist()), (low, high)
    )


def _range(image: Floats, span: tuple[float, float] | None, in_steps: bool) -> tuple[float, float]:
    calm = halve(image) if min(image.shape[1:]) > 1 else image
    low, high = min([float(calm.min()), *(span or ())]), max([float(calm.max()), *(span or ())])
    lacking = max(255 / _MOST_GAIN - (high - low), 0) if in_steps else float(high == low)
    return low - lacking / 2, high + lacking / 2


def tile_cores(size: tuple[int, int]) -> list[Box]:
    """Equal tiles, in reading order, that stay regions when they are given a margin."""
    columns, rows = (np.linspace(0, side, math.ceil(side / _TILE) + 1).astype(int).tolist() for side in size)
    return [(x0, y0, x1, y1) for y0, y1 in pairwise(rows) for x0, x1 in pairwise(columns)]
