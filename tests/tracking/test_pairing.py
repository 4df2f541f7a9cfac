import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from shapesight.tracking.pairing import assign, candidates


@pytest.mark.parametrize("whole", [False, True])
def test_assignment_gains_as_much_as_the_dense_optimum(whole):
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = tuple(rng.integers(0, 25, 2).tolist())
        gains = rng.normal(2, 2, shape) * (rng.random(shape) < rng.random())
        gains = gains.round() if whole else gains
        rows, columns = (axis.copy() for axis in np.nonzero(gains))
        owners = assign(rows, columns, gains[rows, columns], shape)
        taken = np.flatnonzero(owners >= 0)
        assert len(set(owners[taken])) == len(taken)
        best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
        assert gains[owners[taken], taken].sum() == pytest.approx(best)


def test_candidates_are_the_nearest_twelve_inside_each_gate():
    rng = np.random.default_rng(1)
    points = np.vstack([rng.uniform(-50, 50, (300, 3)) * [1, 1, 0.1], [[1e9, -1e9, 0]]])
    gates = np.column_stack([rng.uniform(-60, 60, (200, 2)), rng.normal(0, 2, 200), rng.exponential(8, 200)])
    rows, columns = candidates(gates, points)
    for row, distances in enumerate(cdist(gates[:, :3], points)):
        nearest = np.argsort(distances)[:12]
        assert set(columns[rows == row]) == set(nearest[distances[nearest] <= gates[row, 3]])
