"""Fitting a network of one hidden layer to any loss, in plain NumPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapesight.core.types import Floats, Ints

HIDDEN, _RATE, _DECAY, _DROPOUT = 128, 3e-3, 0.5, 0.2


class Network(NamedTuple):
    """One hidden layer of rectifiers."""

    inner: Floats
    inner_bias: Floats
    outer: Floats
    outer_bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        return np.maximum(rows @ self.inner + self.inner_bias, 0) @ self.outer + self.outer_bias


def fit_network(
    rows: Floats, batches: Ints, outputs: int, slope: Callable[[Floats, Ints], Floats], seed: int = 0
) -> Network:
    """AdamW, with dropout on the inputs, over (steps, size) ``batches`` of row numbers.

    ``slope(predicted, batch)`` is the derivative of the loss by each output.
    """
    rng, width = np.random.default_rng(seed), rows.shape[1]
    shapes = HIDDEN, (HIDDEN, outputs), outputs
    network = Network(
        rng.standard_normal((width, HIDDEN), np.float32) / width**0.5,
        *(np.zeros(shape, np.float32) for shape in shapes),
    )
    means, squares = ([np.zeros_like(each) for each in network] for _ in range(2))
    masks = (rng.random((8, batches.shape[1], width)) > _DROPOUT) / np.float32(1 - _DROPOUT)
    for step, batch in enumerate(batches):
        given = rows[batch] * masks[step % len(masks)]
        hidden = np.maximum(given @ network.inner + network.inner_bias, 0)
        outer = slope(hidden @ network.outer + network.outer_bias, batch)
        inner = (outer @ network.outer.T) * (hidden > 0)
        gradients = given.T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0)
        rate = _RATE * min(1, (step + 1) / 20, 2 * (1 - step / len(batches)))
        for weights, gradient, mean, square in zip(network, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weights *= 1 - rate * _DECAY
            weights -= rate * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-6)
    return network
