"""The outputs of a watch that sum up all its pictures: the summary, the report and the one-file exports.

They take longer as the pictures add up, so another process makes them while the watch goes on.
"""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesight.core.errors import InputError, explain
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.engine.processes import Submit, background
from shapesight.engine.progress import Failure, Progress
from shapesight.io.outputs import staged_folder
from shapesight.io.reader import Reader
from shapesight.odd.evidence import Evidence
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.judging import Key
from shapesight.pipelines.scan.results import Results
from shapesight.pipelines.scan.review import Review
from shapesight.pipelines.scan.run import reopen_page
from shapesight.pipelines.scan.scanned import ScannedPicture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import OutputSettings, ScanSettings
from shapesight.pipelines.watch.arrivals import state_of
from shapesight.pipelines.watch.journal import Journal, Origin

if TYPE_CHECKING:
    from shapesight.pipelines.complexes import Rules

_EXPLAINED = 60
_LEAST_PAUSE, _PAUSE_FACTOR = 1.0, 3


@dataclass(frozen=True, eq=False)
class Overview:
    """Writes those outputs from the journal. ``folder`` is the one watched, if any."""

    folder: Path
    output: Path
    settings: ScanSettings
    wanted: OutputSettings
    job: Job
    rules: "Rules | None"

    def check(self) -> None:
        """Raise UsageError if they would replace what they must not."""
        with staged_folder(self.output, "watch", publish=False) as out:
            Results(out, self.wanted, self.job, self.rules, row_tables=False)

    def write(self, journal: Journal) -> Summary:
        progress, settled = Progress(), _Settled(journal)
        progress.failures += [Failure(page.row.image, page.row.error) for page in settled.failed]
        review = Review(self.job, list(settled.origins), settled if settled.columns else None)

        def reopen(page: ScannedPicture) -> Picture:
            origin = settled.origins[page]
            path = self.folder / origin.name
            if not origin.name or state_of(path) != origin.state:
                raise InputError(f"{page.row.image}: is no longer there")
            job = self.job.with_photos([path])
            return reopen_page(job, Reader(job.read), replace(page, path=path))

        with staged_folder(self.output, "watch") as out:
            results = Results(out, self.wanted, self.job, self.rules, row_tables=False)
            stems = {page.path: Path(page.path.stem or "camera") for page in review.pages}
            summary = results.write(review, stems, reopen, progress, _without_pixels)
            results.write_record(self.settings, summary)
        return summary


class Refresher:
    """Has the overview made again after new pictures, at a pace that leaves the processor mostly free."""

    def __init__(self, submit: Submit, progress: Progress) -> None:
        self._submit, self._progress = submit, progress
        self._running: Future[Any] | None = None
        self._shown, self._started, self._next = 0, 0.0, 0.0

    def poll(self, journal: Journal) -> None:
        now = time.monotonic()
        if self._running is not None and self._running.done():
            error, self._running = self._running.exception(), None
            self._next = now + max(_LEAST_PAUSE, _PAUSE_FACTOR * (now - self._started))
            if isinstance(error, Exception):
                self._shown = 0
                self._progress.note(f"The summary and the report are not up to date: {explain(error)}")
        if self._running is None and now >= self._next and journal.count > self._shown:
            self._shown, self._started = journal.count, now
            self._running = self._submit(journal)


@contextmanager
def refreshing(overview: Overview, progress: Progress) -> Iterator[Refresher]:
    with background(overview.write) as submit:
        yield Refresher(submit, progress)


class _Settled:
    """The journal's pictures, whose oddness was judged as each arrived. The latest odd ones are explained."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.origins: dict[ScannedPicture, Origin] = {}
        self._rows: dict[ScannedPicture, dict[str, Any]] = {}
        columns, places, cases = dict[str, None](), set(), list[tuple[Key, Evidence]]()
        for done in journal:
            page = done.page
            if (page.row.image, page.row.page) in places:  # A name that the camera uses again and again.
                page = page.renamed(f"{page.row.image} #{done.number}")
            places.add((page.row.image, page.row.page))
            self.origins[page], self._rows[page] = done.origin, done.row | {"image": page.row.image}
            columns.update(dict.fromkeys(done.blocks[0].columns if done.blocks else ()))
            own = [((page.row.image, page.row.page, number), case) for number, case in done.evidence.items()]
            cases = (own + cases)[:_EXPLAINED]
        self.columns, self.evidence = list(columns), dict(cases)
        self.failed = [page for page in self.origins if page.row.error]

    def blocks(self, page: ScannedPicture) -> Iterator[Objects]:
        for objects in self._journal.load(self._rows[page]["number"]).blocks:
            known = {**objects.columns, "image": np.full(len(objects), page.row.image, object)}
            empty = np.full(len(objects), np.nan)
            yield replace(objects, columns={name: known.get(name, empty) for name in self.columns})

    def picture_columns(self, page: ScannedPicture) -> Mapping[str, Any]:
        return self._rows[page]


def _without_pixels(page: ScannedPicture) -> Picture:
    """The exports that go into one file need only a picture's name, size and place."""
    row = page.row
    pixels = np.broadcast_to(np.uint8(0), (max(row.height, 1), max(row.width, 1)))
    return Picture(pixels, row.image, row.page, georef=page.scale.georef)
