"""Narrowing the part of a picture that is scanned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture, Pixels
from shapesight.core.ragged import Ragged
from shapesight.core.runs import boxes, paint, rasterise
from shapesight.core.types import Bools, Box, Floats
from shapesight.filters.maxima import dilate


def without(picture: Picture, hidden: Sequence[Box]) -> Picture:
    """The picture with the pixels in these boxes not valid."""
    if not hidden:
        return picture
    rings = [[np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)] for x0, y0, x1, y1 in hidden]
    return _narrowed(picture, rings, inside=False)


def within(picture: Picture, polygon: Floats) -> Picture:
    """The picture with only the pixels in a polygon valid."""
    return _narrowed(picture, [[polygon]], inside=True)


def flag_cut(objects: Objects) -> Objects:
    """With the flag ``border`` on thresholded objects that touch what ``without`` or ``within`` hid.

    The detectors that follow grey values flag those themselves.
    """
    picture = objects.picture
    if objects.subpixel or not len(objects) or picture is None or not isinstance(picture.allowed, _Region):
        return objects
    (y, x0, x1), bounds = objects.runs.values.T, boxes(objects.runs)
    left, top, right, bottom = picture.clip((*bounds[:, :2].min(axis=0) - 1, *bounds[:, 2:].max(axis=0) + 1))
    near = dilate(~picture.allowed[top:bottom, left:right], 1)
    before = np.pad(near, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)
    touches = before[y - top, x1 - left] > before[y - top, x0 - left]
    return objects.with_flag("border", np.logical_or.reduceat(touches, objects.runs.offsets[:-1]))


def _narrowed(picture: Picture, rings: list[list[Floats]], inside: bool) -> Picture:
    runs = rasterise(Outlines.from_rings(rings))
    return replace(picture, allowed=_Region((picture.height, picture.width), runs, inside, picture.allowed))


@dataclass(frozen=True, eq=False)
class _Region:
    shape: tuple[int, int]
    runs: Ragged
    inside: bool
    earlier: Pixels | None

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(bool)

    def __getitem__(self, key: tuple[slice, slice]) -> Bools:
        (y0, y1, _), (x0, x1, _) = (part.indices(size) for part, size in zip(key, self.shape, strict=True))
        allowed = (paint(self.runs, (x0, y0, x1, y1)) > 0) == self.inside
        return allowed if self.earlier is None else allowed & (np.asarray(self.earlier[key]) != 0)
