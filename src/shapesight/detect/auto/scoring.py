"""Scoring a region's pool by whatever there is to go by: nothing, marks here or elsewhere, or teaching."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.auto.examples import Examples, both, likeness, nearness
from shapesight.detect.auto.marks import masks_of, sides_of
from shapesight.detect.auto.pool import Pool
from shapesight.detect.auto.search import Search
from shapesight.detect.auto.unguided import seeds, spread, unguided
from shapesight.io.annotations.base import COUNTER_EXAMPLE, UNNAMED, Annotations

if TYPE_CHECKING:
    from shapesight.detect.auto.classifier import Classifier

MARKED = 30.0
"""The logit of a marked object."""


@dataclass(frozen=True, eq=False)
class Guide:
    """What is known from other pictures.

    Attributes
    ----------
    examples
        Objects and counter-examples that were marked there.
    classifier
        What fully annotated pictures taught.
    """

    examples: Examples | None = None
    classifier: "Classifier | None" = None

    @property
    def names(self) -> tuple[str, ...]:
        """The classes that it tells apart; none if the objects were given no names."""
        marked = () if self.examples is None else self.examples.names
        return class_names([*marked, *(self.classifier.names if self.classifier else ())])


def class_names(names: Iterable[str]) -> tuple[str, ...]:
    """The classes among the names of some marks; none if they are only examples and counter-examples."""
    classes = set(names) - {COUNTER_EXAMPLE, ""}
    return tuple(sorted(classes)) if classes - {UNNAMED} else ()


@dataclass(frozen=True, eq=False)
class Scored:
    """A pool with a logit and a name for each candidate.

    Attributes
    ----------
    marked
        The rows of the region's own marks.
    support
        About how many sure objects there are.
    """

    pool: Pool
    logits: Floats
    names: Array
    marked: Ints
    support: float

    @property
    def examples(self) -> Examples:
        return Examples.of(self.pool, self.marked, self.names[self.marked])

    @property
    def size(self) -> float | None:
        """The side of the usual object's box, in the region's pixels; None if there is no object."""
        marked = self.marked[self.names[self.marked] != COUNTER_EXAMPLE]
        found = self.pool.selected(self.logits)
        rows = np.concatenate([found, np.repeat(marked, 1 + len(found) // max(2 * len(marked), 1))])
        return float(np.median(sides_of(self.pool.boxes[rows]))) if len(rows) else None


def score_region(
    search: Search, guide: Guide, marks: Annotations | None = None, *, rough: bool = False
) -> Scored:
    """``marks`` are in the region's pixels. A ``rough`` score serves only to find the objects' size."""
    count = 0 if marks is None else len(marks.boxes)
    extra = [masks_of(search, marks)] if marks is not None and count else []
    names = np.full(count, UNNAMED, object) if marks is None or marks.names is None else marks.names
    if guide.classifier is not None and not rough:
        pool, taught = guide.classifier.judged(search, extra)
    else:
        pool, taught = search.pool(Ragged.concat(extra) if extra else None), None
    return score_pool(pool, guide.examples, names, taught)


def score_pool(
    pool: Pool, foreign: Examples | None, names: Array, taught: tuple[Floats, Array] | None = None
) -> Scored:
    """The pool ends with marks of these ``names``. ``taught`` are logits and names to start from."""
    marked = np.arange(len(pool) - len(names), len(pool))
    is_wrong = names == COUNTER_EXAMPLE
    # A counter-example that lies on a marked object was only a bad outline of it.
    on_object = pool.greatest(pool.overlaps.clashing & pool.among(marked[~is_wrong])[pool.overlaps.other])
    own = Examples.of(pool, marked, names).take(~is_wrong | (on_object[marked] == 0))
    known = Examples.concat([own] if foreign is None else [own, foreign])
    wrong = known.names == COUNTER_EXAMPLE
    classes, logits = sorted(set(known.names[~wrong])), np.full(len(pool), -MARKED)
    given, support, wanted = np.full(len(pool), UNNAMED, object), float(len(marked)), known.take(~wrong)

    if taught is not None:
        (logits, given), support = taught, np.inf
        classes = sorted(set(own.names) - {COUNTER_EXAMPLE})
        if wrong.any():
            wanted = Examples.concat([wanted, _apart(pool, logits, known.take(wrong))])
    elif not classes:
        logits, support = unguided(pool, _unlike(pool, known) if wrong.any() else None)
        if wrong.any():
            wanted = _apart(pool, logits, known)
    for name in classes:
        elsewhere = None if foreign is None or taught is not None else foreign.take(foreign.names == name)
        of_class, found = _of_class(pool, marked[names == name], elsewhere)
        if taught is not None and name != UNNAMED:
            given = np.where(of_class > np.maximum(logits, 0), name, given)
        logits, support = np.maximum(logits, of_class), support + found
    if classes and taught is None:
        nearest = np.argmax([nearness(pool, known.take(known.names == name)) for name in classes], axis=0)
        given = np.array(classes, object)[nearest]
    if wrong.any() and len(pool):
        logits = _without_wrong(pool, logits, wanted, known.take(wrong), marked[is_wrong])
    if taught is None:
        logits = _preferring_sam(pool, logits)
    logits[marked], given[marked] = np.where(is_wrong, -MARKED, MARKED), names
    pool["allowed"][marked] = ~is_wrong
    return Scored(pool, logits, given, marked, support)


def _preferring_sam(pool: Pool, logits: Floats) -> Floats:
    """Let a sure mask of SAM's stand for a classic one, which may hold a shadow or lack a dark rim."""
    one, other, _, _ = pairs = pool.overlaps
    sure = pool["prompted"] & (pool["own"] > 0.85) & (pool.candidates.areas() > 20**2)
    instead = sure[one] & ~pool["prompted"][other] & (pairs.iou > 0.55)
    theirs = pool.greatest(np.where(instead, logits[other] + MARKED + 0.1 * pool["confidence"][one], 0))
    return np.maximum(logits, theirs - MARKED)


def _apart(pool: Pool, logits: Floats, wrong: Examples) -> Examples:
    """The finds that are clearly unlike the counter-examples, to stand in for marked examples."""
    found = pool.selected(logits, 1)
    return Examples.of(pool, found[nearness(pool, wrong)[found] < 0.3])


def _unlike(pool: Pool, wrong: Examples) -> Floats:
    return 10 * (0.7 - nearness(pool, wrong))


def _of_class(pool: Pool, marked: Ints, foreign: Examples | None) -> tuple[Floats, float]:
    """Examples from other pictures choose this one's clearest objects, which then stand in for them."""
    if foreign is None or not len(foreign):
        return likeness(pool, Examples.of(pool, marked)), 0.0
    prior = likeness(pool, foreign, foreign=True)
    if pool.plain:
        both_kinds = Examples.concat([foreign, Examples.of(pool, marked)])
        return likeness(pool, both_kinds), np.inf
    rows, support = seeds(pool, prior)
    rows = np.concatenate([rows[prior[rows] > -2], np.repeat(marked, 3)])
    if not len(rows):
        return prior, 0.0
    return 0.85 * spread(pool, rows).clip(-8, 8) + 0.15 * prior.clip(-8, 8), support


def _without_wrong(pool: Pool, logits: Floats, wanted: Examples, wrong: Examples, marked: Ints) -> Floats:
    """Drop what is nearer a counter-example than any example, and the copies of those marked here."""
    pairs = pool.overlaps
    # The copies of a mask share its verdict, or one of them would take its place.
    right, amiss = (
        np.maximum(near, pool.greatest(near[pairs.other] * (pairs.iou > 0.5)))
        for near in (nearness(pool, wanted).clip(0.4), nearness(pool, wrong))
    )
    copies = pool.greatest(pool.overlaps.iou * pool.among(marked)[pool.overlaps.other]) > 0.5
    return np.where(copies, -MARKED, both(logits, 25 * (right - amiss) + 2))
