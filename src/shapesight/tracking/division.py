"""Telling when one object has become two."""

import numpy as np

from shapesight.core.types import Floats, Ints
from shapesight.tracking.motion import AGE, FRAME, gates
from shapesight.tracking.pairing import candidates
from shapesight.tracking.sweep import Links, MotionParameters


def find_mothers(points: Floats, links: Links, parameters: MotionParameters) -> Ints:
    """For each detection that is one of two daughters, the row of its mother's last; -1 for the rest.

    A division shows as a new track that lasts. It and its sister lie well apart, one on each side
    of the place where a track of the frame before was expected.
    """
    frames, before, after = points[:, FRAME], links.before, links.after
    mothers = np.full(len(points), -1)
    lasting = np.where(after >= 0, (after[after] >= 0) | (frames[after] == frames[-1]), frames == frames[-1])
    born = np.flatnonzero((links.states[:, AGE] == 0) & lasting)
    for frame in np.unique(frames[born]):
        first, start, stop = np.searchsorted(frames, [frame - 1, frame, frame + 1])
        heads = first + np.flatnonzero(links.states[first:start, AGE] > 0)
        expected = gates(points, links.states, heads, frame, 0.0, parameters.motion)
        daughters = born[slice(*np.searchsorted(born, [start, stop]))]
        around = np.column_stack([points[daughters, :FRAME], np.full(len(daughters), parameters.reach)])
        pair, place = candidates(around, expected)
        # The sister lies near the daughter's reflection in the expected place.
        daughter, mother, (centre, gate) = daughters[pair], heads[place], np.hsplit(expected[place], [3])
        reflections = np.hstack([2 * centre - points[daughter, :FRAME], 2 * gate])
        pair, sister = candidates(reflections, points[start:stop])
        daughter, mother, sister = daughter[pair], mother[pair], sister + start
        miss = np.linalg.norm(reflections[pair, :3] - points[sister, :FRAME], axis=1)
        apart = np.linalg.norm(points[daughter, :FRAME] - points[sister, :FRAME], axis=1)
        free = (before[sister] == mother) | ((before[sister] < 0) & (after[mother] < 0))
        fits = free & lasting[sister] & (apart > 2 * miss) & (apart > gate[pair, 0])
        for index in np.flatnonzero(fits)[np.argsort(miss[fits] / apart[fits])]:
            twins = [daughter[index], sister[index]]
            if (mothers[twins] < 0).all() and mother[index] not in mothers[start:stop]:
                mothers[twins] = mother[index]
    return mothers
