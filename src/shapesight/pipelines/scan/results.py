"""The files that a scan writes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.engine.progress import Progress
from shapesight.engine.runner import Runner
from shapesight.io.exports.formats import Exports, check_formats, open_exports
from shapesight.io.inputs import Input
from shapesight.io.outputs import Outputs
from shapesight.io.reader import Reader
from shapesight.io.tables import table_writer, write_table
from shapesight.pipelines.record import RECORD, write_run_record
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.judging import BatchOddness
from shapesight.pipelines.scan.stages import ScannedPicture, scan_picture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import OutputSettings, ScanSettings

if TYPE_CHECKING:
    from shapesight.pipelines.complexes import Rules
    from shapesight.relations.complexes import Complexes
    from shapesight.report.scan import ScanReport

_TABLE, _IMAGES, _COMPLEXES, _REPORT = "objects.csv", "images.csv", "complexes.csv", "report.html"


def read_rules(wanted: OutputSettings, job: Job) -> "Rules | None":
    """The complexes to look for. Raises UsageError now for what could not be written later."""
    check_formats(wanted.exports)
    if wanted.complexes is None:
        return None
    from shapesight.pipelines.complexes import read_complexes

    return read_complexes(wanted.complexes, job)


class Results:
    """Writes one scan's files. Made before the work, it refuses at once to replace what it must not."""

    def __init__(self, out: Outputs, wanted: OutputSettings, job: Job, rules: "Rules | None") -> None:
        self._out, self._wanted, self._job, self._rules = out, wanted, job, rules
        self._reader, self._paths = Reader(job.read), dict[str, str]()
        for name in [_TABLE, _IMAGES, RECORD] + [_COMPLEXES] * bool(rules) + [_REPORT] * wanted.report:
            out.path(name)

    def write(
        self, entries: Sequence[Input], scanned: Sequence[ScannedPicture], progress: Progress
    ) -> Summary:
        """Judge the batch, and stream its rows into the table, the exports and the report."""
        out = self._out
        self._paths = {str(entry.path): str(entry.path) for entry in entries}
        pages = [page.renamed(str(page.row.image), str(page.row.error)) for page in scanned]
        good, rows = [page for page in pages if not page.row.error], [page.row.to_json() for page in pages]
        write_table(out.path(_IMAGES), {name: [row[name] for row in rows] for name in rows[0]})

        progress.begin("Comparing")
        judged = good or [_blank()]
        oddness = BatchOddness(judged, self._job)
        report = _start_report(rows, oddness) if self._wanted.report else None
        summary = Summary(out.folder / _TABLE, None, len(good), failures=progress.failures)
        summary.reasons = {key: evidence.reason for key, evidence in oddness.evidence.items()}

        progress.begin("Writing", sum(page.row.count for page in good))
        stems = {str(entry.path): entry.stem for entry in entries}
        with (
            table_writer(out.path(_TABLE), oddness.columns) as table,
            open_exports(self._wanted.exports, out.path) as exports,
        ):
            for objects in self._exported(pages, stems, oddness, exports):
                table.write(objects.columns)
                summary.add(objects)
                if report is not None:
                    report.add(objects)
                progress.advance(len(objects))
        if self._rules is not None:
            summary.complexes = [self._find_complexes(self._rules, oddness, page) for page in judged]
            with table_writer(out.path(_COMPLEXES)) as table:
                for found in summary.complexes:
                    table.write(found.columns)
        if report is not None:
            progress.begin("Drawing the report")
            report.write(out.path(_REPORT), self._reopen, summary.complexes or ())
            summary.report = out.folder / _REPORT
        return summary

    def write_record(self, settings: ScanSettings, summary: Summary) -> None:
        more = {"complexes": self._wanted.to_json()["complexes"], "formats": ["csv", *self._wanted.exports]}
        write_run_record(
            self._out,
            settings.to_json() | more,
            pictures=summary.pictures,
            failed=len(summary.failures),
            objects=summary.objects,
            odd=summary.odd,
        )

    def _reopen(self, image: str, page: int) -> Picture:
        """A picture as the outputs may show it: under its public name, without what the mask hides."""
        return replace(self._job.masked(self._reader.page(self._paths[image], page)), name=image)

    def _exported(
        self, pages: Sequence[ScannedPicture], stems: dict[str, Path], oddness: BatchOddness, exports: Exports
    ) -> Iterator[Objects]:
        """Every finished block, once the exports have had it."""
        for image, group in groupby(pages, lambda page: page.row.image):
            own = list(group)
            while own and own[-1].row.error:  # The file may not be readable so far.
                own.pop()
            for page in own:
                if self._wanted.exports:  # A failed page is begun too, or a stack's labels would shift.
                    exports.start(self._reopen(image, page.row.page), stems[image])
                for objects in oddness.blocks(page):
                    exports.add(objects)
                    yield objects

    def _find_complexes(self, rules: "Rules", oddness: BatchOddness, page: ScannedPicture) -> "Complexes":
        from shapesight.pipelines.complexes import find_complexes
        from shapesight.relations.parts import COLUMNS

        blocks = [{name: objects[name].copy() for name in COLUMNS} for objects in oddness.blocks(page)]
        parts = {name: np.concatenate([block[name] for block in blocks]) for name in COLUMNS}
        row, kind, ribbons = page.row, self._job.model.ribbons, None
        if kind is not None and row.image:
            from shapesight.ribbons.finder import ribbon_objects

            ribbons = ribbon_objects(self._reopen(row.image, row.page), kind)
        return find_complexes(parts, rules, ribbons=ribbons, scale=row.scale)


def _blank() -> ScannedPicture:
    """With nothing read, a blank picture supplies the headers."""
    picture = Picture(np.zeros((1, 1), np.uint8))
    return ScannedPicture.of(Runner().page(partial(scan_picture, Job()), picture))


def _start_report(rows: list[dict[str, Any]], oddness: BatchOddness) -> "ScanReport":
    from shapesight.report.scan import ScanReport

    return ScanReport(rows, oddness.evidence)
