"""One example of how parts are laid out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.pose import as_points
from shapesight.relations.nearest import nearest_others
from shapesight.relations.valency import near_pairs, select

LEAST_PARTS = 3
MOST_PARTS = 500
_MOST_RELATIONS = 12


@dataclass(frozen=True, eq=False)
class Example:
    """Named places, as ``x + iy``, and what counts as filling them.

    Attributes
    ----------
    lengths
        In the unit of ``places``; NaN where size is not to be compared.
    tolerance
        How far a part may be from its place, in the usual distances between neighbouring parts.
    min_score
        The least share of the weights that must be in place.
    """

    names: tuple[str, ...]
    places: Array
    lengths: Floats
    weights: Floats
    tolerance: float
    min_score: float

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
