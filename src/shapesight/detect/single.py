"""The one object of a picture: a silhouette, a drawing, or a photo of one thing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture, grey
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, connect, row_runs
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools, Floats
from shapesight.detect.masks.given import mask_runs, outline_runs
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.foreground import foreground_objects
from shapesight.match.strokes import inkiness

_LEAST_SIDE = 0.15  # Of the shorter side.
_FLAT = 0.12  # JPEG's ringing stays this near to black or white, as a share of the range.
_SOLID, _PALE_SHARE = 0.7, 0.1  # A drawing's ink is this dark somewhere near all but this share of itself.
_CLEAR = 0.75  # A threshold that is this stable needs no second opinion.
_OVERRULING, _EVIDENT = 0.65, 0.35  # SAM's scores that beat an unstable threshold, and the whole frame.
_CRUMB = 0.01


class _TwoTones(NamedTuple):
    """The bright pixels; whether the foreground has many tones; and the pieces of a pale thing."""

    bright: Bools
    graded: bool
    translucent: Ragged | None = None


def single_shape(picture: Picture) -> Shape:
    """The shape that a picture shows. A texture, or a thing with no edge in sight, gives the whole frame.

    Raises InputError if the picture is blank.
    """
    return silhouette_shape(picture) or Shape(_photographed(picture), picture, picture.name)


def silhouette_shape(picture: Picture) -> Shape | None:
    """The shape in a transparent or two-tone picture; None for a photo. Raises InputError for a blank."""
    name = picture.name
    values, valid = picture.window(picture.box)
    if picture.alpha and valid is not None and valid[[0, -1]].mean() < 0.5:
        return replace(Shape.from_mask(valid, source=name), picture=picture)
    tones = _two_tones(values, valid, name)
    if tones is None or tones.translucent is not None:
        return None
    rings = _rings(outline_runs(_foreground(tones.bright)).outlines)
    tints = values.mean(axis=(0, 1)) if picture.channels > 1 else np.zeros(1)
    coloured = np.ptp(tints) > 0.002 * abs(tints).max()
    return Shape(rings, picture if coloured else None, name, picture if tones.graded else None)


def _photographed(picture: Picture) -> tuple[Floats, ...]:
    """By a threshold where the background is plain, since that is quick and exact; else by SAM."""
    from shapesight.pretrained.weights import SAM, available

    tones = _two_tones(*picture.window(picture.box), picture.name)
    if tones is not None and tones.translucent is not None:
        return _rings(outline_runs(tones.translucent).outlines)
    objects = foreground_objects(picture)
    if objects and objects["score"][0] >= _CLEAR:
        return _main_object(objects)
    if available(SAM):
        from shapesight.detect.prompted import central_object

        found = central_object(picture)
        if found is not None and found.score >= (_OVERRULING if objects else _EVIDENT):
            return _rings(found.outlines)
    elif not objects:
        objects = _classic_objects(picture)
    if objects:
        return _main_object(objects)
    return (np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * (picture.width, picture.height),)


def _classic_objects(picture: Picture) -> Objects:
    from shapesight.detect.classic import ClassicDetector
    from shapesight.detect.finder import find_objects

    # On a busy background, a speck or a highlight must not pass for the thing.
    settings = FindSettings(min_size=_LEAST_SIDE * min(picture.height, picture.width))
    return find_objects(picture, settings, detector=ClassicDetector())


def _two_tones(values: Array, valid: Bools | None, name: str) -> _TwoTones | None:
    """None unless the picture's middle tones are few enough to lie along edges."""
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
    if middle > 3 * edge or exact <= image.size / 2:
        return None
    light = np.count_nonzero(bright)
    inked = min(light, image.size - light)
    graded = bool(image.size - exact > inked / 2)
    if middle <= _PALE_SHARE * inked:
        return _TwoTones(bright, graded)
    tones = ((image - low) / (high - low)).astype(np.float32)
    return _TwoTones(bright, graded, _translucent(1 - tones if 2 * light > image.size else tones))


def _translucent(ink: Floats) -> Ragged | None:
    """The pieces of a thing whose ``ink``, from 0 to 1, is pale in places; None if it is solid."""
    from scipy.ndimage import maximum_filter

    from shapesight.filters.smoothing import smooth

    if (maximum_filter(ink, 7)[ink > _FLAT] < _SOLID).mean() < _PALE_SHARE:
        return None
    pieces = connect(row_runs((smooth(ink, 1.0) > 0.7 * _FLAT) | (ink > 0.5))[0])
    return pieces.take(np.flatnonzero(areas(pieces) >= _CRUMB * areas(pieces).max()))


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


def _main_object(objects: Objects) -> tuple[Floats, ...]:
    """The largest thing in a photo, with the other strokes if it is a drawing."""
    sizes = areas(objects.runs)
    main = int(np.argmax(sizes * np.where(objects.flagged("border"), 0.2, 1)))
    ink = inkiness(objects.outlines) > 0.5
    rows = np.flatnonzero(~objects.flagged("border") & (sizes <= sizes[main]) & ink[main])
    return _rings(objects.outlines.take(np.union1d(rows, [main])))


def _rings(outlines: Outlines) -> tuple[Floats, ...]:
    return tuple(np.split(outlines.rings.values, outlines.rings.offsets[1:-1]))
