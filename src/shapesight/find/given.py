"""Pictures that already say where their objects are: label images, masks, and a user's threshold."""

from collections.abc import Callable, Iterator

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture, grey
from shapesight.core.pool import map_ranges
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, connect, group_runs, reading_order, row_runs
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Bools, Ints
from shapesight.find.planes import Planes
from shapesight.find.settings import FindSettings

_BAND_PIXELS = 1 << 24


def outline_runs(runs: Ragged) -> Objects:
    """Objects that are exactly these pixels."""
    parts = map_ranges(
        lambda start, stop: mask_outlines(pixel_edges(runs.part(start, stop))), len(runs), least=500
    )
    return Objects(runs, Outlines.concat(parts))


def given_runs(planes: Planes, settings: FindSettings) -> tuple[Ragged, dict[str, Array]] | None:
    """The objects in reading order and any columns of theirs; or None if they have to be searched for."""
    picture = planes.picture
    if settings.labels:
        runs, labels = label_runs(picture)
        order = reading_order(runs)
        return runs.take(order), {"label": labels[order]}
    pixels = (
        mask_runs(picture, settings.polarity)
        if settings.threshold is None
        else _beyond(planes, settings.threshold, settings.polarity)
    )
    if pixels is None or not settings.split:
        return None if pixels is None else (pixels, {})
    from shapesight.find.clumps import split_clumps

    runs, origins = split_clumps(pixels)
    split = np.bincount(origins)[origins] > 1
    order = reading_order(runs)
    return runs.take(order), {"flags": np.where(split[order], "split", "").astype(object)}


def _beyond(planes: Planes, threshold: float, polarity: str) -> Ragged:
    """The objects past the user's threshold. Unless told, they lie on the side that has fewer pixels."""

    def side(bright: bool) -> Ragged:
        compare = np.greater if bright else np.less
        return _where_runs(planes.picture, lambda values: compare(grey(planes.chosen(values)), threshold))

    if polarity != "auto":
        return side(polarity == "bright")
    return min(side(True), side(False), key=lambda runs: areas(runs).sum())


def label_runs(picture: Picture) -> tuple[Ragged, Ints]:
    """The pixels of each label, and the labels, ascending. In a colour picture each colour is a label."""

    def labels(values: Array) -> Array:
        if values.shape[2] == 1:
            return values[..., 0]
        if values.dtype != np.uint8 or values.shape[2] != 3:
            raise InputError(
                f"{picture.name or 'labels'}: a label image has one channel, not {values.shape[2]}"
            )
        return values.astype(np.int32) @ np.array([65536, 256, 1], np.int32)

    runs, values = _picture_runs(picture, labels)
    wrong = values < 0
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if wrong.any():
        raise InputError(
            f"{picture.name or 'labels'}: labels are whole numbers from 0, got {values[wrong][0]}"
        )
    return group_runs(runs, values.astype(np.int64))


def mask_runs(picture: Picture, polarity: str) -> Ragged | None:
    """The 8-connected objects of a picture with at most two values; None for any other picture."""
    colours = _two_colours(picture)
    if colours is None:
        return None
    if len(colours) < 2:
        return connect(np.empty((0, 3), np.int32))
    dark, bright = sorted(colours, key=lambda colour: colour.sum(dtype=np.float64))
    is_bright = polarity == "bright" or (polarity == "auto" and _holds_border(picture, dark, bright))
    figure = bright if is_bright else dark
    return _where_runs(picture, lambda values: _equal(values, figure))


def _where_runs(picture: Picture, test: Callable[[Array], Bools]) -> Ragged:
    """The 8-connected objects made of the valid pixels that pass ``test``."""
    return connect(_picture_runs(picture, test)[0])


def _bands(picture: Picture, first_rows: int | None = None) -> Iterator[tuple[int, Array, Bools | None]]:
    """Full-width windows from the top down. They double in height from ``first_rows``."""
    most = max(1, _BAND_PIXELS // picture.width)
    top, rows = 0, first_rows or most
    while top < picture.height:
        yield top, *picture.window(picture.clip((0, top, picture.width, top + rows)))
        top, rows = top + rows, min(2 * rows, most)


def _picture_runs(picture: Picture, convert: Callable[[Array], Array]) -> tuple[Ints, Array]:
    parts = []
    for top, values, valid in _bands(picture):
        image = convert(values)
        parts.append(row_runs(image if valid is None else np.where(valid, image, False), top))
    runs, labels = zip(*parts, strict=True)
    return np.concatenate(runs), np.concatenate(labels)


def _equal(values: Array, colour: Array) -> Bools:
    same = values[..., 0] == colour[0]
    for channel in range(1, len(colour)):
        same &= values[..., channel] == colour[channel]
    return same


def _two_colours(picture: Picture) -> list[Array] | None:
    """The picture's colours, unless it has more than two. A photo is turned away by its first rows."""
    colours: list[Array] = []
    for _, values, valid in _bands(picture, first_rows=4):
        unseen = np.ones(values.shape[:2], bool) if valid is None else valid.copy()
        for colour in colours:
            unseen &= ~_equal(values, colour)
        while unseen.any():
            if len(colours) == 2:
                return None
            colours.append(values[np.unravel_index(unseen.argmax(), unseen.shape)])
            unseen &= ~_equal(values, colours[-1])
    return colours


def _holds_border(picture: Picture, dark: Array, bright: Array) -> bool:
    """Whether the dark value is the ground: it holds the corners, or else the border."""
    width, height = picture.width, picture.height
    sides = (0, 0, width, 1), (0, height - 1, width, height), (0, 0, 1, height), (width - 1, 0, width, height)
    votes = []
    for side in sides:
        values = picture.window(side)[0]
        votes.append((_equal(values, dark).astype(int) - _equal(values, bright)).ravel())
    corners = sum(vote[0] + vote[-1] for vote in votes[:2])
    return bool(corners > 0 if corners else sum(vote.sum() for vote in votes) >= 0)
