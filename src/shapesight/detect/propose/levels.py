"""Level sets: the connected pieces of a picture above each of a ladder of heights."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import connect
from shapesight.core.types import Array, Floats, Ints

_STEPS = 18


def level_sets(subtracted: Floats, floor: float, *, filled: bool = False) -> Ragged:
    """The pieces above heights from ``floor`` to the top, closer together at the foot.

    With ``filled``, every piece has its holes filled: a bean with a highlight, a ring-shaped nucleus.
    """
    top = max(float(subtracted.max()), 1.5 * floor)
    # Steps are even in the square root, so that faint objects beside strong ones get a few.
    first, last = np.sqrt(floor), np.sqrt(top)
    step = max((last - first) / _STEPS, 0.09 * first)
    rungs = np.sqrt(np.maximum(subtracted, 0))
    rungs *= np.float32(1 / step)
    rungs += np.float32(1 - first / step)
    ladder = np.pad(rungs.clip(0, _STEPS).astype(np.uint8), 1)
    if filled:
        water = np.pad(np.full(subtracted.shape, _STEPS, np.uint8), 1)
        _drain(ladder, water)
        ladder = water
    places: Ints = np.zeros(_STEPS + 1, np.int64)
    _ladder_runs(ladder, places, np.empty((0, 3), np.int32))
    places = offsets_of(places)
    runs = np.empty((places[-1], 3), np.int32)
    _ladder_runs(ladder, places, runs)
    pieces = connect(runs)
    pieces.values[:, 0] %= len(ladder)
    return pieces


@kernel
def _ladder_runs(ladder: Array, places: Ints, runs: Ints) -> None:
    """Write each rung's runs from its place on, the rungs stacked below one another; or only count them.

    The ladder has a margin of zeros one pixel wide.
    """
    height, width = ladder.shape
    for y in range(1, height - 1):
        row, before = ladder[y], 0
        for x in range(1, width):
            now = np.int64(row[x])
            while before < now:
                if len(runs):
                    runs[places[before], 0], runs[places[before], 1] = before * height + y - 1, x - 1
                before += 1
            while before > now:
                before -= 1
                if len(runs):
                    runs[places[before], 2] = x - 1
                places[before] += 1


@kernel
def _drain(land: Array, water: Array) -> None:
    """Let the water run off over the margin. Two rounds empty all but winding valleys."""
    height, width = land.shape
    for sweep in range(4):
        step = 1 - 2 * (sweep & 1)
        for line in range(1, height - 1):
            y = line if step > 0 else height - 1 - line
            row, behind, background = water[y], water[y - step], land[y]
            for x in range(width):
                row[x] = min(row[x], behind[x])
            level, at = row[0], np.uint64(1 if step > 0 else width - 2)
            for _ in range(width - 2):
                level = max(min(level, row[at]), background[at])
                row[at] = level
                at += np.uint64(step)
