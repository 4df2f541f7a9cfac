"""Linking a stretch of frames, one frame at a time, forwards or backwards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.tracking.motion import (
    AGE,
    ALONE,
    FRAME,
    LINKED,
    STATE_SIZE,
    UNTRIED,
    Evidence,
    Motion,
    advance,
    follow,
    gates,
    link_gains,
)
from shapesight.tracking.pairing import assign, candidates

NO_STATES = np.empty((0, STATE_SIZE))


@dataclass(frozen=True)
class Detections:
    """``points`` has ``x, y, z, frame``, ordered by frame. ``features`` has any sizes and shapes."""

    points: Floats
    features: Floats

    @classmethod
    def concat(cls, parts: Sequence["Detections"]) -> "Detections":
        return cls(
            np.concatenate([part.points for part in parts]), np.concatenate([part.features for part in parts])
        )

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Array | slice) -> "Detections":
        return Detections(self.points[rows], self.features[rows])

    @property
    def frames(self) -> Floats:
        return self.points[:, FRAME]

    def bounds(self) -> list[int]:
        """The row at which each frame starts, and the end of the last."""
        return np.flatnonzero(np.diff(self.frames, prepend=-np.inf, append=np.inf)).tolist()

    def reversed(self) -> "Detections":
        return Detections(self.points[::-1] * [1, 1, 1, -1], self.features[::-1].copy())


@dataclass(frozen=True)
class MotionParameters:
    """All that is estimated about the objects.

    Attributes
    ----------
    spacing
        The side of a square, or a cube, that holds one detection of a frame, on average.
    onward : (standings, gaps) array
        The odds that a track is next seen ``gap + 1`` frames on, rather than later or never.
    fresh : (standings,) array
        The density of detections that start a track, by their standing when followed backwards.
    changes, spreads : (features,) arrays
        The usual difference in each feature along a track, and between strangers.
    limit
        The longest step allowed.
    depth_weight
        What z has been multiplied by; see ``fitting.weigh_depth``.
    """

    motion: Motion
    spacing: float
    onward: Floats
    fresh: Floats
    changes: Floats
    spreads: Floats
    limit: float
    depth_weight: float

    @property
    def room(self) -> float:
        """The area, or the volume, that holds one detection."""
        return self.spacing**self.motion.axes

    @property
    def reach(self) -> float:
        """How far from its prediction a track is looked for, at least. Surprises land that far."""
        return 0.6 * self.spacing if self.limit == np.inf else min(self.limit, 2 * self.spacing)


class Links(NamedTuple):
    """For each detection: the row before it on its track or -1, its state, and how well it was foreseen."""

    before: Ints
    states: Floats
    likelihoods: Floats

    @classmethod
    def empty(cls, count: int) -> "Links":
        return cls(np.full(count, -1), np.empty((count, STATE_SIZE)), np.ones(count))

    @property
    def after(self) -> Ints:
        after = np.full(len(self.before) + 1, -1)
        after[self.before] = np.arange(len(self.before))
        return after[:-1]


def sweep(
    detections: Detections,
    parameters: MotionParameters,
    tails: Floats | None = None,
    carried: Floats = NO_STATES,
) -> Links:
    """Give each frame's detections to the open tracks.

    The first rows end tracks from earlier, and have the states ``carried``. ``tails`` is what
    ``look_ahead`` gave; without it, each detection is judged by its position and features alone.
    """
    points, motion, frames = detections.points, parameters.motion, detections.frames
    links = Links.empty(len(points))
    links.states[: len(carried)] = carried
    young = UNTRIED if tails is None else ALONE
    if tails is None:
        tails = np.empty_like(links.states)
        follow(points, links.before, tails, links.likelihoods, (0, len(points)), motion.reversed())
    standings = np.where(tails[:, AGE] > 0, LINKED, np.where(frames < frames[-1], young, UNTRIED))
    evidence = Evidence(
        tails,
        parameters.fresh[standings],
        young,
        detections.features,
        parameters.onward,
        parameters.changes,
        parameters.spreads,
        parameters.limit,
        parameters.depth_weight,
    )
    bounds = [bound for bound in detections.bounds() if bound >= len(carried)]
    times, longest, reach = (
        np.append(frames, np.inf)[bounds].tolist(),
        parameters.onward.shape[1],
        parameters.reach,
    )
    heads: Ints = np.flatnonzero(frames[: len(carried)] >= times[0] - longest)
    for (start, stop), (frame, following) in zip(pairwise(bounds), pairwise(times), strict=True):
        pairs = candidates(gates(points, links.states, heads, frame, reach, motion), points[start:stop])
        gains = link_gains(points, links.states, heads, pairs, start, evidence, motion)
        winners = assign(*pairs, gains, (len(heads), stop - start))
        heads = advance(points, links, heads, winners, start, following - longest, motion)
    return links


def look_ahead(detections: Detections, parameters: MotionParameters, links: Links) -> Floats:
    """Link backwards in time, with ``links`` as the evidence ahead. Gives the tails for a new sweep."""
    parameters = replace(parameters, motion=parameters.motion.reversed())
    backward = sweep(detections.reversed(), parameters, links.states[::-1].copy())
    return backward.states[::-1].copy()
