"""One picture of the workbench, and its objects as they stand."""

from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.types import Ints
from shapesight.edits.picture import PictureEdits, numbered
from shapesight.geometry.table import measure_objects
from shapesight.pipelines.workbench.review import Review, apart_from, least_sure, object_keys
from shapesight.pipelines.workbench.source import no_objects

_versions = count(1)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A picture's objects at one moment.

    Attributes
    ----------
    objects
        Measured, with the user's edits applied.
    doubts
        Finds that scored just too low to count.
    unsure
        The least sure rows of the objects and then the doubts, laid end to end.
    unanswered
        The rows of the odd objects that the user has not yet accepted or rejected.
    """

    objects: Objects
    edits: PictureEdits
    doubts: Objects
    unsure: Ints
    unanswered: Ints
    version: int = field(default_factory=lambda: next(_versions))


@dataclass(eq=False)
class Entry:
    """A page of a file in the workbench.

    Attributes
    ----------
    index
        Its place in ``Workbench.pictures``. Later pages of a stack are added at the end as they are met.
    key
        Of its record among the edits, if it has any.
    error
        Why it cannot be read or searched.
    counts, median_length, unit
        The objects of each name and their usual size, once known.
    epoch
        The workbench's ``epoch`` when it was last brought up to date.
    changed
        The workbench's ``revision`` when any of this last changed.
    """

    index: int
    path: Path
    title: str
    page: int = 0
    key: str | None = None
    error: str = ""
    counts: dict[str, int] | None = None
    median_length: float = np.nan
    unit: str = ""
    thumbnail: bytes = b""
    epoch: int = 0
    changed: int = 0
    file_state: Any = None
    found: Objects | None = None
    taught: Any = None
    is_prompted: bool = False
    review: Review | None = None
    reviewed: Any = None
    _measured: tuple[Objects, Scale, Objects] | None = None
    _snapshot: tuple[Any, Snapshot] | None = None

    def snapshot(self, picture: Picture, edits: PictureEdits, scale: Scale, min_score: float) -> Snapshot:
        """The finds so far under these edits. It is the same snapshot until one of them changes."""
        found, review = self.found, self.review
        basis = found, review, tuple(edits.items.values()), edits.complete, scale, min_score
        if self._snapshot is None or self._snapshot[0] != basis:
            self._snapshot = (
                basis,
                self._compose(
                    no_objects() if found is None else found, review, picture, edits, scale, min_score
                ),
            )
        return self._snapshot[1]

    def forget(self) -> None:
        """Let go of the objects. Their counts stay."""
        self.found = self.taught = self.review = self.reviewed = self._measured = self._snapshot = None

    def _compose(
        self,
        found: Objects,
        review: Review | None,
        picture: Picture,
        edits: PictureEdits,
        scale: Scale,
        min_score: float,
    ) -> Snapshot:
        if self._measured is None or self._measured[:2] != (found, scale):
            self._measured = found, scale, _measure(found, scale)
        parts = self._measured[2][edits.keeps(found)], _measure(edits.fixed(found, picture), scale)
        objects = numbered(Objects.concat(parts))
        doubts, odd = (review.doubts, review.odd) if review else (no_objects(), {})
        reasons = np.array([odd.get(key, "") for key in object_keys(objects).tolist()], object)
        objects = edits.settle(objects.with_columns({"odd": reasons != "", "odd_reason": reasons}))
        answered = [row for row, key in edits.owners(objects).items() if edits.items[key].odd is not None]
        doubts = apart_from(doubts[edits.keeps(doubts)], objects)
        unanswered = np.setdiff1d(np.flatnonzero(objects["odd"]), answered).astype(np.int64)
        return Snapshot(objects, edits, doubts, least_sure(objects, doubts, min_score), unanswered)


def _measure(objects: Objects, scale: Scale) -> Objects:
    """Sizes and shapes. Intensities wait for the final scan, since they need the pixels."""
    return measure_objects(replace(objects, scale=scale))
