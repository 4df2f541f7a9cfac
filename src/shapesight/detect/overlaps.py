"""Which candidates share pixels, and non-maximum suppression."""

from typing import NamedTuple

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.geometry.boxes import touching_pairs

_CLASH = 0.3  # Two objects cannot share more than this much of the smaller.


class Overlaps(NamedTuple):
    """Ordered pairs whose boxes meet, sorted by ``one``, and the share of each that the other covers."""

    one: Ints
    other: Ints
    of_one: Floats
    of_other: Floats

    def take(self, pairs: Bools) -> "Overlaps":
        return Overlaps(self.one[pairs], self.other[pairs], self.of_one[pairs], self.of_other[pairs])

    @property
    def iou(self) -> Floats:
        """Intersection over union."""
        both = self.of_one * self.of_other
        return both / np.maximum(self.of_one + self.of_other - both, np.float32(1e-9))

    @property
    def clashing(self) -> Bools:
        """The pairs that cannot both be objects."""
        return np.maximum(self.of_one, self.of_other) > _CLASH


def find_overlaps(candidates: Candidates, others: Candidates | None = None) -> Overlaps:
    """Pairs of different candidates; or pairs of a candidate and one of ``others``."""
    second = candidates if others is None else others
    one, other = touching_pairs(candidates.boxes(), second.boxes())
    both = candidates if others is None else Candidates.concat([_bare(candidates), _bare(others)])
    if others is None:
        one, other = one[one < other], other[one < other]
    placed = other + (len(both) - len(second))
    common, area = np.empty(len(one), np.float32), both.areas().astype(np.float32)
    _common_areas(both.runs.values, both.runs.offsets, both["level"].astype(np.int64), one, placed, common)
    of_one, of_other = common / area[one], common / area[placed]
    if others is not None:
        return Overlaps(one, other, of_one, of_other)
    order = np.argsort(np.concatenate([one, other]), kind="stable")
    halves: tuple[tuple[Array, Array], ...] = (
        (one, other),
        (other, one),
        (of_one, of_other),
        (of_other, of_one),
    )
    return Overlaps(*(np.concatenate(each)[order] for each in halves))


def suppress_overlaps(
    ranks: Array, overlaps: Overlaps, eligible: Bools, barred: Bools | None = None
) -> Bools:
    """Take eligible candidates from the highest rank down, passing over those that clash with one taken.

    ``barred`` marks further pairs that clash.
    """
    clash = overlaps.clashing if barred is None else overlaps.clashing | barred
    starts = np.searchsorted(overlaps.one[clash], np.arange(len(ranks) + 1))
    free = eligible.copy()
    _take_greedily(np.argsort(-ranks, kind="stable"), starts, overlaps.other[clash], free)
    return free


def _bare(candidates: Candidates) -> Candidates:
    return Candidates(candidates.runs, {"level": candidates["level"]})


@kernel
def _common_areas(runs: Ints, offsets: Ints, levels: Ints, one: Ints, other: Ints, common: Floats) -> None:
    for pair in range(len(one)):
        fine, coarse = one[pair], other[pair]
        if levels[fine] > levels[coarse]:
            fine, coarse = coarse, fine
        steps, first, last, total = levels[coarse] - levels[fine], offsets[coarse], offsets[coarse + 1], 0
        for run in range(offsets[fine], offsets[fine + 1]):
            y = runs[run, 0] >> steps
            while first < last and runs[first, 0] < y:
                first += 1
            at = first
            while at < last and runs[at, 0] == y:
                total += max(
                    0, min(runs[run, 2], runs[at, 2] << steps) - max(runs[run, 1], runs[at, 1] << steps)
                )
                at += 1
        common[pair] = total << 2 * levels[fine]


@kernel
def _take_greedily(order: Ints, starts: Ints, overlapping: Ints, free: Array) -> None:
    for row in order:
        if free[row]:
            for at in range(starts[row], starts[row + 1]):
                free[overlapping[at]] = False
