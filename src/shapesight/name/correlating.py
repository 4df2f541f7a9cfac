"""Naming by Ray's correlation of silhouettes, as a method like those of ``name.methods``."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Floats, Ints
from shapesight.geometry.pose import standard_chips
from shapesight.match.correlation import Pattern, correlate
from shapesight.match.cues import WEIGHTS, Descriptors
from shapesight.name.search import Index
from shapesight.name.tones import size_and_tone

_SHORTLIST = 10  # A correlation takes as long as fifty elastic matches.


class Correlator:
    """Gives each shape its least dissimilarity to each name; infinity off the shortlist."""

    def __init__(self, examples: Outlines, labels: Ints, upright: bool) -> None:
        self._upright = upright
        self._index = Index(Descriptors.of(examples, upright), size_and_tone(examples), labels, _SHORTLIST)
        self._examples = self._patterns(examples)

    def __call__(self, outlines: Outlines) -> Floats:
        upright, labels = self._upright, self._index.labels
        shortlists, _ = self._index.search(
            Descriptors.of(outlines, upright), size_and_tone(outlines), WEIGHTS
        )
        costs = np.full((len(outlines), labels.max() + 1), np.inf)
        for row, pattern, shortlist in zip(costs, self._patterns(outlines), shortlists, strict=True):
            results = (
                correlate(pattern, self._examples[at], mirror=not upright, upright=upright)
                for at in shortlist
            )
            np.minimum.at(row, labels[shortlist], [result.dissimilarity for result in results])
        return costs

    def _patterns(self, outlines: Outlines) -> list[Pattern]:
        chips = standard_chips(outlines, upright=self._upright)
        chips[:, 15, 8::16] += 1e-6  # A hair too thin for the chip must still be a pattern.
        return [Pattern.from_image(chip, points=64) for chip in chips]
