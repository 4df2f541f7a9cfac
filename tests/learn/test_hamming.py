import numpy as np
import pytest

from shapesight.core.errors import InputError, UsageError
from shapesight.learn.hamming import HammingIndex


@pytest.mark.parametrize(("rows", "bits", "count"), [(1, 1, 1), (700, 5, 9), (257, 64, 257), (1500, 331, 20)])
def test_search_agrees_with_counting_and_a_stable_sort(rows, bits, count):
    rng = np.random.default_rng(rows)
    stored, asked = rng.random((rows, bits)) < 0.5, rng.random((30, bits)) < 0.5
    plain = (asked[:, None] != stored).sum(axis=2)
    index = HammingIndex(stored[: rows // 2])
    index.add(stored[rows // 2 :])
    nearest, distances = index.search(asked, count)
    np.testing.assert_array_equal(nearest, np.argsort(plain, axis=1, kind="stable")[:, :count])
    np.testing.assert_array_equal(distances, np.sort(plain, axis=1)[:, :count])


def test_signs_of_plus_and_minus_one_are_bits():
    assert HammingIndex([[1, -1, -1]]).search([[-1, 1, 1]])[1].item() == 3


def test_queries_of_another_length_and_too_many_neighbours_are_refused():
    index = HammingIndex(np.eye(4))
    with pytest.raises(InputError, match=r"\(n, 4\)"):
        index.search(np.eye(5))
    with pytest.raises(UsageError, match="4 rows"):
        index.search(np.eye(4), 5)
