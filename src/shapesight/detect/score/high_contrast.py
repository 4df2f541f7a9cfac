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

_COVERED = 0.97
_LEFT_OVER = 30  # Pixels, at the component's level and clear of the chosen objects' own edges.
_DUST = 0.3  # Of the usual object's area.
_SPECK, _DOUBTED = 1000, 0.15  # Pixels, and a score.


def may_be_high_contrast(cheap: Features) -> Bools:
    return (cheap["votes"] >= 5) & (cheap["over_quiet"] > 6) & (cheap["over_spine"] > 2.5)


def is_high_contrast(features: Features) -> Bools:
    flat = (features["inside_spread"] < 0.2) & (features["inside_2"] < 1.13)
    edged = (features["wide_low"] > 0.6) & (features["drop_1"] > 0.33) & (features["cut"] < 0.3)
    alone = np.abs(features["near_1"]) < 0.1
    return (
        flat
        & edged
        & alone
        & (features["over_noise"] > 12)
        & (features["contrast"] > 0.25)
        & (features["area"] > 30)
    )


def with_missed_components(scored: Candidates) -> Candidates:
    """Put in the high-contrast components that the chosen objects leave uncovered, declumped."""
    chosen, high_contrast = (scored.take(scored[name]) for name in ("chosen", "high_contrast"))
    sizes, usual = high_contrast.areas(), np.median(chosen.areas()) if len(chosen) else 0
    # A speck has no shape that the trees could have failed to know.
    high_contrast = high_contrast.take(
        (sizes > _DUST * usual) & ((sizes > _SPECK) | (high_contrast["score"] > _DOUBTED))
    )
    if not len(high_contrast):
        return scored
    # The largest, so as to have the whole of a clump; and of its copies the one with the best edge.
    ranks = (
        np.log(high_contrast.areas())
        + 0.5 * high_contrast["edge"] / high_contrast["edge"].max()
        - 0.1 * high_contrast["level"]
    )
    high_contrast = high_contrast.take(
        suppress_overlaps(ranks, find_overlaps(high_contrast), np.ones(len(high_contrast), bool))
    )
    one, other, covered, _ = pairs = find_overlaps(high_contrast, chosen)
    contrast = np.linalg.norm(high_contrast["inside"] - high_contrast["outside"], axis=1)[one]
    alike = np.linalg.norm(high_contrast["inside"][one] - chosen["inside"][other], axis=1) < 0.3 * contrast
    opposed = (high_contrast["direction"][one] * chosen["direction"][other]).sum(axis=1) < 0
    missed = np.bincount(one, covered, len(high_contrast)) < _COVERED
    # One that holds unlike things is a dish; one beside things of the other polarity is a gap between them.
    missed[one[(pairs.clashing & ~alike) | opposed]] = False
    for row in np.flatnonzero(missed):
        missed[row] = (
            _left_over(high_contrast.take(np.array([row])), chosen.take(other[one == row])) >= _LEFT_OVER
        )
    if not missed.any():
        return scored
    runs, origins = split_clumps(high_contrast.take(missed).runs)
    pieces = Candidates(runs, high_contrast.take(np.flatnonzero(missed)[origins]).columns)
    pieces = pieces.with_columns(score=np.maximum(pieces["score"], 0.5), chosen=np.ones(len(pieces), bool))
    kept = scored["chosen"].copy()
    kept[np.flatnonzero(kept)[other[missed[one] & pairs.clashing]]] = False
    return Candidates.concat([scored.with_columns(chosen=kept), pieces])


def _left_over(component: Candidates, parts: Candidates) -> int:
    level, (x0, y0, x1, y1) = int(component["level"][0]), boxes(component.runs)[0].tolist()
    margin = 2 << max(0, int(parts["level"].max(initial=0)) - level)
    covered = smooth(paint(parts.runs_at(level), (x0, y0, x1, y1)) > 0, margin / 1.5) > 0.05
    return int(np.count_nonzero((paint(component.runs, (x0, y0, x1, y1)) > 0) & ~covered))
