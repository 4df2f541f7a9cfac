"""Giving back the corners that pixels and blur round off."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.types import Floats, Ints

_FROM, _TO = 3, 7  # The points before and after a corner that show its two sides.
_STRAIGHT = 0.09  # Pixels by which the middle of a side may stray.
_ROUNDED = 1.1  # Pixels. A corner cut back further than this is really round.
_SINE = 0.7  # Of the least turn.


def sharpen_corners(outlines: Outlines) -> Outlines:
    """Where two straight sides meet in a very tight bend, extend them until they cross."""
    rings = outlines.rings
    points = rings.values.copy()
    _sharpen(rings.values.view(np.complex128)[:, 0], rings.offsets, points.view(np.complex128)[:, 0])
    return outlines.with_points(points)


@kernel
def _sharpen(points: Floats, offsets: Ints, out: Floats) -> None:
    for index in range(len(offsets) - 1):
        ring, moved = points[offsets[index] : offsets[index + 1]], out[offsets[index] :]
        size = len(ring)
        for at in range(-_TO, size - _TO if size >= 4 * _TO else -_TO):
            # Negative places wrap round the ring.
            start, end = ring[at - _FROM], ring[at + _FROM]
            into, away = start - ring[at - _TO], ring[at + _TO] - end
            turn = away * into.conjugate()
            if turn.imag**2 < _SINE**2 * (turn.real**2 + turn.imag**2) or turn.imag == 0:
                continue
            before = (ring[at - (_FROM + _TO) // 2] - start) * into.conjugate()
            after = (ring[at + (_FROM + _TO) // 2] - end) * away.conjugate()
            if abs(before.imag) > _STRAIGHT * abs(into) or abs(after.imag) > _STRAIGHT * abs(away):
                continue
            corner = start + into * ((away * (end - start).conjugate()).imag / turn.imag)
            gap = abs(corner - ring[at])
            if gap < min(_ROUNDED, abs(corner - ring[at - 1])) and gap <= abs(corner - ring[at + 1]):
                for step in range(_FROM):
                    moved[(at - step) % size] = corner + (start - corner) * (step / _FROM)
                    moved[(at + step) % size] = corner + (end - corner) * (step / _FROM)
