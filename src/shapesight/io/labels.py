"""Label images and masks: which pixels are background, and which belong together.

By convention 0 is the background and each other value is an object. Files often depart from that, and
are then read for their evident meaning, or refused.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, connect, group_runs, merged, owners_at, paint, row_runs
from shapesight.core.types import Array, Bools, Ints
from shapesight.io.guards import PathLike
from shapesight.io.pictures import as_picture

_BAND_PIXELS = 1 << 24
_WHITES = 2**8 - 1, 2**16 - 1, 2**24 - 1, 2**32 - 1
_GREY = 0x010101
_LOSSY = ".jpg", ".jpeg", ".jpe", ".jfif"
_RIM = 2  # The most pixels across the rim that blending leaves between two values.
_SPECK = 4  # A piece of no more pixels is a stray of its object.
_MOST_SOFT_PIXELS = 200_000_000


class LabelImage(NamedTuple):
    """The objects of a label image, by ascending label and then in reading order.

    Attributes
    ----------
    labels
        The value of each object's pixels. A colour is red + 256 green + 65,536 blue.
    void
        The regions that are marked as neither object nor background.
    """

    runs: Ragged
    labels: Ints
    void: Ragged


def read_label_image(picture: Picture, polarity: str = "auto") -> LabelImage:
    """The objects of a picture that was opened with ``labels``.

    An array comes from a program and is taken at its word, unless it is a mask of 0 and 255.
    ``polarity`` says which value of a two-valued file is the objects'.
    """
    runs, values = picture_runs(picture, lambda window: _numbers(window, picture))
    if picture.channels == 3 and not (values % _GREY).any():  # Greys, though saved in colour.
        picture = replace(picture, pixels=np.asarray(picture.pixels[:, :])[..., ::3], names=())
        values //= _GREY
    if not picture.name and (values != _WHITES[0]).any():
        return LabelImage(
            *group_runs(runs[values > 0], values[values > 0].astype(np.int64)), connect(runs[values < 0])
        )
    background = _background(picture, runs, values, polarity)
    if background:
        runs, values = picture_runs(picture, lambda window: _swapped(_numbers(window, picture), background))
    is_void = _is_void(values) & (values != background)
    void, runs, values = connect(runs[is_void]), runs[~is_void], values[~is_void].astype(np.int64)
    objects, labels = group_runs(runs, values)
    pieces, owners = _pieces(objects)
    is_lossy = Path(picture.name).suffix.lower() in _LOSSY
    if len(labels) > 1 and (is_lossy or _is_blended(runs, labels, len(pieces))):
        return read_label_image(_hardened(picture), polarity)
    labels = np.where(labels == background, 0, labels)
    if len(labels) == 1 or _are_classes(runs, pieces, owners):
        return LabelImage(pieces, labels[owners], void)
    return LabelImage(objects, labels, void)


def read_mask(path: PathLike) -> Bools:
    """The pixels that a mask or a label image marks."""
    picture = as_picture(path, labels=True)
    return paint(read_label_image(picture).runs, picture.box) != 0


def bands(picture: Picture, first_rows: int | None = None) -> Iterator[tuple[int, Array, Bools | None]]:
    """Full-width windows from the top down, each after its top row. They double from ``first_rows``."""
    most = max(1, _BAND_PIXELS // picture.width)
    top, rows = 0, first_rows or most
    while top < picture.height:
        yield top, *picture.window(picture.clip((0, top, picture.width, top + rows)))
        top, rows = top + rows, min(2 * rows, most)


def picture_runs(picture: Picture, convert: Callable[[Array], Array]) -> tuple[Ints, Array]:
    """The ``row_runs`` of what ``convert`` makes of the valid pixels."""
    parts = []
    for top, values, valid in bands(picture):
        image = convert(values)
        parts.append(row_runs(image if valid is None else np.where(valid, image, False), top))
    runs, labels = zip(*parts, strict=True)
    return np.concatenate(runs), np.concatenate(labels)


def borders(picture: Picture) -> list[tuple[Array, Bools | None]]:
    """The windows of the top row, the bottom row, the left column and the right column."""
    width, height = picture.width, picture.height
    sides = (0, 0, width, 1), (0, height - 1, width, height), (0, 0, 1, height), (width - 1, 0, width, height)
    return [picture.window(side) for side in sides]


def _numbers(window: Array, picture: Picture) -> Array:
    """A whole number for each pixel."""
    name, first = picture.name or "the label image", window[..., 0]
    if (channels := window.shape[2]) > 1:
        if window.dtype != np.uint8 or channels > 3:
            raise InputError(
                f"{name}: a label image has one channel or 8-bit colours, not {channels} channels"
            )
        return window @ 256 ** np.arange(channels, dtype=np.int32)
    if first.dtype.kind == "f":
        first = np.where(np.isfinite(first), first, 0)
        if (wrong := (first != np.floor(first)) | (np.abs(first) > 2**53)).any():
            raise InputError(
                f"{name}: a label image needs whole numbers, got {first[wrong][0]:g}."
                " Was it resized with interpolation, or is it a map of probabilities?"
            )
    return first if first.dtype.kind in "iu" else first.astype(np.uint8 if first.dtype == bool else np.int64)


def _swapped(numbers: Array, background: int) -> Array:
    """With 0 and the background's value exchanged."""
    numbers = numbers.astype(np.int64)
    return np.where(numbers == background, 0, np.where(numbers == 0, background, numbers))


def _background(picture: Picture, runs: Ints, values: Array, polarity: str) -> int:
    """0, unless another value surrounds the objects."""
    sides = [
        np.where(True if valid is None else valid, _numbers(window, picture), 0).ravel()
        for window, valid in borders(replace(picture, allowed=None))
    ]
    on_border, counts = np.unique(np.concatenate(sides), return_counts=True)
    outer = int(on_border[counts.argmax()])
    if outer == 0 and polarity == "auto":
        return 0
    has_zero = (runs[:, 2] - runs[:, 1]).sum() < sum(
        window[..., 0].size if valid is None else np.count_nonzero(valid)
        for _, window, valid in bands(picture)
    )
    levels = sorted([*np.unique(values).tolist(), *[0] * bool(has_zero)])
    is_mask = len(levels) == 2 and levels[0] >= 0
    if is_mask and polarity != "auto":
        return int(levels[polarity == "dark"])
    sizes = areas(connect(runs[values == outer]))
    if 2 * counts.max() <= counts.sum() or 2 * sizes.max(initial=0) <= sizes.sum():
        if is_mask and not has_zero:
            raise InputError(
                f"{picture.name}: has the values {levels[0]} and {levels[1]}, and neither surrounds the"
                " other. Save it with 0 as the background."
            )
        return 0
    corners = [side[end] for side in sides[:2] for end in (0, -1)]
    if corners.count(0) > corners.count(outer):  # One object fills the picture.
        return 0
    if is_mask or not has_zero:
        return max(outer, 0)
    # Black may be one more colour on white, or the background inside a void margin.
    touches, others = _touches(runs), values != outer
    contacts = np.count_nonzero(touches & (others[1:] != others[:-1]))
    open_ends = (
        2 * others.sum() - np.count_nonzero(touches & others[1:]) - np.count_nonzero(touches & others[:-1])
    )
    may_be = outer in _WHITES or outer < 0 or 0 not in on_border
    return outer if may_be and contacts > open_ends else 0


def _is_void(values: Array) -> Bools:
    """Negative values; and the largest of a type, such as 255, far above labels that count from 1."""
    is_void = values < 0
    if (top := int(values.max(initial=0))) in _WHITES:
        others = np.unique(values[(values > 0) & (values < top)])
        if len(others) and others[-1] <= min(2 * len(others) + 20, top - 2):
            is_void |= values == top
    return is_void


def _touches(runs: Ints) -> Bools:
    """Whether each run but the last ends where the next begins."""
    return (runs[1:, 0] == runs[:-1, 0]) & (runs[1:, 1] == runs[:-1, 2])


def _pieces(objects: Ragged) -> tuple[Ragged, Ints]:
    """The connected components of each object, and the object of each."""
    rows = objects.values[:, 0]
    # The objects are stacked with an empty row between them, so that one pass joins runs within each.
    steps = np.diff(rows, prepend=0).clip(max=2)
    steps[objects.offsets[:-1]] = 2
    stacked = steps.cumsum(dtype=np.int32)
    pieces = connect(np.column_stack([stacked, objects.values[:, 1:]]))
    if len(pieces) == len(objects):
        return objects, np.arange(len(objects))
    sources = np.searchsorted(stacked, pieces.values[:, 0])
    pieces.values[:, 0] = rows[sources]
    return pieces, objects.owners[sources[pieces.offsets[:-1]]]


def _are_classes(runs: Ints, pieces: Ragged, owners: Ints) -> bool:
    """Whether a label stands for a class of objects, or is a colour that was used again.

    An object may lie in pieces too, but mostly because another covers it.
    """
    count = int(owners.max(initial=-1)) + 1
    if len(pieces) == count:
        return False
    sizes, largest = areas(pieces), np.zeros(count, np.int64)
    np.maximum.at(largest, owners, sizes)
    large = np.flatnonzero((sizes > _SPECK) & (20 * sizes >= largest[owners]))
    y, x, _ = pieces.values[pieces.offsets[large]].T
    clumps = np.unique(np.column_stack([owners[large], owners_at(merged(runs), x, y)]), axis=0)
    scattered = np.count_nonzero(np.bincount(clumps[:, 0]) > 1)
    return bool(2 * largest.sum() < sizes.sum() or scattered >= max(2, count / 3))


def _is_blended(runs: Ints, labels: Ints, pieces: int) -> bool:
    """Whether objects have thin rims of other values, as interpolation and lossy compression leave."""
    touches, lengths = _touches(runs), runs[:, 2] - runs[:, 1]
    is_rim = (lengths <= _RIM) & (np.append(touches, False) | np.append(False, touches))
    are_all_tiny = max(pieces, labels[-1]) < 2 * len(labels) and 2 * lengths[is_rim].sum() > lengths.sum()
    return bool(is_rim.mean() > 0.3 and len(runs) > 30 and not are_all_tiny)


def _hardened(picture: Picture) -> Picture:
    """A two-valued mask whose edges were blended, cut halfway between its two values."""
    from scipy import ndimage

    refusal = InputError(
        f"{picture.name}: its values blend into one another, so it is no label image. JPEG and resizing with"
        " interpolation do that: save the labels as PNG or TIFF, resized by nearest neighbour if at all."
    )
    if picture.width * picture.height > _MOST_SOFT_PIXELS:
        raise refusal
    window, valid = picture.window(picture.box)
    colours, step = np.nan_to_num(window.astype(np.float32)), 1 + window.size // 1_000_000

    def distance(colour: Array) -> Array:
        return np.abs(colours - colour).max(axis=2)

    sample, counts = np.unique(colours.reshape(-1, picture.channels)[::step], axis=0, return_counts=True)
    first = sample[counts.argmax()]
    from_first = distance(first)
    far = colours[from_first > from_first.max() / 2]
    # Blending only draws a pixel towards the other value, so the purest are the farthest.
    second = np.median(
        far[np.abs(far - first).max(axis=1) >= np.median(np.abs(far - first).max(axis=1))], axis=0
    )
    contrast, from_second = np.abs(second - first).max(), distance(second)
    is_flat = ndimage.morphological_gradient(from_first, size=5) < contrast / 8
    marked = from_first > contrast / 8
    is_neither = marked & (from_second > contrast / 6)
    if contrast < 100 or is_neither.mean() > 0.5 or (is_neither & is_flat).sum() > marked.sum() / 50:
        raise refusal
    is_bright = (from_second < from_first) == (second.sum() > first.sum())
    return Picture(is_bright * np.uint8(255), picture.name, picture.page, allowed=valid)
