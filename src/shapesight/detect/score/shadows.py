"""Preferring an object's own outline to one that takes in its soft shadow."""

import numpy as np

from shapesight.core.types import Bools
from shapesight.detect.candidates import Candidates
from shapesight.detect.overlaps import Overlaps

_SHARES = 0.6, 0.88  # Of a shadowed candidate's area, the object's.
_SHARPER = 1.1
_ASIDE = 0.5  # The shift of the box's middle over its loss in size: 0 for a halo, 1 for a shadow on one side.
_FIT = 0.6  # The least mask score of the object.


def without_shadows(scored: Candidates, overlaps: Overlaps, chosen: Bools) -> Bools:
    """Swap each dark ``chosen`` candidate for one inside it, off to a side, that has a sharper edge."""
    levels, edges = scored["level"].astype(np.int64), scored["edge"]
    dark = (chosen & (scored["direction"][:, 0] < 0))[overlaps.one]
    one, other = overlaps.one[dark], overlaps.other[dark]
    share, inside = overlaps.of_one[dark], overlaps.of_other[dark]

    # Edges are comparable within a level, so each is set against the chosen one's copies on its own.
    copies, own = np.zeros((len(scored), levels.max(initial=0) + 1), np.float32), np.flatnonzero(chosen)
    copies[own, levels[own]] = edges[own]
    same = (share > _SHARES[1]) & (inside > 0.8)
    np.maximum.at(copies, (one[same], levels[other[same]]), edges[other[same]])
    before = copies[one, levels[other]]
    gains = np.divide(edges[other], before, out=np.zeros(len(one)), where=before > 0)

    bounds = scored.boxes()
    starts, ends = np.split((bounds[other] - bounds[one]) * [1, 1, -1, -1], 2, axis=1)
    aside = np.abs(starts - ends).sum(axis=1) > _ASIDE * (starts + ends).sum(axis=1)
    nested = (inside > 0.95) & (share > _SHARES[0]) & (share <= _SHARES[1])
    better = np.flatnonzero(nested & aside & (gains > _SHARPER) & (scored["mask_score"][other] > _FIT))
    better = better[np.argsort(-gains[better], kind="stable")]
    better = better[np.unique(one[better], return_index=True)[1]]
    chosen = chosen.copy()
    chosen[one[better]], chosen[other[better]] = False, True
    return chosen
