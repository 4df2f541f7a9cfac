"""Models of format 1 read their features by position, so those features and their scores are frozen.

``format_1_golden.npz`` holds rows that each learned part was given, with its answers, in release 0.1.0.
"""

from pathlib import Path

import numpy as np
import pytest
from drawn_ribbons import streets
from scipy import ndimage
from scipy.spatial.distance import cdist

from shapesight.core.picture import Picture
from shapesight.core.pool import workers
from shapesight.detect.image.tone import Tone
from shapesight.detect.propose import flow as flow
from shapesight.detect.propose import proposers
from shapesight.detect.propose.pyramid import PyramidTile
from shapesight.detect.score import context, features
from shapesight.detect.score import flow_features as agreement
from shapesight.detect.score.scorer import default_scorer
from shapesight.detect.teach import appearance
from shapesight.io.archive import read_archive
from shapesight.learn.mlp import MLPEnsemble
from shapesight.learn.trees import BoostedTrees
from shapesight.model.file import load_model, save_model
from shapesight.ribbons import features as ribbon_features

MODELS = Path(__file__).parents[1] / "data" / "models"


def busy_tile(planes):
    """Textured blobs, rings and bars, some touching, on a mottled background."""
    rng, (y, x) = np.random.RandomState(5), np.mgrid[:150, :190]  # This generator's stream is frozen.
    image = ndimage.gaussian_filter(rng.normal(0, 0.5, (3, *x.shape)), (0, 5, 5))
    for index in range(16):
        z = (x - rng.uniform(0, 190) + 1j * (y - rng.uniform(0, 150))) * np.exp(1j * rng.uniform(0, 3))
        radius = np.hypot(z.real / rng.uniform(12, 28), z.imag / rng.uniform(9, 16))
        inside = (radius < 1) & (radius >= 0.4 * (index % 5 == 0))
        image[:, inside] = rng.uniform([0.4, -0.3, -0.3], [1, 0.3, 0.3])[:, None]
    image = ndimage.gaussian_filter(image, (0, 0.7, 0.7)) + rng.normal(0, 0.04, image.shape)
    tone = Tone((0.0, 0.02, -0.03)[:planes], 0.6, 0.01, 60.0, 120.0)
    box = 0, 0, 190, 150
    return PyramidTile(0, box, box, (190, 150), image[:planes].astype(np.float32), tone)


def recorded(monkeypatch):
    """For each learned part, a row for each thing that it judged: the features, then the answer."""
    model, calls, found = load_model(MODELS / "format_1.model"), [], {}

    def spy(method):
        def call(self, rows):
            answer = method(self, rows)
            calls.append((id(self), np.column_stack([rows, answer])))
            return answer

        return call

    def keep(label):
        for number, part in enumerate(dict.fromkeys(part for part, _ in calls)):
            found[f"{label}_{number}"] = np.vstack([rows for own, rows in calls if own == part])
        calls.clear()

    monkeypatch.setattr(BoostedTrees, "logits", spy(BoostedTrees.logits))
    monkeypatch.setattr(MLPEnsemble, "probabilities", spy(MLPEnsemble.probabilities))
    with workers(1):
        for label, scorer in ("default", default_scorer()), ("taught", model.scorer):
            chosen = [scorer.choose(scorer.score_tile(busy_tile(planes))) for planes in (1, 3)]
            # The release raised a high-contrast component's score to 0.5; the trees' own is pinned below.
            least = 0.5 * (label == "default")
            rows = [np.c_[each.boxes(), each["score"].clip(least)] for each in chosen]
            found[f"{label}_chosen"] = np.vstack(rows)
            keep(label)
        model.ribbons.mask(Picture(streets(20)[0]))
        keep("ribbons")
    return {
        name: np.nan_to_num(rows.astype(np.float32), posinf=1e30, neginf=-1e30)
        for name, rows in found.items()
    }


def departures(found):
    """The parts with golden rows that are no longer made. Another CPU may round a few candidates away."""
    wrong = []
    with np.load(MODELS / "format_1_golden.npz") as golden:
        for name, rows in golden.items():
            made, tolerance = found.get(name, np.empty((0, 0))), 0.01 * rows.std(axis=0) + 1e-4
            alike = made.shape[1] == rows.shape[1] and len(made)
            if not alike or (cdist(rows / tolerance, made / tolerance, "chebyshev").min(1) < 1).mean() < 0.85:
                wrong.append(name)
    return wrong


def test_features_and_scores_are_those_of_the_release(monkeypatch):
    assert departures(recorded(monkeypatch)) == []


def changed(module, name, change):
    """A corruption that passes a function's result, or a constant, through ``change``."""
    old = getattr(module, name)
    return module, name, (lambda *given: change(old(*given))) if callable(old) else change(old)


def last_two_swapped(named):
    *rest, one, other = named.items()
    return dict([*rest, other, one])


CORRUPTIONS = {
    "two shape features swapped": changed(features, "_shape_features", last_two_swapped),
    "two colour features swapped": changed(features, "_colour_features", last_two_swapped),
    "profiles read further out": changed(features, "_PIXELS", lambda pixels: pixels * np.float32(1.05)),
    "shading scaled": changed(features, "_shading", lambda values: values * 1.1),
    "flow spokes turned": changed(agreement, "_SPOKES", lambda spokes: spokes * np.complex64(1j)),
    "network input scaled": changed(flow, "network_input", lambda planes: planes * np.float32(1.05)),
    "two overlap features swapped": changed(context, "_overlap_features", last_two_swapped),
    "appearance rings widened": changed(appearance, "_RINGS", lambda rings: rings * np.float32(1.05)),
    "proposers reordered": changed(proposers, "SOURCES", lambda sources: sources[::-1]),
    "ribbon curvatures swapped": changed(ribbon_features, "_bends", lambda pair: pair[::-1]),
}


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_corrupted_feature_is_noticed(name, monkeypatch):
    monkeypatch.setattr(*CORRUPTIONS[name])
    assert departures(recorded(monkeypatch))


def keys_of(node):
    if isinstance(node, dict):
        return {key: keys_of(value) for key, value in node.items()}
    return [*map(keys_of, node)] if isinstance(node, list) else None


@pytest.mark.parametrize("part", ["scorer", "ribbons"])
def test_a_part_is_saved_again_under_the_same_keys(part, tmp_path):
    save_model(load_model(MODELS / "format_1.model"), tmp_path / "again.model")
    old, new = (
        read_archive(path)["parts"][part] for path in (MODELS / "format_1.model", tmp_path / "again.model")
    )
    assert keys_of(new) == keys_of(old)
