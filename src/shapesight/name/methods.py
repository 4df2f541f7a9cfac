"""Naming by the classifiers of ``learn`` and by slit scans, in the place of the default match.

A method is fitted to the examples, with a fixed seed, when a library is made or loaded. The fitted method
pickles, and gives each shape a cost for each name: the lowest wins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.types import Floats, Ints
from shapesight.geometry.columns import measure_outlines
from shapesight.geometry.pose import mirrored, standard_chips
from shapesight.geometry.slits import slit_distances, slit_scans, slit_spectra

SIDE = 32
_SHAPES_AT_A_TIME = 512
_MOST_COPIES, _MOST_SAMPLES = 16, 3000

Costs = Callable[[Outlines], Floats]
"""From n shapes to (n, n_names) costs."""

Method = Callable[[Outlines, Ints, bool], Costs]
"""From the examples, their names numbered from 0, and whether shapes stand upright."""


def properties(outlines: Outlines, upright: bool = False) -> Floats:
    """A vector for each shape that its place and size do not change, nor, unless ``upright``, its turn."""
    return perceptron_inputs(outlines, upright)[:, SIDE**2 :]


def perceptron_inputs(outlines: Outlines, upright: bool = False) -> Floats:
    """The ``SIDE`` squared pixels of each shape's standard chip, then its slit scans and a few ratios."""
    chips = standard_chips(outlines, SIDE, upright=upright)
    scans, size = _even_scans(chips), measure_outlines(outlines)
    scanned = scans[:, : scans.shape[1] // 2 : 2, ::2] if upright else np.sqrt(slit_spectra(scans))
    ratios = [
        size["perimeter"] ** 2 / size["area"],
        size["solidity"],
        size["axis_major"] / size["axis_minor"],
        size["hu_1"],
        size["area"] / (size["length"] * size["width"]),
        size["feret_max"] / np.hypot(size["axis_major"], size["axis_minor"]),
    ]
    logs = np.nan_to_num(np.log(ratios)).clip(-10, 10)
    return np.column_stack([chips.reshape(len(chips), -1), scanned.reshape(len(chips), -1), *(0.3 * logs)])


def _even_scans(chips: Floats) -> Floats:
    """Scans of unit mass, so that a pen's width does not count, whose roots let thin parts be seen."""
    scans = slit_scans(chips)
    return np.sqrt(scans / np.maximum(chips.sum(axis=(1, 2), keepdims=True), 1e-6))


def _sharpened_scans(outlines: Outlines, upright: bool) -> Floats:
    """The scans beside their slopes, which weigh edges."""
    scans = _even_scans(standard_chips(outlines, SIDE, upright=upright))
    return np.concatenate([scans, 2 * np.gradient(scans, axis=2)], axis=2)


@dataclass(frozen=True)
class _Fitted:
    describe: Callable[[Outlines], Floats]
    judge: Callable[[Floats], Floats]
    names: int
    sign: int = 1

    def __call__(self, outlines: Outlines) -> Floats:
        def part(start: int) -> Floats:
            return self.judge(self.describe(outlines.part(start, start + _SHAPES_AT_A_TIME)))

        parts = imap(part, range(0, len(outlines), _SHAPES_AT_A_TIME))
        return self.sign * np.concatenate([np.empty((0, self.names)), *parts])


def _fit_planes(examples: Outlines, labels: Ints, upright: bool, *, bubbles: bool = False) -> Costs:
    describe = partial(properties, upright=upright)
    return _Fitted(describe, _planes(describe(examples), labels, bubbles), labels.max() + 1)


def _planes(vectors: Floats, labels: Ints, bubbles: bool) -> Callable[[Floats], Floats]:
    from shapesight.learn.bubbles import BubblesClassifier
    from shapesight.learn.planes import PlanesClassifier

    classifier = (BubblesClassifier if bubbles else PlanesClassifier)(spare_planes=2000)
    return classifier.fit(vectors, labels).class_distances


def _fit_perceptron(examples: Outlines, labels: Ints, upright: bool) -> Costs:
    """A perceptron learns nothing from one example but that example, so it is shown bent copies too."""
    from shapesight.learn.perceptron import PerceptronClassifier

    describe, rng = partial(perceptron_inputs, upright=upright), np.random.default_rng(0)
    copies = [
        _sheared(examples, upright, rng) for _ in range(min(_MOST_COPIES, _MOST_SAMPLES // len(examples)))
    ]
    inputs = np.concatenate(list(imap(describe, [examples, *copies])))
    classifier = PerceptronClassifier(4000, n_properties=inputs.shape[1] - SIDE**2)
    classifier.fit(inputs, np.resize(labels, len(inputs)))
    return _Fitted(describe, classifier.responses, labels.max() + 1, sign=-1)


def _sheared(outlines: Outlines, upright: bool, rng: np.random.Generator) -> Outlines:
    """Each shape slightly stretched and turned; and, unless ``upright``, all mirrored half of the time."""
    maps = np.eye(2) + rng.uniform(-1, 1, (len(outlines), 2, 2)) * (0.25 if upright else 0.08)
    points = outlines.points
    sheared = outlines.with_points(np.einsum("nij,nj->ni", maps[points.owners], points.values))
    return sheared if upright or rng.random() < 0.5 else mirrored(sheared, np.ones(len(outlines), bool))


def _fit_slits(examples: Outlines, labels: Ints, upright: bool) -> Costs:
    describe = partial(_sharpened_scans, upright=upright)
    return _Fitted(describe, partial(_nearest_scans, describe(examples), labels, upright), labels.max() + 1)


def _nearest_scans(examples: Floats, labels: Ints, upright: bool, scans: Floats) -> Floats:
    distances = slit_distances(scans, examples, upright=upright)
    return np.column_stack([distances[:, labels == label].min(axis=1) for label in range(labels.max() + 1)])


METHODS: dict[str, Method] = {
    "planes": _fit_planes,
    "bubbles": partial(_fit_planes, bubbles=True),
    "perceptron": _fit_perceptron,
    "slits": _fit_slits,
}

LOOK_METHODS = "planes", "bubbles", "perceptron"
"""These take the embeddings of photos in the place of their outlines."""


def fit_to_looks(method: str, looks: Floats, labels: Ints) -> Callable[[Floats], Floats]:
    """One of ``LOOK_METHODS``, fitted to the examples' embeddings. It gives (n, n_names) costs."""
    if method != "perceptron":
        return _planes(looks, labels, method == "bubbles")
    from shapesight.learn.perceptron import PerceptronClassifier

    return partial(_negated, PerceptronClassifier(8000).fit(looks, labels).responses)


def _negated(responses: Callable[[Floats], Floats], looks: Floats) -> Floats:
    return -responses(looks)
