"""The distribution of one measure, gathered in bounded memory."""

import math

import numpy as np

from shapesight.core.types import Floats

EXACT = 20_000
"""Up to this many values are kept as they are. Beyond it, those within 0.1 % of each other are merged."""

_DROPPED_BITS = 13  # Of a float32's 23, which leaves steps of at most 1 in 1,024.
_CONFIDENCE = 0.95


class Distribution:
    """Values with weights. Each statistic can use the weights or take all values alike.

    The count, the mean and the standard deviation are always exact.

    >>> sizes = Distribution()
    >>> sizes.add(np.array([1.0, 2.0, 6.0]), np.ones(3))
    >>> sizes.mean(), sizes.quantiles(np.array([0.25, 0.5])).tolist()
    (3.0, [1.5, 2.0])
    """

    def __init__(self) -> None:
        self._parts: list[Floats] = [np.empty((3, 0))]  # Rows of value, multiplicity and total weight.
        self._held, self._room = 0, EXACT
        self._sums = np.zeros((2, 4))  # Of w, w x, w x x and w w; with w = 1, and with the weights.

    def add(self, values: Floats, weights: Floats) -> None:
        """Values that are not finite are left out."""
        known = np.isfinite(values)
        x, ones = values[known].astype(float), np.ones(known.sum())
        w = np.stack([ones, weights[known]])
        self._sums += np.stack([w, w * x, w * x * x, w * w], axis=1).sum(axis=2)
        self._hold([np.stack([x, *w])])

    def merge(self, other: "Distribution") -> None:
        self._sums += other._sums
        self._hold(other._parts)

    @property
    def count(self) -> int:
        return int(self._sums[0, 0])

    def totals(self, weighted: bool = False) -> tuple[float, float]:
        """The sum of the weights, and that of the weighted values."""
        weight, total = self._sums[int(weighted), :2].tolist()
        return weight, total

    def mean(self, weighted: bool = False) -> float:
        weight, total = self.totals(weighted)
        return total / weight if weight else math.nan

    def sd(self, weighted: bool = False) -> float:
        """With equal weights, the sample standard deviation, which divides by n - 1."""
        weight, total, squares, weight_squares = self._sums[int(weighted)].tolist()
        if self.count < 2:
            return math.nan
        return math.sqrt(max(squares - total * total / weight, 0) / (weight - weight_squares / weight))

    def margin(self, weighted: bool = False) -> float:
        """Half the 95 % confidence interval of the mean, if the values are independent."""
        weight, _, _, weight_squares = self._sums[int(weighted)].tolist()
        if self.count < 2:
            return math.nan
        effective = weight * weight / weight_squares  # Kish's effective sample size.
        return _student(max(effective - 1, 1)) * self.sd(weighted) / math.sqrt(effective)

    def quantiles(self, shares: Floats, weighted: bool = False, power: int = 0) -> Floats:
        """Interpolated as NumPy does with equal weights. ``power`` 3 weighs diameters by their volume."""
        values, counts, weights = self._sorted()
        weights = (weights if weighted else counts) * values**power
        if not weights.sum() > 0:
            return np.full(len(shares), math.nan)
        # Merged values stand for a run of equal ones, from the middle of the first to that of the last.
        ends, half = np.cumsum(weights), weights / counts / 2
        places = np.column_stack([ends - weights + half, ends - half]).ravel()
        low, high = (0, ends[-1]) if power else (places[0], places[-1])
        return np.interp(low + shares * (high - low), places, values.repeat(2))

    def histogram(self, edges: Floats) -> Floats:
        values, counts, _ = self._sorted()
        return np.histogram(values, edges, weights=counts)[0]

    def _sorted(self) -> Floats:
        entries = np.concatenate(self._parts, axis=1)
        self._parts = [entries[:, entries[0].argsort(kind="stable")]]
        return self._parts[0]

    def _hold(self, parts: list[Floats]) -> None:
        self._parts += parts
        self._held += sum(part.shape[1] + 1 for part in parts)
        if self._held > self._room:
            entries = np.concatenate(self._parts, axis=1)
            self._parts = [_binned(entries) if entries.shape[1] > EXACT else entries]
            self._held = self._parts[0].shape[1]
            self._room = self._held + EXACT


def ratio_margin(weights: Floats, totals: Floats) -> float:
    """Half the 95 % confidence interval of ``sum(totals) / sum(weights)``, with each pair one sample.

    This is the ratio estimator of cluster sampling. With weights of 1 it is Student's interval of a mean.
    """
    count = len(weights)
    if count < 2:
        return math.nan
    residuals = totals - weights * totals.sum() / weights.sum()
    return float(_student(count - 1) * math.sqrt(residuals @ residuals * count / (count - 1)) / weights.sum())


def _student(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + _CONFIDENCE) / 2))


def _binned(entries: Floats) -> Floats:
    values, counts, weights = entries
    bins = np.unique(values.astype(np.float32).view(np.uint32) >> _DROPPED_BITS, return_inverse=True)[1]
    totals, counts, weights = (np.bincount(bins, row) for row in (values * counts, counts, weights))
    return np.stack([totals / counts, counts, weights])
