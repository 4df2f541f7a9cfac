"""Which points lie near which, without comparing every pair of many."""

import numpy as np

from shapesight.core.pool import worker_count
from shapesight.core.types import Floats, Ints

_FEW_PAIRS = 1 << 19  # Comparing this many takes less time than importing SciPy.
_FEW_POINTS = 32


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
    rows = squares.argmin(axis=1, keepdims=True) if count == 1 else np.argsort(squares, axis=1)[:, :count]
    return np.sqrt(np.take_along_axis(squares, rows, axis=1)), rows


def nearest_others(points: Floats, count: int) -> tuple[Floats, Ints]:
    """Like ``nearest``, among one or more points themselves. No point is its own neighbour."""
    distances, rows = nearest(points, points, count + 1)
    own = rows == np.arange(len(points))[:, None]
    own[:, -1] |= ~own.any(axis=1)  # Points at one place can crowd a point out of its own list.
    return distances[~own].reshape(len(points), -1), rows[~own].reshape(len(points), -1)


def triangulation(points: Floats) -> Ints:
    """Pairs of rows, about three for each point, that include the shortest way to join any two groups."""
    if len(points) <= _FEW_POINTS:
        return np.transpose(np.triu_indices(len(points), 1))
    from scipy.spatial import Delaunay

    # A tiny shake lets points on one line, or at one place, be triangulated too.
    shake = np.random.default_rng(0).normal(0, 1e-5, points.shape)
    starts, others = Delaunay(
        (points - points.mean(axis=0)) / (np.ptp(points, axis=0).max() or 1) + shake
    ).vertex_neighbor_vertices
    pairs = np.column_stack([np.repeat(np.arange(len(points)), np.diff(starts)), others])
    return pairs[pairs[:, 0] < pairs[:, 1]]


def components(pairs: Ints, count: int) -> Ints:
    """For each of ``count`` points, the number of the group that these pairs join it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)
