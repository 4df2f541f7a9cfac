"""Laying an example's relations on a scene's, to find where it fits."""

import numpy as np

from shapesight.core.types import Array, Bools, Ints
from shapesight.geometry.pose import as_points
from shapesight.relations.example import LEAST_PARTS, Example
from shapesight.relations.parts import Parts

_SIZE_FACTOR = 1.4  # How much larger or smaller than the pose predicts a part may be.
_STRANGERS = 4  # Other parts of one name that may lie between the two ends of a relation.
_PLACES_AT_ONCE = 500_000


class Search:
    """Every place in one scene where an example fits, many poses at a time."""

    def __init__(self, example: Example, parts: Parts) -> None:
        from scipy.spatial import KDTree

        self._example, self._parts = example, parts
        self._rows = {name: parts.named(name) for name in example.names}
        self._trees = {name: KDTree(as_points(parts.places[rows])) for name, rows in self._rows.items()}

    def matches(self) -> Ints:
        """For each match, the row of the part in each of the example's places, or -1."""
        seeds = np.concatenate([self._seeds(a, b) for a, b in self._example.relations()])
        batches = np.array_split(seeds, 1 + len(seeds) * len(self._example.places) // _PLACES_AT_ONCE)
        return np.unique(np.concatenate([self._grow(*batch.T) for batch in batches]), axis=0)

    def _seeds(self, a: int, b: int) -> Array:
        """The ``factor, shift`` of each pose that lays the parts ``a`` and ``b`` on two like them."""
        example, places = self._example, self._parts.places
        name, step = example.names[b], example.places[b] - example.places[a]
        nearer = (np.abs(example.places - example.places[a]) <= 1.3 * abs(step)) & (
            np.array(example.names) == name
        )
        first = self._rows[example.names[a]]
        count = 2 * int(nearer.sum()) + _STRANGERS
        second = self._nearest(name, places[first], count)
        first, second = first.repeat(count)[second.ravel() >= 0], second[second >= 0]
        factors = (places[second] - places[first]) / step
        alike = (factors != 0) & self._sized(first, example.lengths[a] * factors)
        alike &= self._sized(second, example.lengths[b] * factors)
        return np.column_stack([factors, places[first] - factors * example.places[a]])[alike]

    def _grow(self, factors: Array, shifts: Array) -> Ints:
        """Match and fit in turn. A pose from two parts is rough, so the first rounds are lenient."""
        example = self._example
        for leeway in [1.5] * max(2, len(example.places).bit_length() - 1) + [1.0]:
            members = self._match(factors, shifts, leeway)
            found = members >= 0
            kept = example.suffices(found) if leeway == 1 else found.sum(axis=1) >= LEAST_PARTS
            members, found = members[kept], found[kept]
            factors, shifts = example.poses(self._parts.places[members], found)
        return members

    def _match(self, factors: Array, shifts: Array, leeway: float) -> Ints:
        """The part at each place of each pose, or -1."""
        example = self._example
        posed = np.outer(factors, example.places) + shifts[:, None]
        members = np.hstack([self._nearest(name, posed[:, at], 1) for at, name in enumerate(example.names)])
        misses = np.abs(self._parts.places[members] - posed) / (example.slack * np.abs(factors[:, None]))
        members[(misses > leeway) | ~self._sized(members, np.outer(factors, example.lengths))] = -1
        # A part that two places want goes to the nearer.
        order = np.lexsort((misses, members))
        ranked = np.take_along_axis(members, order, axis=1)
        np.put_along_axis(members, order, np.where(np.diff(ranked, prepend=-1) == 0, -1, ranked), axis=1)
        return members

    def _nearest(self, name: str, places: Array, count: int) -> Ints:
        """The rows of the ``count`` nearest parts of one name, padded with -1."""
        found = self._trees[name].query(as_points(places), range(1, count + 1))[1]
        return np.append(self._rows[name], -1)[found]

    def _sized(self, rows: Ints, expected: Array) -> Bools:
        lengths, expected = self._parts.lengths[rows], np.abs(expected)
        return ~((lengths > _SIZE_FACTOR * expected) | (expected > _SIZE_FACTOR * lengths))
