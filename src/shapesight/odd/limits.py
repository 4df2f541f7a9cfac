"""How far from its fellows a sound object may lie.

A limit on an outline is one that none of the objects it is set from should pass, if all are sound. So it
grows with their number, and a sound batch of any size raises no alarm. It is also wide when they are few.
Light makes good photos differ nearly as much as faint damage does, so their limit lets a few pass.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.types import Floats

MANY = 20
"""From this many objects on, the shape of their spread says something."""

_ALARM = 0.002  # The chance that one cue flags anything in a sound batch.
_QUARTILE = 0.6745  # Of the normal distribution.
_LEAST_SPREAD = 0.22  # Of the logarithm of the worst of many differences, when they are pure noise.
_PRIOR = 5  # The spread that is expected counts as this many examples.
_STRAY = 4.0  # An example this many deviations out is damaged after all.
_BASE = 3.0  # Deviations below the usual score at which a rating is 0.


def trait_limits(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The centre of each column, and how far below and above it a sound value may lie."""
    lower, centre, upper = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    below = above = spread = np.median(np.abs(values - centre), axis=0) / _QUARTILE
    if len(values) >= MANY:
        # Natural traits are skewed, so each side has its own spread.
        below, above = (np.maximum(spread, side / _QUARTILE) for side in (centre - lower, upper - centre))
    # A bound on the tail of Student's t. A median deviation is worth half the degrees of freedom.
    freedom = max(len(values) / 2, 1)
    times = np.sqrt(freedom * ((len(values) / _ALARM) ** (2 / freedom) - 1))
    return centre, times * below, times * above


def gap_limit(worst: Floats) -> float:
    """The limit for the worst of many local differences, which is nearly log-normal."""
    logs = np.log(np.maximum(worst, 1e-9))
    centre = np.median(logs)
    measured = np.median(np.abs(logs - centre)) / _QUARTILE
    # A handful of values says little about their spread.
    trust = len(worst) / (len(worst) + 10)
    spread = _LEAST_SPREAD + trust * np.clip(measured - _LEAST_SPREAD, 0, 0.5)
    deviations = np.sqrt(2 * np.log(len(worst) / _ALARM))
    return float(np.exp(centre + spread * deviations * np.sqrt(1 + 2 / len(worst))))


@dataclass(frozen=True)
class Limit:
    """The score that only a given share of good examples passes.

    Attributes
    ----------
    zero
        The score that is rated 0. It is as unusual for every cue, so their ratings can be compared.
    """

    value: float
    zero: float

    @classmethod
    def of(cls, scores: Floats, false_alarms: float, least: float, *, spread: float) -> Self:
        """From the scores of good examples left out in turn, and the ``spread`` to expect of their logs.

        It is the prediction limit of a log-normal. Where the examples suffice, it is at least the rank
        that keeps the promise for any distribution.
        """
        from scipy.special import stdtrit

        logs = np.log(np.maximum(scores, least / 4))
        centre, count = float(np.median(logs)), len(logs)
        rough = max(np.median(np.abs(logs - centre)) / _QUARTILE, spread / 2)
        squares = np.minimum(np.abs(logs - centre), 2 * rough) ** 2
        spread = float(np.sqrt((squares.sum() + _PRIOR * spread**2) / (count - 1 + _PRIOR)))
        limit = centre + spread * np.sqrt(1 + 1 / count) * stdtrit(count - 1 + _PRIOR, 1 - false_alarms)
        sound = np.sort(logs[logs < centre + _STRAY * spread])
        if (rank := int(np.ceil((len(sound) + 1) * (1 - false_alarms)))) <= len(sound):
            limit = max(limit, sound[rank - 1])
        return cls(max(float(np.exp(limit)), least), float(np.exp(centre - _BASE * spread)))

    def rate(self, scores: Any) -> Any:
        """Ratings: above 1 is past the limit. They are positive, and keep the scores' order."""
        ratings = np.log(np.maximum(scores, 1e-9) / self.zero) / np.log(self.value / self.zero)
        return np.where(ratings > 0.2, ratings, 0.2 / (1.2 - ratings.clip(max=0.2)))
