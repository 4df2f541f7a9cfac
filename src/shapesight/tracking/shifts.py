"""How a whole frame has moved: on a belt, in a current, or because the camera was knocked."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from shapesight.core.types import Floats
from shapesight.relations.nearest import nearest
from shapesight.tracking.sweep import Detections, Links, MotionParameters

FramePairs = Sequence[tuple[Floats, Floats]]
"""The ``x, y, frame`` of an earlier and a later frame."""

_VOTERS, _VOTES = 100, 400
_CROWD = 10  # Fewer sightings than this cannot tell a jolt from their own motion.


def usual_step(pairs: FramePairs, drift: Floats) -> float:
    """The median step a frame to the nearest later sighting, once ``drift`` is allowed for."""
    return float(np.median(np.hypot(*_misses(pairs, drift).T))) if pairs else 0.0


def common_step(pairs: FramePairs, spacing: float) -> Floats:
    """The commonest step a frame from any sighting to any in the later frame."""
    if not pairs:
        return np.zeros(2)
    steps = []
    for early, late in pairs:
        middle = np.median(early[:, :2], axis=0, keepdims=True)
        voters, votes = (
            frame[nearest(frame[:, :2], middle, count)[1][0]]
            for frame, count in ((early, _VOTERS), (late, _VOTES))
        )
        steps.append((votes[:, None] - voters).reshape(-1, 3))
    moves = np.concatenate(steps)
    moves = moves[:, :2] / moves[:, 2:]
    _, cell, counts = np.unique(
        np.round(moves * 3 / spacing) @ [1, 1e6], return_inverse=True, return_counts=True
    )
    rough = moves[cell == counts.argmax()].mean(axis=0)
    return rough + np.median(_misses(pairs, rough), axis=0)


def jolts(sightings: Detections, links: Links, habits: MotionParameters, first: int) -> Floats:
    """For each sighting, how far the jolts so far have moved its frame. Rows before ``first`` stay.

    A jolt is looked for where a frame's sightings were foreseen far worse than those of most frames.
    """
    bounds = np.array(sightings.bounds())
    counts = np.diff(bounds)
    foresight = np.where(links.before < 0, 0, np.log1p(links.likelihoods * habits.spacing**2))
    foresight = np.add.reduceat(foresight, bounds[:-1]) / counts
    suspect = (foresight[1:] < 0.6 * np.median(foresight)) & (np.minimum(counts[1:], counts[:-1]) >= _CROWD)
    shifts, drift = np.zeros((len(counts), 2)), np.array([habits.motion.drift_x, habits.motion.drift_y])
    for index in np.flatnonzero(suspect & (bounds[1:-1] >= first)):
        early, late = (sightings.points[start:stop] for start, stop in pairwise(bounds[index : index + 3]))
        step = common_step([(early, late)], habits.spacing)
        if usual_step([(early, late)], step) < 0.6 * usual_step([(early, late)], drift):
            shifts[index + 1] = (step - drift) * (late[0, 2] - early[0, 2])
    return shifts.cumsum(axis=0).repeat(counts, axis=0)


def _misses(pairs: FramePairs, drift: Floats) -> Floats:
    misses = []
    for early, late in pairs:
        gap = late[0, 2] - early[0, 2]
        expected = early[:: 1 + len(early) // _VOTES, :2] + gap * drift
        misses.append((late[nearest(late[:, :2], expected, 1)[1][:, 0], :2] - expected) / gap)
    return np.concatenate(misses)
