"""Ranking names by all that a photo shows, each cue weighted by how well it tells the examples apart."""

from typing import NamedTuple

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.types import Bools, Floats, Ints
from shapesight.match.cues import Descriptors, cue_levels, fuse
from shapesight.name import methods
from shapesight.name.appearance import COLOUR, ELONGATION, RELATIVE_COLOUR
from shapesight.name.features import Features
from shapesight.name.prototypes import CUES, LOOK_CUES, Prototypes, squared_gaps
from shapesight.name.ranking import Ranking
from shapesight.name.weights import learn_weights

_WEIGHTS = np.array([12, 4, 0.7, 0.3, 0.5, 0.5, 0.3, 0.6, 0.4, 3.0])
"""Of the prototypes' cues and then of the outline, until the examples say otherwise."""

_SHARPNESS = 0.5  # The cues overlap, so their sum overstates the evidence.
_NAMES, _PER_NAME = 8, 3  # Outlines are matched with the likest examples of the likeliest names.
_OUTLINE_NOISE = 0.02
_FOLDS, _MOST_HELD_OUT, _BLOCK = 3, 400, 64

# How far a thing may lie from the examples of its kind, unless they show more: in look (squared), in
# elongation, and in the three of colour. A single example leaves more open.
_LIMITS = np.array([0.45, 0.35, 1.0, 0.5, 0.25])
_SINGLE_LIMITS = np.array([0.55, 0.7, 1.0, 0.5, 0.25])
_ALLOWANCES = np.array([1.2, 2, 1.5, 1.5, 1.5])  # Times the gap that nine in ten examples keep to.
_UNSEEN_LOOK_GAP = 0.33  # Without the weights. It leaves the outline more of a say.


class _Shortlist(NamedTuple):
    """The likeliest names, as (n, names) arrays: the nearest example, its distance, and every cue's level."""

    examples: Ints
    distances: Floats
    levels: Floats


class PhotoRanker:
    """Learns from the examples that are photos, which must include every name.

    ``described`` are the outlines of all the examples.
    """

    def __init__(self, examples: Features, labels: Ints, described: Descriptors, method: str) -> None:
        rows = np.flatnonzero(examples.photographed)
        self._rows = rows[np.argsort(labels[rows], kind="stable")]
        self._examples, self._labels, self._described = examples, labels, described
        self._prototypes = self._fit(self._rows)
        self._weights = _WEIGHTS.copy()
        self._weights[: len(LOOK_CUES)] *= examples.embeddings is not None
        self._classifier = None
        if self._prototypes.looks is not None and method in methods.LOOK_METHODS:
            looks = self._prototypes.looks[: len(rows)]
            self._classifier = methods.fit_to_looks(method, looks, labels[self._rows])
        self._limits = _SINGLE_LIMITS
        self._learn()

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip((*CUES, "outline"), self._weights.tolist(), strict=True))

    def rank(self, shapes: Descriptors, rows: Ints, objects: Features, ranks: int) -> Ranking:
        """Rank the names for photographed ``objects``, whose outlines are these ``rows`` of ``shapes``."""
        scores = None
        if self._classifier and self._prototypes.whitening and objects.embeddings is not None:
            scores = self._classifier(self._prototypes.whitening(objects.embeddings))
        found = self._shortlist(self._prototypes, self._rows, shapes, rows, objects, scores)
        costs = _SHARPNESS * found.levels @ self._weights
        order = costs if scores is None else np.take_along_axis(scores, self._labels[found.examples], axis=1)
        order = np.argsort(order, axis=1, kind="stable")[:, :ranks]
        gaps = self._gaps(objects, self._labels[found.examples], self._prototypes, self._rows)
        columns = found.examples, costs, found.distances, (gaps / self._limits).max(axis=2)
        ranking = Ranking.empty(len(objects), ranks)
        for ranked, column in zip(ranking, columns, strict=True):
            ranked[:, : order.shape[1]] = np.take_along_axis(column, order, axis=1)
        return ranking

    def _fit(self, rows: Ints) -> Prototypes:
        return Prototypes.fit(self._examples.take(rows), self._labels[rows])

    def _shortlist(
        self,
        prototypes: Prototypes,
        taught: Ints,
        shapes: Descriptors,
        rows: Ints,
        objects: Features,
        scores: Floats | None = None,
    ) -> _Shortlist:
        """``taught`` are the examples that the ``prototypes`` were fitted to."""
        levels, gaps = prototypes.levels(objects)
        if gaps is None:
            gaps = np.nan_to_num(abs(objects.tones[:, None] - self._examples.tones[taught])).sum(axis=2)
        scores = levels @ self._weights[:-1] if scores is None else scores
        names = np.argsort(scores, axis=1, kind="stable")[:, :_NAMES]
        # Sorted by name and then by gap, each name's likest examples follow its start.
        likest = np.argsort(self._labels[taught] + gaps / (gaps.max() + 1), axis=1, kind="stable")
        places = prototypes.starts[names, None] + np.arange(_PER_NAME)
        exists = places < np.r_[prototypes.starts[1:], len(taught)][names, None]
        at = np.arange(len(objects))[:, None, None]
        examples = taught[likest[at, np.where(exists, places, 0)]]
        pairs = np.c_[np.broadcast_to(rows[at], exists.shape)[exists], examples[exists]]
        distances = np.full(exists.shape, np.inf)
        distances[exists] = fuse(cue_levels(shapes, self._described, pairs))
        nearest = np.take_along_axis(examples, distances.argmin(axis=2, keepdims=True), axis=2)[..., 0]
        least = distances.min(axis=2)
        return _Shortlist(
            nearest, least, np.dstack([levels[at[..., 0], names], np.log1p(least / _OUTLINE_NOISE)])
        )

    def _learn(self) -> None:
        """Cross-validation: each example is named by the others, for the weights and the limits."""
        labels, starts = self._labels[self._rows], self._prototypes.starts
        has_fellows = np.bincount(labels)[labels] > 1
        folds = np.where(has_fellows, (np.arange(len(labels)) - starts[labels]) % _FOLDS, -1)
        tasks = []
        for fold in np.unique(folds[has_fellows]):
            taught, held = self._rows[folds != fold], self._rows[folds == fold]
            held, prototypes = held[:: -(-len(held) // _MOST_HELD_OUT)], self._fit(taught)
            tasks += [(prototypes, taught, held[at : at + _BLOCK]) for at in range(0, len(held), _BLOCK)]
        if not tasks:
            return

        def held_out(task: tuple[Prototypes, Ints, Ints]) -> tuple[Floats, Bools, Floats]:
            prototypes, taught, rows = task
            objects, own = self._examples.take(rows), self._labels[rows, None]
            found = self._shortlist(prototypes, taught, self._described, rows, objects)
            gaps = self._gaps(objects, own, prototypes, taught)[:, 0]
            return found.levels, self._labels[found.examples] == own, gaps

        levels, alike, gaps = map(np.concatenate, zip(*imap(held_out, tasks), strict=True))
        levels -= levels.min(axis=(0, 1))
        self._weights = learn_weights(levels, alike, self._weights, _SHARPNESS)
        self._limits = np.maximum(_LIMITS, _ALLOWANCES * np.quantile(gaps, 0.9, axis=0))

    def _gaps(self, objects: Features, names: Ints, prototypes: Prototypes, taught: Ints) -> Floats:
        """The gaps of ``_LIMITS`` to each of the (n, k) names, along a last axis.

        Another light changes the colour itself, and another background the colour against it. Only
        what neither explains counts.
        """
        assert objects.traits is not None
        apart = abs(objects.traits[:, None] - prototypes.traits[names])
        colour = np.fmin(apart[..., COLOUR], apart[..., RELATIVE_COLOUR])
        look = np.full(names.shape, _UNSEEN_LOOK_GAP)
        if objects.embeddings is not None and self._examples.embeddings is not None:
            gaps = squared_gaps(objects.embeddings, self._examples.embeddings[taught])
            look = np.take_along_axis(np.minimum.reduceat(gaps, prototypes.starts, axis=1), names, axis=1)
        return np.nan_to_num(np.dstack([look, apart[..., ELONGATION], colour]))
