"""Linking a stretch of frames, one frame at a time, forwards or backwards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.tracking.motion import AGE, STATE_SIZE, Motion, follow, gates, link_densities
from shapesight.tracking.pairing import assign, candidates

# The standing of a sighting on one side in time: alone, part of a track, or not yet put to the test.
ALONE, LINKED, UNTRIED = range(3)

NO_STATES = np.empty((0, STATE_SIZE))


@dataclass(frozen=True)
class Detections:
    """``points`` has ``x, y, frame``, ordered by frame. ``looks`` has any measures of size and shape."""

    points: Floats
    looks: Floats

    @classmethod
    def concat(cls, parts: Sequence["Detections"]) -> "Detections":
        return cls(
            np.concatenate([part.points for part in parts]), np.concatenate([part.looks for part in parts])
        )

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Array | slice) -> "Detections":
        return Detections(self.points[rows], self.looks[rows])

    @property
    def frames(self) -> Floats:
        return self.points[:, 2]

    def bounds(self) -> list[int]:
        """The row at which each frame starts, and the end of the last."""
        return np.flatnonzero(np.diff(self.frames, prepend=-np.inf, append=np.inf)).tolist()

    def reversed(self) -> "Detections":
        return Detections(self.points[::-1] * [1, 1, -1], self.looks[::-1])


@dataclass(frozen=True)
class MotionParameters:
    """All that is estimated about the objects.

    Attributes
    ----------
    spacing
        The side of a square that holds one sighting of a frame, on average.
    onward : (standings, gaps) array
        The odds that a track is next seen ``gap + 1`` frames on, rather than later or never.
    fresh : (standings,) array
        The density of sightings that start a track, by their standing when followed backwards.
    changes, spreads : (looks,) arrays
        The usual difference in each look along a track, and between strangers.
    limit
        The longest step allowed.
    """

    motion: Motion
    spacing: float
    onward: Floats
    fresh: Floats
    changes: Floats
    spreads: Floats
    limit: float

    @property
    def reach(self) -> float:
        """How far from its prediction a track is looked for, at least. Surprises land that far."""
        return 0.6 * self.spacing if self.limit == np.inf else min(self.limit, 2 * self.spacing)


class Links(NamedTuple):
    """For each sighting: the row before it on its track or -1, its state, and how well it was foreseen."""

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
    sightings: Detections, habits: MotionParameters, tails: Floats | None = None, carried: Floats = NO_STATES
) -> Links:
    """Give each frame's sightings to the open tracks.

    The first rows end tracks from earlier, and have the states ``carried``. ``tails`` is what
    ``look_ahead`` gave; without it, each sighting is judged by its position and looks alone.
    """
    points, motion, frames = sightings.points, habits.motion, sightings.frames
    links = Links.empty(len(points))
    links.states[: len(carried)] = carried
    young = UNTRIED if tails is None else ALONE
    if tails is None:
        tails = np.empty_like(links.states)
        follow(points, links.before, tails, links.likelihoods, (0, len(points)), motion.reversed())
    fresh = habits.fresh[np.where(tails[:, AGE] > 0, LINKED, np.where(frames < frames[-1], young, UNTRIED))]
    heads = np.arange(len(carried))
    for start, stop in pairwise(bound for bound in sightings.bounds() if bound >= len(carried)):
        heads = heads[frames[heads] >= frames[start] - habits.onward.shape[1]]
        circles = gates(points, links.states, heads, frames[start], habits.reach, motion)
        rows, columns = candidates(circles, points[start:stop])
        earlier, later = heads[rows], columns + start
        odds = link_densities(points, links.states, tails, (earlier, later), habits.limit, motion)
        seen = frames[heads]
        standing = np.where(links.states[heads, AGE] > 0, LINKED, np.where(seen > frames[0], young, UNTRIED))
        odds *= habits.onward[standing, (frames[start] - 1 - seen).astype(np.int64)][rows] / fresh[later]
        if len(habits.changes):
            odds *= likeness(sightings.looks[later] - sightings.looks[earlier], habits)
        if habits.limit < np.inf:  # Within a user's limit, a track that ends joins one that starts next.
            ends = (standing != ALONE) & (seen == frames[start] - 1)
            odds += ends[rows] & (tails[later, AGE] > 0) & (odds > 0)
        winners = assign(rows, columns, np.log(np.maximum(odds, 0.5)), (len(heads), stop - start))
        links.before[start:stop] = np.append(heads, -1)[winners]
        follow(points, *links, (start, stop), motion)
        waiting = np.ones(len(heads) + 1, bool)
        waiting[winners] = False
        heads = np.concatenate([heads[waiting[:-1]], np.arange(start, stop)])
    return links


def look_ahead(sightings: Detections, habits: MotionParameters, links: Links) -> Floats:
    """Link backwards in time, with ``links`` as the evidence ahead. Gives the tails for a new sweep."""
    habits = replace(habits, motion=habits.motion.reversed())
    backward = sweep(sightings.reversed(), habits, links.states[::-1].copy())
    return backward.states[::-1].copy()


def likeness(differences: Floats, habits: MotionParameters) -> Floats:
    """How much likelier these differences in looks are along a track than between strangers."""

    def density(scale: Floats) -> Floats:
        return 1 / (scale * (1 + (differences / scale) ** 2 / 3) ** 2)

    ratios = np.nan_to_num(density(habits.changes) / density(habits.spreads), nan=1.0)
    return 0.98 * ratios.prod(axis=1) + 0.02  # Now and then an outline is wrong.
