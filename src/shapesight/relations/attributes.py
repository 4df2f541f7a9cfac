"""The attributes of ordered pairs of parts. None changes when the scene is enlarged or brightened."""

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.types import Array, Floats, Ints
from shapesight.relations.borders import Borders
from shapesight.relations.surfaces import Surfaces

_MOST_PAIRS = 4_000_000  # Past this, the mean distance is taken over a sample.


def flat_attributes(objects: Objects, centres: Floats, borders: Borders, edges: Ints) -> dict[str, Array]:
    """The attributes that need no depth. Those of intensity are left out if the objects have none."""
    steps = centres[edges[:, 1]] - centres[edges[:, 0]]
    angles = np.degrees(np.arctan2(-steps[:, 1], steps[:, 0])) % 360
    pairs, shared = borders.shared()
    shared = _look_up(np.sort(edges, axis=1), pairs, shared)
    columns = {
        "distance": _distances(centres, edges),
        "angle": angles,
        "turn": _turns(edges[:, 0], angles),
        "area": _relative(objects["area"], edges),
        "span": _relative(objects["feret_max"], edges),
        "border": shared / borders.totals()[edges[:, 0]],
    }
    if "intensity_mean" in objects.columns:
        columns["intensity"] = _relative(objects["intensity_mean"], edges)
        columns["intensity_variance"] = _relative(objects["intensity_std"] ** 2, edges)
    return columns


def surface_attributes(surfaces: Surfaces, edges: Ints) -> dict[str, Array]:
    """The attributes that need a range image."""
    steps = surfaces.centres[edges[:, 1]] - surfaces.centres[edges[:, 0]]
    return {
        "distance_3d": _distances(surfaces.centres, edges),
        "elevation": np.degrees(np.arctan2(-steps[:, 2], np.hypot(steps[:, 0], steps[:, 1]))),
        "area_3d": _relative(surfaces.area, edges),
        "span_3d": _relative(surfaces.span, edges),
        "border_3d": _look_up(edges, surfaces.pairs, surfaces.shared) / surfaces.border[edges[:, 0]],
        "depth": _relative(surfaces.centres[:, 2], edges),
        "depth_variance": _relative(surfaces.depth_variance, edges),
    }


def angles_between(first: Floats, second: Floats) -> Floats:
    """From one (..., 3) vector to another, from -180 to 180 degrees, positive anticlockwise on screen."""
    cross = np.cross(first, second)
    size = np.degrees(np.arctan2(np.linalg.norm(cross, axis=-1), (first * second).sum(axis=-1)))
    return np.where(cross[..., 2] > 0, -size, size)


def mean_distance(centres: Floats) -> float:
    """The mean over all pairs, never held at once. From 2,000 points on it is estimated, to about 0.1 %."""
    centres = centres[np.isfinite(centres).all(axis=1)]
    count = len(centres)
    if count < 2:
        return np.nan
    axes = np.ascontiguousarray(centres[np.random.default_rng(0).permutation(count)].T)
    shifts = range(1, min(count, _MOST_PAIRS // count + 2))
    return float(np.mean([np.linalg.norm(axes - np.roll(axes, shift, 1), axis=0).mean() for shift in shifts]))


def _distances(centres: Floats, edges: Ints) -> Floats:
    return np.linalg.norm(centres[edges[:, 1]] - centres[edges[:, 0]], axis=1) / (
        mean_distance(centres) or np.nan
    )


def _relative(values: Floats, edges: Ints) -> Floats:
    """``(own - other) / own``: 0 if they are equal, and otherwise undefined if its own is 0."""
    own, other = values[edges[:, 0]], values[edges[:, 1]]
    return np.where(own == other, 0.0, (own - other) / np.where(own == 0, np.nan, own))


def _turns(sources: Ints, angles: Floats) -> Floats:
    """The angle from each edge to the next one anticlockwise round its source."""
    order = np.lexsort((angles, sources))
    first = np.flatnonzero(np.diff(sources[order], prepend=-1))
    following = np.roll(angles[order], -1)
    following[np.roll(first, -1) - 1] = angles[order[first]] + 360
    turns = np.empty(len(angles))
    turns[order] = following - angles[order]
    return turns


def _look_up(edges: Ints, pairs: Ints, values: Floats) -> Floats:
    """The value of each edge among sorted pairs, or 0."""
    wanted, keys = (rows @ [1 << 32, 1] for rows in (edges, pairs))
    places = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[places] == wanted, np.append(values, 0)[places], 0.0)
