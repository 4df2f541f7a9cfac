"""How far from its fellows a sound object may lie.

Every limit grows with the number of objects judged, so that a sound batch of any size raises no
alarm, and it is wider when it rests on few objects.
"""

import numpy as np

from shapesight.core.types import Floats

_ALARM = 0.002  # The chance that one cue flags anything in a sound batch.
_QUARTILE, _DECILE = 0.6745, 1.2816  # Of the normal distribution.
_LEAST_SPREAD = 0.22  # Of the logarithm of the worst of many gaps, when they are pure noise.


def multiple(known: int, judged: int) -> float:
    """Robust deviations that none of ``judged`` sound values exceeds, if ``known`` gave the spread.

    It bounds the tail of Student's t. A median deviation is worth half the degrees of freedom.
    """
    freedom = max(known / 2, 1)
    return float(np.sqrt(freedom * ((judged / _ALARM) ** (2 / freedom) - 1)))


def trait_limits(values: Floats, judged: int) -> tuple[Floats, Floats, Floats]:
    """The centre of each column, and how far below and above it a sound value may lie."""
    low, lower, centre, upper, high = np.quantile(values, [0.1, 0.25, 0.5, 0.75, 0.9], axis=0)
    spread = np.median(np.abs(values - centre), axis=0) / _QUARTILE
    below = above = spread
    if len(values) >= 20:
        # Natural traits are skewed, so each side has its own spread.
        below = np.maximum.reduce([spread, (centre - lower) / _QUARTILE, (centre - low) / _DECILE / 2])
        above = np.maximum.reduce([spread, (upper - centre) / _QUARTILE, (high - centre) / _DECILE / 2])
    times = multiple(len(values), judged)
    return centre, times * below, times * above


def worst_limit(worst: Floats, judged: int) -> float:
    """The limit for a cue that is the worst of many local differences, and so is nearly log-normal."""
    logs = np.log(np.maximum(worst, 1e-9))
    centre = np.median(logs)
    measured = np.median(np.abs(logs - centre)) / _QUARTILE
    # A handful of values says little about their spread.
    trust = len(worst) / (len(worst) + 10)
    spread = _LEAST_SPREAD + trust * np.clip(measured - _LEAST_SPREAD, 0, 0.5)
    return float(np.exp(centre + spread * np.sqrt(2 * np.log(judged / _ALARM) * (1 + 2 / len(worst)))))
