import numpy as np

from shapesight.learn.adam import fit_network


def problem(count, seed):
    """Two factors, each seen in many columns so that dropout hides neither; and targets that no line fits."""
    factors = np.random.default_rng(seed).normal(size=(count, 2)).astype(np.float32)
    return factors.repeat(16, axis=1), np.column_stack([np.abs(factors[:, 0]), factors.max(axis=1)])


def fitted(rows, targets, batches, seed=0):
    return fit_network(rows, batches, 2, lambda predicted, batch: predicted - targets[batch], seed)


def test_a_network_fits_what_least_squares_cannot():
    (rows, targets), (new, expected) = problem(1000, 0), problem(300, 1)
    network = fitted(rows, targets, np.random.default_rng(0).integers(1000, size=(500, 64)))
    line = np.linalg.lstsq(np.c_[rows, np.ones(1000)], targets)[0]
    errors = [
        np.mean((each - expected) ** 2, axis=0) for each in (network(new), np.c_[new, np.ones(300)] @ line)
    ]
    assert (errors[0] < errors[1] / 10).all()
    assert network(new).dtype == np.float32


def test_a_fit_depends_only_on_its_seed_and_on_the_rows_in_its_batches():
    rows, targets = problem(100, 0)
    batches, others = np.random.default_rng(0).integers(50, size=(30, 16)), rows.copy()
    others[50:] = np.nan
    answer = fitted(rows, targets, batches)(rows)
    np.testing.assert_array_equal(fitted(others, targets, batches)(rows), answer)
    assert not np.array_equal(fitted(rows, targets, batches, 1)(rows), answer)
