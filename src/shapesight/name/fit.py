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
_NOISE, _USUAL = 0.04, 0.1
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
        Learned from the examples; NaN for a name that has only one.
    holes
        The same for the layout of holes and pieces.
    """

    distances: Floats
    holes: float

    @classmethod
    def learn(cls, distances: Floats, holes: Floats, labels: Ints, names: int) -> Self:
        """From each example's distance and difference in holes to the nearest other of its name."""
        # The prior counts as two examples, and the library as two examples of each name.
        logs = np.log(np.maximum(distances, _NOISE))
        mean = (logs.sum() + 2 * np.log(_USUAL)) / (len(logs) + 2)
        sums, counts = np.bincount(labels, logs - mean, names), np.bincount(labels, minlength=names)
        surprises = logs - mean - (sums[labels] - logs + mean) / (counts[labels] + 1)
        spread = np.sqrt((surprises @ surprises + 4 * _SPREAD**2) / (len(logs) + 4))
        limits = np.exp(mean + sums / (counts + 2) + _SIGMAS * spread)
        most_holes = 1.5 * float(np.quantile(holes, 0.98)) if len(holes) else 0
        return cls(np.where(counts > 0, limits, np.nan), max(_HOLES, most_holes))

    def misfits(self, labels: Ints, distances: Floats, holes: Floats, rigid: Floats, plain: Bools) -> Floats:
        """At most 1 for a shape that is known.

        The elastic match forgives a convex example's proportions, which are all that it has: so where
        it is ``plain`` and the examples have taught no better, the rigid fit must not be far off either.
        """
        untaught = np.maximum(
            distances / np.where(plain, _PLAIN_DISTANCE, _DISTANCE), plain * rigid / _PLAIN_GAPS
        )
        limits = self.distances[labels]
        elastic = np.where(np.isnan(limits), untaught, distances / limits)
        return np.minimum(rigid, np.maximum(elastic, holes / self.holes) ** 2)
