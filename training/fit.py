"""Fit the default scorer to drawn scenes and write it into the package.

Run ``python training/fit.py`` after any change to the proposers or the features; it takes 15 minutes.
With ``--network`` it first fits the flow vectors' network again, which needs PyTorch and takes 20 more.
"""

import argparse
from functools import partial

import numpy as np
from scenes import draw_scene, pyramid_of

from shapesight.core.pool import imap
from shapesight.core.runs import areas, group_runs, row_runs
from shapesight.detect.candidates import Candidates
from shapesight.detect.overlaps import find_overlaps
from shapesight.detect.propose.proposers import SOURCES
from shapesight.detect.score.context import context_features
from shapesight.detect.score.features import as_rows, cheap_features, full_features
from shapesight.detect.score.scorer import (
    FITTED,
    GATE,
    WORTH_KEEPING,
    DefaultScorer,
    default_scorer,
    predict,
    with_context_columns,
)
from shapesight.engine.processes import process_map
from shapesight.learn.trees import BoostedTrees, Boosting
from shapesight.learn.unet import UNet

# The trees must meet the network as it is on scenes that it has not seen.
GATE_SCENES, SCENES, NETWORK_SCENES = range(325), range(1000, 3145), range(10_000, 12_600)


def labelled_candidates(seed, network, gate=None):
    """A scene's candidates, with ``rows``, a ``weight``, and how ``exact`` and ``real`` each is."""
    image, labels = draw_scene(seed)
    pyramid, parts = pyramid_of(image), []
    for tile in (tile for level in pyramid.levels for tile in pyramid.tiles(level)):
        maps = tile.maps(network)
        found = tile.gather(maps, range(len(SOURCES)))
        rows = as_rows(cheap_features(maps, found))
        if gate is not None:
            found = found.take(predict(gate, rows) > GATE)
            full = full_features(maps, found)
            found, rows = with_context_columns(found, full, np.zeros(len(found))), as_rows(full.features)
        parts.append(found.with_columns(rows=rows))
    found = Candidates.concat(parts)
    runs = group_runs(*row_runs(labels))[0]
    labelled = Candidates(runs, {"level": np.zeros(len(runs), np.int8)})
    pairs = find_overlaps(found, labelled)
    # A small or blurred object has no candidate that fits it well; its best one is still right.
    best, exact, real = np.zeros(len(labelled)), np.zeros(len(found)), np.zeros(len(found))
    np.maximum.at(best, pairs.other, pairs.iou)
    np.maximum.at(exact, pairs.one, (pairs.iou - best.clip(0.62, 0.9)[pairs.other] + 0.3) / 0.26)
    np.maximum.at(real, pairs.one, (pairs.iou - 0.42) / 0.16)
    # A crowd of a hundred must not outvote a hundred pictures of one object each.
    weight = np.full(len(found), (np.count_nonzero(areas(runs) > 10) / 8 + 1) ** -0.5)
    return found.with_columns(exact=exact.clip(0, 1), real=real.clip(0, 1), weight=weight)


def fit(rows, found, keep, boosting, target="exact"):
    """Fit to labels drawn by the target. ``keep`` thins out the rows, and weights make up for it."""
    rng = np.random.default_rng(0)
    merit, weight = (np.concatenate([each[name] for each in found]) for name in (target, "weight"))
    keep = keep(merit) * np.minimum(2 * weight, 1)
    used = rng.random(len(merit)) < keep
    right = rng.random(used.sum()) < merit[used]
    return BoostedTrees.fit(np.concatenate(rows)[used], right, (weight / keep)[used], boosting)


def fit_gate(found):
    rows = [each["rows"] for each in found]
    return fit(rows, found, lambda merit: np.where(merit > 0, 1, 0.25), Boosting(50, 5, 0.2, least_leaf=100))


def fit_first(found):
    boosting = Boosting(340, 7, 0.1, feature_share=0.25, least_leaf=60, shrinkage=5)
    return fit([each["rows"] for each in found], found, lambda merit: np.where(merit > 0, 0.8, 0.3), boosting)


def fit_second(found, first):
    found = [each.with_columns(probability=predict(first, each["rows"])) for each in found]
    found = [each.take(each["probability"] > WORTH_KEEPING) for each in found]
    found = [each for each in found if len(each)]
    rows = list(
        imap(lambda each: as_rows(context_features(each, find_overlaps(each), each["probability"])), found)
    )
    boosting = Boosting(260, 6, 0.07, feature_share=0.25, least_leaf=150, shrinkage=10)
    return imap(lambda target: fit(rows, found, np.ones_like, boosting, target), ["exact", "real"])


def fit_flow():
    from flow import crops, fit_network

    # Stored and read back, the weights are rounded as they will be in use.
    return UNet.from_arrays(fit_network(list(process_map(crops, NETWORK_SCENES))).to_arrays())


def main(network):
    gate = fit_gate(list(process_map(partial(labelled_candidates, network=network), GATE_SCENES)))
    found = list(process_map(partial(labelled_candidates, network=network, gate=gate), SCENES))
    first = fit_first(found)
    np.savez_compressed(FITTED, **DefaultScorer(network, gate, first, *fit_second(found, first)).to_arrays())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", action="store_true", help="fit the network too")
    main(fit_flow() if parser.parse_args().network else default_scorer().network)
