"""Which objects count, and the field of view that they are counted in."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Bools, Floats

_BAND_PIXELS = 1 << 23
_CELLS = 64  # Along a side. Within one cell the scale is taken as even.


def counted(objects: Objects) -> Bools:
    """Which rows belong in counts and summaries: all but the references that gave the scale."""
    return ~objects.flagged("reference")


def names_of(objects: Objects) -> Array:
    """The ``name`` column, or empty names if there is none."""
    return objects.columns.get("name", np.full(len(objects), "", object))


def pictures_of(objects: Objects) -> Iterator[tuple[str, int, Array]]:
    """The image, the page and the rows of each picture in a table that may hold several."""
    if "image" not in objects.columns or not len(objects):
        picture = objects.picture
        yield picture.name if picture else "", picture.page if picture else 0, np.arange(len(objects))
        return
    import pandas as pd

    places = pd.DataFrame({key: objects[key] for key in ("image", "page")})
    for (image, page), rows in places.groupby(["image", "page"], sort=False).indices.items():
        yield image, int(page), rows


class Frame(NamedTuple):
    """The part of a picture that was scanned: its extent in pixels, and its area in the picture's unit."""

    width: float = math.nan
    height: float = math.nan
    area: float = math.nan

    @classmethod
    def of(cls, picture: Picture, scale: Scale) -> Self:
        """Pixels that are not valid are no part of it."""
        size = np.array(picture.box[2:])
        cell = np.maximum(size // _CELLS, 1)
        lefts, tops = np.arange(0, size[0], cell[0]), np.arange(0, size[1], cell[1])
        widths, heights = np.diff(lefts, append=size[0]), np.diff(tops, append=size[1])
        pixels = np.outer(heights, widths).astype(float)
        rows, columns = np.ones(picture.height, bool), np.zeros(picture.width, bool)
        for top, valid in _valid_bands(picture):
            if valid is None:
                columns[:] = True
                continue
            rows[top : top + len(valid)] = valid.any(axis=1)
            columns |= valid.any(axis=0)
            hidden = np.add.reduceat(~valid, lefts, axis=1, dtype=np.int32)
            np.subtract.at(pixels, (top + np.arange(len(valid))) // cell[1], hidden)
        centres = np.stack(np.meshgrid(lefts + widths / 2, tops + heights / 2), axis=-1)[pixels > 0]
        step = scale.at(centres)
        with np.errstate(invalid="ignore"):
            area = np.nansum(pixels[pixels > 0] * (1 if step is None else abs(np.linalg.det(step))))
        return cls(_extent(columns), _extent(rows), float(area))

    def weights(self, objects: Objects) -> Floats:
        """The Miles-Lantuejoul weights: 1 over the chance that such an object lies wholly in the frame."""
        if math.isnan(self.width):
            return np.ones(len(objects))
        across = np.maximum(self.width - (objects["x1"] - objects["x0"]), 1)
        down = np.maximum(self.height - (objects["y1"] - objects["y0"]), 1)
        return self.width * self.height / (across * down)


def _valid_bands(picture: Picture) -> Iterator[tuple[int, Bools | None]]:
    maskless = picture.nodata is None and picture.allowed is None and not picture.alpha
    if maskless and picture.pixels.dtype.kind != "f":
        yield 0, None
        return
    step = max(1, _BAND_PIXELS // picture.width)
    for top in range(0, picture.height, step):
        yield top, picture.window(picture.clip((0, top, picture.width, top + step)))[1]


def _extent(used: Bools) -> float:
    return float(np.ptp(np.flatnonzero(used)) + 1) if used.any() else 0.0
