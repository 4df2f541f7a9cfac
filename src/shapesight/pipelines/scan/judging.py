"""The second pass of a scan: each object against the whole batch, and the finished rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.ragged import offsets_of
from shapesight.core.types import Array
from shapesight.odd.description import Description
from shapesight.odd.evidence import Evidence
from shapesight.odd.judge import judge
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scanned import ScannedPicture

COHORT = 1_000_000
"""About the most objects that are compared with each other, which bounds the memory of a long batch."""

_EXPLAINED = 60
_ODDNESS = "oddness", "odd", "odd_reason"

Key = tuple[str, int, int]
"""An object's ``image``, ``page`` and ``id``."""


class BatchOddness:
    """The oddness of every object of a batch. At least one of its pictures must have been read.

    Attributes
    ----------
    columns
        The names of the finished table's columns. Pictures may differ, as grey and colour ones do.
    evidence
        Why the oddest objects are odd, oddest first.
    """

    def __init__(self, pages: Sequence[ScannedPicture], job: Job) -> None:
        pages = [page for page in pages if not page.row.error]
        measured = _merged(dict.fromkeys(tuple(page.columns) for page in pages))
        normal = job.model.normal
        placed = [] if normal is None else [*judge(Description.concat([]), normal=normal).defect_columns]
        self.columns = [*measured, *_ODDNESS, *placed, *pages[0].neighbours]
        self._normal, self._photos = normal, dict[ScannedPicture, list[Description]]()
        self._oddness: dict[ScannedPicture, dict[str, Array]] = {}
        cases = [case for cohort in _cohorts(pages) for case in self._judge(cohort)]
        cases.sort(key=lambda case: -case[0])
        self.evidence = {key: evidence for _, key, evidence in cases[:_EXPLAINED]}

    def blocks(self, page: ScannedPicture) -> Iterator[Objects]:
        """A picture's objects with their final columns, block by block."""
        start = 0
        for objects, _ in page.blocks:
            late = _rows({**self._oddness[page], **page.neighbours}, start, start + len(objects))
            known, empty = {**objects.columns, **late}, np.full(len(objects), np.nan)
            yield replace(objects, columns={name: known.get(name, empty) for name in self.columns})
            start += len(objects)

    def picture_columns(self, page: ScannedPicture) -> dict[str, Any]:
        """With good examples, the verdict on a whole picture: its oddest object's, or else its own."""
        if self._normal is None:
            return {}
        verdicts = [self._oddness[page]] if page in self._oddness else []
        for photo in self._photos.get(page, ()):
            verdicts.append(judge(photo.scaled(page.row.scale, page.row.unit), normal=self._normal).columns)
        rows = (zip(*(each[name].tolist() for name in _ODDNESS), strict=True) for each in verdicts)
        scored = [row for some in rows for row in some if not np.isnan(row[0])]
        return dict(zip(_ODDNESS, max(scored, default=(np.nan, False, "")), strict=True))

    def _judge(self, pages: Sequence[ScannedPicture]) -> list[tuple[float, Key, Evidence]]:
        description, names, ids, photos = _gathered(pages)
        self._photos.update(photos)
        counts = [page.row.count for page in pages]
        pictures = np.repeat(np.arange(len(pages)), counts)
        oddness = judge(description, names if names.any() else None, normal=self._normal, pictures=pictures)
        starts, columns = offsets_of(counts), oddness.columns
        if self._normal is not None:
            columns |= oddness.defect_columns
        for page, start, stop in zip(pages, starts, starts[1:], strict=False):
            self._oddness[page] = _rows(columns, start, stop)
        cases = []
        for row in oddness.oddest(_EXPLAINED):
            owner = pages[np.searchsorted(starts, row, "right") - 1].row
            cases.append(
                (oddness.scores[row], (owner.image, owner.page, int(ids[row])), oddness.evidence(row))
            )
        return cases


def _gathered(
    pages: Sequence[ScannedPicture],
) -> tuple[Description, Array, Array, dict[ScannedPicture, list[Description]]]:
    """The descriptions, names and ids of all the pages' objects; and those of whole photos, by page."""
    descriptions, names, ids, photos = [], [], [], dict[ScannedPicture, list[Description]]()
    for page in pages:
        for objects, description in page.blocks:
            descriptions.append(description)
            names.append(objects["name"])
            ids.append(objects["id"].copy())  # A view would hold on to its whole block.
            photos.setdefault(page, []).extend(description.photos)
    return Description.concat(descriptions), np.concatenate(names), np.concatenate(ids), photos


def _cohorts(pages: Sequence[ScannedPicture]) -> Iterator[list[ScannedPicture]]:
    """Runs of whole pictures, even in size. Sizes in different units are never compared."""
    for unit in dict.fromkeys(page.row.unit for page in pages):
        alike = [page for page in pages if page.row.unit == unit]
        starts = offsets_of([page.row.count for page in alike])
        parts = -(-starts[-1] // COHORT)
        numbers = starts[:-1] * parts // max(starts[-1], 1)
        for number in dict.fromkeys(numbers):
            yield [page for page, own in zip(alike, numbers, strict=True) if own == number]


def _merged(orders: Iterable[Sequence[str]]) -> list[str]:
    """All the names, each new one after the name that it followed in its own list."""
    merged: list[str] = []
    for order in orders:
        place = 0
        for name in order:
            if name not in merged:
                merged.insert(place, name)
            place = merged.index(name) + 1
    return merged


def _rows(columns: Mapping[str, Array], start: int, stop: int) -> dict[str, Array]:
    return {name: column[start:stop] for name, column in columns.items()}
