"""Distances within a collection of photos, which has no names to learn the cues' weights from."""

import numpy as np

from shapesight.core.types import Floats
from shapesight.name.appearance import SPREADS
from shapesight.name.features import Features
from shapesight.name.prototypes import squared_gaps

_TRAIT = 0.03  # Against the squared gap in look.
_SCALE = 0.4  # Brings unrelated photos about as far apart as unrelated outlines are.
_UNKNOWN_LOOK, _UNKNOWN_TRAIT = 0.6, 0.3  # Between a photo and a silhouette.
_ROWS = 256


def photo_distances(features: Features, outline_distances: Floats) -> Floats:
    """Join the (n, n) distances between outlines with those in look, colour and size."""
    assert features.traits is not None
    traits, photos = (features.traits / SPREADS).astype(np.float32), features.photographed
    looks = None if features.embeddings is None else features.embeddings.astype(np.float32)
    table = outline_distances**2
    for start in range(0, len(table), _ROWS):
        rows = slice(start, start + _ROWS)
        for trait in traits.T:
            unknown = _UNKNOWN_TRAIT * (np.isnan(trait[rows, None]) != np.isnan(trait))
            gaps = np.log1p((trait[rows, None] - trait) ** 2 / 8)
            table[rows] += _TRAIT * np.where(np.isnan(gaps), unknown, gaps)
        if looks is not None:
            mixed = photos[rows, None] != photos
            table[rows] += np.where(mixed, _UNKNOWN_LOOK, squared_gaps(looks[rows], looks))
    np.fill_diagonal(table, 0)
    return _SCALE * np.sqrt((table + table.T) / 2)
