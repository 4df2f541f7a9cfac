"""Ranking names by outline. Size and tone only settle near ties, and names that share one shape."""

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.types import Floats, Ints
from shapesight.match.cues import CUES, WEIGHTS, Descriptors, fuse, hole_differences
from shapesight.name.features import Features
from shapesight.name.fit import Limits, Rigid
from shapesight.name.ranking import Ranking
from shapesight.name.search import Index
from shapesight.name.tones import TONE_CUES, tone_gaps
from shapesight.name.weights import learn_weights

_BLOCK = 64
_SHARPNESS = 15.0  # Turns a difference in level into a logit, until the examples say otherwise.
_TONE_WEIGHT = 0.15  # Of size and of tone where the examples have tones: enough to settle a near tie.
_TWIN_WEIGHT = 0.6  # Where they alone tell two names apart.
_TWIN_DISTANCE, _TWIN_HOLES, _TWIN_MISFIT = 0.1, 0.15, 1.5


class OutlineRanker:
    """Matches each example with the others, for the cues' weights, the limits of a fit, and the twins."""

    def __init__(self, examples: Features, labels: Ints, upright: bool, shortlist: int) -> None:
        self.index = Index(Descriptors.of(examples.outlines, upright), examples.tones, labels, shortlist)
        self.rigid = Rigid.of(examples.outlines)
        self.has_tones = bool(np.isfinite(examples.tones).all())
        self.limits = Limits.learn(np.empty(0), np.empty(0), labels[:0], labels.max() + 1)
        self._weights = np.r_[WEIGHTS, [_TONE_WEIGHT * self.has_tones] * len(TONE_CUES)]
        self._twins = np.zeros((len(examples), len(TONE_CUES)), bool)
        if len(examples) > 1:
            self._learn()

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(CUES + TONE_CUES, self._weights.tolist(), strict=True))

    def rank(self, shapes: Descriptors, tones: Floats, ranks: int, scores: Floats | None = None) -> Ranking:
        """With another method's (n, names) ``scores``, those order the names, the lowest first."""
        rows = np.arange(len(shapes))
        wanted = None if scores is None else scores.argmin(axis=1)
        examples, levels = self.index.search(shapes, tones, self._weights, wanted)
        labels, costs = self.index.labels[examples], np.einsum("nkc,c->nk", levels, self._weights)
        first, unlike = costs.argmin(axis=1), levels[..., len(CUES) :]
        twins = self._twins[examples] & self._twins[examples[rows, first], None]
        costs += _TWIN_WEIGHT * (twins * (unlike - unlike[rows, first, None])).sum(axis=2)
        same = labels[:, :, None] == labels[:, None]
        if scores is None:
            # A second example nearly as close speaks for its name; more would favour the largest name.
            votes = (same * np.exp(10 * (costs[:, :, None] - costs[:, None]).clip(max=0))).sum(axis=2)
            order = costs - np.log(votes.clip(max=2)) / 10
        else:
            order = np.take_along_axis(scores, labels, axis=1).astype(float)
        # Between twins in size, the outlines differ by digitising alone, which is no evidence.
        outline = levels[..., : len(CUES)] @ self._weights[: len(CUES)]
        evidence = costs - twins[..., 0] * (outline - outline[rows, first, None])
        ranking = Ranking.empty(len(rows), ranks)
        for rank in range(ranks):
            fellows = same[rows, order.argmin(axis=1)]
            place, left = np.where(fellows, costs, np.inf).argmin(axis=1), np.isfinite(order).any(axis=1)
            ranking.examples[left, rank] = examples[rows, place][left]
            ranking.costs[left, rank] = _SHARPNESS * evidence[rows, place][left]
            ranking.distances[left, rank] = fuse(levels[rows, place, : len(CUES)])[left]
            order[fellows] = np.inf
        return ranking

    def _learn(self) -> None:
        index, rows = self.index, np.arange(len(self.index.labels))
        parts = imap(lambda at: index.neighbours(rows[at : at + _BLOCK], self._weights), rows[::_BLOCK])
        examples, levels = (np.concatenate(part) for part in zip(*parts, strict=True))
        alike, distances = index.labels[examples] == index.labels[:, None], fuse(levels[..., : len(CUES)])
        self._weights = learn_weights(levels, alike, self._weights, _SHARPNESS)

        own, other = np.where(alike, distances, np.inf), np.where(alike, np.inf, distances)
        pairs = np.c_[rows, examples[rows, own.argmin(axis=1)]][alike.any(axis=1)]
        holes = hole_differences(index.descriptors, index.descriptors, pairs)
        nearest, labels = own.min(axis=1)[pairs[:, 0]], index.labels[pairs[:, 0]]
        self.limits = Limits.learn(nearest, holes, labels, index.labels.max() + 1)

        row, place = np.nonzero(other < np.minimum(_TWIN_DISTANCE, own.min(axis=1, keepdims=True) + 0.03))
        self._mark_twins(np.c_[row, examples[row, place]])

    def _mark_twins(self, pairs: Ints) -> None:
        """Among pairs with two names, find those of one shape, such as an M4 and an M6 washer."""
        index = self.index
        pairs = pairs[hole_differences(index.descriptors, index.descriptors, pairs) < _TWIN_HOLES]
        a, b = pairs[self.rigid.misfits(self.rigid, pairs, index.descriptors.upright)[0] < _TWIN_MISFIT].T
        # The two must differ by far more than the examples of either name do among themselves.
        fellows = np.unique(index.labels, return_index=True)[1][index.labels]
        within = np.zeros((index.labels.max() + 1, len(TONE_CUES)))
        np.fmax.at(within, index.labels, tone_gaps(index.tones, index.tones[fellows]))
        least = 0.25 + 5 * np.maximum(within[index.labels[a]], within[index.labels[b]])
        np.logical_or.at(self._twins, a, tone_gaps(index.tones[a], index.tones[b]) > least)
