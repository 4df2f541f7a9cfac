"""Nearest points."""

import numpy as np

from shapesight.core.pool import worker_count
from shapesight.core.types import Floats, Ints

_FEW_PAIRS = 1 << 19  # Comparing this many takes less time than importing SciPy.


def nearest(points: Floats, queries: Floats, count: int) -> tuple[Floats, Ints]:
    """The distances and rows of each query's ``count`` nearest points (or of all), nearest first."""
    count = min(count, len(points))
    if len(points) * len(queries) > _FEW_PAIRS:
        from scipy.spatial import KDTree

        tree = KDTree(points, balanced_tree=False)
        return tree.query(queries, range(1, count + 1), workers=worker_count())
    squares = np.zeros((len(queries), len(points)))
    for axis in range(points.shape[1]):
        squares += np.subtract.outer(queries[:, axis], points[:, axis]) ** 2
    rows = np.argsort(squares, axis=1)[:, :count]
    return np.sqrt(np.take_along_axis(squares, rows, axis=1)), rows


def nearest_others(points: Floats, count: int) -> tuple[Floats, Ints]:
    """Like ``nearest``, among one or more points themselves. No point is its own neighbour."""
    distances, rows = nearest(points, points, count + 1)
    own = rows == np.arange(len(points))[:, None]
    own[:, -1] |= ~own.any(axis=1)  # Points at one place can crowd a point out of its own list.
    return distances[~own].reshape(len(points), -1), rows[~own].reshape(len(points), -1)
