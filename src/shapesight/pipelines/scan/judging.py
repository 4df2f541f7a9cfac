"""The second pass of a scan: each object against the whole batch, and the finished rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.ragged import offsets_of
from shapesight.core.types import Array
from shapesight.odd.description import Description
from shapesight.odd.evidence import Evidence
from shapesight.odd.judge import judge
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.stages import Scanned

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

    def __init__(self, pages: Sequence[Scanned], job: Job) -> None:
        pages = [page for page in pages if not page.row.error]
        measured = _merged(dict.fromkeys(tuple(page.columns) for page in pages))
        self.columns = [*measured, *_ODDNESS, *pages[0].neighbours]
        self._oddness: dict[Scanned, dict[str, Array]] = {}
        cases = [case for cohort in _cohorts(pages) for case in self._judge(cohort, job)]
        cases.sort(key=lambda case: -case[0])
        self.evidence = {key: evidence for _, key, evidence in cases[:_EXPLAINED]}

    def blocks(self, page: Scanned) -> Iterator[Objects]:
        """A picture's objects with their final columns, block by block."""
        start = 0
        for objects, _ in page.blocks:
            late = _rows({**self._oddness[page], **page.neighbours}, start, start + len(objects))
            known, empty = {**objects.columns, **late}, np.full(len(objects), np.nan)
            yield replace(objects, columns={name: known.get(name, empty) for name in self.columns})
            start += len(objects)

    def _judge(self, pages: Sequence[Scanned], job: Job) -> list[tuple[float, Key, Evidence]]:
        description, names, ids = _gathered(pages)
        oddness = judge(description, names if names.any() else None, normal=job.model.normal)
        starts, columns = offsets_of([page.row.count for page in pages]), oddness.columns
        for page, start, stop in zip(pages, starts, starts[1:], strict=False):
            self._oddness[page] = _rows(columns, start, stop)
        cases = []
        for row in oddness.oddest(_EXPLAINED):
            owner = pages[np.searchsorted(starts, row, "right") - 1].row
            cases.append(
                (oddness.scores[row], (owner.image, owner.page, int(ids[row])), oddness.evidence(row))
            )
        return cases


def _gathered(pages: Sequence[Scanned]) -> tuple[Description, Array, Array]:
    """The descriptions, names and ids of all the pages' objects."""
    descriptions, names, ids = zip(
        *(
            (description, objects["name"], objects["id"].copy())  # A view would hold on to its whole block.
            for page in pages
            for objects, description in page.blocks
        ),
        strict=True,
    )
    return Description.concat(descriptions), np.concatenate(names), np.concatenate(ids)


def _cohorts(pages: Sequence[Scanned]) -> Iterator[list[Scanned]]:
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
