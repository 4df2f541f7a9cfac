"""Choosing a graph's edges from a pool of relations, as CGRAPH does."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Bools, Floats, Ints
from shapesight.relations.nearest import components, nearest_others, triangulation

_NO_CAP = 1 << 40


def near_pairs(centres: Floats, most: int) -> Ints:
    """The pool of all pairs, cut down to each part's ``2 * most`` nearest, and at least 12."""
    if len(centres) < 2:
        return np.empty((0, 2), np.int64)
    others = nearest_others(centres, max(2 * most, 12))[1]
    own = np.arange(len(centres))[:, None]
    keys = np.sort(np.minimum(own, others) * len(centres) + np.maximum(own, others), axis=None)
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(centres)))


def select(pool: Ints, centres: Floats, least: int, most: int) -> Ints:
    """The pairs of ``pool`` that give every part ``least`` edges: fewest connections first, then nearest.

    The first pass joins parts that both lack edges. The second joins those that still lack some to any
    part with fewer than ``most``, and to a full one only if nothing else is left.
    """
    pool = _shortest_first(pool, centres)
    chosen, degrees = np.zeros(len(pool), bool), np.zeros(len(centres), np.int64)
    for cap in (least, most, _NO_CAP):
        _select(pool, chosen, degrees, least, cap)
    return pool[chosen]


def bridges(pairs: Ints, centres: Floats, flat: Floats, most: int | None) -> Ints:
    """The shortest pairs that join the graph into one piece, sparing full parts where there is a choice.

    ``flat`` is the parts' places in the picture, and ``centres`` where their distances are taken.
    """
    groups = components(pairs, len(centres))
    if not groups.any():
        return pairs[:0]
    pool = triangulation(flat)
    pool = _shortest_first(pool[groups[pool[:, 0]] != groups[pool[:, 1]]], centres)
    chosen, degrees = np.zeros(len(pool), bool), np.bincount(pairs.ravel(), minlength=len(centres))
    roots = np.arange(groups.max() + 1)
    for cap in (most or _NO_CAP, _NO_CAP):
        _join(pool, chosen, degrees, groups[pool], roots, cap)
    return pool[chosen]


def _shortest_first(pairs: Ints, centres: Floats) -> Ints:
    squares = ((centres[pairs[:, 0]] - centres[pairs[:, 1]]) ** 2).sum(axis=1)
    # Rounding keeps equal distances equal when the scene is scaled, so ties fall the same way.
    return pairs[np.argsort(squares.astype(np.float32), kind="stable")].astype(np.int64)


@kernel
def _select(pool: Ints, chosen: Bools, degrees: Ints, least: int, cap: int) -> None:
    """Connections only grow, so one scan for each total does the work of a list kept sorted."""
    level = 0
    while level < _NO_CAP:
        following = _NO_CAP
        for pair in range(len(pool)):
            a, b = degrees[pool[pair, 0]], degrees[pool[pair, 1]]
            if chosen[pair] or min(a, b) >= least or max(a, b) >= cap:
                continue
            if a + b > level:
                following = min(following, a + b)
            else:
                chosen[pair], degrees[pool[pair, 0]], degrees[pool[pair, 1]] = True, a + 1, b + 1
        level = following


@kernel
def _join(pool: Ints, chosen: Bools, degrees: Ints, groups: Ints, roots: Ints, cap: int) -> None:
    """Kruskal's method on the groups at the two ends of each pair."""
    for pair in range(len(pool)):
        for end in range(2):
            while roots[groups[pair, end]] != groups[pair, end]:
                roots[groups[pair, end]] = roots[roots[groups[pair, end]]]
                groups[pair, end] = roots[groups[pair, end]]
        a, b = pool[pair, 0], pool[pair, 1]
        if groups[pair, 0] != groups[pair, 1] and max(degrees[a], degrees[b]) < cap:
            roots[groups[pair, 0]] = groups[pair, 1]
            chosen[pair], degrees[a], degrees[b] = True, degrees[a] + 1, degrees[b] + 1
