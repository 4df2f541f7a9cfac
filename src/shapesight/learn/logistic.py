"""Logits, and logistic regression."""

import numpy as np

from shapesight.core.types import Floats


def sigmoid(logits: Floats) -> Floats:
    """The probabilities of logits, in their own type. SciPy's ``expit`` would slow every start."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))


def fit_logistic(rows: Floats, targets: Floats, offsets: Floats, ridge: float) -> Floats:
    """The weights whose logits, added to ``offsets``, best give targets from 0 to 1; by Newton's method."""
    weights = np.zeros(rows.shape[1], np.float32)
    for _ in range(8):
        probabilities = sigmoid(rows @ weights + offsets)
        scaled = rows * np.sqrt((probabilities * (1 - probabilities)).clip(0.02))[:, None].astype(np.float32)
        slope = rows.T @ (probabilities - targets).astype(np.float32) + ridge * weights
        weights -= np.linalg.solve(scaled.T @ scaled + ridge * np.eye(len(weights)), slope)
    return weights
