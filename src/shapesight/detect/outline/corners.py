"""Giving back the corners that pixels and blur round off."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Ints

_HELD_BACK = 0.18  # Sides read so near a bend lean outwards a little.
_STRAIGHT = 0.12  # Pixels by which the middle of a side may stray.
_ROUNDED = 1.1  # Pixels. A corner cut back further than this is really round.
_TIE = 0.15  # Pixels. Two points may each find the other nearer to their corner.
_SINE = 0.7  # Of the least turn.


def sharpen_corners(outlines: Outlines) -> Outlines:
    """Where two straight sides meet in a very tight bend, extend them until they cross."""
    rings = outlines.rings
    points = rings.values.copy()
    _sharpen(rings.values.view(np.complex128)[:, 0], rings.offsets, points.view(np.complex128)[:, 0])
    return outlines.with_points(points)


@kernel
def _sharpen(points: Array, offsets: Ints, out: Array) -> None:
    for index in range(len(offsets) - 1):
        ring, moved = points[offsets[index] : offsets[index + 1]], out[offsets[index] :]
        size = len(ring)
        for at in range(-7, size - 7 if size >= 28 else -7):
            # Negative places wrap round the ring. Each side is a least-squares line through five points.
            a, b, c, d, e = ring[at - 7], ring[at - 6], ring[at - 5], ring[at - 4], ring[at - 3]
            p, q, r, s, t = ring[at + 3], ring[at + 4], ring[at + 5], ring[at + 6], ring[at + 7]
            into, away = 2 * (e - a) + d - b, 2 * (t - p) + s - q
            turn = away * into.conjugate()
            if turn.imag**2 < _SINE**2 * (turn.real**2 + turn.imag**2) or turn.imag == 0:
                continue
            before, after = (c - (a + e) / 2) * into.conjugate(), (r - (p + t) / 2) * away.conjugate()
            if abs(before.imag) > _STRAIGHT * abs(into) or abs(after.imag) > _STRAIGHT * abs(away):
                continue
            start, end = (a + b + c + d + e) / 5, (p + q + r + s + t) / 5
            corner = start + into * ((away * (end - start).conjugate()).imag / turn.imag)
            gap = abs(corner - ring[at])
            if gap < min(_ROUNDED, _TIE + abs(corner - ring[at - 1]), _TIE + abs(corner - ring[at + 1])):
                corner += _HELD_BACK * (ring[at] - corner)
                for step in range(3):
                    moved[(at - step) % size] = corner + (e - corner) * (step / 3)
                    moved[(at + step) % size] = corner + (p - corner) * (step / 3)
