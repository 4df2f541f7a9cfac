"""How a whole frame has moved: on a belt, in a current, or because the camera was knocked."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from shapesight.core.types import Floats
from shapesight.relations.nearest import nearest
from shapesight.tracking.motion import FRAME
from shapesight.tracking.sweep import Detections, Links, MotionParameters

FramePairs = Sequence[tuple[Floats, Floats]]
"""The ``x, y, z, frame`` of an earlier and a later frame."""

_VOTERS, _VOTES = 100, 400
_CROWD = 10  # Fewer detections cannot tell a global shift from their own motion.


def usual_step(pairs: FramePairs, drift: Floats) -> float:
    """The median step a frame to the nearest later detection, once ``drift`` is allowed for."""
    return float(np.median(np.linalg.norm(misses(pairs, drift), axis=1))) if pairs else 0.0


def common_step(pairs: FramePairs, spacing: float) -> Floats:
    """The commonest step a frame from any detection to any in the later frame."""
    if not pairs:
        return np.zeros(3)
    steps = []
    for early, late in pairs:
        middle = np.median(early[:, :FRAME], axis=0, keepdims=True)
        voters, votes = (
            frame[nearest(frame[:, :FRAME], middle, count)[1][0], :FRAME].T.copy()
            for frame, count in ((early, _VOTERS), (late, _VOTES))
        )
        steps.append(
            (votes[:, :, None] - voters[:, None]).reshape(3, -1) / (late[0, FRAME] - early[0, FRAME])
        )
    moves = np.hstack(steps)
    x, y, z = np.round(moves * (3 / spacing))
    cells = x + 1e5 * y + 1e10 * z
    used, counts = np.unique(cells, return_counts=True)
    rough = moves[:, cells == used[counts.argmax()]].mean(axis=1)
    return rough + np.median(misses(pairs, rough), axis=0)


def global_shifts(detections: Detections, links: Links, parameters: MotionParameters, first: int) -> Floats:
    """For each detection, how far the global shifts so far have moved its frame. Rows before ``first`` stay.

    A global shift is looked for where a frame's detections were foreseen far worse than those of most frames.
    """
    bounds = np.array(detections.bounds())
    counts = np.diff(bounds)
    foresight = np.where(links.before < 0, 0, np.log1p(links.likelihoods * parameters.room))
    foresight = np.add.reduceat(foresight, bounds[:-1]) / counts
    suspect = (foresight[1:] < 0.6 * np.median(foresight)) & (np.minimum(counts[1:], counts[:-1]) >= _CROWD)
    shifts, drift = np.zeros((len(counts), 3)), parameters.motion.drift
    for index in np.flatnonzero(suspect & (bounds[1:-1] >= first)):
        early, late = (detections.points[start:stop] for start, stop in pairwise(bounds[index : index + 3]))
        step = common_step([(early, late)], parameters.spacing)
        if usual_step([(early, late)], step) < 0.6 * usual_step([(early, late)], drift):
            shifts[index + 1] = (step - drift) * (late[0, FRAME] - early[0, FRAME])
    return shifts.cumsum(axis=0).repeat(counts, axis=0)


def misses(pairs: FramePairs, drift: Floats) -> Floats:
    """The step a frame from where detections would drift to, to the nearest later ones."""
    steps = []
    for early, late in pairs:
        gap = late[0, FRAME] - early[0, FRAME]
        expected = early[:: 1 + len(early) // _VOTES, :FRAME] + gap * drift
        steps.append((late[nearest(late[:, :FRAME], expected, 1)[1][:, 0], :FRAME] - expected) / gap)
    return np.concatenate(steps)
