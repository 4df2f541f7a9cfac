"""Boosted trees: fitted by scikit-learn, stored as plain arrays, evaluated by a kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.jit import kernel
from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Floats, Ints

_BLOCK = 128  # Rows that descend a tree together, so that their loads overlap.
_LEVELS = 255  # The most that scikit-learn takes as they are.


@dataclass(frozen=True)
class Boosting:
    """How trees are grown.

    Attributes
    ----------
    trees, depth, rate
        Rounds of boosting (a tree each, or one for each of several classes), their depth, and the
        share of each tree's correction that is applied.
    feature_share
        The share of the features that each split may choose from.
    least_leaf, shrinkage
        The fewest rows in a leaf, and the L2 penalty on its value.
    monotonic
        For each feature, 1 if the logits may only rise with it, -1 if they may only fall, else 0.
        For two classes only.
    """

    trees: int = 100
    depth: int = 5
    rate: float = 0.1
    feature_share: float = 1.0
    least_leaf: int = 20
    shrinkage: float = 1.0
    monotonic: Sequence[int] | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Complete binary trees whose leaves add up to the logits of classes numbered from 0.

    Attributes
    ----------
    features, thresholds : (trees, 2 ** depth)
        From node ``i``, a row goes to node ``2 i + 1`` if that feature is above the threshold, and
        else (NaN included) to ``2 i``. The root is node 1.
    leaves : (trees, 2 ** depth)
    baseline : (outputs,)
        One output for two classes, else one for each. Tree ``t`` adds to output ``t % outputs``.
    """

    features: Ints
    thresholds: Floats
    leaves: Floats
    baseline: Floats
    feature_count: int

    @classmethod
    def fit(
        cls, rows: Array, classes: Array, weights: Array | None = None, boosting: Boosting | None = None
    ) -> Self:
        """Learn ``classes`` (bool, or numbers from 0 with none left out) from (n, features) ``rows``.

        It runs on one thread, so that the trees do not depend on the machine.
        """
        from sklearn.ensemble import HistGradientBoostingClassifier
        from threadpoolctl import threadpool_limits

        boosting, classes = boosting or Boosting(), np.asarray(classes, np.int64)
        counts = np.bincount(classes)
        if len(counts) < 2 or not counts.all():
            raise InputError(f"trees need examples of every class, and two at least; got {counts.tolist()}")
        booster = HistGradientBoostingClassifier(
            max_iter=boosting.trees,
            max_depth=boosting.depth,
            max_leaf_nodes=None,
            learning_rate=boosting.rate,
            max_features=float(boosting.feature_share),
            min_samples_leaf=boosting.least_leaf,
            l2_regularization=boosting.shrinkage,
            monotonic_cst=None if boosting.monotonic is None else list(boosting.monotonic),
            early_stopping=False,
            random_state=boosting.seed,
        )
        levels, tops = _quantise(np.asarray(rows, np.float32))
        with threadpool_limits(1, "openmp"):
            booster.fit(levels, classes, weights)
        trees = [_complete(tree.nodes, boosting.depth) for step in booster._predictors for tree in step]
        features, cuts, leaves = map(np.stack, zip(*trees, strict=True))
        baseline = booster._baseline_prediction.ravel().astype(np.float32)
        return cls(features, tops[features, cuts], leaves, baseline, len(tops))

    @classmethod
    def mean(cls, tree_sets: Sequence["BoostedTrees"]) -> Self:
        """One set of trees whose logits are the mean of several, all of one depth."""
        features, thresholds, leaves = (
            np.concatenate([getattr(trees, name) for trees in tree_sets])
            for name in ("features", "thresholds", "leaves")
        )
        baseline = np.mean([trees.baseline for trees in tree_sets], axis=0)
        return cls(features, thresholds, leaves / len(tree_sets), baseline, tree_sets[0].feature_count)

    def logits(self, rows: Array) -> Floats:
        """For (n, features) ``rows``: the (n,) logits of class 1, or (n, classes) for more than two."""
        rows = np.require(rows, np.float32, ["C", "W"])
        if rows.ndim != 2 or rows.shape[1] != self.feature_count:
            raise InputError(f"the trees need rows of {self.feature_count} features, got shape {rows.shape}")
        sums = np.repeat(self.baseline[:, None], len(rows), axis=1)

        def part(start: int, stop: int) -> None:
            nodes = np.empty(_BLOCK, np.uint32)
            _descend(rows, start, stop, self.features, self.thresholds, self.leaves, nodes, sums)

        map_ranges(part, len(rows), least=16 * _BLOCK)
        return sums[0] if len(sums) == 1 else sums.T

    def probabilities(self, rows: Array) -> Floats:
        """The (n, classes) probabilities of (n, features) ``rows``."""
        logits = self.logits(rows)
        if logits.ndim == 1:
            logits = np.column_stack([np.zeros_like(logits), logits])
        shares = np.exp(logits - logits.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def to_arrays(self) -> dict[str, Any]:
        return {
            "features": self.features,
            "thresholds": self.thresholds,
            "leaves": self.leaves,
            "baseline": self.baseline,
            "feature_count": self.feature_count,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """Rebuild stored trees, refusing any that would send the kernel out of bounds."""
        kinds = {
            "features": np.uint32,
            "thresholds": np.float32,
            "leaves": np.float32,
            "baseline": np.float32,
        }
        for name, kind in kinds.items():
            if not isinstance(arrays.get(name), np.ndarray) or arrays[name].dtype != kind:
                raise InputError(f"the trees are damaged: {name} is not an array of {np.dtype(kind)}")
        features, thresholds, leaves, baseline = (np.array(arrays[name], order="C") for name in kinds)
        count = arrays.get("feature_count")
        if not (
            features.ndim == 2
            and features.shape == thresholds.shape == leaves.shape
            and features.shape[1].bit_count() == 1
            and baseline.ndim == 1
            and len(baseline) > 0
        ):
            raise InputError("the trees are damaged: their arrays do not fit together")
        if not isinstance(count, int) or features.max(initial=0) >= count:
            raise InputError("the trees are damaged: they test a feature that does not exist")
        if not (np.isfinite(leaves).all() and np.isfinite(baseline).all()):
            raise InputError("the trees are damaged: a leaf is not a finite number")
        return cls(features, thresholds, leaves, baseline, count)


def _quantise(rows: Floats) -> tuple[Floats, Floats]:
    """Replace each feature by its quantile level. Also returns the top of each feature's levels.

    scikit-learn would do this itself, but many times more slowly when rows have weights.
    """
    levels = np.empty(rows.shape, order="F")
    tops = np.full((rows.shape[1], _LEVELS), np.inf, np.float32)
    for feature, column in enumerate(rows.T):
        values = np.fmax(column, -np.inf)  # NaN becomes the lowest value.
        ordered = np.sort(values)
        steps = np.flatnonzero(ordered[1:] > ordered[:-1])
        if len(steps) >= _LEVELS:
            quantiles = np.linspace(0, steps[-1], _LEVELS - 1)
            steps = steps[np.unique(np.searchsorted(steps, quantiles))]
        below, above = ordered[steps], ordered[steps + 1]
        middle = np.nan_to_num(below) / 2 + np.nan_to_num(above) / 2
        tops[feature, : len(steps)] = np.where(middle < above, middle, below)
        levels[:, feature] = np.searchsorted(tops[feature], values)
    return levels, tops


def _complete(nodes: Array, depth: int) -> tuple[Ints, Ints, Floats]:
    """Lay out one of scikit-learn's trees in full: an early leaf is repeated all the way down."""
    levels = [np.zeros(1, np.int64)]
    for _ in range(depth):
        level = nodes[levels[-1]]
        children = np.column_stack([level["left"], level["right"]])
        levels.append(np.where(level["is_leaf"][:, None], levels[-1][:, None], children).ravel())
    splits = nodes[np.concatenate([levels[0], *levels[:-1]])]
    features, cuts = splits["feature_idx"].astype(np.uint32), splits["num_threshold"].astype(np.int64)
    return features, cuts, nodes["value"][levels[-1]].astype(np.float32)


@kernel
def _descend(
    rows: Floats,
    start: int,
    stop: int,
    features: Ints,
    thresholds: Floats,
    leaves: Floats,
    nodes: Ints,
    sums: Floats,
) -> None:
    size = np.uint32(features.shape[1])
    for first in range(start, stop, _BLOCK):
        block = rows[first : min(first + _BLOCK, stop)]
        for tree in range(len(features)):
            feature, threshold, leaf = features[tree], thresholds[tree], leaves[tree]
            for row in range(len(block)):
                nodes[row] = 1
            reached = 1
            while reached < size:
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = node + node + np.uint32(block[row, feature[node]] > threshold[node])
                reached *= 2
            total = sums[tree % len(sums), first:]
            for row in range(len(block)):
                total[row] += leaf[nodes[row] - size]
