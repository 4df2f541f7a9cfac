"""Drawn parts with known faults: as silhouettes, as objects on a mask, and as photos."""

import numpy as np
import shapely
from scipy import ndimage
from shapely import affinity, box

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.runs import rasterise
from shapesight.core.shape import Shape
from shapesight.detect.masks.given import outline_runs

SIDE = 120


def disc(radius, x=0, y=0, corners=96):
    turns = 2 * np.pi * np.arange(corners) / corners
    return shapely.Polygon(np.c_[x + radius * np.cos(turns), y + radius * np.sin(turns)])


PARTS = {
    "washer": disc(30) - disc(14),
    "nut": disc(30, corners=6) - disc(13),
    "bolt": box(-40, -8, 30, 8) | box(30, -18, 44, 18),
    "bracket": box(-30, -30, 30, -12) | box(-30, -30, -12, 40),
    "rod": box(-45, -8, 45, 8),
}
CHIPPED = PARTS["washer"] - disc(8, 30, 0)


def placed(part, rng, turn=None):
    """A part at some angle, near the middle of a square."""
    turned = affinity.rotate(part, rng.uniform(0, 360) if turn is None else turn, origin=(0, 0))
    return affinity.translate(turned, *rng.uniform(SIDE / 2 - 1, SIDE / 2 + 1, 2))


def rings_of(polygon):
    pieces = shapely.get_parts(shapely.orient_polygons(polygon))
    return [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(pieces)]


def objects_of(polygons) -> Objects:
    """Polygons as they would be found on a mask."""
    return outline_runs(rasterise(Outlines.from_rings([rings_of(polygon) for polygon in polygons])))


def tray(parts, seed=0) -> Objects:
    rng = np.random.default_rng(seed)
    return objects_of([affinity.translate(placed(part, rng), SIDE * at, 0) for at, part in enumerate(parts)])


def silhouette(polygon) -> Shape:
    return objects_of([polygon]).shape(0)


def photo(part, rng, marks=(), turn=None) -> Shape:
    """A bright part under uneven light, with ``marks``: pairs of a polygon on the part and its tone."""
    turn, shift = rng.uniform(0, 360) if turn is None else turn, rng.uniform(SIDE / 2 - 1, SIDE / 2 + 1, 2)
    y, x = (np.mgrid[: 2 * SIDE, : 2 * SIDE] + 0.5) / 2
    tones, posed = np.full(x.shape, 40.0), []
    for polygon, tone in [(part, 200), *marks]:
        posed.append(affinity.translate(affinity.rotate(polygon, turn, origin=(0, 0)), *shift))
        tones[shapely.contains_xy(posed[-1], x, y)] = tone
    light = rng.uniform(0.7, 1) * (1 + rng.normal(0, 0.001) * (x - SIDE / 2))
    image = ndimage.gaussian_filter(tones * light, 1.4).reshape(SIDE, 2, SIDE, 2).mean(axis=(1, 3))
    image = (image + rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
    return Shape(silhouette(posed[0]).rings, Picture(image))
