"""Slit scanning, as the CONFLEX machine did before it recognised anything.

A slit swept across a chip passes the chip's projection. Turning the chip only shifts its scans along the
axis of angles, and mirroring it reverses them.
"""

from functools import cache

import numpy as np

from shapesight.core.pool import map_ranges
from shapesight.core.types import Floats

ANGLES = 64
_SMALL_TURN = 2  # Steps of angle, about 11 degrees.


def slit_scans(chips: Floats) -> Floats:
    """The projections of (n, side, side) chips, as (n, ANGLES, side) float32.

    Scan ``k`` sweeps in the direction ``k / ANGLES`` of a full turn, clockwise on screen from +x. Each sums
    to the part of the chip's mass that lies within half a side of its centre in that direction.
    """
    count, side, _ = chips.shape
    flat = chips.reshape(count, side * side).astype(np.float32)
    half = (flat @ _slits(side)).reshape(count, ANGLES // 2, side)
    return np.concatenate([half, half[..., ::-1]], axis=1)


def slit_spectra(scans: Floats, harmonics: int = 12) -> Floats:
    """The strength of the first harmonics round the angles, which no turn or mirroring changes.

    Returns (n, harmonics, side // 2): the two ends of a sweep say the same.
    """
    return np.abs(np.fft.rfft(scans[..., : scans.shape[2] // 2], axis=1)[:, :harmonics]) / ANGLES


def slit_distances(scans: Floats, others: Floats, *, upright: bool = False) -> Floats:
    """The root mean square difference of each pair of scans at its best turn and mirroring, as (n, m).

    With ``upright`` only small turns count, and no mirroring.
    """
    distances = np.empty((len(scans), len(others)))
    theirs = np.fft.rfft(others, axis=1).transpose(1, 2, 0)
    hands = [theirs.conj()] if upright else [theirs.conj(), theirs]
    turns = np.arange(-_SMALL_TURN, _SMALL_TURN + 1) if upright else slice(None)
    their_squares = np.square(others, dtype=np.float64).sum(axis=(1, 2))
    step = 1 + 20_000 // max(len(others), 1)

    def part(start: int, stop: int) -> None:
        for first in range(start * step, stop * step, step):
            some = scans[first : first + step]
            ours = np.fft.rfft(some, axis=1).transpose(1, 0, 2)
            products = [np.fft.irfft(ours @ hand, ANGLES, axis=0)[turns].max(axis=0) for hand in hands]
            squares = np.square(some, dtype=np.float64).sum(axis=(1, 2))[:, None] + their_squares
            distances[first : first + step] = (squares - 2 * np.max(products, axis=0)).clip(0) / some[0].size

    map_ranges(part, -(-len(scans) // step))
    return np.sqrt(distances)


@cache
def _slits(side: int) -> Floats:
    """The share of each pixel that each slit passes, over half a turn: (side * side, ANGLES // 2 * side)."""
    places = np.arange(side) - (side - 1) / 2
    y, x = (grid.reshape(-1, 1) for grid in np.meshgrid(places, places, indexing="ij"))
    angles = np.arange(ANGLES // 2) * 2 * np.pi / ANGLES
    offsets = (x * np.cos(angles) + y * np.sin(angles))[..., None] - places
    # A soft slit does not beat against the pixel grid at 45 degrees.
    shares = np.exp(-0.5 * (offsets / 0.7) ** 2) / (0.7 * np.sqrt(2 * np.pi))
    return np.where(shares > 1e-6, shares, 0).reshape(side * side, -1).astype(np.float32)
