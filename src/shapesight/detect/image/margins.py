"""Frames, letterboxes and scanner margins: uniform bands that end in a straight edge round a picture.

The even background of a plain scene is uniform too, but objects do not line up along all of it. One
large upright block does; it shows nothing inside it but holes.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shapesight.core.picture import Picture, Pixels
from shapesight.core.types import Bools, Box, Floats
from shapesight.detect.image.sample_squares import has_structure, pixel_noise, read_floats, sample_squares
from shapesight.detect.image.tiles import widen

_SMALLEST = 64  # Pixels along a picture that may have margins.
_DEEPEST_SHARE, _DEEPEST = 0.3, 1024  # Of the picture's side, and in pixels.
_PROBE = 8  # Pixels across a probe.
_RINGING = 8  # Pixels before an edge that JPEG and resizing disturb.
_LEAST_STEP = 4  # Whole grey levels. Rounding alone makes smaller steps in a smooth background.
_SKEW = 0.015  # The steepest slant of a straight edge.
_STRAIGHT = 0.9  # The share of an edge that must be seen; objects of the margin's colour hide the rest.
_CAPTIONS = 0.05  # The share of a figure's margin that may be written on.
_MOST_OF_IT = 0.65  # A part of the picture that is too large to be an object on its background.


class _Margin(NamedTuple):
    """A band along one side. ``tolerance`` is how far a pixel may be from its ``colour``."""

    depth: int
    colour: Floats
    noise: float
    tolerance: float


@dataclass(frozen=True, eq=False)
class Within:
    """A mask for ``Picture.allowed`` that is true in a box, where any ``earlier`` mask allows."""

    box: Box
    shape: tuple[int, int]
    earlier: Pixels | None

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(bool)

    def __getitem__(self, key: tuple[slice, slice]) -> Bools:
        y, x = (np.arange(*part.indices(side)) for part, side in zip(key, self.shape, strict=True))
        x0, y0, x1, y1 = self.box
        inside = np.outer((y >= y0) & (y < y1), (x >= x0) & (x < x1))
        return inside if self.earlier is None else inside & (np.asarray(self.earlier[key]) != 0)


def inner_box(picture: Picture) -> Box:
    """The picture's box without its margins."""
    if picture.pixels.dtype.kind == "b" or min(picture.height, picture.width) < _SMALLEST:
        return picture.box
    # Sides are numbered like the edges of a box: left, top, right, bottom.
    margins = {side: margin for side in range(4) if (margin := _probed(picture, side))}
    box = _inside(picture, margins)
    checked = {side: each for side in margins if (each := _checked(picture, side, margins[side], box))}
    margins = {side: margin for side, (margin, _) in checked.items()}
    box = _inside(picture, margins)
    if not margins or min(box[2] - box[0], box[3] - box[1]) <= 2 * _RINGING:
        return picture.box
    share = (box[2] - box[0]) * (box[3] - box[1]) / (picture.width * picture.height)
    squares = sample_squares(picture, widen(box, -_RINGING, picture.width, picture.height))
    marked = max(marked for _, marked in checked.values())
    like_margin = max(
        (np.abs(squares[:, ::2, ::2] - margin.colour).max(axis=3) <= margin.tolerance).mean()
        for margin in margins.values()
    )
    noise = max(margin.noise for margin in margins.values())
    if 4 * noise < pixel_noise(squares):  # No camera made both the margins and the picture.
        framed = marked < _CAPTIONS and like_margin < 0.5 and (share > _MOST_OF_IT or has_structure(squares))
    else:
        holed = like_margin > 0.002
        framed = not marked and not holed and (share > _MOST_OF_IT or not noise) and has_structure(squares)
    return box if framed else picture.box


def _inside(picture: Picture, margins: dict[int, _Margin]) -> Box:
    left, top, right, bottom = (margins[side].depth if side in margins else 0 for side in range(4))
    return left, top, picture.width - right, picture.height - bottom


def _band(picture: Picture, side: int, start: int, stop: int, depth: int) -> Floats:
    """A stretch of one side as (depth, length, channels), from the border inwards."""
    across = picture.box[2 + side % 2]
    near, far = (0, depth) if side < 2 else (across - depth, across)
    band = read_floats(picture, (start, near, stop, far) if side % 2 else (near, start, far, stop))
    return (band if side % 2 else band.swapaxes(0, 1))[:: 1 if side < 2 else -1]


def _probed(picture: Picture, side: int) -> _Margin | None:
    """The margin that two of three probes near the middle of a side agree on."""
    across, length = picture.box[2 + side % 2], picture.box[3 - side % 2]
    depth, found = min(int(_DEEPEST_SHARE * across), _DEEPEST) + _RINGING, list[_Margin]()
    least = 0 if picture.pixels.dtype.kind == "f" else _LEAST_STEP
    for tries, place in enumerate((0.5, 0.34, 0.62)):
        start = int(place * length)
        if margin := _first_edge(_band(picture, side, start, start + _PROBE, depth), least):
            if any(abs(margin.depth - other.depth) <= 1 + _SKEW * length / 4 for other in found):
                return margin
            found.append(margin)
        if tries and not found:
            break
    return None


def _first_edge(probe: Floats, least: float) -> _Margin | None:
    """Where a probe leaves the colour that it starts with, if it does so at once and for good."""
    if np.isnan(probe).any():
        return None
    colour, noise = np.median(probe[0], axis=0), float(np.abs(np.diff(probe[:2], axis=1)).mean())
    profile = np.abs(probe.mean(axis=1) - colour).max(axis=1)
    beyond = profile[profile > max(3 * noise, least)]
    if len(beyond) < _RINGING:
        return None
    step = float(np.median(beyond))
    depth = int((profile > max(3 * noise, step / 3)).argmax())
    even = profile[: max(depth - _RINGING, 1)].max() <= 3 * noise + step / 20
    lasting = np.median(profile[depth:]) > step / 3
    return _Margin(depth, colour, noise, min(6 * noise + step / 6, step / 2)) if even and lasting else None


def _checked(picture: Picture, side: int, margin: _Margin, box: Box) -> tuple[_Margin, float] | None:
    """A margin whose edge runs all along the box, taken to its deepest; and its marked share."""
    start, stop = box[1 - side % 2], box[3 - side % 2]
    slack = 2 + int(_SKEW * (stop - start) / 2)
    depth, clear = min(margin.depth + slack + 1, picture.box[2 + side % 2]), max(margin.depth - slack, 0)
    edges, marks, exact = [], 0, True
    for first in range(start, stop, _DEEPEST):
        band = _band(picture, side, first, min(first + _DEEPEST, stop), depth)
        distance = np.abs(band - margin.colour).max(axis=2)
        differs = distance > margin.tolerance
        edges.append((clear + differs[clear:].argmax(axis=0))[differs[clear:].any(axis=0)])
        marks += int(differs[: max(clear - _RINGING, 0)].sum())
        exact &= not (distance[margin.depth - 1] > 0).any()
    seen = np.concatenate(edges)
    if len(seen) < _STRAIGHT * (stop - start):
        return None
    # Unless the margin was pasted on, its edge is blurred.
    depth = margin.depth if exact and np.median(seen) == margin.depth else int(np.quantile(seen, 0.95)) + 3
    return margin._replace(depth=depth), max(marks - _PROBE, 0) / (depth * (stop - start) or 1)
