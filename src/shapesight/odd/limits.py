"""How far from its fellows a sound object may lie.

Each limit is one that none of the objects it is set from should pass, if all are sound. So it grows
with their number, and a sound batch of any size raises no alarm. It is also wide when they are few.
"""

import numpy as np

from shapesight.core.types import Floats

MANY = 20
"""From this many objects on, the shape of their spread says something."""

_ALARM = 0.002  # The chance that one cue flags anything in a sound batch.
_QUARTILE = 0.6745  # Of the normal distribution.
_LEAST_SPREAD = 0.22  # Of the logarithm of the worst of many differences, when they are pure noise.
_SPOT_DEVIATIONS = 1.75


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
    """The limit for the worst gap in a ring."""
    return _log_normal_limit(worst, np.sqrt(2 * np.log(len(worst) / _ALARM)))


def spot_limit(worst: Floats) -> float:
    """The limit for the worst patch: about one good part in 25 passes it, however many are judged.

    Light makes good parts differ nearly as much as faint damage does, and a miss costs more than a
    second look.
    """
    return _log_normal_limit(worst, _SPOT_DEVIATIONS)


def _log_normal_limit(worst: Floats, deviations: float) -> float:
    """The worst of many local differences is nearly log-normal."""
    logs = np.log(np.maximum(worst, 1e-9))
    centre = np.median(logs)
    measured = np.median(np.abs(logs - centre)) / _QUARTILE
    # A handful of values says little about their spread.
    trust = len(worst) / (len(worst) + 10)
    spread = _LEAST_SPREAD + trust * np.clip(measured - _LEAST_SPREAD, 0, 0.5)
    return float(np.exp(centre + spread * deviations * np.sqrt(1 + 2 / len(worst))))
