"""An ensemble of multilayer perceptrons: fitted by scikit-learn, stored and evaluated as plain arrays."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Floats, Ints

_HIDDEN, _BATCH, _STEPS, _MOST_ROUNDS = 64, 200, 1200, 40
_DECAY = 0.3
_KEYS = "limits", "inner", "inner_bias", "outer", "outer_bias"  # In model files.


@dataclass(frozen=True, eq=False)
class MLPEnsemble:
    """Networks of one hidden layer, whose logits are averaged.

    Attributes
    ----------
    limits : (members, 2, features)
        Features are held within these, so that a strange row is no more certain than a usual one.
    inner, inner_bias : (members, features, hidden), (members, hidden)
    outer, outer_bias : (members, hidden, classes), (members, classes)
    """

    limits: Floats
    inner: Floats
    inner_bias: Floats
    outer: Floats
    outer_bias: Floats

    @classmethod
    def fit(cls, rows: Floats, classes: Ints, class_count: int, seed: int = 0) -> Self:
        """One member, from (n, features) ``rows``. A class without rows is never given."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        limits = np.quantile(rows[:: 1 + len(rows) // 5000], [0.005, 0.995], axis=0).astype(np.float32)
        rows = rows.clip(*limits)
        centre, spread = rows.mean(axis=0), rows.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-5 * np.abs(centre))
        network = MLPClassifier(
            (_HIDDEN,),
            alpha=_DECAY,
            batch_size=min(_BATCH, len(rows)),
            learning_rate_init=0.002,
            max_iter=min(1 + _STEPS * _BATCH // len(rows), _MOST_ROUNDS),
            random_state=seed,
        )
        # Stopping early is part of what keeps a few examples from being learnt by heart.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")
        network.fit((rows - centre) * scale, classes)
        inner = network.coefs_[0] * scale[:, None]
        outer, bias = np.zeros((_HIDDEN, class_count)), np.full(class_count, -30.0)
        bias[network.classes_] = 0
        given = network.classes_[-network.n_outputs_ :]  # Two classes share one output.
        outer[:, given], bias[given] = network.coefs_[1], network.intercepts_[1]
        arrays = limits, inner, network.intercepts_[0] - centre @ inner, outer, bias
        return cls(*(np.asarray(each[None], np.float32) for each in arrays))

    @classmethod
    def join(cls, parts: Sequence["MLPEnsemble"]) -> Self:
        return cls(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))

    @property
    def _arrays(self) -> tuple[Floats, ...]:
        return self.limits, self.inner, self.inner_bias, self.outer, self.outer_bias

    @property
    def class_count(self) -> int:
        return self.outer.shape[2]

    def probabilities(self, rows: Floats) -> Floats:
        """The (n, classes) probabilities of (n, features) ``rows``."""
        if rows.shape[1] != self.inner.shape[1]:
            raise InputError(f"the networks need rows of {self.inner.shape[1]} features, got {rows.shape[1]}")
        logits = np.zeros((len(rows), self.class_count), np.float32)
        for limits, inner, inner_bias, outer, bias in zip(*self._arrays, strict=True):
            logits += np.maximum(rows.clip(*limits) @ inner + inner_bias, 0) @ outer + bias
        shares = np.exp((logits - logits.max(axis=1, keepdims=True)) / len(self.inner))
        return shares / shares.sum(axis=1, keepdims=True)

    def to_arrays(self) -> dict[str, Any]:
        return dict(zip(_KEYS, self._arrays, strict=True))

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        ensemble = cls(*(np.asarray(stored[key], np.float32) for key in _KEYS))
        (members, features, hidden), classes = ensemble.inner.shape, ensemble.outer_bias.shape[-1]
        shapes = [(2, features), (features, hidden), (hidden,), (hidden, classes), (classes,)]
        for name, array, shape in zip(_KEYS, ensemble._arrays, shapes, strict=True):
            if array.shape != (members, *shape) or not array.size or not np.isfinite(array).all():
                raise InputError(f"the networks are damaged: {name} does not fit the rest")
        return ensemble
