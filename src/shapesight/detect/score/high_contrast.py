"""Components that need no trees: flat, with a sharp edge all round, far above the noise.

Trees know only the shapes that they were shown. Whatever its shape, such a component must not be lost, nor
a part of it.
"""

import numpy as np

from shapesight.core.runs import boxes, paint
from shapesight.core.types import Bools
from shapesight.detect.candidates import Candidates
from shapesight.detect.overlaps import find_overlaps, suppress_overlaps
from shapesight.detect.score.features import Features
from shapesight.detect.split.declump import split_clumps
from shapesight.filters.smoothing import smooth

_COVERED = 0.97  # Of a component: with more than this covered, what is left need not be looked at.
_LEFT_OVER = 30  # Pixels, at the component's level and clear of the chosen objects' own edges.
_SPECK, _DOUBTED = 1000, 0.15  # Pixels, and a score.


def is_high_contrast(features: Features) -> Bools:
    flat, alone = features["inside_spread"] < 0.2, np.abs(features["near_1"]) < 0.1
    edged = (features["wide_low"] > 0.6) & (features["cut"] < 0.3)
    return flat & alone & edged & (features["over_noise"] > 30) & (features["contrast"] > 0.25)


def with_missed_components(scored: Candidates) -> Candidates:
    """Choose the high-contrast components that the ``chosen`` leave uncovered, in their place and declumped.

    The pieces are added as new rows, with their component's own ``score``.
    """
    # A speck has no shape that the trees could have failed to know.
    wanted = scored["high_contrast"] & ((scored.areas() > _SPECK) | (scored["score"] > _DOUBTED))
    if not wanted.any():
        return scored
    chosen, components = scored.take(scored["chosen"]), scored.take(wanted)
    # The largest, so as to have the whole of a clump.
    largest = suppress_overlaps(components.areas(), find_overlaps(components), components["high_contrast"])
    components = components.take(largest)

    one, other, covered, _ = pairs = find_overlaps(components, chosen)
    missed = np.bincount(one, covered, len(components)) < _COVERED
    # One beside things of the other polarity is a gap between them.
    missed[one[(components["direction"][one] * chosen["direction"][other]).sum(axis=1) < 0]] = False
    for row in np.flatnonzero(missed):
        missed[row] = (
            _left_over(components.take(np.array([row])), chosen.take(other[one == row])) >= _LEFT_OVER
        )
    if not missed.any():
        return scored

    components = components.take(missed)
    runs, origins = split_clumps(components.runs)
    pieces = Candidates(runs, components.take(origins).columns).with_columns(chosen=np.ones(len(runs), bool))
    kept = scored["chosen"].copy()
    kept[np.flatnonzero(kept)[other[missed[one] & pairs.clashing]]] = False
    return Candidates.concat([scored.with_columns(chosen=kept), pieces])


def _left_over(component: Candidates, parts: Candidates) -> int:
    level, (x0, y0, x1, y1) = int(component["level"][0]), boxes(component.runs)[0].tolist()
    margin = 2 << max(0, int(parts["level"].max(initial=0)) - level)
    covered = smooth(paint(parts.runs_at(level), (x0, y0, x1, y1)) > 0, margin / 1.5) > 0.05
    return int(np.count_nonzero((paint(component.runs, (x0, y0, x1, y1)) > 0) & ~covered))
