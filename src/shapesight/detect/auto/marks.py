"""From a user's clicks, boxes and outlines to masks."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import boxes, rasterise
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.auto.examples import objectness
from shapesight.detect.auto.pool import bare, dots
from shapesight.detect.auto.prompting import prompted, window_sides
from shapesight.detect.auto.search import Search
from shapesight.detect.overlaps import find_overlaps
from shapesight.geometry.boxes import overlapping, pair_overlaps
from shapesight.io.annotations.base import UNNAMED, Annotations

_FIT = 0.55  # A mask whose box has a lower IoU with the marked one is not what was meant.
_DOT = 4  # The radius of what a click gives where there is no mask.


def sides_of(bounds: Floats) -> Floats:
    """The side of the square with each box's area."""
    return np.sqrt((bounds[:, 2:] - bounds[:, :2]).prod(axis=1))


def names_of(marks: Annotations) -> Array:
    return np.full(len(marks.boxes), UNNAMED, object) if marks.names is None else marks.names


def prompt_clicks(search: Search, marks: Annotations) -> None:
    """Add the masks round each click to the pool, from small to large."""
    points = marks.boxes[marks.is_point, :2]
    for side in (
        (8, 16, 32)[: 3 if len(points) < 30 else 2 if len(points) < 100 else 1] if len(points) else ()
    ):
        search.ask(points, side)


def masks_of(search: Search, marks: Annotations, *, prompt: bool = False) -> Ragged:
    """One mask for each mark, in the region's pixels. With ``prompt``, a click on no candidate asks SAM."""
    size = search.region.size
    # The last resort is the ellipse in a box, or a dot.
    middles, radii = (
        (marks.boxes[:, 2:] + marks.boxes[:, :2]) / 2,
        (marks.boxes[:, 2:] - marks.boxes[:, :2]) / 2,
    )
    masks = ellipses(
        middles.clip(1, np.subtract(size, 1)), np.where(marks.is_point[:, None], _DOT, radii.clip(1.5)), size
    )
    drawn = marks.runs()
    is_drawn = drawn.sizes > 0
    for wanted, find in (marks.is_point, _clicked), (~marks.is_point & ~is_drawn, _boxed):
        rows = np.flatnonzero(wanted)
        if len(rows):
            places, found = find(search, marks.take(rows))
            if prompt and len(places) < len(rows) and find is _clicked:
                prompt_clicks(search, marks)
                places, found = find(search, marks.take(rows))
            masks = masks.replaced(rows[places], found)
    rows = np.flatnonzero(is_drawn)
    if len(rows):
        assert marks.outlines is not None
        inside = rasterise(marks.outlines.with_points(marks.outlines.rings.values.clip(0, size)))
        rows = rows[inside.sizes[rows] > 0]
        masks = masks.replaced(rows, inside.take(rows))
    return masks


def ellipses(middles: Floats, radii: Floats, size: tuple[int, int]) -> Ragged:
    turns = np.exp(2j * np.pi * np.arange(32) / 32)
    rings = middles[:, None] + radii[:, None] * np.column_stack([turns.real, turns.imag])
    return rasterise(Outlines.from_rings([[ring] for ring in rings.clip(0, size)]))


def _boxed(search: Search, marks: Annotations) -> tuple[Ints, Ragged]:
    """The marks that have a mask, and those masks: the clearest that fill their boxes."""
    pool = search.pool()
    rows, owners, fits = overlapping(pool.boxes, marks.boxes, _FIT)
    runs, ranks = pool.candidates.runs.take(rows), fits + 0.03 * objectness(pool)[rows]
    if search.view is not None:
        lengths = (marks.boxes[:, 2:] - marks.boxes[:, :2]).max(axis=1)
        answers = prompted(search.view, marks.boxes, window_sides(search.view, lengths), least=0)
        fits = pair_overlaps(boxes(answers.runs).astype(float), marks.boxes[answers["prompt"]])
        answers = answers.take(fits >= _FIT)
        runs, owners = Ragged.concat([runs, answers.runs]), np.concatenate([owners, answers["prompt"]])
        ranks = np.concatenate([ranks, fits[fits >= _FIT] + 0.08 * answers["quality"]])
    best = _best_of_each(owners, ranks)
    return owners[best], runs.take(best)


def _clicked(search: Search, marks: Annotations) -> tuple[Ints, Ragged]:
    """A click may mean a part, a thing or a heap. Clear masks centred on it win, in one size for a class."""
    pool, points = search.pool(), marks.boxes[:, :2].clip(0, np.subtract(search.region.size, 1))
    pairs = find_overlaps(bare(pool.candidates.runs), dots(points))
    rows, owners, _, _ = pairs.take((pairs.of_other > 0) & (pool["border"][pairs.one] < 3))
    bounds, sizes = pool.boxes[rows], pool["size"][rows]
    offsets = np.hypot(
        *((2 * points[owners] - bounds[:, :2] - bounds[:, 2:]) / (bounds[:, 2:] - bounds[:, :2])).T
    )
    shared = np.bincount(rows, minlength=len(pool))[rows] > 1
    ranks = objectness(pool)[rows] - 3 * offsets + 0.6 * sizes - 4 * shared - 0.5 * pool["border"][rows]
    ranks -= 3 * ((bounds[:, 2:] - bounds[:, :2]).prod(axis=1) > 0.2 * pool.pixels)  # Such as the dish.
    names = names_of(marks)
    for name in np.unique(names[~marks.is_counter_example]):
        own = np.flatnonzero(names[owners] == name)
        if len(own):
            tried = np.arange(sizes[own].min(), sizes[own].max() + 0.1, 0.1)
            options = ranks[own] - 2 * (np.abs(sizes[own] - tried[:, None]) - 0.25).clip(0)
            ranks[own] = options[
                np.argmax([each[_best_of_each(owners[own], each)].sum() for each in options])
            ]
    best = _best_of_each(owners, ranks)
    return owners[best], pool.candidates.runs.take(rows[best])


def _best_of_each(owners: Ints, ranks: Floats) -> Ints:
    order = np.argsort(-ranks, kind="stable")
    return order[np.unique(owners[order], return_index=True)[1]]
