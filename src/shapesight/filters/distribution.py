"""The Kolmogorov-Smirnov filter, for things that differ from their background by texture alone."""

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.jit import kernel
from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Floats, Ints

LEVELS = 16
"""Distributions are compared at this many grey levels."""

_SAMPLES = 1 << 16
_THREAD_PIXELS = 1 << 17


def level_cuts(image: Array) -> Floats:
    """The ``LEVELS - 1`` grey values that divide an even sample of the pixels into equal shares."""
    sample = np.sort(np.ravel(image)[:: (image.size // _SAMPLES) | 1])
    return sample[np.arange(1, LEVELS) * len(sample) // LEVELS].astype(np.float32)


def distribution_gap(
    image: Array, window: int, frame: int | None = None, cuts: Floats | None = None
) -> Floats:
    """The largest gap between the grey-level distributions of a window and of the frame round it.

    The cost does not depend on the sizes. The picture is mirrored at its borders.

    Parameters
    ----------
    image : (height, width) array
    window, frame : int
        Sides of the inner and the outer square, each rounded up to an odd number. The frame is what
        lies between them; by default its side is twice the window's.
    cuts : (LEVELS - 1,) array, optional
        The grey values at which the distributions are compared; by default ``level_cuts(image)``.

    Returns
    -------
    (height, width) array of float32
        From 0 where they are alike to 1 where they do not overlap.
    """
    inner, outer = window // 2, (frame or 2 * window) // 2
    if not 0 <= inner < outer:
        raise UsageError(f"the frame must be wider than the window, got {frame} and {window}")
    levels = np.zeros(image.shape, np.uint8)
    for cut in (level_cuts(image) if cuts is None else cuts)[: LEVELS - 1]:
        levels += image > cut
    padded, gaps = np.pad(levels, outer, "symmetric"), np.empty(image.shape, np.float32)
    steps = np.triu(np.ones((LEVELS, LEVELS), np.int32)).ravel()

    def band(top: int, bottom: int) -> None:
        counts = np.zeros((5, LEVELS * (padded.shape[1] + 1)), np.int32)
        _gaps(padded[top : bottom + 2 * outer], inner, outer, steps, counts, gaps[top:bottom])

    map_ranges(band, len(gaps), least=max(8 * outer, _THREAD_PIXELS // padded.shape[1]))
    return gaps


@kernel
def _gaps(levels: Ints, inner: int, outer: int, steps: Ints, counts: Ints, gaps: Floats) -> None:
    """Cumulative counts lie ``LEVELS`` to a column, so that all the levels move as one vector.

    ``counts`` holds those of each column for the two squares, their sums along the row, and the gaps.
    """
    width, scaled = gaps.shape[1], counts[4]
    inside = (2 * inner + 1) ** 2
    around = (2 * outer + 1) ** 2 - inside
    unit = 1 << 24  # Gaps are kept as integers, whose maximum vectorises.
    window_weight, square_weight = np.float32(unit / inside + unit / around), np.float32(unit / around)
    for y in range(-2 * outer, len(gaps)):
        for square in range(2):
            radius, columns, sums = outer if square else inner, counts[square], counts[2 + square]
            for edge in range(2):
                row = y + outer - radius - 1 if edge else y + outer + radius
                if row >= outer - radius:
                    sign, values = np.int32(1 - 2 * edge), levels[row]
                    for x in range(len(values)):
                        at, step = np.uint64(LEVELS * x), np.uint64(LEVELS * values[x])
                        for level in range(np.uint64(LEVELS)):
                            columns[at + level] += sign * steps[step + level]
            for index in range(len(sums) - LEVELS):
                sums[index + LEVELS] = sums[index] + columns[index]
        if y < 0:
            continue
        window_start, window_end = (
            counts[2, LEVELS * (outer - inner) :],
            counts[2, LEVELS * (outer + inner + 1) :],
        )
        square_start, square_end = counts[3], counts[3, LEVELS * (2 * outer + 1) :]
        for index in range(LEVELS * width):
            in_window = np.float32(np.int32(window_end[index] - window_start[index]))
            in_square = np.float32(np.int32(square_end[index] - square_start[index]))
            scaled[index] = np.int32(abs(window_weight * in_window - square_weight * in_square))
        for x in range(width):
            largest = np.int32(0)
            for level in range(np.uint64(LEVELS)):
                largest = max(largest, scaled[np.uint64(LEVELS * x) + level])
            gaps[y, x] = min(int(largest), unit) / unit
