import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from shapesight.learn.logistic import fit_logistic, sigmoid


@pytest.mark.filterwarnings("error")
def test_the_sigmoid_matches_scipy_and_keeps_its_type():
    logits = np.float32([-np.inf, -1e4, -3, 0, 0.5, 1e4, np.inf])
    np.testing.assert_allclose(sigmoid(logits), expit(logits), rtol=1e-6)
    assert sigmoid(logits).dtype == np.float32


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("ridge", [0.5, 30])
def test_the_weights_minimise_the_penalised_loss(soft, ridge):
    rng = np.random.default_rng(0)
    rows, offsets = rng.normal(size=(400, 6)).astype(np.float32), rng.normal(size=400)
    targets = expit(rows @ rng.normal(size=6) + offsets)
    targets = targets if soft else (rng.random(400) < targets).astype(float)

    def loss(weights):
        logits = rows @ weights + offsets
        return (np.logaddexp(0, logits) - targets * logits).sum() + ridge / 2 * weights @ weights

    expected = minimize(loss, np.zeros(6)).x
    np.testing.assert_allclose(fit_logistic(rows, targets, offsets, ridge), expected, atol=5e-3)


def test_no_rows_leave_the_offsets_alone():
    assert fit_logistic(np.empty((0, 3), np.float32), np.empty(0), np.empty(0), 1).tolist() == [0, 0, 0]
