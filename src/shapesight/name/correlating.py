"""Naming by Ray's correlation of silhouettes, as a method like those of ``name.methods``."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Floats, Ints
from shapesight.match.correlation import Pattern, correlate
from shapesight.measure.pose import standard_chips


def fit_correlation(examples: Outlines, labels: Ints, upright: bool) -> Callable[[Outlines], Floats]:
    return partial(_dissimilarities, _patterns(examples, upright), labels, upright)


def _patterns(outlines: Outlines, upright: bool) -> list[Pattern]:
    # The faint dot keeps a hair too thin for the chip from being no pattern at all.
    chips = standard_chips(outlines, upright=upright)
    chips[:, 15:17, 15:17] += 1e-6
    return [Pattern.from_image(chip, points=64) for chip in chips]


def _dissimilarities(examples: list[Pattern], labels: Ints, upright: bool, outlines: Outlines) -> Floats:
    costs = np.full((len(outlines), labels.max() + 1), np.inf)
    for row, pattern in zip(costs, _patterns(outlines, upright), strict=True):
        results = (correlate(pattern, example, mirror=not upright, upright=upright) for example in examples)
        np.minimum.at(row, labels, [result.dissimilarity for result in results])
    return costs
