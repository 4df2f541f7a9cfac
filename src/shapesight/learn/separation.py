"""Planes that give every point a vector of signs of its own.

After K. Eswaran and K. Damodhar Rao, "On non-iterative training of a neural classifier", 2015.

A plane is a row ``c, a_1 .. a_n``; a point is on its positive side if ``c + a . x >= 0``. The paper fixes
``c`` at 1, which leaves out the planes through the origin.
"""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Bools, Floats, Ints


def sides(points: Floats, planes: Floats) -> Bools:
    """Which side of each plane each point lies on, as (n_points, n_planes).

    Unlike a matrix product, this rounds a point's sums alike whichever other points come with it.
    """
    points, planes = (np.ascontiguousarray(each, np.float64) for each in (points, planes))
    positive = np.empty((len(points), len(planes)), bool)

    def part(start: int, stop: int) -> None:
        _sides(points[start:stop], planes, positive[start:stop])

    map_ranges(part, len(points), least=1 + 2_000_000 // max(planes.size, 1))
    return positive


def first_planes(points: Floats, spare: int, rng: np.random.RandomState) -> Floats:
    """A plane across each axis at the mean, then ``spare`` planes of any slope through the points' midst."""
    axes = np.column_stack([-(points / len(points)).sum(axis=0), np.eye(points.shape[1])])
    a, b = points[rng.randint(len(points), size=(2, spare))]
    normals = rng.standard_normal(a.shape)
    return np.vstack([axes, np.column_stack([-(normals * (a + b)).sum(axis=1) / 2, normals])])


def separating_planes(points: Floats, signs: Bools, rng: np.random.RandomState) -> Floats:
    """Planes that part all different points that have the same ``signs`` so far.

    Each passes through the midpoints of as many such pairs as there are dimensions, and so splits them all.
    """
    cells = _numbered(np.packbits(signs, axis=1))
    rows = _crowded(cells)
    rows = rng.permutation(rows[np.unique(_numbered(points[rows] + 0.0), return_index=True)[1]])
    points, cells, planes = points[rows], cells[rows], []
    while len(rows := _crowded(cells)):
        points, cells = points[rows], cells[rows]
        order = np.argsort(cells, kind="stable")
        pairs = np.flatnonzero(cells[order[1:]] == cells[order[:-1]])
        pairs = rng.permutation(pairs)[: points.shape[1]]
        planes.append(_splitting_plane(points[order[pairs]], points[order[pairs + 1]]))
        cells = np.unique(2 * cells + sides(points, planes[-1][None])[:, 0], return_inverse=True)[1]
    return np.reshape(planes, (-1, points.shape[1] + 1))


def _numbered(rows: Array) -> Ints:
    """A number for each row, the same for rows of the same bytes."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.unique(whole[:, 0], return_inverse=True)[1]


def _crowded(cells: Ints) -> Ints:
    return np.flatnonzero(np.bincount(cells)[cells] > 1)


def _splitting_plane(a: Floats, b: Floats) -> Floats:
    """A plane that splits as many of the pairs ``a[i], b[i]`` as it can, and always the first."""
    count = len(a)
    while count:
        # Points on one line lie in the plane through their midpoints. Fewer pairs leave it room to turn.
        plane = _through_midpoints(a[:count], b[:count])
        if (sides(a[:count], plane[None]) != sides(b[:count], plane[None])).all():
            return plane
        count //= 2
    # The pair differs only by rounding, or overflows. A plane across one axis is exact.
    axis = np.flatnonzero(a[0] != b[0])[0]
    return np.append(-max(a[0, axis], b[0, axis]), np.arange(a.shape[1]) == axis)


@np.errstate(all="ignore")
def _through_midpoints(a: Floats, b: Floats) -> Floats:
    """Of the planes through all the midpoints, the one that is most nearly square to the first pair."""
    middles = a / 2 + b / 2
    spans, across = (middles[1:] - middles[0]).T, a[0] - b[0]
    if len(a) > 1 and np.isfinite(spans).all() and np.isfinite(across).all():
        normal = across - spans @ np.linalg.lstsq(spans, across)[0]
        # What is left of a pair that lies in the plane is rounding error, which points anywhere.
        across = normal * (np.abs(normal).max() > 1e-9 * np.abs(across).max())
    return np.append(-across @ middles[0], across)


@fast_kernel
def _sides(points: Floats, planes: Floats, positive: Bools) -> None:
    for row in range(len(points)):
        point = points[row]
        for index in range(len(planes)):
            normal, total = planes[index, 1:], 0.0
            for axis in range(len(point)):
                total += normal[axis] * point[axis]
            positive[row, index] = total >= -planes[index, 0]
