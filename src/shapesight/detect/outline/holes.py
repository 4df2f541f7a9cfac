"""Telling a hole from a highlight: a hole has a sharp wall, and a highlight fades."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import rasterise
from shapesight.core.tracing import mask_outlines
from shapesight.core.types import Floats
from shapesight.detect.image.sampling import sample
from shapesight.geometry.pose import as_complex, resample

_POINTS = 32
_WALL = 0.62  # The share of the whole step in brightness that a wall takes at once.


def without_highlights(runs: Ragged, edges: Outlines, planes: Floats) -> Ragged:
    """The objects, with their soft-walled holes filled. ``edges`` are their ``pixel_edges``."""
    rows = np.flatnonzero(np.diff(edges.offsets) > 1)
    if not len(rows):
        return runs
    edges = edges.take(rows)
    areas, owners = edges.ring_areas(), edges.owners
    z = as_complex(resample(mask_outlines(edges).rings, _POINTS))
    normals = 1j * (np.roll(z, 1, axis=1) - np.roll(z, -1, axis=1))
    normals /= np.abs(normals) + 1e-9
    near = 1.5 + 0.03 * np.sqrt(np.bincount(owners, areas))[owners]
    # Going out from a hole's wall is going into the hole.
    far = np.where(areas > 0, 3 * near, 0.45 * np.sqrt(np.abs(areas)))

    def drops(inward: Floats, outward: Floats) -> Floats:
        ends = z - normals * inward[:, None], z + normals * outward[:, None]
        steps = [np.subtract(*(sample(plane[None], end) for end in ends)) for plane in planes]
        return np.linalg.norm(np.median(steps, axis=2), axis=0)

    whole, outer = drops(1.5 * near, far), np.zeros(len(rows))
    np.maximum.at(outer, owners, whole * (areas > 0))
    sharp = drops(near, np.minimum(near, far)) >= _WALL * np.maximum(whole, outer[owners])
    filled = edges.with_rings((areas > 0) | sharp)
    return runs.replaced(rows, rasterise(filled))
