"""Pairing two sets of boxes by their overlap. Boxes are rows of ``x0, y0, x1, y1``."""

import numpy as np

from shapesight.core.types import Array, Floats, Ints

_ALL_PAIRS = 1 << 20  # Up to here every pair is tried; beyond, a tree finds those that meet.


def pair_overlaps(a: Floats, b: Floats) -> Floats:
    """Intersection over union, box by box; the arrays broadcast."""
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    common = sides.clip(0).prod(axis=-1)
    union = sum((each[..., 2:] - each[..., :2]).prod(axis=-1) for each in (a, b)) - common
    return common / np.maximum(union, 1e-12)


def touching_pairs(a: Array, b: Array) -> tuple[Ints, Ints]:
    """The rows of ``a``, ascending, and of ``b`` that overlap or touch.

    >>> touching_pairs(np.array([[0, 0, 2, 2]]), np.array([[5, 5, 6, 6], [2, 0, 3, 1]]))
    (array([0]), array([1]))
    """
    if len(a) * len(b) <= _ALL_PAIRS:
        (ax0, ay0, ax1, ay1), (bx0, by0, bx1, by1) = a.T[..., None], b.T
        rows, columns = np.nonzero((ax0 <= bx1) & (bx0 <= ax1) & (ay0 <= by1) & (by0 <= ay1))
    else:
        import shapely

        rows, columns = shapely.STRtree(shapely.box(*b.T)).query(shapely.box(*a.T))
    return rows, columns


def overlapping(a: Floats, b: Floats, least: float) -> tuple[Ints, Ints, Floats]:
    """The rows of ``a`` and of ``b`` that overlap by at least ``least`` > 0, and by how much."""
    rows, columns = touching_pairs(a, b)
    overlaps = pair_overlaps(a[rows], b[columns])
    kept = overlaps >= least
    return rows[kept], columns[kept], overlaps[kept]


def match_boxes(
    found: Floats, true: Floats, least: float = 0.5, *, names: tuple[Array, Array] | None = None
) -> Ints:
    """For each true box, the row of its one found box, or -1.

    As many as possible are paired. Among equal choices, those win whose ``names`` (found, true) agree,
    and then those that overlap most.
    """
    found, true = (np.asarray(boxes, float).reshape(-1, 4) for boxes in (found, true))
    rows, columns, overlaps = overlapping(true, found, least)
    matches = np.full(len(true), -1)
    alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    matches[rows[alone]] = columns[alone]
    if not alone.all():
        costs = 2 - overlaps + (0 if names is None else 2 * (names[0][columns] != names[1][rows]))
        contested, chosen = _assign(rows[~alone], columns[~alone], costs[~alone])
        matches[contested] = chosen
    return matches


def _assign(rows: Ints, columns: Ints, costs: Floats) -> tuple[Ints, Ints]:
    """The largest set of these pairs that uses no row or column twice, and of those the cheapest."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    (row_numbers, rows), (column_numbers, columns) = (
        np.unique(x, return_inverse=True) for x in (rows, columns)
    )
    # Each row also has a column of its own, which stands for no partner and costs more than any other way.
    spare = np.arange(len(row_numbers))
    places = np.append(rows, spare), np.append(columns, len(column_numbers) + spare)
    graph = csr_array((np.append(costs, np.full(len(spare), costs.sum() + 1)), np.array(places, np.int32)))
    rows, columns = min_weight_full_bipartite_matching(graph)
    paired = columns < len(column_numbers)
    return row_numbers[rows[paired]], column_numbers[columns[paired]]
