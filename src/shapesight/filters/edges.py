"""Silhouettes from edges, after "Design of a Photo Interpretation Automaton" (1962).

Take the gradient, threshold it, fill the gaps in the edges, and keep what they enclose.
"""

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.ragged import Ragged
from shapesight.core.runs import boxes, connect, row_runs
from shapesight.core.types import Array, Bools, Floats

INFLUENCE = np.array([[0.1, 0.15, 0.1], [0.15, 0.0, 0.15], [0.1, 0.15, 0.1]])
"""What an edge point lends each neighbour, as a share of the threshold. The paper gives no values."""


def gradient(image: Array) -> tuple[Floats, Floats]:
    """The slopes along x and y in grey levels a pixel, from three-point averages on either side.

    >>> dx, dy = gradient(np.tile([0, 2, 4], (3, 1)))
    >>> dx[1, 1].item(), dy[1, 1].item()
    (2.0, 0.0)
    """
    padded = np.pad(np.asarray(image, np.float32), 1, "edge")
    across, down = padded[:, 2:] - padded[:, :-2], padded[2:] - padded[:-2]
    return (across[:-2] + across[1:-1] + across[2:]) / 6, (down[:, :-2] + down[:, 1:-1] + down[:, 2:]) / 6


def edge_strength(image: Array) -> Floats:
    """The length of the ``gradient``."""
    dx, dy = gradient(image)
    return np.sqrt(dx * dx + dy * dy)


def fill_gaps(strength: Floats, threshold: float | Floats, influence: Floats = INFLUENCE) -> Bools:
    """Edge points: those above the threshold, and those that the influence of such points lifts above it.

    Parameters
    ----------
    strength : (height, width) array
    threshold : float or (height, width) array
    influence : 2-D array with odd sides
        Centred on each point above the threshold, and added in units of the threshold.
    """
    if influence.ndim != 2 or not all(side % 2 for side in influence.shape):
        raise UsageError(f"an influence matrix needs two odd sides, got shape {influence.shape}")
    (height, width), (rows, columns) = strength.shape, influence.shape
    strong = strength > threshold
    padded = np.pad(strong, ((rows // 2,), (columns // 2,))).astype(np.float32)
    needed = np.ones(strength.shape, np.float32)
    for (y, x), share in np.ndenumerate(influence[::-1, ::-1].astype(np.float32)):
        if share:
            needed -= share * padded[y : y + height, x : x + width]
    return strong | (strength > threshold * needed)


def silhouettes(edges: Bools) -> Ragged:
    """The runs of each region that the edges enclose, without the edges themselves.

    Regions are 4-connected, so none leaks through a diagonal edge. One that reaches the border is open.
    """
    shorter = np.array([0, 0, 1], np.int32)  # Runs that met only at a corner then lie apart.
    regions = connect(row_runs(~edges)[0] - shorter)
    regions = Ragged(regions.values + shorter, regions.offsets)
    if not len(regions):
        return regions
    inside = (boxes(regions) != (0, 0, *edges.shape[::-1])).all(axis=1)
    return regions.take(np.flatnonzero(inside))
