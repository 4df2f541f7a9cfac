"""Learning a kind of ribbon from pictures and their masks.

Each stage is fitted once for each of three folds, without that fold. So the next stage, and the
cutoff, learn from probabilities as fallible as those of a new picture. The model averages the three fits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.pool import imap
from shapesight.core.types import Array, Bools, Floats
from shapesight.learn.trees import BoostedTrees, Boosting
from shapesight.ribbons.features import PixelFeatures
from shapesight.ribbons.kind import RibbonKind, decide, next_probabilities
from shapesight.ribbons.tiles import halve
from shapesight.ribbons.training_set import FOLDS, TrainingCrop, TrainingSet

_LATER = Boosting(trees=80, depth=5, rate=0.12, feature_share=0.2, least_leaf=40, shrinkage=10)
STAGES = (replace(_LATER, trees=40, rate=0.2), _LATER, _LATER)
"""How the trees of each stage are grown. The first sees every pixel, so it is kept small."""

_ROWS = np.array([20_000, 10_000])  # Of background and of ribbon, for each stage.
_CUTOFFS = (0.03, 0.05, 0.08, 0.12, 0.16, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5)
_LUCK = 0.03  # A gain in F1 that a few pictures can show by chance.
_SLACK = 2  # Pixels by which a found ribbon may miss a drawn one.


@dataclass(frozen=True, eq=False)
class _Trial:
    """A crop as the trees see it. ``classes`` is flat: 1 on ribbons, 0 on background, -1 if unsure."""

    crop: TrainingCrop
    pixels: PixelFeatures
    classes: Array
    probabilities: Floats | None = None


def learn_ribbons(training_set: TrainingSet, name: str, advance: Callable[[], None]) -> RibbonKind:
    """Fit a kind of ribbon. ``advance`` is called after each of the ``STAGES``."""
    trials = list(imap(partial(_start, training_set.feature_halvings), training_set.crops))
    stages = []
    for boosting in STAGES:
        tree_sets = _fit_folds(trials, boosting)
        trials = list(imap(partial(_hold_out, tree_sets), trials))
        stages.append(BoostedTrees.mean(tree_sets))
        advance()
    originals = [trial for trial in trials if trial.crop.original]
    counts = np.array(list(imap(partial(_try_cutoffs, training_set), originals)))
    best = _choose_cutoff(counts, np.concatenate([trial.classes == 1 for trial in originals]).mean())
    expected = pixel_f1(counts[:, best])
    return RibbonKind(
        name, tuple(stages), _CUTOFFS[best], training_set.halvings, training_set.channels, expected
    )


def agreement(found: Bools, true: Bools, slack: int = _SLACK) -> Array:
    """Counts for ``pixel_f1``: found pixels near a true one, all found, true near a found one, all true."""
    from scipy import ndimage

    near_true, near_found = (ndimage.maximum_filter(mask, 2 * slack + 1) for mask in (true, found))
    return np.array([np.count_nonzero(mask) for mask in (found & near_true, found, true & near_found, true)])


def pixel_f1(counts: Sequence[Array] | Array) -> float:
    """The F1 of several pictures' ``agreement``, pooled."""
    right, found, reached, true = np.sum(counts, axis=0)
    precision, recall = right / max(found, 1), reached / max(true, 1)
    return float(2 * precision * recall / max(precision + recall, 1e-12))


def _start(halvings: int, crop: TrainingCrop) -> _Trial:
    from scipy import ndimage

    # A drawn line is often a pixel off, so the pixels beside it are no example of background.
    beside = halve(ndimage.maximum_filter(crop.mask, 3), halvings) > 0.5
    classes = np.where(halve(crop.mask, halvings) >= 0.5, 1, np.where(beside, -1, 0))
    return _Trial(crop, PixelFeatures.of(crop.planes, halvings), classes.astype(np.int8).ravel())


def _hold_out(tree_sets: list[BoostedTrees], trial: _Trial) -> _Trial:
    return replace(
        trial, probabilities=next_probabilities(tree_sets[trial.crop.fold], trial.pixels, trial.probabilities)
    )


def _fit_folds(trials: list[_Trial], boosting: Boosting) -> list[BoostedTrees]:
    rng = np.random.default_rng(0)
    open_places = [trial.pixels.places(trial.probabilities) for trial in trials]
    shown = [trial.classes[places] for trial, places in zip(trials, open_places, strict=True)]
    counts = np.bincount(np.concatenate(shown) + 1, minlength=3)[1:]
    if not counts.all():
        raise InputError(
            "what the masks mark looks no different from the rest; do they belong to these pictures?"
        )
    rates = np.append(np.minimum(_ROWS / np.maximum(counts, 1), 1), 0)
    picks = [
        (trial, places[rng.random(len(places)) < rates[classes]])
        for trial, places, classes in zip(trials, open_places, shown, strict=True)
    ]
    chunks = imap(lambda pick: list(pick[0].pixels.features(pick[0].probabilities, pick[1])), picks)
    rows = np.concatenate([chunk for part in chunks for chunk in part])
    classes = np.concatenate([trial.classes[places] for trial, places in picks])
    folds = np.concatenate([np.full(len(places), trial.crop.fold) for trial, places in picks])

    def fit(fold: int) -> BoostedTrees:
        used = folds != fold
        if len(np.unique(classes[used])) < 2:  # Every ribbon lies in this one fold.
            used[:] = True
        trees = BoostedTrees.fit(rows[used], classes[used], None, boosting)
        return replace(trees, baseline=trees.baseline + np.float32(np.log(rates[0] / rates[1])))

    return list(imap(fit, range(FOLDS)))


def _try_cutoffs(training_set: TrainingSet, trial: _Trial) -> list[Array]:
    assert trial.probabilities is not None
    true, slack = trial.crop.mask, _SLACK >> training_set.early_halvings
    masks = (decide(trial.probabilities, cutoff, 2**training_set.feature_halvings) for cutoff in _CUTOFFS)
    return [agreement(found[: len(true), : true.shape[1]], true, slack) for found in masks]


def _choose_cutoff(counts: Array, cover: float) -> int:
    """The index of a cutoff, given each window's ``agreement`` at each, and the share of ribbon pixels.

    A few pictures can rule out a bad cutoff but cannot rank good ones, and a mask may be incomplete.
    So only a cutoff that does badly on most windows is ruled out. Of the rest, take the nearest to
    twice the logits that a pixel has before anything is known of it.
    """
    scores = np.array([[pixel_f1([row]) for row in window] for window in counts if window[0, -1]])
    regrets = np.median(scores.max(axis=1, keepdims=True) - scores, axis=0)
    allowed = np.flatnonzero(regrets <= regrets.min() + _LUCK)
    return int(allowed[np.abs(np.take(_CUTOFFS, allowed) - 2 * cover / (1 + cover)).argmin()])
