"""The fixed grid of tiles that finding works on. It depends on the picture's size alone."""

from itertools import pairwise

import numpy as np

from shapesight.core.types import Bools, Box, Floats, Ints
from shapesight.geometry.boxes import touching_pairs

TILE = 768


def cuts(length: int) -> Ints:
    """The bounds of equal tiles along one side."""
    count = -(-length // TILE)
    return np.arange(count + 1) * length // count


def tile_boxes(width: int, height: int) -> list[Box]:
    """The tiles in reading order."""
    columns, rows = cuts(width).tolist(), cuts(height).tolist()
    return [(x0, y0, x1, y1) for y0, y1 in pairwise(rows) for x0, x1 in pairwise(columns)]


def widen(box: Box, margin: int, width: int, height: int) -> Box:
    """``box`` with a margin round it, as far as the picture goes."""
    x0, y0, x1, y1 = map(int, box)
    return max(x0 - margin, 0), max(y0 - margin, 0), min(x1 + margin, width), min(y1 + margin, height)


def centred_in(boxes: Floats | Ints, tile: Box) -> Bools:
    """Which of the (n, 4) boxes belong to a tile: each belongs to one."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return np.logical_and.reduce((centres >= tile[:2]) & (centres < tile[2:]), axis=1)


def meeting(boxes: Floats | Ints, box: Box) -> Bools:
    """Which of the (n, 4) boxes overlap ``box``."""
    return np.logical_and.reduce((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2]), axis=1)


def meeting_any(boxes: Ints, others: Ints) -> Bools:
    """Which of the (n, 4) boxes overlap or touch any of the others."""
    return np.bincount(touching_pairs(boxes, others)[0], minlength=len(boxes)) > 0
