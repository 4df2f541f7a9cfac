"""Drawn silhouettes of things seen from the air, for the recognition trial of 1962."""

import numpy as np
import shapely
from scipy import ndimage
from shapely import affinity

from shapesight.core.outlines import Outlines
from shapesight.core.shape import Shape
from shapesight.learn.perceptron import PerceptronClassifier
from shapesight.name.methods import SIDE, perceptron_inputs

AIRCRAFT = {  # Half span, sweep, root chord, tip chord, wing's place, engines' places; the length is 2.
    "swept jet": (0.9, 0.55, 0.5, 0.14, 0.25, []),
    "airliner": (1.04, 0.08, 0.32, 0.16, 0.25, [0.27, 0.52]),
    "light aircraft": (1.35, 0.0, 0.4, 0.34, 0.55, []),
    "delta": (0.56, 0.95, 1.1, 0.05, 0.25, []),
}
COUNTS = dict.fromkeys(AIRCRAFT, 60) | {"ship": 60, "building": 90, "tank": 60, "other": 270}


def aircraft(span, sweep, root, tip, place, engines):
    wing = [(place, 0), (place - sweep, span), (place - sweep - tip, span), (place - root, 0)]
    tail = [(-0.68, 0), (-0.8 - sweep / 5, 0.36), (-0.94 - sweep / 5, 0.36), (-0.94, 0)]
    pods = [shapely.box(place - 0.2, at - 0.05, place + 0.17, at + 0.05) for at in engines]
    body = shapely.LineString([(-0.9, 0), (0.9, 0)]).buffer(0.11)
    half = shapely.union_all([shapely.Polygon(wing), *pods, *[shapely.Polygon(tail)] * (root < 1)])
    return shapely.union_all([body, half, affinity.scale(half, 1, -1, origin=(0, 0))])


def ship(rng):
    beam, bow = rng.uniform(0.14, 0.22), rng.uniform(0.35, 0.6)
    side = np.array([(-1, 0.7 * beam), (-0.7, beam), (bow, beam), (0.8, 0.6 * beam), (1, 0.01)])
    return shapely.Polygon([*side, *side[::-1] * (1, -1)])


def building(rng):
    """A rectangle, an L or a T."""
    depth, wing = rng.uniform(0.45, 0.75), rng.uniform(0.5, 0.7)
    left = rng.choice([-0.8, -wing / 2])
    main = shapely.box(-0.8, -depth, 0.8, 0)
    if rng.random() < 0.4:
        return shapely.box(-0.8, -depth, 0.8, depth)
    return main | shapely.box(left, 0, left + wing, rng.uniform(0.5, 0.8))


def other(rng):
    """A pond, a clump of trees, or a piece of road."""
    kind = rng.integers(3)
    if kind == 0:
        turns, waves = np.linspace(0, 2 * np.pi, 60, endpoint=False), np.arange(2, 7)[:, None]
        ripple = rng.uniform(0, 0.45, (5, 1)) / waves * np.cos(waves * turns + rng.uniform(0, 7, (5, 1)))
        return shapely.Polygon((0.75 * (1 + ripple.sum(axis=0)) * [np.cos(turns), np.sin(turns)]).T)
    steps = rng.integers(3, 7)
    heading = rng.normal(0, 1.2 if kind == 1 else 0.7, steps).cumsum()
    walk = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * 1.8 / steps
    if kind == 1:
        return shapely.union_all([shapely.Point(at).buffer(rng.uniform(1.0, 1.7) / steps) for at in walk])
    return shapely.LineString([(0, 0), *walk]).buffer(rng.uniform(0.08, 0.2))


def silhouette(name, rng):
    """One thing, about 30 to 60 pixels long, turned, foreshortened, blurred, noisy and thresholded."""
    makers = {
        "ship": ship,
        "building": building,
        "other": other,
        "tank": lambda _: shapely.Point(0, 0).buffer(0.7),
    }
    figure = aircraft(*AIRCRAFT[name]) if name in AIRCRAFT else makers[name](rng)
    figure = affinity.rotate(figure, rng.uniform(0, 360))
    figure = affinity.scale(figure, *rng.uniform(15, 30) * rng.uniform(0.95, 1.05, 2))
    x0, y0, x1, y1 = figure.bounds
    y, x = np.mgrid[y0 - 3 : y1 + 3, x0 - 3 : x1 + 3]
    grey = ndimage.gaussian_filter(shapely.contains_xy(figure, x, y) + rng.normal(0, 0.25, x.shape), 0.8)
    labels = ndimage.label(grey > 0.5, np.ones((3, 3)))[0]
    return labels == np.bincount(labels.ravel())[1:].argmax() + 1


def draw(rng, share=1.0):
    """The perceptron's inputs and the names for ``share`` times the trial's count of each class."""
    names = np.repeat(list(COUNTS), [round(share * count) for count in COUNTS.values()])
    outlines = Outlines.from_rings([Shape.from_mask(silhouette(name, rng)).rings for name in names])
    return perceptron_inputs(outlines), names


def trial(taught, tested, units=4000):
    """The share of objects given their own class, and the share of other things given any class."""
    inputs, names = taught
    machine = PerceptronClassifier(units, n_properties=inputs.shape[1] - SIDE**2, other="other").fit(
        inputs, names
    )
    right, is_other = machine.predict(tested[0]) == tested[1], tested[1] == "other"
    return right[~is_other].mean(), 1 - right[is_other].mean()
