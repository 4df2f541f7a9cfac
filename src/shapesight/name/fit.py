"""Whether a shape is the thing that its nearest example shows, or a stranger."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.types import Bools, Floats, Ints
from shapesight.match.align import Alignment

_GAP = 0.024  # In radii of gyration. A disc and a hexagon lie twice this far apart.
_PIXEL_NOISE = 0.15
_DISTANCE, _PLAIN_DISTANCE = 0.17, 0.13  # Two of a kind from nature or from a pen are seldom farther apart.
_HOLES = 0.25  # A hole a third as wide as its part, against none.
_PLAIN_GAPS = 2.5
_SPREAD = 0.2  # Of the log distance to the nearest example, until the examples say otherwise.
_SIGMAS = 1.8


def rigid_misfits(alignment: Alignment, radii: Floats) -> Floats:
    """At most 1 where two shapes are the same part, given the radii of the first in pixels.

    A gap counts only up to a few times the tolerance, so a chip does not make a part a stranger.
    """
    gaps = (alignment.gaps - _PIXEL_NOISE / np.maximum(radii, 3)[:, None]).clip(0, 4 * _GAP)
    return np.maximum(*(half.mean(axis=1) for half in np.split(gaps, 2, axis=1))) / _GAP


@dataclass(frozen=True, eq=False)
class Limits:
    """How far a shape may lie from an example of each name, if it is not the very same part.

    Attributes
    ----------
    distances : (names,)
        Learned from the examples; 0 if no name has two.
    holes
        The same for the layout of holes and pieces.
    """

    distances: Floats
    holes: float

    @classmethod
    def learn(cls, distances: Floats, holes: Floats, labels: Ints, names: int) -> Self:
        """From each example's distance and difference in holes to the nearest other of its name."""
        if not len(labels):
            return cls(np.zeros(names), _HOLES)
        logs = np.log(np.maximum(distances, 0.02))
        offsets = logs - logs.mean()
        # A name's own spread is believed as its examples grow in number. Its examples come in pairs.
        sums, counts = np.bincount(labels, offsets, names), np.bincount(labels, minlength=names)
        surprises = offsets - (sums[labels] - offsets) / (counts[labels] + 1)
        spread = np.sqrt((surprises @ surprises + 4 * _SPREAD**2) / (len(labels) + 3))
        limits = np.exp(logs.mean() + sums / (counts + 2) + _SIGMAS * spread)
        return cls(limits, max(_HOLES, 1.5 * float(np.quantile(holes, 0.98))))

    def misfits(self, labels: Ints, distances: Floats, holes: Floats, rigid: Floats, plain: Bools) -> Floats:
        """At most 1 for a shape that is known.

        The elastic match forgives a convex example's proportions, which are all that it has: so where
        it is ``plain`` and the examples have taught no better, the rigid fit must not be far off either.
        """
        untaught = np.maximum(
            distances / np.where(plain, _PLAIN_DISTANCE, _DISTANCE), plain * rigid / _PLAIN_GAPS
        )
        taught = distances / np.maximum(self.distances[labels], 1e-9)
        return np.minimum(rigid, np.maximum(np.minimum(untaught, taught), holes / self.holes) ** 2)
