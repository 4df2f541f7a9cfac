"""The alpha-beta tracker, after Benedict and Bordner's synthesis of radar smoothing equations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError, UsageError
from shapesight.core.types import Floats


class Performance(NamedTuple):
    """What a pair of gains trades. Lower is better in all four.

    ``k_*`` is the variance of an output for unit white noise in the input. ``d2_*`` is the summed
    squared error of an output after a target at rest sets off at unit speed.
    """

    k_position: float
    k_velocity: float
    d2_position: float
    d2_velocity: float


class AlphaBeta:
    """Fixed gains for smoothing one series of positions.

    Parameters
    ----------
    alpha
        The share of each prediction's error that corrects the position.
    beta
        The share that corrects the velocity. By default ``alpha**2 / (2 - alpha)``, the optimal
        locus: no other pair follows a change of speed as well while passing as little noise.
    period
        The time between samples.

    Examples
    --------
    >>> positions, velocities = AlphaBeta(0.5).smooth(3.0 * np.arange(60))
    >>> round(float(velocities[-1]), 6)
    3.0
    """

    def __init__(self, alpha: float, beta: float | None = None, *, period: float = 1.0) -> None:
        if not 0 < alpha < 2:
            raise UsageError(f"alpha must lie between 0 and 2, got {alpha}")
        beta = alpha**2 / (2 - alpha) if beta is None else beta
        if not 0 < beta < 4 - 2 * alpha:
            raise UsageError(f"the tracker is stable only if 0 < beta < 4 - 2 alpha, got beta = {beta}")
        if not period > 0:
            raise UsageError(f"period must be above 0, got {period}")
        self.alpha, self.beta, self.period = alpha, beta, period

    def performance(self) -> Performance:
        """The noise and transient measures of these gains."""
        a, b, period = self.alpha, self.beta, self.period
        q = a * (4 - 2 * a - b)
        return Performance(
            k_position=(2 * a**2 + b * (2 - 3 * a)) / q,
            k_velocity=2 * b**2 / (q * period**2),
            d2_position=(2 - a) * (1 - a) ** 2 / (b * q),
            d2_velocity=(a**2 * (2 - a) + 2 * b * (1 - a)) / (b * q * period**2),
        )

    def smooth(self, positions: ArrayLike) -> tuple[Floats, Floats]:
        """Smoothed positions and velocities of an (n, ...) series, from rest at its first sample.

        Each output uses only the samples up to its own. A later NaN is a missed sample, and is coasted.
        """
        series = np.array(positions, np.float64, ndmin=1)
        if np.isnan(series[:1]).any():
            raise InputError("the first position is NaN; start the series at the first detection")
        smoothed, steps = series.copy(), np.zeros_like(series)
        for index in range(1, len(series)):
            predicted = smoothed[index - 1] + steps[index - 1]
            error = np.nan_to_num(series[index] - predicted)
            smoothed[index] = predicted + self.alpha * error
            steps[index] = steps[index - 1] + self.beta * error
        return smoothed, steps / self.period
