"""Scoring every object against its kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.odd.appearance import measure_appearance, rate_appearance
from shapesight.odd.description import Description
from shapesight.odd.evidence import Evidence, explain
from shapesight.odd.kinds import FEWEST, group_rows
from shapesight.odd.reference import APPEARANCES, CUES, SPOT, ReferenceModel

if TYPE_CHECKING:  # A scan with no good examples need not load what compares photos.
    from shapesight.odd.normal import Normal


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
    areas : (n,) float
        Of each odd object's defect, in the square of the unit of length; NaN if it has no outline.
    defects : (n,) str
        The name of the known bad example that each odd object's defect is most like.
    """

    scores: Floats
    _description: Description
    _references: list[ReferenceModel]
    _kinds: Ints
    _ratings: Floats
    _appearance: Floats
    _normal: "Normal | None"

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

    @cached_property
    def areas(self) -> Floats:
        areas = np.full(len(self), np.nan)
        areas[self.odd] = [self.evidence(row).area for row in np.flatnonzero(self.odd).tolist()]
        return areas * self._description.pixel_sizes**2

    @property
    def defects(self) -> Array:
        inspections = self._description.inspections or [None] * len(self)
        names = [each.defect if each and odd else "" for each, odd in zip(inspections, self.odd, strict=True)]
        return np.array(names, object)

    @property
    def defect_columns(self) -> dict[str, Array]:
        """The columns ``odd_x``, ``odd_y``, ``odd_area`` and, given known bad examples, ``defect``."""
        columns = {"odd_x": self.places[:, 0], "odd_y": self.places[:, 1], "odd_area": self.areas}
        named = self._normal is not None and self._normal.examples.defects
        return columns | ({"defect": self.defects} if named else {})

    @property
    def columns(self) -> dict[str, Array]:
        """The columns ``oddness``, ``odd`` and ``odd_reason``."""
        return {"oddness": self.scores, "odd": self.odd, "odd_reason": self.reasons}

    def oddest(self, count: int | None = None) -> Ints:
        """The odd rows, oddest first."""
        rows = np.flatnonzero(self.odd)
        return rows[np.argsort(-self.scores[rows], kind="stable")][:count]

    def worst_of(self, starts: Ints) -> "Oddness":
        """The oddest row of each run of rows, given where they start and where the last ends."""
        if len(starts) > len(self):
            return self
        order = np.lexsort((-np.nan_to_num(self.scores), np.repeat(starts[:-1], np.diff(starts))))
        rows = order[starts[:-1]]
        picked = {name: getattr(self, name)[rows] for name in ("scores", "_kinds", "_ratings", "_appearance")}
        return replace(self, _description=self._description.take(rows), **picked)

    def evidence(self, row: int) -> Evidence:
        """The strongest case against any row that has a score, odd or not."""
        if np.isnan(self.scores[row]):
            raise UsageError(f"row {row} has no oddness: it is cut by the border, or has too few fellows")
        reference = self._references[self._kinds[row]] if self._kinds[row] >= 0 else None
        evidence = explain(self._description.row(row), reference, self._ratings[row], self._appearance[row])
        if self._normal is None or evidence.inspection is None:
            return evidence
        return replace(evidence, nearest=self._normal.example_photo(evidence.inspection.nearest))

    @cached_property
    def _explained(self) -> tuple[Array, Floats]:
        reasons, places = np.full(len(self), "", object), np.full((len(self), 2), np.nan)
        for row in np.flatnonzero(self.odd).tolist():
            evidence = self.evidence(row)
            reasons[row], places[row] = evidence.reason, evidence.place
        return reasons, places


def judge(
    description: Description,
    names: Sequence[str] | Array | None = None,
    *,
    normal: "Normal | None" = None,
    pictures: Ints | None = None,
) -> Oddness:
    """Score each object among those of its name, among those that look like it, or against good ones.

    ``normal`` must be the one that the objects were described with. It takes the place of ``names``.
    ``pictures`` numbers each object's picture, if they lie on several.
    """
    ratings = np.full((len(description), len(CUES)), np.nan, np.float32)
    appearance = np.full((len(description), len(APPEARANCES)), np.nan, np.float32)
    kinds, pictures = (
        np.full(len(description), -1),
        np.zeros(len(description), np.int64) if pictures is None else pictures,
    )
    if normal is None:
        groups = [rows for rows in group_rows(description, names) if len(rows) >= FEWEST]
        references = [ReferenceModel.of(description, rows) for rows in groups]
    else:
        groups, references = normal.match(description)
    for kind, (rows, reference) in enumerate(zip(groups, references, strict=True)):
        values = reference.values if normal is None else reference.measure(description, rows)
        rated = reference.rate(description, rows, values)
        if normal is None:
            embeddings = None if description.embeddings is None else description.embeddings[rows]
            measured = measure_appearance(description.rows["surface"][rows], embeddings, pictures[rows])
            appearance[rows] = values[:, APPEARANCES] = measured
            rated[:, APPEARANCES] = rate_appearance(measured)
            references[kind] = reference.of_sound(rated.max(axis=1) > 1)
        ratings[rows], kinds[rows] = rated, kind
    oddness = description.inspected_oddness
    inspected = np.flatnonzero(np.isfinite(oddness))
    ratings[inspected] = np.nan_to_num(ratings[inspected])
    ratings[inspected, SPOT] = oddness[inspected]
    scores = ratings.max(axis=1).astype(np.float64)
    return Oddness(scores, description, references, kinds, ratings, appearance, normal)
