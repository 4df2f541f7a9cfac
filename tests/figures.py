"""Drawn figures for the tests of matching and naming."""

import numpy as np
import shapely
from PIL import Image
from shapely import LineString, affinity, box

from shapesight.core.shape import Shape


def regular(radius, corners=128):
    turns = np.arange(corners) * 2 * np.pi / corners
    return shapely.Polygon(radius * np.c_[np.cos(turns), np.sin(turns)])


PARTS = {
    "washer": regular(30) - regular(14),
    "nut": regular(30, 6) - regular(13),
    "disc": regular(26),
    "bolt": box(-40, -8, 30, 8) | box(30, -18, 44, 18),
    "bracket": box(-30, -30, 20, -12) | box(-30, -30, -12, 40),
    "rod": box(-45, -8, 45, 8),
}

DIGITS = {
    "0": [(2, 0), (0, 2), (0, 6), (2, 8), (4, 6), (4, 2), (2, 0)],
    "1": [(1, 1), (2, 0), (2, 8)],
    "2": [(0, 1), (2, 0), (4, 1), (4, 3), (0, 8), (5, 8)],
    "3": [(0, 0), (4, 0), (2, 3.5), (4, 5), (4, 7), (2, 8), (0, 7)],
    "4": [(4, 8), (4, 0), (0, 5.5), (5.5, 5.5)],
    "5": [(4, 0), (0, 0), (0, 3), (3, 3), (4.5, 5.5), (3, 8), (0, 8)],
    "6": [(3, 0), (0, 4), (0, 7), (2, 8), (4, 7), (4, 5), (2, 4), (0, 5)],
    "7": [(0, 0), (5, 0), (1.5, 8)],
    "8": [(2, 0), (0.5, 1.5), (4.5, 6), (2, 8), (-0.5, 6), (3.5, 1.5), (2, 0)],
    "9": [(4, 3), (2, 4), (0, 3), (0, 1), (2, 0), (4, 1), (4, 8)],
}


def mask(geometry, angle=0.0, scale=1.0):
    """The pixels of a figure, turned and scaled, with a margin round them."""
    geometry = affinity.scale(affinity.rotate(geometry, angle), scale, scale)
    x0, y0, x1, y1 = geometry.bounds
    y, x = np.mgrid[y0 - 8.3 : y1 + 8, x0 - 8.3 : x1 + 8]
    return shapely.contains_xy(geometry, x, y)


def digitised(geometry, angle=0.0, scale=1.0):
    return Shape.from_mask(mask(geometry, angle, scale))


def exact(geometry):
    """A shape with the polygons' own corners."""
    polygons = shapely.get_parts(shapely.orient_polygons(geometry))
    return Shape(tuple(np.array(ring.coords[:-1]) for ring in shapely.get_rings(polygons)))


def blob(rng, lobes=7):
    """The points of a smooth outline without any symmetry."""
    turns = np.arange(150) * 2 * np.pi / 150
    waves = np.arange(2, lobes + 2)[:, None]
    radii = 40 * np.exp(
        (
            rng.normal(0, 0.35, waves.shape) / waves * np.cos(waves * turns + rng.uniform(0, 7, waves.shape))
        ).sum(axis=0)
    )
    return radii[:, None] * np.c_[np.cos(turns), np.sin(turns)]


def wobbled(points, rng, amount=2.0):
    """The points under a smooth random warp."""
    return points + amount * np.sin(points @ rng.normal(0, 0.03, (2, 2)) + rng.uniform(0, 7, 2))


def written(digit, rng=None, pen=2.0):
    """A digit as a line of ink; with ``rng``, in a slanted and unsteady hand."""
    points = 8.0 * np.array(DIGITS[digit])
    if rng is not None:
        points = (points + rng.normal(0, 1.2, points.shape)) @ (np.eye(2) + rng.normal(0, 0.1, (2, 2)))
    return LineString(points).buffer(pen)


def save_mask(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8) * 255).save(path)
    return path


def save_outline(path, points):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, points, delimiter=",", header="x,y", comments="")
    return path
