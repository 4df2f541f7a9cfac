"""The sizes of the names, and the zoom at which a picture's objects agree with them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.types import Bools, Floats, Ints
from shapesight.name.features import Features
from shapesight.name.prototypes import trait_costs

_SPREAD = 0.02  # Of the logarithm of one object's size, in two photos.
_MOST_COST = 4.0  # Of one object's size, so that a stranger does not pull at the zoom.
_PLAUSIBLE = 3.0  # An object may be the reference if that costs at most this much more than its best name.
_SAME_ZOOM = 2.0  # The logit that a picture shares the examples' scale.
_MOST_ZOOMS = 200
_MADE, _MADE_EXAMPLES = 0.02, 3  # So many examples within this of one size are made to that size.
_TOLERANCE = 0.12


@dataclass(frozen=True, eq=False)
class Sizes:
    """Sizes are logarithms of the radius of gyration, in the examples' pixels.

    Attributes
    ----------
    pixel
        The side of that pixel in millimetres; NaN unless every example has a scale.
    means, spreads : (names,)
    made : (names,)
        Whether the name has but one size, as a coin does.
    """

    pixel: float
    means: Floats
    spreads: Floats
    made: Bools

    @classmethod
    def of(cls, examples: Features, labels: Ints) -> Self:
        logs, counts = np.log(examples.pixel_sizes), np.bincount(labels)
        sizes = examples.tones[:, 0] + np.nan_to_num(logs - logs.mean())
        means = np.bincount(labels, sizes) / counts
        deviations, farthest = abs(sizes - means[labels]), np.zeros(len(counts))
        np.maximum.at(farthest, labels, deviations)
        spreads = np.hypot(np.sqrt(np.bincount(labels, deviations**2) / (counts - 1).clip(1)), _SPREAD)
        made = (counts >= _MADE_EXAMPLES) & (farthest < _MADE / 2)
        return cls(float(np.exp(logs.mean())), means, spreads, made)

    def zooms(self, objects: Features) -> Floats:
        """How many of its own pixels each object has for one of the examples'; NaN if no scale says."""
        return self.pixel / objects.pixel_sizes

    def mismatched(self, sizes: Floats, labels: Ints) -> Bools:
        """Which sizes cannot be that of their name."""
        return self.made[labels] & (abs(sizes - self.means[labels]) > _TOLERANCE)

    def solve_zoom(self, sizes: Floats, labels: Ints, costs: Floats, reference: int) -> float:
        """The zoom that makes one object the ``reference`` and gives the rest their likeliest names.

        ``labels`` and ``costs`` are (n, k): each object's names by every cue but size. A picture may also
        be at the examples' own scale and lack the reference, which its twin must then not pass for.
        """
        costs = costs - costs.min(axis=1, keepdims=True)
        as_reference = np.where(labels == reference, costs, np.inf).min(axis=1)
        rows = np.argsort(as_reference, kind="stable")[:_MOST_ZOOMS]
        rows = rows[as_reference[rows] <= _PLAUSIBLE]
        if not len(rows):
            return np.nan
        logs = np.r_[0, sizes[rows] - self.means[reference]]
        totals = np.r_[-_SAME_ZOOM, as_reference[rows] + 0.1 * abs(logs[1:])]
        for at, log in enumerate(logs):
            misfits = trait_costs(sizes[:, None] - log - self.means[labels], self.spreads[labels])
            totals[at] += (costs + misfits.clip(max=_MOST_COST)).min(axis=1).sum()
        return float(np.exp(logs[totals.argmin()]))
