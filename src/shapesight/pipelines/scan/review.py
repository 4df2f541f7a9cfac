"""The stages that follow a picture's measurement: oddness, the user's answers, groups and the spec."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.units import PIXELS
from shapesight.engine.runner import Runner
from shapesight.odd.evidence import Evidence
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.judging import BatchOddness, Key
from shapesight.pipelines.scan.scanned import ScannedPicture
from shapesight.pipelines.scan.stages import scan_picture
from shapesight.summary.inspection import Inspection

_VERDICT = "passed", "fail_reason"


class Judged(Protocol):
    """Pictures whose oddness is known; see ``BatchOddness``."""

    columns: list[str]
    evidence: dict[Key, Evidence]

    def blocks(self, page: ScannedPicture) -> Iterator[Objects]: ...

    def picture_columns(self, page: ScannedPicture) -> Mapping[str, Any]: ...


class Review:
    """Gives a batch's objects and pictures their final columns.

    Attributes
    ----------
    columns
        The names of the columns of ``objects.csv``.
    rows
        Each picture's row of ``images.csv``. It has its verdict once the picture's blocks have gone by.
    inspection
        The tally against the spec, if there is one.
    """

    def __init__(
        self, job: Job, pages: Sequence[ScannedPicture], oddness: Judged | None = None, unit: str = PIXELS
    ) -> None:
        """The spec's bare numbers are in the pictures' real unit, or in ``unit`` if they have none."""
        self._job, self.pages = job, pages
        self.good = [page for page in pages if not page.row.error]
        self.oddness = oddness or (BatchOddness(self.good, job) if self.good else _headers())
        unit = next((page.row.unit for page in self.good if page.row.unit != PIXELS), unit)
        self.inspection = None if job.spec is None else Inspection(job.spec, unit)
        more = ["group"] * job.grouped + [*_VERDICT] * (job.spec is not None)
        self.columns = list(dict.fromkeys([*self.oddness.columns, *more]))
        grouped = job.grouped or any(page.group for page in pages)
        self.rows = {page: self._row(page, grouped) for page in pages}

    def blocks(self, page: ScannedPicture) -> Iterator[Objects]:
        """The finished objects of a picture that did not fail. Call it once for each, in turn."""
        edits, inspection = self._job.edits_of(page.path, page.row.page), self.inspection
        if inspection is not None:
            inspection.start()
        for objects in self.oddness.blocks(page):
            objects = edits.settle(objects) if edits else objects
            if self._job.grouped:
                objects = objects.with_columns({"group": np.full(len(objects), page.group, object)})
            yield objects if inspection is None else inspection.add(objects)
        if inspection is not None:
            self.rows[page].update(zip(_VERDICT, inspection.finish(), strict=True))

    def images(self) -> dict[str, list[Any]]:
        """The columns of ``images.csv``."""
        rows = [self.rows[page] for page in self.pages]
        names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
        return {name: [row.get(name) for row in rows] for name in names}

    def _row(self, page: ScannedPicture, grouped: bool) -> dict[str, Any]:
        row = page.row.to_json() | ({"group": page.group} if grouped else {})
        if not page.row.error:
            row.update(self.oddness.picture_columns(page))
        if self.inspection is not None:
            row.update(passed=False, fail_reason=page.row.error)
        return row


def _headers() -> BatchOddness:
    """With nothing read, a blank picture supplies the columns."""
    page = Runner().page(partial(scan_picture, Job()), Picture(np.zeros((1, 1), np.uint8)))
    return BatchOddness([ScannedPicture.of(page)], Job())
