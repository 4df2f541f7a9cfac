"""Re-ranking a collection: two shapes are near if a chain of close neighbours joins them."""

import numpy as np

from shapesight.core.types import Floats

_NEIGHBOURS = 12
_STAY = 0.9  # The probability that a walk takes one more step.
_STEPS = 24
_DIRECT = 0.01  # The share of the direct distance, which orders the shapes that no chain joins.


def diffuse(distances: Floats) -> Floats:
    """Distances from 0 to 1 between the places where short walks from each shape end.

    The walks follow links between mutual neighbours, after each shape's distances have been scaled by
    those of its own neighbours, so that a plain shape that is near to everything leads nowhere.
    """
    from scipy import sparse

    count = len(distances)
    reach = int(np.clip(np.sqrt(count) / 2, 1, _NEIGHBOURS))
    if count < 3:
        return (distances > 0).astype(distances.dtype)
    scales = np.partition(distances, 2 * reach, axis=1)[:, : 2 * reach + 1].sum(axis=1) / (2 * reach)
    scales = np.sqrt(np.maximum(scales, 1e-3 * distances.mean() + 1e-12))
    scaled = distances / scales / scales[:, None]
    near = scaled <= np.partition(scaled, reach, axis=1)[:, reach, None]
    rows, columns = np.nonzero(near | near.T)
    # A link that only one side wants is weak, but it keeps a lone shape attached.
    weights = np.exp(-4 * scaled[rows, columns] ** 2) + 1e-12
    weights *= np.where(near[rows, columns] & near[columns, rows], 1, 0.1)
    weights[rows == columns] = np.exp(-4)
    roots = np.sqrt(np.bincount(rows, weights))
    links = sparse.csr_array(
        ((_STAY * weights / roots[rows] / roots[columns]).astype(np.float32), (rows, columns))
    )
    ends = np.eye(count, dtype=np.float32)
    for _ in range(_STEPS):
        ends = links @ ends
        ends.flat[:: count + 1] += 1
    ends = np.sqrt(links @ ends)
    ends /= np.linalg.norm(ends, axis=1, keepdims=True)
    apart = (1 - ends @ ends.T).clip(0)
    return np.where(distances > 0, (1 - _DIRECT) * apart + _DIRECT * scaled / (1 + scaled), 0)
