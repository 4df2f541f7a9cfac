"""Pixel sets as runs: int32 rows of ``y, x0, x1``, sorted within each object, none touching end to end."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged, offsets_of, spans
from shapesight.core.types import Array, Box, Ints

_BAND_PIXELS = 1 << 20


def row_runs(image: Array, top: int = 0) -> tuple[Ints, Array]:
    """The runs of equal non-zero values in reading order, and their values. Rows count from ``top``."""
    height, width = image.shape
    step = max(1, _BAND_PIXELS // max(width, 1))

    def band(first: int) -> tuple[Ints, Array]:
        flat = image[first : first + step].ravel()
        change = np.ones(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=change[1:-1])
        change[:: max(width, 1)] = True
        bounds = np.flatnonzero(change)
        values = flat[bounds[:-1]]
        kept = np.flatnonzero(values)
        starts = bounds[kept]
        runs = np.empty((len(kept), 3), np.int32)
        runs[:, 0], runs[:, 1] = np.divmod(starts, width)
        runs[:, 2] = runs[:, 1] + (bounds[kept + 1] - starts)
        runs[:, 0] += top + first
        return runs, values[kept]

    runs, values = zip(*imap(band, range(0, max(height, 1), step)), strict=True)
    return np.concatenate(runs), np.concatenate(values)


def group_runs(runs: Ints, labels: Array) -> tuple[Ragged, Ints]:
    """Gather runs in reading order by their labels. Also returns the labels in use, ascending."""
    if len(labels) and (labels.min() < 0 or labels.max() > 4 * len(labels)):
        used, owners = np.unique(labels, return_inverse=True)
        return group_runs(runs, owners)[0], used
    owners = labels.astype(np.int64)
    counts = np.bincount(owners)
    grouped = np.empty_like(runs)
    _scatter(runs, owners, offsets_of(counts), grouped)
    used = np.flatnonzero(counts)
    return Ragged(grouped, offsets_of(counts[used])), used


def connect(runs: Ints) -> Ragged:
    """Gather runs in reading order into 8-connected objects, ordered by their first pixels."""
    roots = np.arange(len(runs))
    _join_touching(runs, roots)
    return group_runs(runs, roots)[0]


def weld(runs: Ragged) -> Ragged:
    """Join the runs of each object that touch end to end, as after merging labels."""
    y, x0, x1 = runs.values.T
    fresh = np.ones(len(y) + 1, bool)
    fresh[1:-1] = (y[1:] != y[:-1]) | (x0[1:] != x1[:-1])
    fresh[runs.offsets] = True
    bounds = np.flatnonzero(fresh)
    welded = runs.values.take(bounds[:-1], axis=0)
    welded[:, 2] = x1[bounds[1:] - 1]
    return Ragged(welded, np.searchsorted(bounds, runs.offsets))


def merged(runs: Ints) -> Ragged:
    """``connect`` for runs in any order, which may touch end to end."""
    order = np.argsort(_keys(runs[:, 1], runs[:, 0]), kind="stable")
    return connect(weld(Ragged.from_rows([runs[order]])).values)


def shift(runs: Ragged, dx: int, dy: int) -> Ragged:
    """The same objects, moved."""
    return Ragged(runs.values + np.array([dy, dx, dx], np.int32), runs.offsets)


def reading_order(runs: Ragged) -> Ints:
    """The order of objects by their first pixels."""
    y, x, _ = runs.values[runs.offsets[:-1]].T
    return np.lexsort((x, y))


def areas(runs: Ragged) -> Ints:
    """The pixel count of each object."""
    return np.diff(offsets_of(runs.values[:, 2] - runs.values[:, 1])[runs.offsets])


def boxes(runs: Ragged) -> Ints:
    """``x0, y0, x1, y1`` of each object, as (n, 4). No object may be empty."""
    y, x0, x1 = runs.values.T
    first, last = runs.offsets[:-1], runs.offsets[1:] - 1
    left, right = np.minimum.reduceat(x0, first), np.maximum.reduceat(x1, first)
    return np.stack([left, y[first], right, y[last] + 1], axis=1)


def owners_at(runs: Ragged, x: Ints, y: Ints) -> Ints:
    """The object that holds each pixel, or -1. There must be an object."""
    starts, keys = _keys(runs.values[:, 1], runs.values[:, 0]), _keys(x, y)
    order = np.argsort(starts)
    run = order[(np.searchsorted(starts[order], keys, side="right") - 1).clip(0)]
    inside = (keys >= starts[run]) & (keys < _keys(runs.values[run, 2], runs.values[run, 0]))
    return np.where(inside, runs.owners[run], -1)


def _keys(x: Ints, y: Ints) -> Ints:
    """Numbers that put pixels in reading order."""
    return (y.astype(np.int64) << 32) + x


def paint(runs: Ragged, box: Box, labels: Ints | None = None) -> Ints:
    """The part of the label image that lies in ``box``. Objects count from 1 unless given ``labels``."""
    left, top, right, bottom = box
    canvas = np.zeros((bottom - top, right - left), np.int32)
    numbers = np.arange(1, len(runs) + 1) if labels is None else labels.astype(np.int64)
    _paint(runs.values, runs.offsets, numbers, left, top, canvas)
    return canvas


def rasterise(outlines: Outlines) -> Ragged:
    """The pixels whose centres lie inside each object's rings. A sliver may get none."""
    rings = outlines.rings
    following = np.arange(1, len(rings.values) + 1)
    following[rings.offsets[1:] - 1] = rings.offsets[:-1]
    start, end = rings.values, rings.values[following]
    rows = np.ceil(np.stack([start[:, 1], end[:, 1]]) - 0.5).astype(np.int64)
    counts = np.abs(rows[1] - rows[0])
    y, edge = spans(rows.min(axis=0), counts), np.repeat(np.arange(len(start)), counts)
    (ax, ay), (bx, by) = start[edge].T, end[edge].T
    x = np.ceil(ax + (y + 0.5 - ay) * (bx - ax) / (by - ay) - 0.5).astype(np.int64)
    # Sorted as one number: the objects' rows laid end to end.
    top, left = y.min(initial=0), x.min(initial=0)
    height, width = y.max(initial=0) - top + 1, x.max(initial=0) - left + 1
    firsts = np.arange(len(outlines) + 1) * height * width
    origins = firsts[:-1] - top * width
    # Two crossings at one place cancel, which drops empty runs and joins those that touch.
    keys = np.sort(y * width + x - left + origins[outlines.points.owners[edge]])
    fresh = np.flatnonzero(np.diff(keys, prepend=-1))
    keys = keys[fresh[np.diff(fresh, append=len(keys)) % 2 == 1]].reshape(-1, 2)
    offsets = np.searchsorted(keys[:, 0], firsts)
    y, x = np.divmod(keys - np.repeat(origins, np.diff(offsets))[:, None], width)
    return Ragged(np.column_stack([y[:, 0], x + left]).astype(np.int32), offsets)


@kernel
def _scatter(runs: Ints, owners: Ints, places: Ints, grouped: Ints) -> None:
    for run in range(len(runs)):
        place = places[owners[run]]
        places[owners[run]] = place + 1
        for column in range(3):
            grouped[place, column] = runs[run, column]


@kernel
def _join_touching(runs: Ints, roots: Ints) -> None:
    """Union-find; leaves each run pointing at the first run of its object."""
    above = 0
    for run in range(len(runs)):
        y = runs[run, 0] - 1
        while runs[above, 0] < y or (runs[above, 0] == y and runs[above, 2] < runs[run, 1]):
            above += 1
        other = above
        while runs[other, 0] == y and runs[other, 1] <= runs[run, 2]:
            a, b = run, other
            while roots[a] != roots[b]:  # Rem's splicing keeps the trees flat.
                if roots[a] < roots[b]:
                    a, b = b, a
                parent = roots[a]
                roots[a] = roots[b]
                a = parent
            other += 1
    for run in range(len(runs)):
        roots[run] = roots[roots[run]]


@kernel
def _paint(runs: Ints, offsets: Ints, labels: Ints, left: int, top: int, canvas: Ints) -> None:
    height, width = canvas.shape
    for index in range(len(labels)):
        for run in range(offsets[index], offsets[index + 1]):
            y = runs[run, 0] - top
            if 0 <= y < height:
                for x in range(max(runs[run, 1] - left, 0), min(runs[run, 2] - left, width)):
                    canvas[y, x] = labels[index]
