"""Thinning a mask to lines one pixel wide, and cutting those at their ends and forks."""

from functools import cache

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Bools, Ints

# What a pixel of the working copy is. Each is more than the one before.
_INSIDE, _LISTED, _NODE, _WALKED = 1, 2, 3, 4


def skeleton_chains(mask: Bools) -> Ragged:
    """Chains of ``x, y`` pixel indices from each end or fork to the next. A ring ends where it starts."""
    pixels = np.pad(np.ascontiguousarray(mask), 1).view(np.uint8)
    pitch, flat = pixels.shape[1], pixels.ravel()
    around = np.array([1, pitch + 1, pitch, pitch - 1, -1, -pitch - 1, -pitch, 1 - pitch])
    area = np.count_nonzero(flat)
    _thin(flat, around, _removable(), np.empty(area, np.int64), np.empty(area, bool))
    listed = np.flatnonzero(flat)
    degrees = np.sum([flat[listed + step] > 0 for step in around], axis=0)
    nodes = listed[degrees != 2]
    flat[nodes] = _NODE
    room = int(degrees[degrees != 2].sum()) + len(listed)
    points, offsets = np.empty(2 * room, np.int64), np.zeros(room + 1, np.int64)
    # Rings have no node, and are started from whichever of their pixels comes first.
    offsets = offsets[: _walk(flat, around, np.concatenate([nodes, listed]), len(nodes), points, offsets) + 1]
    y, x = np.divmod(points[: offsets[-1]], pitch)
    return Ragged(np.column_stack([x, y]) - 1, offsets)


@cache
def _removable() -> Bools:
    """For each set of neighbours, whether the pixel is no end and can go without changing what connects."""
    empty = (np.arange(256)[:, None] >> np.arange(8) & 1) == 0
    # Yokoi's count of the 8-connected groups among the neighbours.
    groups = (empty & ~(np.roll(empty, -1, axis=1) & np.roll(empty, -2, axis=1)))[:, ::2].sum(axis=1)
    return (groups == 1) & (empty.sum(axis=1) < 7)


@kernel
def _thin(pixels: Array, around: Ints, removable: Bools, listed: Ints, doomed: Bools) -> None:
    """Peel one side at a time, visiting only the rim. ``listed`` and ``doomed`` are room to work in."""
    count = 0
    for at in range(len(pixels)):
        if pixels[at] and not min(
            pixels[at - 1], pixels[at + 1], pixels[at - around[2]], pixels[at + around[2]]
        ):
            pixels[at], listed[count] = _LISTED, at
            count += 1
    turn = idle = 0
    while idle < 4:
        side = around[(6, 2, 0, 4)[turn % 4]]
        for index in range(count):
            at, code = listed[index], 0
            if not pixels[at + side]:
                for bit in range(8):
                    code |= (pixels[at + around[bit]] > 0) << bit
            doomed[index] = removable[code]
        end = count
        for index in range(count):
            if doomed[index]:
                pixels[listed[index]] = 0
                for step in around:
                    if pixels[listed[index] + step] == _INSIDE:
                        listed[end], doomed[end] = listed[index] + step, False
                        pixels[listed[end]] = _LISTED
                        end += 1
        count = 0
        for index in range(end):
            listed[count] = listed[index]
            count += not doomed[index]
        turn, idle = turn + 1, idle + 1 if count == end else 0


@kernel
def _walk(pixels: Array, around: Ints, starts: Ints, nodes: int, points: Ints, offsets: Ints) -> int:
    count = end = 0
    for index in range(len(starts)):
        start = starts[index]
        if index >= nodes and pixels[start] >= _NODE:
            continue
        pixels[start] = _NODE
        for first in around:
            before, here = start, start + first
            if pixels[here] == 0 or pixels[here] == _WALKED or (pixels[here] == _NODE and here < start):
                continue
            points[end] = start
            end += 1
            while pixels[here] != _NODE:
                pixels[here], points[end] = _WALKED, here
                end += 1
                for step in around:
                    if pixels[here + step] and here + step != before:
                        before, here = here, here + step
                        break
            points[end] = here
            end, count = end + 1, count + 1
            offsets[count] = end
    return count
