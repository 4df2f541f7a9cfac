"""Speckle grows with brightness, so in it a pixel is as likely object as background well below halfway."""

import numpy as np

from shapesight.core.types import Ints
from shapesight.detect.image.tiles import meeting_any
from shapesight.detect.threshold.first_pass import FirstPass

_LOWER = 0.45  # For exponential speckle and a contrast of 8, both are equally likely at 0.2 of the way.
_SIDE, _CLEARANCE = 16, 4
_BLOCKS, _FEWEST = 10, 20  # Along each side of the picture; and in all.


def lowered(height: float, first: FirstPass, objects: Ints) -> float:
    """Where outlines run in this picture, if elsewhere they run at ``height``; see ``Scorer``."""
    return height * (1 - _LOWER * _speckle(first, objects)) if len(objects) else height


def is_speckled(first: FirstPass) -> bool:
    """Whether the picture is grey and full of bright speckle, as radar, sonar and ultrasound are."""
    grey, nowhere = len(first.tone.background) == 1, np.full((1, 4), -_SIDE)
    return grey and first.tone.lean > 0 and _speckle(first, nowhere) > 0.5


def _speckle(first: FirstPass, objects: Ints) -> float:
    """From 0 to 1: strong noise with a long tail on the objects' side, between their boxes."""
    x, y = (np.unique(np.linspace(0, side - _SIDE, _BLOCKS).astype(int)) for side in first.planes.size(0))
    corners = np.reshape(np.meshgrid(x[x >= 0], y[y >= 0]), (2, -1)).T
    boxes = np.hstack([corners, corners + _SIDE]).clip(0, np.tile(first.planes.size(0), 2))
    boxes = boxes[~meeting_any(boxes + _CLEARANCE * np.array([-1, -1, 1, 1]), objects)]
    blocks = np.array([first.planes.sampled(box, 1)[0].ravel() for box in boxes.tolist()], float, ndmin=2)
    blocks = blocks[~np.isnan(blocks).any(axis=1)]
    if len(blocks) < _FEWEST:
        return 0.0
    blocks -= blocks.mean(axis=1, keepdims=True)
    deviations = blocks.std(axis=1)
    quiet = deviations <= np.quantile(deviations, 0.7)  # The others may hold land, or an unseen object.
    skewness = np.median((blocks[quiet] ** 3).mean(axis=1) / (deviations[quiet] ** 3 + 1e-12))
    skewed = np.interp(skewness * np.sign(first.tone.lean), [0.13, 0.3], [0, 1])
    return float(skewed * np.interp(np.median(deviations[quiet]), [0.01, 0.022], [0, 1]))
