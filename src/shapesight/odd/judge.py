"""Scoring every object against its kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.odd.description import Description
from shapesight.odd.evidence import Evidence, explain
from shapesight.odd.kinds import FEWEST, group_rows
from shapesight.odd.normal import Normal
from shapesight.odd.reference import CUES, SPOT, ReferenceModel


@dataclass(frozen=True, eq=False, repr=False)
class Oddness:
    """How odd each object is, and why.

    Attributes
    ----------
    scores : (n,) float
        The object's worst departure from its kind, over the limit for a sound one: above 1 is odd. NaN
        if the picture's border cuts the object, or if its kind has fewer than three members.
    odd : (n,) bool
    reasons : (n,) str
        Why, for each odd object; empty for the rest.
    places : (n, 2) float
        ``x, y`` of each odd object's defect, in the picture's pixels; NaN if it has no one place.
    """

    scores: Floats
    _description: Description
    _references: list[ReferenceModel]
    _kinds: Ints
    _ratings: Floats

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Oddness: {self.odd.sum()} odd of {len(self)}>"

    @cached_property
    def odd(self) -> Bools:
        return self.scores > 1

    @property
    def reasons(self) -> Array:
        return self._explained[0]

    @property
    def places(self) -> Floats:
        return self._explained[1]

    @property
    def columns(self) -> dict[str, Array]:
        """The columns ``oddness``, ``odd`` and ``odd_reason``."""
        return {"oddness": self.scores, "odd": self.odd, "odd_reason": self.reasons}

    def oddest(self, count: int | None = None) -> Ints:
        """The odd rows, oddest first."""
        rows = np.flatnonzero(self.odd)
        return rows[np.argsort(-self.scores[rows], kind="stable")][:count]

    def evidence(self, row: int) -> Evidence:
        """The strongest case against any row that has a score, odd or not."""
        if self._kinds[row] < 0:
            raise UsageError(f"row {row} has no oddness: it is cut by the border, or has too few fellows")
        return explain(self._description.row(row), self._references[self._kinds[row]], self._ratings[row])

    @cached_property
    def _explained(self) -> tuple[Array, Floats]:
        reasons, places = np.full(len(self), "", object), np.full((len(self), 2), np.nan)
        for row in np.flatnonzero(self.odd).tolist():
            evidence = self.evidence(row)
            reasons[row], places[row] = evidence.reason, evidence.place
        return reasons, places


def judge(
    description: Description, names: Sequence[str] | Array | None = None, *, normal: Normal | None = None
) -> Oddness:
    """Score each object among those of its name, among those that look like it, or against good ones.

    ``normal`` must be the one that the objects were described with. It takes the place of ``names``.
    """
    ratings = np.full((len(description), len(CUES)), np.nan, np.float32)
    kinds, references = np.full(len(description), -1), []
    if normal is None:
        groups = [rows for rows in group_rows(description, names) if len(rows) >= FEWEST]
        references = [ReferenceModel.of(description, rows) for rows in groups]
    else:
        groups, references = normal.match(description)
    for kind, (rows, reference) in enumerate(zip(groups, references, strict=True)):
        values = reference.values if normal is None else reference.measure(description, rows)
        ratings[rows], kinds[rows] = reference.rate(description, rows, values), kind
        references[kind] = reference.of_sound(
            (ratings[rows].max(axis=1) if normal is None else reference.values[:, SPOT]) > 1
        )
    return Oddness(ratings.max(axis=1).astype(np.float64), description, references, kinds, ratings)
