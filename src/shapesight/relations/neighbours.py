"""The neighbour and contact columns of the table."""

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.relations.borders import Borders
from shapesight.relations.nearest import nearest_others


def neighbour_columns(
    ids: Ints, centres: Floats, borders: Borders, scale: Floats | None = None
) -> dict[str, Array]:
    """The columns ``neighbour``, ``neighbour_distance``, ``contacts`` and ``contact_share`` of a picture.

    Parameters
    ----------
    ids : (n,) array
    centres : (n, 2) array
        In pixels.
    borders
        With all ``n`` objects added, in the same order.
    scale : (2, 2) or (n, 2, 2) array, optional
        Maps a pixel step to real units.
    """
    count = len(ids)
    neighbour, distance = np.zeros(count, np.int64), np.full(count, np.nan)
    if count > 1:
        scales = np.reshape(np.eye(2) if scale is None else scale, (-1, 2, 2))
        rows = nearest_others(centres @ scales.mean(axis=0).T, 1)[1][:, 0]
        neighbour[:] = ids[rows]
        distance = np.linalg.norm(scales @ (centres[rows] - centres)[..., None], axis=(1, 2))
    pairs, lengths = borders.shared()
    return {
        "neighbour": neighbour,
        "neighbour_distance": distance,
        "contacts": np.bincount(pairs.ravel(), minlength=count),
        "contact_share": np.bincount(pairs.ravel(), lengths.repeat(2), count) / borders.totals(),
    }
