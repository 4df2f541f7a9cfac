"""Letting examples choose how touching objects are cut apart.

Only objects that fit no example are reconsidered. One is joined to a neighbour if the two together
are known, or cut between two of its dents if that leaves known parts.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, connect, paint, row_runs, shift
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Bools, Box, Floats, Ints
from shapesight.find.grid import meeting

Judge = Callable[[Outlines], Floats]
"""How badly each outline fits the user's examples: at most 1 for a shape that is known."""

_DENTS, _CHORDS = 10, 10  # The most that are tried on one object.
_LEAST_SHARE = 0.06  # A smaller part is a bump, not an object.
_MOST_PARTS = 6
_TRIES = 200  # In one cell. With more strangers than this, the examples are not of this picture.


def recut(objects: Objects, judge: Judge) -> tuple[Ragged, Ints] | None:
    """Better objects and the row that each came from, or None if the examples change nothing."""
    strange = judge(objects.outlines) > 1
    if not strange.any() or strange.sum() > _TRIES:
        return None
    bounds, gone = boxes(objects.runs), np.zeros(len(objects), bool)
    parts: list[Ragged] = []
    origins: list[int] = []
    for row in np.flatnonzero(strange):
        if gone[row]:
            continue
        beside = np.flatnonzero(meeting(bounds, tuple(bounds[row] + [-1, -1, 1, 1])) & ~gone)
        others = [other for other in beside if other != row]
        # By itself first; then with each neighbour, which may hold a piece of it; then with every stranger.
        groups = [[row], *([row, other] for other in others)]
        groups += [[row, *(other for other in others if strange[other])]] * int(strange[others].sum() > 1)
        for group in groups:
            pieces = _known_parts(_joined(objects.runs.take(np.array(group))), judge, _MOST_PARTS)
            if pieces is not None:
                gone[group] = True
                parts.append(pieces)
                origins += [row] * len(pieces)
                break
    if not parts:
        return None
    kept = np.flatnonzero(~gone)
    return Ragged.concat([objects.runs.take(kept), *parts]), np.concatenate([kept, origins])


def _mask(runs: Ragged) -> tuple[Bools, Box]:
    bounds = boxes(runs)
    box = (*bounds[:, :2].min(axis=0).tolist(), *bounds[:, 2:].max(axis=0).tolist())
    return paint(runs, box) > 0, box


def _joined(runs: Ragged) -> Ragged:
    mask, box = _mask(runs)
    return shift(connect(row_runs(mask)[0]), *box[:2])


def _known_parts(clump: Ragged, judge: Judge, most: int) -> Ragged | None:
    """At most ``most`` known parts that make up one connected clump."""
    if len(clump) != 1:
        return None
    outlines = mask_outlines(pixel_edges(clump))
    if judge(outlines)[0] <= 1:
        return clump
    halves = [pair for chord in _chords(outlines) if len(pair := _cut(clump, chord)) == 2] if most > 1 else []
    if not halves:
        return None
    misfits = judge(mask_outlines(pixel_edges(Ragged.concat(halves)))).reshape(-1, 2)
    best = int(misfits.max(axis=1).argmin())
    if misfits[best].max() <= 1:
        return halves[best]
    best, known = divmod(int(misfits.argmin()), 2)
    if misfits[best, known] > 1:
        return None
    rest = _known_parts(halves[best].part(1 - known, 2 - known), judge, most - 1)
    return None if rest is None else Ragged.concat([halves[best].part(known, known + 1), rest])


def _chords(outlines: Outlines) -> list[tuple[complex, complex]]:
    """Pairs of dents in the outer outline that face each other across the object, the shortest first."""
    ring = outlines.rings[int(outlines.ring_areas().argmax())] @ np.array([1, 1j])
    reach = max(3, len(ring) // 120)
    before, after = ring - np.roll(ring, reach), np.roll(ring, -reach) - ring
    depth = -np.angle(after * before.conj())
    peaks = np.flatnonzero(
        (depth > 0.35) & (depth >= np.max([np.roll(depth, s) for s in range(-reach, reach + 1)], axis=0))
    )
    dents = peaks[np.argsort(-depth[peaks], kind="stable")[:_DENTS]]
    inward = before - after

    def facing(a: int, b: int) -> bool:
        return bool(((ring[b] - ring[a]) * inward[a].conjugate()).real > 0)

    chords = [(ring[a], ring[b]) for a, b in combinations(dents, 2) if facing(a, b) and facing(b, a)]
    return sorted(chords, key=lambda chord: abs(chord[1] - chord[0]))[:_CHORDS]


def _cut(clump: Ragged, chord: tuple[complex, complex]) -> Ragged:
    """The sizeable pieces on either side of a chord, less a thin line of pixels along it."""
    mask, (left, top, _, _) = _mask(clump)
    y, x = np.indices(mask.shape)
    start, end = chord
    length = abs(end - start)
    z: Array = (x + left + 0.5 + 1j * (y + top + 0.5) - start) * length / (end - start)
    mask &= (np.abs(z.imag) > 0.72) | (z.real < -2) | (z.real > length + 2)
    pieces = shift(connect(row_runs(mask)[0]), left, top)
    sizes = areas(pieces)
    return pieces.take(np.flatnonzero(sizes > _LEAST_SHARE * sizes.sum()))
