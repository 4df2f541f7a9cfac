import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from shapesight.geometry.boxes import match_boxes, pair_overlaps


@pytest.mark.parametrize("count", [0, 1, 40, 700])
def test_as_many_boxes_are_paired_as_can_be(count):
    corners = np.random.default_rng(8).uniform(0, 3 * count**0.5, (2, count, 2))
    found, true = np.concatenate([corners, corners + 10], axis=2)
    matches, fits = match_boxes(found, true), pair_overlaps(true[:, None], found) >= 0.5
    paired = np.flatnonzero(matches >= 0)
    assert fits[paired, matches[paired]].all() and len(set(matches[paired])) == len(paired)
    assert len(paired) == (maximum_bipartite_matching(csr_array(fits)) >= 0).sum()


def test_the_same_name_wins_and_then_the_larger_overlap():
    found, true = [[0, 0, 10, 7], [0, 0, 10, 9]], [[0, 0, 10, 10]]
    assert match_boxes(found, true).tolist() == [1]
    assert match_boxes(found, true, names=(np.array(["nut", "bolt"]), np.array(["nut"]))).tolist() == [0]
