"""Drawn scenes that no threshold separates: things on a woven, mottled cloth."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from grey import boxes_of, coverage, disc, placed
from scanning import save
from scipy.ndimage import gaussian_filter

from shapesight.geometry.boxes import match_boxes

PITCH = 48
KINDS = {
    "bean": (shapely.affinity.scale(disc(0, 0, 1), 14, 10), (170, 50, 40)),
    "tile": (shapely.box(-11, -11, 11, 11), (40, 70, 170)),
    "coin": (disc(0, 0, 17), (235, 215, 110)),
    "nut": (shapely.Point(0, 0).buffer(16, 1), (30, 30, 35)),
}
MIXED = ["bean", "tile"] * 6


class Scene(NamedTuple):
    image: np.ndarray
    figures: np.ndarray
    names: np.ndarray

    def boxes(self, *names):
        """Of the things with these names, or of all."""
        return shapely.bounds(self.figures)[np.isin(self.names, names or self.names)]

    def clicks(self, *names):
        return self.boxes(*names).reshape(-1, 2, 2).mean(axis=1)


def on_cloth(figures, colours, shape, seed=0):
    rng, (y, x) = np.random.default_rng(seed), np.indices(shape)
    shade = 16 * np.sin(x * 1.1) * np.sin(y * 1.1) + gaussian_filter(rng.normal(0, 200, shape), 5)
    pixels = shade[..., None] + [120, 135, 115] + gaussian_filter(rng.normal(0, 30, (*shape, 3)), (1, 1, 0))
    for figure, colour in zip(figures, colours, strict=True):
        pixels += coverage([figure], shape)[..., None] * (colour - pixels)
    return rng.normal(gaussian_filter(pixels, (0.6, 0.6, 0)), 2).clip(0, 255).astype(np.uint8)


def scene(names, seed=0, columns=4):
    """The things in shuffled rows, each turned and shifted a little."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(names)
    places = (np.column_stack(np.divmod(np.arange(len(names)), columns))[:, ::-1] + 0.6) * PITCH
    figures = [
        placed(KINDS[name][0], *(place + rng.uniform(-4, 4, 2)), rng.uniform(0, 180))
        for name, place in zip(names, places, strict=True)
    ]
    shape = tuple(int(side + 0.6 * PITCH) for side in places.max(axis=0)[::-1])
    return Scene(on_cloth(figures, [KINDS[name][1] for name in names], shape, seed), np.array(figures), names)


def annotate(folder, scenes, *names):
    """Save the scenes, and the boxes of the things with these names. Returns the two paths."""
    rows = []
    for number, each in enumerate(scenes):
        save(folder / "images" / f"{number}.png", each.image)
        rows += [(f"{number}.png", name, *box) for name in names for box in each.boxes(name)]
    table = pd.DataFrame(rows, columns=["image", "class", "x0", "y0", "x1", "y1"])
    table.to_csv(folder / "truth.csv", index=False)
    return folder / "images", folder / "truth.csv"


def matched(objects, boxes, iou=0.7):
    """The objects in the order of the boxes, which they must match one to one."""
    rows = match_boxes(boxes_of(objects), boxes, iou)
    assert (len(objects), np.count_nonzero(rows >= 0)) == (len(boxes), len(boxes))
    return objects[rows]
