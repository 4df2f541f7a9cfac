"""Gathering what the proposers offer in one tile."""

from collections.abc import Sequence

import numpy as np

from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes
from shapesight.core.types import Array, Box, Ints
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
    parts = [(0, Ragged(np.empty((0, 3), np.int32), np.zeros(1, np.int64)))]
    for source, runs in propose(maps, sources):
        parts.append((source, runs.take(np.flatnonzero(areas(runs) >= _LEAST_AREA[maps.level > 0]))))
    runs = Ragged.concat([runs for _, runs in parts])
    bits = np.repeat([1 << source for source, _ in parts], [len(runs) for _, runs in parts])
    bounds, area = boxes(runs), areas(runs)
    whole = ((bounds[:, :2] >= closed[:2]) & (bounds[:, 2:] <= closed[2:])).all(axis=1)
    rows = np.flatnonzero(whole & centred_in(bounds, core) & (area <= _MOST_AREA))
    y, x0, x1 = runs.values.T
    strength = np.add.reduceat(maps.edges[y, x0] + maps.edges[y, x1 - 1], runs.offsets[:-1]) / runs.sizes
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
