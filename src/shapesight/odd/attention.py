"""Maruyama's model of which shape in a small set a person calls odd.

From K. Maruyama, *A Problem in Form Perception: Odd Shape Detection* (1971). On each feature, a shape
is odd if the others agree once it is left out. A feature that singles out one shape draws attention,
which raises its weight in the sum. The model always chooses, even when nothing is wrong.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.types import Floats

FEATURES = (
    *("maxamp", "meanvdn", "dive", "dsquare", "avdive", "alt", "maximal", "vertex", "convexv", "concavev"),
    *("d_edges", "perimeter", "area", "p_over_a", "p2_over_a", "p_sra", "p_a_s", "convex", "symmetric"),
    *("ids", "extone", "n_similarity"),
)
"""F1 to F22."""

_MANY = [FEATURES[number - 1] for number in (2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 16, 17, 18, 19, 20, 21, 22)]
_FEW = [FEATURES[number - 1] for number in (2, 4, 6, 7, 13, 20, 22)]
WEIGHTS: dict[int, dict[str, float]] = {
    1: dict.fromkeys(_MANY, 1),
    2: dict(zip(_MANY, (3, 6, 6, 5, 4, 8, 8, 2, 2, 4, 8, 2, 5, 5, 10, 4, 20), strict=True)),
    3: dict(zip(_MANY, (1, 6, 2, 2, 1, 3, 10, 13, 4, 1, 2, 2, 3, 3, 12, 1, 20), strict=True)),
    4: dict.fromkeys(_FEW, 1),
    5: dict(zip(_FEW, (1, 8, 1, 30, 1, 12, 20), strict=True)),
    6: dict(zip(_FEW, (4, 8, 7, 23, 11, 2, 20), strict=True)),
}
"""The paper's six weight vectors (Table XIV). It fitted 3 and 6 to the choices of 100 students."""

_TIE = 1e-9
_MARGIN = 0.03


@dataclass(frozen=True)
class PowerAttention:
    """The gap to the power ``k``. With 0, every feature gets full attention."""

    k: float = 1.0

    def __call__(self, gaps: Floats) -> Floats:
        return gaps**self.k


@dataclass(frozen=True)
class SineAttention:
    """``gap - depth * sin(rate * gap)``, from 0 to 1: small gaps are overlooked and large ones stressed."""

    depth: float = 0.2
    rate: float = 4.49

    def __call__(self, gaps: Floats) -> Floats:
        return np.clip(gaps - self.depth * np.sin(self.rate * gaps), 0, 1)


@dataclass(frozen=True)
class ChoiceRule:
    """How the features are combined. The defaults are the paper's best setting.

    Attributes
    ----------
    weights
        For each feature that counts, by its name in ``FEATURES``.
    spread
        How far the other shapes are from agreeing: their ``range``, or their ``dispersion``, the summed
        deviation from their mean.
    table
        ``D`` sums the spreads and the lowest wins. ``T`` gives each feature's weight to the shapes
        that it marks, and the highest wins.
    power
        Of each term in the sum: 1 is linear, and 2 Euclidean.
    """

    weights: Mapping[str, float] = field(default_factory=WEIGHTS[3].copy)
    attention: Callable[[Floats], Floats] = field(default_factory=SineAttention)
    spread: Literal["range", "dispersion"] = "range"
    table: Literal["D", "T"] = "T"
    power: float = 1.0

    def __post_init__(self) -> None:
        if unknown := set(self.weights) - set(FEATURES):
            raise UsageError(f"no feature is called {min(unknown)!r}; there are: {', '.join(FEATURES)}")
        weights = np.array([*self.weights.values()], float)
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise UsageError("weights must be finite and not negative, and at least one must be positive")
        if self.spread not in ("range", "dispersion") or self.table not in ("D", "T") or not self.power > 0:
            raise UsageError("spread must be 'range' or 'dispersion', table 'D' or 'T', and power positive")


@dataclass(frozen=True, eq=False)
class Choice:
    """The model's answer for one set.

    Attributes
    ----------
    first, second
        Positions in the set, from 0. The earliest wins a tie.
    sums : (n,)
        The weighted sum for each shape.
    attention
        From 0 to 1 for each feature.
    """

    first: int
    second: int
    sums: Floats
    attention: dict[str, float]


def range_of_others(values: Floats) -> Floats:
    """For each entry of each row, the range of the rest of that row."""
    low, second, last_but_one, high = np.sort(values, axis=1)[:, [0, 1, -2, -1]].T[..., None]
    return np.where(values == high, last_but_one, high) - np.where(values == low, second, low)


def dispersion_of_others(values: Floats) -> Floats:
    """For each entry of each row, the summed deviation of the rest of that row from their own mean."""
    values = values - np.median(values, axis=1, keepdims=True)
    count, ordered = values.shape[1], np.sort(values, axis=1)
    sums = np.cumsum(np.pad(ordered, [(0, 0), (1, 0)]), axis=1)
    means = (sums[:, -1:] - values) / (count - 1)
    below = np.array([np.searchsorted(row, mean) for row, mean in zip(ordered, means, strict=True)])
    everyone = sums[:, -1:] - 2 * np.take_along_axis(sums, below, axis=1) + (2 * below - count) * means
    return np.maximum(everyone - np.abs(values - means), 0)


def d_table(values: Floats, spread: str = "range") -> Floats:
    """The spread of the others for each feature (row) and shape, over the largest in its row."""
    spreads = (range_of_others if spread == "range" else dispersion_of_others)(values)
    largest = spreads.max(axis=1, keepdims=True)
    return np.divide(spreads, largest, out=np.zeros_like(spreads), where=largest > 0)


def t_table(d: Floats) -> Floats:
    """1 for the shapes that each feature marks as odd."""
    return (d <= d.min(axis=1, keepdims=True) + _TIE).astype(float)


def runner_up_gaps(d: Floats) -> Floats:
    """How far each row's next distinct value lies above its least; 0 if there is none."""
    return np.nan_to_num(np.where(t_table(d), np.inf, d).min(axis=1) - d.min(axis=1), posinf=0)


def choose(features: Mapping[str, Floats], rule: ChoiceRule) -> Choice:
    """The first and second choice, given the values of F1 to F21 for each of three or more shapes."""
    table, attention = _tables(features, rule)
    weights = np.array([*rule.weights.values()]) * attention
    sums = ((weights[:, None] * table) ** rule.power).sum(axis=0)
    first, second = np.argsort(_oddest_lowest(sums, rule).round(9), kind="stable")[:2].tolist()
    return Choice(
        first, second, sums ** (1 / rule.power), dict(zip(rule.weights, attention.tolist(), strict=True))
    )


def fit_weights(
    sets: Sequence[Mapping[str, Floats]], picks: Sequence[Sequence[int]], rule: ChoiceRule
) -> ChoiceRule:
    """The rule with weights that agree best with the positions picked in each set, and a power of 1.

    A linear programme finds weights that sum to 1, and minimises the summed shortfall by which a pick
    fails to beat each shape that was passed over. Of several picks, the easiest to satisfy is taken.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    leads: list[Floats] = []
    for features, picked in zip(sets, picks, strict=True):
        table, attention = _tables(features, rule)
        terms = _oddest_lowest(attention[:, None] * table, rule)
        pick = min(picked, key=terms.sum(axis=0).round(9).__getitem__)
        leads.extend(np.delete(terms, list(picked), axis=1).T - terms[:, pick])
    if not leads:
        raise UsageError("no shape was passed over in any set, so there is nothing to fit the weights to")
    counts = len(rule.weights), len(leads)
    shortfalls = np.repeat([0.0, 1.0], counts)
    constraints = -sparse.hstack([np.array(leads), sparse.eye_array(len(leads))])
    best = linprog(shortfalls, constraints, np.full(len(leads), -_MARGIN), [1 - shortfalls], [1])
    weights = dict(zip(rule.weights, best.x[: counts[0]].clip(0).tolist(), strict=True))
    return replace(rule, weights=weights, power=1.0)


def _tables(features: Mapping[str, Floats], rule: ChoiceRule) -> tuple[Floats, Floats]:
    """The rule's table, a row for each weighted feature, and the attention that each row draws."""
    names = [name for name in rule.weights if name != "n_similarity"] or list(features)
    values = {name: np.asarray(features[name], float) for name in names}
    # F22 marks a shape that is odd on every other feature. One that does not vary marks them all.
    values["n_similarity"] = t_table(d_table(np.array([*values.values()]), rule.spread)).min(axis=0)
    d = d_table(np.array([values[name] for name in rule.weights]), rule.spread)
    return d if rule.table == "D" else t_table(d), rule.attention(runner_up_gaps(d))


def _oddest_lowest(sums: Floats, rule: ChoiceRule) -> Floats:
    return sums if rule.table == "D" else -sums
