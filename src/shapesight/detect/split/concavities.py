"""Concavities in outlines, and the chords between them along which a clump might be cut."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.boxes import touching_pairs

_LEAST_TURN = 0.4  # Radians. Digitising alone turns a smoothed outline by half this.
_BACK = 1.0  # Pixels from its tip, so that a chord across the thinnest neck still has a direction.
_THREAD = 0.8  # Concavities that follow each other closer than this share of the width are grooves.
_PITCH = 0.85  # Pixels between the points of a traced outline.
_WIDENS, _SWELLS = 0.07, 0.15  # Shares of a neck's width: all along each side of it, and somewhere there.


@dataclass(frozen=True, eq=False)
class Concavities:
    """Sharp concave corners.

    Attributes
    ----------
    owners, ring_of, points
        Each one's object, and its ring and point in ``rings``.
    places, inward
        Complex: ``x + iy`` just outside its tip, and the unit vector along which it points.
    thickness
        Twice the area of its object over the perimeter.
    """

    rings: Ragged
    owners: Ints
    ring_of: Ints
    points: Ints
    places: Array
    inward: Array
    thickness: Floats

    @classmethod
    def of(cls, outlines: Outlines) -> Self:
        """Of outlines traced from pixels. Corners are judged over a quarter of each object's thickness."""
        rings, ring_areas = outlines.rings, outlines.ring_areas()
        thickness = (
            2 * np.bincount(outlines.owners, ring_areas, len(outlines)) / outlines.points.sizes / _PITCH
        )
        reach = np.rint(thickness / 4).clip(3).astype(np.int64)[outlines.owners]
        # A round hole turns all the way, and has no corner for that.
        least = _LEAST_TURN + (ring_areas < 0) * 3.6 * np.pi * reach / rings.sizes
        z, sharp = rings.values.view(np.complex128)[:, 0], np.zeros(len(rings.values), bool)
        _sharpest(z, rings.offsets, reach, least, np.empty(rings.sizes.max(initial=0)), sharp)
        points = np.flatnonzero(sharp)
        ring = np.searchsorted(rings.offsets, points, "right") - 1
        owners = outlines.owners[ring]
        inward = z[points] - _along(rings, ring, points, np.outer([-2, -1, 1, 2], reach[ring])).mean(axis=0)
        inward /= np.abs(inward) + 1e-9
        return cls(rings, owners, ring, points, z[points] - _BACK * inward, inward, thickness[owners])

    def facing(self, longest: float, cosine: float) -> Ints:
        """The (n, 2) pairs that point at each other across one object, the nearest first.

        They are at most ``longest`` thicknesses apart, and each points within that ``cosine`` of the other.
        """
        places, reach = self.places, (longest * self.thickness + 4) / 2
        squares = np.column_stack(
            [places.real - reach, places.imag - reach, places.real + reach, places.imag + reach]
        )
        a, b = touching_pairs(squares, squares)
        a, b = (each[(a < b) & (self.owners[a] == self.owners[b])] for each in (a, b))
        chords = places[b] - places[a]
        ahead = np.minimum((chords * self.inward[a].conj()).real, -(chords * self.inward[b].conj()).real)
        kept = np.flatnonzero((ahead + _BACK > cosine * np.abs(chords)) & (np.abs(chords) < 2 * reach[a]))
        return np.column_stack([a, b])[kept[np.argsort(np.abs(chords[kept]), kind="stable")]]

    def are_necks(self, pairs: Ints) -> Bools:
        """Whether the object widens on both sides of each pair: not so at a bolt's head or its thread."""
        a, b = pairs.T
        chords = self.places[b] - self.places[a]
        lengths = np.abs(chords)
        steps = np.rint((np.linspace(0.12, 0.45, 6)[:, None] * lengths + 2) / _PITCH).astype(np.int64)
        one, other = (partial(_along, self.rings, self.ring_of[each], self.points[each]) for each in (a, b))
        widths = np.array([other(-way * steps) - one(way * steps) for way in (1, -1)])
        gains = ((widths * chords.conj()).real / lengths - 0.4) / np.maximum(lengths - 2 * _BACK, 0.5) - 1
        widening = ((gains.min(axis=1) > _WIDENS) & (gains.max(axis=1) > _SWELLS)).all(axis=0)
        gaps = np.where(np.diff(self.ring_of) == 0, np.abs(np.diff(self.places)), np.inf)
        nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
        return widening & (np.maximum(nearest[a], nearest[b]) > _THREAD * lengths)


def _along(rings: Ragged, ring: Ints, points: Ints, steps: Ints) -> Array:
    """The complex places so many steps on from some points of some rings."""
    first = rings.offsets[ring]
    at = first + (points - first + steps) % (rings.offsets[ring + 1] - first)
    return rings.values.view(np.complex128)[at, 0]


@kernel
def _sharpest(points: Array, offsets: Ints, reaches: Ints, least: Floats, turns: Floats, out: Bools) -> None:
    """Mark the points where a ring is concave enough, and more so than anywhere within reach."""
    for index in range(len(reaches)):
        ring, reach = points[offsets[index] : offsets[index + 1]], reaches[index]
        size = len(ring)
        if size <= 2 * reach:
            continue
        for at in range(-reach, size - reach):  # Negative places wrap round the ring.
            bend = (ring[at] - ring[at - reach]) * (ring[at + reach] - ring[at]).conjugate()
            turns[at % size] = np.arctan2(bend.imag, bend.real) if bend.imag > 0 else 0.0
        for at in range(size):
            sharpest = turns[at] > least[index]
            for step in range(1, reach + 1 if sharpest else 0):
                sharpest &= turns[at] > turns[(at - step) % size] and turns[at] >= turns[(at + step) % size]
            out[offsets[index] + at] = sharpest
