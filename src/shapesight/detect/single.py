"""The one object of a picture: a silhouette, a drawing, or a photo of one thing."""

from dataclasses import replace

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture, grey
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools
from shapesight.detect.finder import find_objects
from shapesight.detect.masks.given import mask_runs, outline_runs
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.foreground import foreground_objects
from shapesight.match.strokes import inkiness

_LEAST_SIDE = 0.15  # Of the shorter side.
_FLAT = 0.12  # JPEG's ringing stays this near to black or white, as a share of the range.


def single_shape(picture: Picture) -> Shape:
    """Raises InputError if the picture holds no shape."""
    silhouette = silhouette_shape(picture)
    if silhouette is not None:
        return silhouette
    # On a busy background, a speck or a highlight must not pass for the thing.
    settings = FindSettings(min_size=_LEAST_SIDE * min(picture.height, picture.width))
    return _main_object(foreground_objects(picture) or find_objects(picture, settings), picture)


def silhouette_shape(picture: Picture) -> Shape | None:
    """The shape in a transparent or two-tone picture; None for a photo. Raises InputError for a blank."""
    name = picture.name
    values, valid = picture.window(picture.box)
    if picture.alpha and valid is not None and valid[[0, -1]].mean() < 0.5:
        return replace(Shape.from_mask(valid, source=name), picture=picture)
    bright = _two_tones(values, valid, name)
    if bright is None:
        return None
    outlines = outline_runs(_foreground(bright)).outlines
    rings = tuple(np.split(outlines.rings.values, outlines.rings.offsets[1:-1]))
    tints = values.mean(axis=(0, 1)) if picture.channels > 1 else np.zeros(1)
    coloured = np.ptp(tints) > 0.002 * abs(tints).max()
    return Shape(rings, picture if coloured else None, name)


def _two_tones(values: Array, valid: Bools | None, name: str) -> Bools | None:
    """The bright pixels of a picture whose only middle tones lie along edges; None for a photo."""
    image = values[..., 0] if values.shape[2] == 1 and values.dtype != bool else grey(values)
    seen = image if valid is None else image[valid]
    low, high = (float(seen.min()), float(seen.max())) if seen.size else (0.0, 0.0)
    if low == high:
        raise InputError(f"{name}: is blank, so it holds no shape")
    if valid is not None:
        image = np.where(valid, image, np.median(seen))
    margin = _FLAT * (high - low)
    bright = image > (low + high) / 2
    middle = np.count_nonzero(image > low + margin) - np.count_nonzero(image >= high - margin)
    edge = np.count_nonzero(bright[1:] != bright[:-1]) + np.count_nonzero(bright[:, 1:] != bright[:, :-1])
    # A camera's noise leaves few pixels at the very ends of the range.
    exact = np.count_nonzero(image <= low + margin / 8) + np.count_nonzero(image >= high - margin / 8)
    return bright if middle <= 3 * edge and exact > image.size / 2 else None


def _foreground(bright: Bools) -> Ragged:
    """The pieces of the tone that is not the background."""
    picture = Picture(bright)
    pieces = mask_runs(picture, "auto")
    assert pieces is not None
    if len(pieces) > 1 and (boxes(pieces) == picture.box).any(axis=1).all():
        # A shape that fills its frame holds the corners, and cuts the background into pieces.
        y, x, _ = pieces.values[0]
        other = mask_runs(picture, "dark" if bright[y, x] else "bright")
        if other is not None and len(other) == 1 and 4 * areas(other)[0] < 3 * bright.size:
            return other
    return pieces


def _main_object(objects: Objects, picture: Picture) -> Shape:
    """The largest thing in a photo, with the other strokes if it is a drawing."""
    if not len(objects):
        raise InputError(
            f"{picture.name}: no object was found in it; use a plain background, or give a silhouette"
        )
    sizes = areas(objects.runs)
    main = int(np.argmax(sizes * np.where(objects.flagged("border"), 0.2, 1)))
    ink = inkiness(objects.outlines) > 0.5
    rows = np.flatnonzero(~objects.flagged("border") & (sizes <= sizes[main]) & ink[main])
    rings = [ring for row in np.union1d(rows, [main]) for ring in objects.outlines[row]]
    return Shape(tuple(rings), picture, picture.name)
