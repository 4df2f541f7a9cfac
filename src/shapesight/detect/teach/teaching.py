"""Teaching a scorer from annotated pictures.

Every choice after the networks themselves is made on predictions of pictures that the network giving them
had not seen, and so is the accuracy to expect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapesight.core.blas import serial_blas
from shapesight.core.errors import InputError
from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.propose.proposers import SOURCES
from shapesight.detect.propose.pyramid import PyramidTile
from shapesight.detect.score.scorer import GATE, default_scorer
from shapesight.detect.teach.cutoff import calibrated
from shapesight.detect.teach.taught import (
    Sieve,
    TaughtScorer,
    clipped_logits,
    first_logits,
    likely,
    taught_maps,
    with_full_features,
)
from shapesight.detect.teach.training_set import AnnotatedPicture, TrainingPicture, prepare_pages, size_range
from shapesight.geometry.boxes import overlapping
from shapesight.learn.accuracy import Accuracy
from shapesight.learn.logistic import sigmoid
from shapesight.learn.mlp import MLPEnsemble
from shapesight.learn.trees import BoostedTrees, Boosting

STEPS = 5
MOST_NAMES = 200

_FOLDS, _MEMBERS = 4, 2
_GOOD = 0.6  # The overlap with a true box from which a candidate counts as a good one.
_AFFORDABLE = 30_000  # Rows that the default gate may add.
_STUBBORN = 25.0  # How many objects it takes to move the mixing weights.


@dataclass(frozen=True, eq=False)
class TeachingResult:
    """A taught scorer, and how it did on the pictures that each network was not shown.

    Attributes
    ----------
    pictures, objects
        How many were used.
    ceiling
        The share of the objects that were among the candidates.
    """

    scorer: TaughtScorer
    pictures: int
    objects: int
    ceiling: float
    accuracy: Accuracy


def learn_scorer(
    sources: Sequence[AnnotatedPicture], advance: Callable[[], None] = lambda: None
) -> TeachingResult:
    """Teach from pictures in which every object is annotated. ``advance`` is called ``STEPS`` times."""
    if sum(len(source.annotations.boxes) for source in sources) < 2:
        raise InputError("teaching needs at least 2 annotated objects, and does better with 20 or more")
    names = sorted(
        {
            name
            for source in sources
            if source.annotations.names is not None
            for name in source.annotations.names
        }
    )
    if len(names) > MOST_NAMES:
        raise InputError(f"the annotations have {len(names)} classes, and at most {MOST_NAMES} can be taught")
    base, sieve = default_scorer(), Sieve(tuple(range(len(SOURCES))), *size_range(sources))
    pages = prepare_pages(sources, sieve.levels)
    advance()
    tiles = [(index, tile) for index, page in enumerate(pages) for tile in page.tiles]

    def cheap_features(task: tuple[int, PyramidTile]) -> Candidates:
        index, tile = task
        return _marked(sieve.gather(base, tile, taught_maps(base, tile)), tile, pages, index, names)

    cheap = list(imap(cheap_features, tiles))
    advance()
    narrowed = _narrowed(sieve, cheap)

    def describe(task: tuple[tuple[int, PyramidTile], Candidates]) -> Candidates:
        (_, tile), found = task
        offered = found["sources"] & sum(1 << number for number in narrowed.sources) != 0
        found = found.take(offered & narrowed.passes(found["rows"]))
        return with_full_features(base, taught_maps(base, tile), found).moved(*tile.window[:2])

    found = Candidates.concat(list(imap(describe, zip(tiles, cheap, strict=True))))
    del cheap
    advance()
    with serial_blas():
        networks, found = _cross_fit(found, pages, max(len(names), 1) + 1)
    advance()
    own = [index for index, page in enumerate(pages) if page.first is not None]
    objects = sum(len(pages[index].annotations.boxes) for index in own)
    weights = _weights(first_logits(found), _merit(found["overlap"]), objects)
    survivors = likely(found, weights)
    scorer, accuracy = calibrated(
        TaughtScorer(base, narrowed, networks, weights, tuple(names)),
        [(pages[index], survivors.take(survivors["page"] == index)) for index in own],
    )
    advance()
    reached = found["object"][np.isin(found["page"], own) & (found["overlap"] >= 0.5)]
    return TeachingResult(scorer, len(own), objects, len(np.unique(reached)) / max(objects, 1), accuracy)


def _marked(
    found: Candidates, tile: PyramidTile, pages: list[TrainingPicture], index: int, names: list[str]
) -> Candidates:
    """Add the ``page``, the best ``overlap`` with a true box, that ``object`` and its ``class``."""
    annotations, bounds = pages[index].annotations, found.moved(*tile.window[:2]).boxes().astype(float)
    rows, boxes, overlaps = overlapping(bounds, annotations.boxes, 0.2)
    overlap, nearest, order = (
        np.zeros(len(found)),
        np.full(len(found), -1),
        np.argsort(overlaps, kind="stable"),
    )
    overlap[rows[order]], nearest[rows[order]] = overlaps[order], boxes[order]
    classes = (
        np.zeros(len(annotations.boxes), int)
        if annotations.names is None
        else np.searchsorted(names, annotations.names)
    )
    columns = {"page": np.full(len(found), index), "overlap": overlap, "object": nearest + (index << 32)}
    found = found.with_columns(**columns, **{"class": np.append(classes + 1, 0)[nearest]})
    return found.take(~annotations.ignored(bounds) | (overlap >= 0.5))


def _narrowed(sieve: Sieve, cheap: list[Candidates]) -> Sieve:
    """Drop the proposers that rarely offer a good candidate, and fit the gate."""
    rows, overlap, objects, sources = (
        np.concatenate([each[name] for each in cheap]) for name in ("rows", "overlap", "object", "sources")
    )
    good = overlap >= _GOOD
    if len(np.unique(objects[good])) < 2:
        raise InputError(
            "nothing in the pictures fits the annotated boxes; check that they are the right ones"
        )
    numbers, owners = np.unique(objects[good], return_inverse=True)
    offers = np.array([np.bincount(owners, sources[good] >> source & 1) > 0 for source in sieve.sources])
    kept = offers.mean(axis=1) >= 0.25
    # One picture may stand for a kind of its own, such as dark objects among pictures of bright ones.
    for page in np.unique(numbers >> 32):
        own = offers[:, numbers >> 32 == page]
        kept |= (own.mean(axis=1) >= 0.7) & (own.shape[1] >= 5)
    while (missed := ~offers[kept].any(axis=0)).mean() > 0.004:
        kept[offers[:, missed].sum(axis=1).argmax()] = True
    sieve = replace(sieve, sources=tuple(np.flatnonzero(kept).tolist()))
    if (~good).sum() < 1000:
        return sieve
    share = min(1, 60_000 / len(good))
    used = good | (np.random.default_rng(0).random(len(good)) < share)
    boosting = Boosting(40, 4, 0.15, feature_share=0.5, least_leaf=60, shrinkage=20)
    gate = BoostedTrees.fit(rows[used], good[used], np.where(good, 1, 1 / share)[used], boosting)
    logits = gate.logits(rows)
    bar = max(
        np.quantile(logits[good], 0.025), np.quantile(logits, max(0, 1 - 4 * _AFFORDABLE / len(logits)))
    )
    base_bar = max(
        clipped_logits(np.array(GATE)), np.quantile(rows[:, -1], max(0, 1 - _AFFORDABLE / len(logits)))
    )
    return replace(sieve, gate=gate, bars=(float(bar), float(base_bar)))


def _folds(found: Candidates, pages: list[TrainingPicture]) -> Ints:
    """A fold for each candidate: by picture, with classes spread evenly; or by place if they are few."""
    sources = np.array([page.source for page in pages])[found["page"]]
    good = found["overlap"] >= _GOOD
    counts = np.zeros((sources.max() + 1, found["class"].max() + 1))
    np.add.at(counts, (sources[good], found["class"][good]), 1)
    if np.count_nonzero(counts.any(axis=1)) >= _FOLDS:
        places = np.empty(len(counts), int)
        places[np.lexsort((counts.sum(axis=1), counts.argmax(axis=1)))] = np.arange(len(counts))
        return places[sources] % _FOLDS
    corners = found.boxes()[:, :2].sum(axis=1)
    others = sources + corners // (corners.max() // 12 + 1)
    # A resized copy numbers its objects alike, so an object and its copies share a fold.
    return np.where(found["overlap"] > 0, sources + (found["object"] & 0xFFFFFFFF), others) % _FOLDS


def _cross_fit(
    found: Candidates, pages: list[TrainingPicture], class_count: int
) -> tuple[MLPEnsemble, Candidates]:
    """Networks for each fold from the other folds, and every candidate's ``classes`` by those of its own."""
    folds, rows, merit = _folds(found, pages), found["rows"], _merit(found["overlap"])
    # Far misses are many and alike, so only a share of them is used.
    share = min(1, max(3 * merit.sum(), 12_000) / len(found))
    probability = np.where(found["overlap"] > 0.3, 1, share)

    def member(seed: int) -> MLPEnsemble:
        rng = np.random.default_rng(seed)
        classes = np.where(rng.random(len(found)) < merit, found["class"], 0)
        used = (folds != seed % _FOLDS) & (rng.random(len(found)) < probability)
        if len(np.unique(classes[used])) < 2:
            used, classes = np.ones(len(found), bool), np.where(found["overlap"] >= _GOOD, found["class"], 0)
        return MLPEnsemble.fit(rows[used], classes[used], class_count, seed)

    members = list(imap(member, range(_FOLDS * _MEMBERS)))
    classes = np.empty((len(found), class_count), np.float32)
    for fold in range(_FOLDS):
        classes[folds == fold] = MLPEnsemble.join(members[fold::_FOLDS]).probabilities(rows[folds == fold])
    return MLPEnsemble.join(members), found.with_columns(classes=classes)


def _merit(overlap: Floats) -> Floats:
    return (0.5 + (overlap - 0.62) / 0.3).clip(0, 1)


def _weights(logits: Floats, targets: Array, objects: int) -> Floats:
    """Logistic regression, drawn towards even weights. All of an object's rows count as one."""
    rows, prior = np.column_stack([logits, np.ones(len(logits))]), np.array([0.5, 0.5, 0])
    each, pull = objects / max(targets.sum(), 1), np.diag([_STUBBORN] * logits.shape[1] + [_STUBBORN / 6])
    weights = prior.copy()
    for _ in range(20):
        probabilities = sigmoid(rows @ weights)
        slope = each * rows.T @ (probabilities - targets) + pull @ (weights - prior)
        step = np.linalg.solve(each * (rows.T * probabilities * (1 - probabilities)) @ rows + pull, slope)
        weights -= step / max(1, np.abs(step).max())
    return weights
