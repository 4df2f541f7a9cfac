"""Perspective maps between two planes, as 3 x 3 matrices. Points are (n, 2) arrays of ``x, y``."""

import numpy as np

from shapesight.core.types import Floats


def project(matrix: Floats, points: Floats) -> Floats:
    """Where the map takes the points, which may have any leading axes."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]


def jacobians(matrix: Floats, points: Floats) -> Floats:
    """At each point, the (2, 2) matrix by which the map takes a small step."""
    depths = points @ matrix[2, :2] + matrix[2, 2]
    return (matrix[:2, :2] - project(matrix, points)[:, :, None] * matrix[2, :2]) / depths[:, None, None]


def fit_homography(sources: Floats, targets: Floats) -> Floats:
    """The map that best takes four or more points to their targets: the normalised direct linear transform.

    >>> square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    >>> project(fit_homography(square, 2 * square + 1), np.array([0.5, 0.5])).round(6).tolist()
    [2.0, 2.0]
    """
    before, after = _normalising(sources), _normalising(targets)
    ones = np.column_stack([project(before, sources), np.ones(len(sources))])
    u, v = project(after, targets).T[..., None]
    rows = np.block([[ones, 0 * ones, -u * ones], [0 * ones, ones, -v * ones]])
    return np.linalg.inv(after) @ np.linalg.svd(rows)[2][-1].reshape(3, 3) @ before


def _normalising(points: Floats) -> Floats:
    (x, y), spread = points.mean(axis=0), points.std(axis=0).mean()
    return np.array([[1, 0, -x], [0, 1, -y], [0, 0, spread]])
