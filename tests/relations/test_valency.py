import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from shapesight.relations.nearest import components
from shapesight.relations.valency import bridges, near_pairs, select


def by_resorting(pool, centres, least, most):
    """The selection as its source words it: sort again after every choice."""
    left, chosen, degrees = [tuple(pair) for pair in pool], set(), np.zeros(len(centres))
    for cap in (least, most, np.inf):
        while fit := [p for p in left if degrees[[*p]].min() < least and degrees[[*p]].max() < cap]:
            pair = min(
                fit, key=lambda p: (degrees[[*p]].sum(), np.linalg.norm(centres[p[0]] - centres[p[1]]))
            )
            left.remove(pair)
            chosen.add(pair)
            degrees[[*pair]] += 1
    return chosen


@pytest.mark.parametrize("least, most", [(1, 1), (2, 3), (3, 3), (4, 6)])
@pytest.mark.parametrize("share", [0.3, 1])
def test_selection_matches_a_list_that_is_kept_sorted(least, most, share):
    rng = np.random.default_rng(least)
    centres, pool = rng.random((13, 2)), np.transpose(np.triu_indices(13, 1))
    assert near_pairs(centres, most).tolist() == pool.tolist()
    pool = pool[rng.random(len(pool)) < share]
    assert set(map(tuple, select(pool, centres, least, most))) == by_resorting(pool, centres, least, most)


def test_far_clusters_get_their_valency_and_are_joined():
    rng = np.random.default_rng(0)
    centres = (rng.normal(size=(60, 40, 2)) + 1000 * rng.random((60, 1, 2))).reshape(-1, 2)
    pairs = select(near_pairs(centres, 5), centres, 3, 5)
    joins = bridges(pairs, centres, centres, 5)
    degrees = np.bincount(np.concatenate([pairs, joins]).ravel())
    assert (degrees.min(), degrees.max()) == (3, 5)
    assert len(joins) == components(pairs, 2400).max() > 50
    assert not components(np.concatenate([pairs, joins]), 2400).any()


@pytest.mark.parametrize("height", [0, 1])
def test_bridges_are_the_shortest_that_join_the_graph(height):
    centres = np.random.default_rng(0).random((100, 2)) * [1, height]
    distances = cdist(centres, centres)
    joins = bridges(np.empty((0, 2), np.int64), centres, centres, None)
    assert distances[tuple(joins.T)].sum() == pytest.approx(minimum_spanning_tree(distances).sum(), rel=1e-3)
