"""Letting examples choose how touching objects are cut apart.

Only objects that fit no example are reconsidered. One is joined to a neighbour if the two together
are known, or cut between two of its concavities if that leaves known parts.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, merged
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Floats, Ints
from shapesight.detect.image.tiles import meeting
from shapesight.detect.split.concavities import Concavities
from shapesight.detect.split.declump import cut_along
from shapesight.geometry.boxes import touching_pairs

Judge = Callable[[Outlines], Floats]
"""How badly each outline fits the user's examples: at most 1 for a shape that is known."""

_CHORDS, _LONGEST = 10, 6.0  # The most that are tried on one object, and their length in thicknesses.
_LEAST_SHARE = 0.06  # A smaller part is a bump, not an object.
_MOST_PARTS = 6
_TRIES = 200  # In one tile. With more strangers than this, the examples are not of this picture.


def declump_by_examples(objects: Objects, judge: Judge) -> tuple[Ragged, Ints] | None:
    """Better objects and the row that each came from, or None if the examples change nothing."""
    # An object with no concavities and no neighbour can be neither cut nor joined, so it need not be judged.
    concavities, bounds = Concavities.of(objects.outlines), boxes(objects.runs)
    strange = np.bincount(touching_pairs(bounds, bounds)[0], minlength=len(objects)) > 1
    strange[concavities.owners[concavities.facing(_LONGEST, 0.0)[:, 0]]] = True
    strange[strange] = judge(objects.outlines.take(np.flatnonzero(strange))) > 1
    if not strange.any() or strange.sum() > _TRIES:
        return None
    gone = np.zeros(len(objects), bool)
    parts: list[Ragged] = []
    origins: list[int] = []
    for row in np.flatnonzero(strange).tolist():
        if gone[row]:
            continue
        beside = np.flatnonzero(meeting(bounds, tuple(bounds[row] + [-1, -1, 1, 1])) & ~gone)
        others = [other for other in beside.tolist() if other != row]
        # By itself first; then with each neighbour, which may hold a piece of it; then with every stranger.
        groups = [[row], *([row, other] for other in others)]
        groups += [[row, *(other for other in others if strange[other])]] * int(strange[others].sum() > 1)
        for group in groups:
            pieces = _known_parts(merged(objects.runs.take(np.array(group)).values), judge, _MOST_PARTS)
            if pieces is not None:
                gone[group] = True
                parts.append(pieces)
                origins += [row] * len(pieces)
                break
    if not parts:
        return None
    kept = np.flatnonzero(~gone)
    return Ragged.concat([objects.runs.take(kept), *parts]), np.concatenate([kept, origins])


def _known_parts(clump: Ragged, judge: Judge, most: int) -> Ragged | None:
    """At most ``most`` known parts that make up one connected clump."""
    if len(clump) != 1:
        return None
    outlines = mask_outlines(pixel_edges(clump))
    if judge(outlines)[0] <= 1:
        return clump
    halves = _halves(clump, outlines)
    if most < 2 or not len(halves):
        return None
    misfits = judge(mask_outlines(pixel_edges(halves))).reshape(-1, 2)
    best = int(misfits.max(axis=1).argmin())
    if misfits[best].max() <= 1:
        return halves.part(2 * best, 2 * best + 2)
    known = int(misfits.argmin())
    if misfits.flat[known] > 1:
        return None
    rest = _known_parts(halves.take(np.array([known ^ 1])), judge, most - 1)
    return None if rest is None else Ragged.concat([halves.part(known, known + 1), rest])


def _halves(clump: Ragged, outlines: Outlines) -> Ragged:
    """Two sizeable pieces for each of the shortest chords; or for two chords that part it together."""
    concavities = Concavities.of(outlines)
    chords = concavities.places[concavities.facing(_LONGEST, 0.0)[:_CHORDS]]
    # Objects that touch twice enclose a hole.
    twice = list(combinations(range(min(len(chords), 4)), 2)) * (len(outlines.rings) > 1)
    tries = [(row,) for row in range(len(chords))] + twice
    owners = np.repeat(np.arange(len(tries)), [len(each) for each in tries]).astype(np.int64)
    rows = np.array([row for each in tries for row in each], np.int64)
    pieces, origins = cut_along(clump.take(np.zeros(len(tries), np.int64)), chords[rows], owners)
    sizeable = areas(pieces) > _LEAST_SHARE * areas(clump)
    halved = (np.bincount(origins)[origins] == 2) & (np.bincount(origins, sizeable)[origins] == 2)
    return pieces.take(np.flatnonzero(halved))
