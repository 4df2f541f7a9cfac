"""The classifiers on irises, in the trial of 1962, and with --data as naming methods."""

import sys
from pathlib import Path

import harness
import numpy as np
import pandas as pd

from shapesight.learn.bubbles import BubblesClassifier
from shapesight.learn.planes import PlanesClassifier
from shapesight.name.library import DEFAULT_METHOD, Library
from shapesight.name.methods import METHODS
from shapesight.pipelines.shapes import read_shape

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import aerial


def name_irises():
    flowers = pd.read_csv(Path(aerial.__file__).parent / "data" / "eswaran" / "iris.csv", index_col=0)
    test, train = ((part.iloc[:, :4], part["species"]) for _, part in flowers.groupby("split"))
    for method in PlanesClassifier, BubblesClassifier:
        for spare in 0, 64:
            scores = [method(spare, seed).fit(*train).score(*test) for seed in range(20)]
            harness.show(f"irises named of 29, {method.__name__}, {spare} spare planes", 29 * np.mean(scores))


def repeat_trial():
    rng = np.random.default_rng(0)
    taught, tested = aerial.draw(rng, 4), aerial.draw(rng, 10)
    for units in 4000, 40_000:
        detected, false_alarms = aerial.trial(taught, tested, units)
        harness.show(f"1962 trial, {units:,} units: detected of 4,500", 100 * detected, "%")
        harness.show(f"1962 trial, {units:,} units: false alarms among 2,700", 100 * false_alarms, "%")


def labelled(paths):
    return [read_shape(path) for path in paths], [path.parent.name for path in paths]


def first_few(folder, count):
    """The first files of each name as examples, and the rest as the test."""
    groups = [sorted(name.iterdir()) for name in sorted(folder.iterdir())]
    parts = slice(count), slice(count, None)
    return [labelled([path for group in groups for path in group[part]]) for part in parts]


def compare_methods(data):
    runs = sorted((data / "omniglot").iterdir())
    trials = {
        "MPEG-7, one example": [first_few(data / "mpeg7", 1)],
        "MPEG-7, ten examples": [first_few(data / "mpeg7", 10)],
        "leaves, three examples": [first_few(data / "leaves", 3)],
        "Omniglot, one example": [
            [labelled(sorted((run / part).glob("*/*"))) for part in ("examples", "test")] for run in runs
        ],
    }
    for label, splits in trials.items():
        for method in DEFAULT_METHOD, *METHODS:
            right = []
            for examples, (shapes, names) in splits:
                library = Library.from_shapes(*examples, upright=label.startswith("Omniglot"), method=method)
                right.extend(library.name(shapes)["name"] == names)
            harness.show(f"{label}: {method}", 100 * np.mean(right), "%")


if __name__ == "__main__":
    data = harness.parser(__doc__, data=True).parse_args().data
    name_irises()
    repeat_trial()
    if data:
        compare_methods(data)
