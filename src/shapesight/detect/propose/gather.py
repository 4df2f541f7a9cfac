"""Gathering what the proposers offer in one tile."""

from collections.abc import Sequence

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Box, Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.tiles import centred_in
from shapesight.detect.propose.maps import TileMaps
from shapesight.detect.propose.proposers import propose

REACH = 80
"""The margin round a tile. An object that reaches past it is left to a coarser level."""

_LEAST_AREA = 8, 36  # On the picture itself, and on a halved level.
_MOST_AREA = 9000
_ALIKE = 0.16  # Candidates that differ by less than this share of their size are taken as one.


def gather(maps: TileMaps, core: Box, closed: Box, sources: Sequence[int]) -> Candidates:
    """Everything proposed in a tile, with near copies counted as votes for the one with the best edge.

    ``closed`` is the box that a candidate must stay within, so that the window does not cut it.
    """
    parts = [(0, Ragged(np.empty((0, 3), np.int32), np.zeros(1, np.int64))), *propose(maps, sources)]
    runs = Ragged.concat([runs for _, runs in parts])
    bits = np.repeat([1 << source for source, _ in parts], [len(runs) for _, runs in parts])
    bounds, area = np.empty((len(runs), 4), np.int32), np.empty(len(runs), np.int64)
    strength = np.empty(len(runs))
    _measure(runs.values, runs.offsets, maps.edges, bounds, area, strength)
    rows = np.flatnonzero((area >= _LEAST_AREA[maps.level > 0]) & (area <= _MOST_AREA))
    sized = bounds[rows]
    rows = rows[
        ((sized[:, :2] >= closed[:2]) & (sized[:, 2:] <= closed[2:])).all(axis=1) & centred_in(sized, core)
    ]
    rows = rows[np.argsort(-strength[rows], kind="stable")]

    votes: Array = np.ones(len(rows), np.float32)
    bits = bits[rows]
    for phase in 0.0, 0.5:  # A second, shifted binning joins the copies that the first one's bounds part.
        keys = _likeness_keys(bounds[rows], area[rows], phase)
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        joined = np.zeros(len(first), np.int64)
        np.bitwise_or.at(joined, group, bits)
        order = np.argsort(first)
        rows, votes, bits = rows[first[order]], np.bincount(group, votes)[order], joined[order]
    level = np.full(len(rows), maps.level, np.int8)
    return Candidates(
        runs.take(rows), {"level": level, "votes": votes, "sources": bits, "edge": strength[rows] / 2}
    )


def _likeness_keys(bounds: Ints, area: Ints, phase: float) -> Ints:
    size = np.floor(np.log(area) / (1.6 * _ALIKE) + phase).astype(np.int64)
    step = np.maximum(2 * _ALIKE * np.exp(size * 0.8 * _ALIKE), 2.0)
    keys = size
    for side in bounds.T:
        keys = keys * 1024 + (side / step + phase).astype(np.int64)
    return keys


@kernel
def _measure(runs: Ints, offsets: Ints, edges: Floats, bounds: Ints, area: Ints, strength: Floats) -> None:
    """Each proposal's box and area, and the mean over its runs of the edges at their two ends."""
    for row in range(len(area)):
        first, last = offsets[row], offsets[row + 1]
        left, right, pixels, total = edges.shape[1], 0, 0, 0.0
        for run in range(first, last):
            y, x0, x1 = runs[run, 0], runs[run, 1], runs[run, 2]
            left, right, pixels = min(left, x0), max(right, x1), pixels + x1 - x0
            total += edges[np.uint64(y), np.uint64(x0)] + edges[np.uint64(y), np.uint64(x1 - 1)]
        area[row], strength[row] = pixels, total / (last - first)
        if pixels:
            bounds[row, 0], bounds[row, 1] = left, runs[first, 0]
            bounds[row, 2], bounds[row, 3] = right, runs[last - 1, 0] + 1
