"""Matching line drawings."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Floats
from shapesight.measure.pose import ring_lengths


def inkiness(outlines: Outlines) -> Floats:
    """From 0 for a solid figure to 1 for one made of strokes, by their length over their width."""
    owners = outlines.owners
    area, edge = np.bincount(owners, outlines.ring_areas()), np.bincount(owners, ring_lengths(outlines.rings))
    return np.clip((edge**2 / (4 * area) - 12) / 8, 0, 1)
