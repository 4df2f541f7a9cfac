"""Complexes given by one example, found at any place, rotation and scale."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from shapesight.core.types import Bools, Floats, Ints
from shapesight.geometry.pose import as_points
from shapesight.match.correlation import correlate
from shapesight.relations.example import LEAST_PARTS, Example
from shapesight.relations.parts import Group, Parts
from shapesight.relations.search import Search
from shapesight.relations.significance import log_false_alarms

# The most of the reported copies that clutter may account for. It is set low, since a match gets to choose
# the scale and the misfit that it is judged by.
_FALSE_SHARE = 0.01


@dataclass(frozen=True)
class Layout:
    """A complex that is laid out like an example, or with ``mirror`` like its reflection too."""

    name: str
    example: Example
    mirror: bool

    def find(self, parts: Parts) -> list[Group]:
        """The copies of the example. No part belongs to two, and none is likely to be an accident.

        The score is the weighted share of parts in place, times Ray's correlation of those with the example.
        """
        if len(parts.places) < LEAST_PARTS:
            return []
        hands = [self.example, replace(self.example, places=self.example.places.conj())][: 1 + self.mirror]
        matches = [Search(example, parts).matches() for example in hands]
        hand, members = np.repeat(np.arange(len(hands)), list(map(len, matches))), np.concatenate(matches)

        def log_alarms(hand: Ints, members: Ints, clutter: Bools) -> Floats:
            each = [log_false_alarms(example, parts, members, clutter) for example in hands]
            return np.choose(hand, each).round(6)

        clutter = np.ones(len(parts.places), bool)
        order = np.lexsort((hand, log_alarms(hand, members, clutter)))
        hand, members = hand[order], self._shared_out(members[order], len(parts.places))
        kept = self.example.suffices(members >= 0)
        # Benjamini and Hochberg's rule. The parts of the copies that it refuses are clutter too.
        while True:
            hand, members = hand[kept], members[kept]
            clutter[:] = True
            clutter[members[members >= 0]] = False
            logs = log_alarms(hand, members, clutter)
            ranked = np.sort(logs)
            kept = logs <= ranked[ranked <= np.log(_FALSE_SHARE * np.arange(1, len(logs) + 1))].max(
                initial=-np.inf
            )
            if kept.all():
                break
        groups = (self._group(hands[way], parts, rows) for way, rows in zip(hand, members, strict=True))
        return [group for group in groups if group.score >= self.example.min_score - 1e-9]

    def _shared_out(self, members: Ints, count: int) -> Ints:
        """Give each part to the first match that wants it and can then stand. The rest get -1."""
        free = np.ones(count + 1, bool)
        for rows in members:
            rows[~free[rows]] = -1
            if self.example.suffices(rows >= 0):
                free[rows] = False
        return members

    def _group(self, example: Example, parts: Parts, members: Ints) -> Group:
        found, places = members >= 0, parts.places[members]
        (factor,), (shift,) = example.poses(places[None], found[None])
        posed = factor * example.places + shift
        rho = correlate(as_points(posed[found]), as_points(places[found]), upright=True).rho
        return Group(
            name=self.name,
            score=rho * (found @ example.weights) / example.weights.sum(),
            members=members[found],
            missing=tuple(compress(example.names, ~found)),
            vacancies=posed[~found],
            pose=factor,
            mirrored=example is not self.example,
        )
