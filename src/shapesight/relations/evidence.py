"""Complexes described by rules: weighted evidence from named parts and the distances between them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Bools, Floats, Ints
from shapesight.core.units import PIXELS, Length
from shapesight.geometry.pose import as_points
from shapesight.relations.nearest import components, triangulation
from shapesight.relations.parts import Group, Parts
from shapesight.relations.rows import find_rows

Reach = Length | float
"""A distance, or a number of the parts' own lengths."""


@dataclass(frozen=True)
class PartEvidence:
    """At least ``count`` parts called ``name``, each ``within`` reach of a part of the clause ``near``.

    ``near`` is the index of an earlier clause. A negative ``weight`` is evidence against.
    """

    name: str
    count: int
    within: Reach
    near: int
    weight: float
    required: bool


@dataclass(frozen=True)
class Rule:
    """A complex as clauses of evidence. The first is its core, whose parts lie within reach of each other."""

    name: str
    clauses: tuple[PartEvidence, ...]
    arrangement: str
    min_score: float

    def find(self, parts: Parts) -> Iterator[Group]:
        """The groups that score enough. The score is the weighted share of the evidence that is there."""
        cores = self._cores(parts)
        found = [cores]
        for clause in self.clauses[1:]:
            found.append(_gather(parts, clause, found[clause.near]))
        full = sum(max(clause.weight, 0) for clause in self.clauses)
        for held in zip(*found, strict=True):
            clauses = list(zip(self.clauses, held, strict=True))
            score = sum(clause.weight * min(len(rows) / clause.count, 1) for clause, rows in clauses) / full
            if score < self.min_score - 1e-9 or any(
                c.required and len(rows) < c.count for c, rows in clauses
            ):
                continue
            wanted = [(clause, rows) for clause, rows in clauses if clause.weight >= 0]
            missing = tuple(clause.name for clause, rows in wanted for _ in range(clause.count - len(rows)))
            yield Group(self.name, score, np.unique(np.concatenate([rows for _, rows in wanted])), missing)

    def _cores(self, parts: Parts) -> list[Ints]:
        import shapely

        core = self.clauses[0]
        rows = parts.named(core.name)
        if core.count == 1 or not len(rows):
            return list(rows[:, None])
        places, geometries = parts.places[rows], parts.geometries(rows)
        pairs = triangulation(as_points(places))
        distances = shapely.distance(*geometries[pairs.T])
        pairs = pairs[_in_reach(parts, core.within, rows[pairs.T], distances)]
        if self.arrangement == "row":
            groups = find_rows(places, parts.lengths[rows], pairs)
        else:
            labels = components(pairs, len(rows))
            groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        return [rows[group] for group in groups if len(group) >= core.count or not core.required]


def _gather(parts: Parts, clause: PartEvidence, anchors: list[Ints]) -> list[Ints]:
    """For each group, the parts that meet a clause. An object serves the nearest group, a ribbon all."""
    import shapely

    targets = np.concatenate([np.empty(0, np.int64), *anchors])
    groups = np.repeat(np.arange(len(anchors)), [len(rows) for rows in anchors])
    rows = np.setdiff1d(parts.named(clause.name), targets)
    objects, ribbons = rows[rows < len(parts.ids)], rows[rows >= len(parts.ids)]
    geometries = parts.geometries(targets)
    # Every match is asked for, since a ribbon that several groups share is equally near for each.
    source, target = shapely.STRtree(geometries).query_nearest(parts.geometries(objects), all_matches=True)
    first = np.unique(source, return_index=True)[1]
    same = targets[target] == targets[target[first]][np.searchsorted(source[first], source)]
    rows = np.concatenate([objects[source[same]], ribbons.repeat(len(targets))])
    target = np.concatenate([target[same], np.tile(np.arange(len(targets)), len(ribbons))])
    distances = shapely.distance(parts.geometries(rows), geometries[target])
    near = _in_reach(parts, clause.within, np.stack([rows, targets[target]]), distances)
    gathered = defaultdict(set)
    for row, group in zip(rows[near].tolist(), groups[target[near]].tolist(), strict=True):
        gathered[group].add(row)
    return [np.array(sorted(gathered[group]), np.int64) for group in range(len(anchors))]


def _in_reach(parts: Parts, reach: Reach, ends: Ints, distances: Floats) -> Bools:
    """Which of the (2, n) pairs of rows are near enough. A multiple is of the longer object's length."""
    if not isinstance(reach, Length):
        return distances <= reach * np.nan_to_num(np.fmax(*parts.lengths[ends]))
    if reach.unit == PIXELS:
        return distances <= reach.value * parts.scale
    if parts.unit == PIXELS and len(distances):
        raise InputError(
            f'within = "{reach}" needs a scale: give --pixel-size or --reference, or use px or x'
        )
    return distances <= (reach.to(parts.unit) if len(distances) else 0)
