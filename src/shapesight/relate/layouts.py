"""Complexes given by one example, found at any place, rotation and scale."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.match.correlation import correlate
from shapesight.measure.pose import as_points
from shapesight.relate.nearest import nearest_others
from shapesight.relate.parts import Group, Parts
from shapesight.relate.valency import near_pairs, select

LEAST_PARTS = 3
MOST_PARTS = 500
_SIZE_FACTOR = 1.5  # How much larger or smaller than the pose predicts a part may be.
_STRANGERS = 4  # Other parts of one name that may lie between the two ends of a relation.
_MOST_RELATIONS = 12
_PLACES_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Layout:
    """An example of a complex.

    Attributes
    ----------
    places : complex array
    lengths
        In the unit of ``places``; NaN where size is not to be compared.
    tolerance
        How far a part may be from its place, in the usual distances between neighbouring parts.
    """

    name: str
    part_names: tuple[str, ...]
    places: Array
    lengths: Floats
    weights: Floats
    tolerance: float
    mirror: bool
    min_score: float

    def find(self, parts: Parts) -> Iterator[Group]:
        """The copies of the example, the best first. No part belongs to two.

        Each relation of the example's graph, laid on a like relation of the scene, gives a pose. The
        score is the weighted share of parts in place, times Ray's correlation of those with the example.
        """
        if len(parts.places) < LEAST_PARTS:
            return
        hands = [self, replace(self, places=self.places.conj())] if self.mirror else [self]
        queue = [
            (-merits.sum(), hand, members.tolist(), merits.tolist())
            for hand, layout in enumerate(hands)
            for members, merits in _Search(layout, parts).matches()
        ]
        heapq.heapify(queue)
        free = np.ones(len(parts.places) + 1, bool)
        while queue:
            _, hand, rows, merits = heapq.heappop(queue)
            members = np.where(free[rows], rows, -1)
            if not self.suffices(members >= 0):
                continue
            if not free[rows].all():
                merits = merits * free[rows]
                heapq.heappush(queue, (-merits.sum(), hand, members.tolist(), merits.tolist()))
            elif (group := hands[hand]._group(parts, members)).score >= self.min_score:
                free[group.members] = False
                yield replace(group, mirrored=bool(hand))

    def suffices(self, found: Bools) -> Bools:
        """Whether these parts, along the last axis, are enough to report."""
        return (found.sum(axis=-1) >= LEAST_PARTS) & (
            found @ self.weights >= self.min_score * self.weights.sum()
        )

    def poses(self, places: Array, found: Bools) -> tuple[Array, Array]:
        """The factors and shifts that take the example nearest to (n, parts) places, where ``found``."""
        share = found / found.sum(axis=1, keepdims=True)
        own, theirs = (share * self.places).sum(axis=1), (share * places).sum(axis=1)
        offsets = self.places - own[:, None]
        factors = (share * offsets.conj() * places).sum(axis=1) / (share * np.abs(offsets) ** 2).sum(axis=1)
        return factors, theirs - factors * own

    def _group(self, parts: Parts, members: Ints) -> Group:
        found, places = members >= 0, parts.places[members]
        (factor,), (shift,) = self.poses(places[None], found[None])
        posed = factor * self.places + shift
        rho = correlate(as_points(posed[found]), as_points(places[found]), upright=True).rho
        missing = tuple(compress(self.part_names, ~found))
        return Group(
            self.name,
            rho * (found @ self.weights) / self.weights.sum(),
            members[found],
            missing,
            posed[~found],
            factor,
        )

    @cached_property
    def slack(self) -> float:
        """The tolerance in the example's own unit."""
        distances = nearest_others(as_points(np.unique(self.places)), 1)[0]
        return self.tolerance * float(np.median(distances))

    def relations(self) -> Ints:
        """Edges of the example's relation graph, such that no missing part takes them all away."""
        points = as_points(self.places)
        pool = near_pairs(points, 4)
        # The two ends of a very short relation say little about the pose.
        lengths = np.abs(self.places[pool[:, 0]] - self.places[pool[:, 1]])
        pool = pool[lengths >= min(2 * self.slack, lengths.max())]
        edges = select(pool, points, 2, 4)
        return edges[:: -(-len(edges) // _MOST_RELATIONS)]


class _Search:
    """Every place in one scene where a layout fits, many poses at a time."""

    def __init__(self, layout: Layout, parts: Parts) -> None:
        from scipy.spatial import KDTree

        self._layout, self._parts = layout, parts
        self._rows = {name: parts.named(name) for name in layout.part_names}
        self._trees = {name: KDTree(as_points(parts.places[rows])) for name, rows in self._rows.items()}

    def matches(self) -> Iterator[tuple[Ints, Floats]]:
        """For each match, the row in each of the layout's places or -1, and how well it sits there."""
        seeds = np.concatenate([self._seeds(a, b) for a, b in self._layout.relations()])
        step = max(1, _PLACES_AT_ONCE // len(self._layout.places))
        seen = set()
        for start in range(0, len(seeds), step):
            for members, merits in zip(*self._grow(*seeds[start : start + step].T), strict=True):
                if members.tobytes() not in seen:
                    seen.add(members.tobytes())
                    yield members, merits

    def _seeds(self, a: int, b: int) -> Array:
        """The ``factor, shift`` of each pose that lays the parts ``a`` and ``b`` on two like them."""
        layout, places = self._layout, self._parts.places
        name, step = layout.part_names[b], layout.places[b] - layout.places[a]
        nearer = (np.abs(layout.places - layout.places[a]) <= 1.3 * abs(step)) & (
            np.array(layout.part_names) == name
        )
        first = self._rows[layout.part_names[a]]
        count = 2 * np.count_nonzero(nearer) + _STRANGERS
        second = self._nearest(name, places[first], count)
        first, second = first.repeat(count)[second.ravel() >= 0], second[second >= 0]
        factors = (places[second] - places[first]) / step
        alike = (factors != 0) & self._sized(first, layout.lengths[a] * factors)
        alike &= self._sized(second, layout.lengths[b] * factors)
        return np.column_stack([factors, places[first] - factors * layout.places[a]])[alike]

    def _grow(self, factors: Array, shifts: Array) -> tuple[Ints, Floats]:
        """Match and fit in turn. A pose from two parts is rough, so the first rounds are lenient."""
        layout = self._layout
        for leeway in [1.5] * max(2, len(layout.places).bit_length() - 1) + [1.0]:
            members, misses = self._match(factors, shifts, leeway)
            found = members >= 0
            kept = layout.suffices(found) if leeway == 1 else found.sum(axis=1) >= LEAST_PARTS
            members, misses, found = members[kept], misses[kept], found[kept]
            factors, shifts = layout.poses(self._parts.places[members], found)
        return members, np.where(found, layout.weights * (1 - misses**2 / 2), 0)

    def _match(self, factors: Array, shifts: Array, leeway: float) -> tuple[Ints, Floats]:
        """The part at each place of each pose, or -1, and its distance in tolerances."""
        layout = self._layout
        posed = np.outer(factors, layout.places) + shifts[:, None]
        members = np.hstack(
            [self._nearest(name, posed[:, at], 1) for at, name in enumerate(layout.part_names)]
        )
        misses = np.abs(self._parts.places[members] - posed) / (layout.slack * np.abs(factors[:, None]))
        members[(misses > leeway) | ~self._sized(members, np.outer(factors, layout.lengths))] = -1
        # A part that two places want goes to the nearer.
        order = np.lexsort((misses, members))
        ranked = np.take_along_axis(members, order, axis=1)
        np.put_along_axis(members, order, np.where(np.diff(ranked, prepend=-1) == 0, -1, ranked), axis=1)
        return members, misses

    def _nearest(self, name: str, places: Array, count: int) -> Ints:
        """The rows of the ``count`` nearest parts of one name, padded with -1."""
        found = self._trees[name].query(as_points(places), range(1, count + 1))[1]
        return np.append(self._rows[name], -1)[found]

    def _sized(self, rows: Ints, expected: Array) -> Bools:
        lengths, expected = self._parts.lengths[rows], np.abs(expected)
        return ~((lengths > _SIZE_FACTOR * expected) | (expected > _SIZE_FACTOR * lengths))
