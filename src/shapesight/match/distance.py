"""Distances between shapes."""

from collections.abc import Callable, Iterable

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Floats, Ints
from shapesight.match.cues import Descriptors, cue_levels, fuse
from shapesight.match.rerank import diffuse

MAX_PAIRS = 10_000**2
"""The most cells in a table of distances."""

_TILE = 48  # Two such blocks of descriptors stay in the processor's cache.


def distances(
    shapes: Objects | Outlines | Iterable[Shape],
    others: Objects | Outlines | Iterable[Shape] | None = None,
    upright: bool = False,
    rerank: bool = False,
    *,
    progress: Callable[[int], None] | None = None,
) -> Floats:
    """Compare shapes, whatever their position, size, rotation and handedness.

    Parameters
    ----------
    shapes, others : sequence of Shape, or Objects
        Without ``others``, the shapes are compared with each other.
    upright : bool, default False
        Allow only small rotations and no mirroring, as for characters.
    rerank : bool, default False
        Let the whole collection speak: shapes joined by a chain of close neighbours come nearer.
        Otherwise a distance depends on its two shapes alone.
    progress : callable, optional
        Called with the number of pairs done since the last call.

    Returns
    -------
    distances : (n, m) array
        0 for equal shapes; lower is nearer. It is symmetric, but need not obey the triangle inequality.

    Examples
    --------
    >>> bar = Shape.from_outline([[0, 0], [4, 0], [4, 1], [0, 1]])
    >>> post = Shape.from_outline([[0, 0], [2, 0], [2, 8], [0, 8]])
    >>> distances([bar], [post]).round(4)
    array([[0.]])
    """
    first = outlines_of(shapes)
    second = first if others is None else outlines_of(others)
    count = len(first)
    if not count or not len(second):
        return np.empty((count, len(second)))
    if rerank and second is not first:
        return diffuse(_table(Outlines.concat([first, second]), None, upright, progress))[:count, count:]
    table = _table(first, None if others is None else second, upright, progress)
    return diffuse(table) if rerank else table


def outlines_of(items: Outlines | Objects | Shape | Iterable[Shape]) -> Outlines:
    """The outlines of a user's shapes, checked."""
    if isinstance(items, Outlines):
        outlines = items
    elif isinstance(items, Objects | Shape):
        outlines = items.outlines
    else:
        shapes = list(items)
        for number, shape in enumerate(shapes, 1):
            if not isinstance(shape, Shape):
                raise InputError(
                    f"shape {number} is a {type(shape).__name__}; make a Shape of it with read_shape, "
                    "Shape.from_mask or Shape.from_outline"
                )
        outlines = Outlines.from_rings([shape.rings for shape in shapes])
    if len(outlines):
        has_points = len(outlines.rings) and outlines.rings.sizes.min() > 0
        areas = (
            np.bincount(outlines.owners, outlines.ring_areas(), len(outlines)) if has_points else np.zeros(1)
        )
        if not (sound := (areas > 0) & np.isfinite(areas)).all():
            raise InputError(
                f"shape {sound.argmin() + 1} encloses no area, or has a point that is not a number"
            )
    return outlines


def check_size(height: int, width: int) -> None:
    """Refuse a table of distances that is too large."""
    if height * width > MAX_PAIRS:
        raise InputError(
            f"{height:,} x {width:,} shapes are too many to compare; the limit is {MAX_PAIRS:,} pairs"
        )


def all_pairs(rows: Ints, columns: Ints) -> Ints:
    """Every row with every column, as (n, 2), row by row."""
    return np.column_stack([np.repeat(rows, len(columns)), np.tile(columns, len(rows))])


def _table(
    outlines: Outlines, others: Outlines | None, upright: bool, progress: Callable[[int], None] | None
) -> Floats:
    height, width = len(outlines), len(others or outlines)
    check_size(height, width)
    first = Descriptors.of(outlines, upright)
    second = first if others is None else Descriptors.of(others, upright)
    table = np.zeros((height, width))

    def fill(corner: tuple[int, int]) -> int:
        top, left = corner
        pairs = all_pairs(np.arange(top, min(top + _TILE, height)), np.arange(left, min(left + _TILE, width)))
        if others is None:
            pairs = pairs[pairs[:, 0] < pairs[:, 1]]
        table[pairs[:, 0], pairs[:, 1]] = fuse(cue_levels(first, second, pairs))
        return len(pairs)

    tops = range(0, height, _TILE)
    for done in imap(fill, ((top, x) for top in tops for x in range(0 if others else top, width, _TILE))):
        if progress:
            progress(done)
    return table if others else table + table.T
