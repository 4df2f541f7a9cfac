"""The files that a scan writes."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesight.core.picture import Picture
from shapesight.engine.progress import Progress
from shapesight.io.exports.formats import Exports, check_formats, open_exports
from shapesight.io.outputs import Outputs
from shapesight.io.tables import TableWriter, table_writer
from shapesight.pipelines.detectors import detector_name
from shapesight.pipelines.record import RECORD, write_run_record
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.review import Review
from shapesight.pipelines.scan.scanned import ScannedPicture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import OutputSettings, ScanSettings
from shapesight.summary.statistics import Statistics

if TYPE_CHECKING:
    from shapesight.pipelines.complexes import Rules
    from shapesight.relations.complexes import Complexes
    from shapesight.report.scan import ScanReport

OBJECTS, IMAGES, SPOTS = ROW_TABLES = "objects", "images", "spots"
"""The tables to which each picture only adds rows."""

_SUMMARY, _CURVES, _COMPLEXES, _REPORT = "summary", "distribution", "complexes", "report.html"

Reopen = Callable[[ScannedPicture], Picture]


def read_rules(wanted: OutputSettings, job: Job) -> "Rules | None":
    """The complexes to look for. Raises UsageError now for what could not be written later."""
    check_formats(wanted.exports)
    if wanted.complexes is None:
        return None
    from shapesight.pipelines.complexes import read_complexes

    return read_complexes(wanted.complexes, job)


class Results:
    """Writes one scan's files. Made before the work, it refuses at once to replace what it must not.

    Without ``row_tables``, it leaves those CSV files to the caller.
    """

    def __init__(
        self,
        out: Outputs,
        wanted: OutputSettings,
        job: Job,
        rules: "Rules | None",
        *,
        row_tables: bool = True,
    ) -> None:
        self._out, self._wanted, self._job, self._rules = out, wanted, job, rules
        self._tables = [_SUMMARY, _CURVES] + [_COMPLEXES] * bool(rules)
        self._tables += ([OBJECTS, IMAGES] + [SPOTS] * (job.channels.spots is not None)) * row_tables
        for name in [f"{table}.csv" for table in self._tables] + [RECORD] + [_REPORT] * wanted.report:
            out.path(name)

    def write(
        self,
        review: Review,
        stems: Mapping[Path, Path],
        reopen: Reopen,
        progress: Progress,
        exported: Reopen | None = None,
    ) -> Summary:
        """Stream the batch's rows into the tables, the exports and the report.

        ``stems`` name each file's exports. ``exported`` opens a picture for them, if not ``reopen``.
        """
        out, job = self._out, self._job
        report = _start_report(review) if self._wanted.report else None
        statistics = Statistics(border_excluded=job.finding.exclude_border)
        summary = Summary.of(review, out.folder / f"{OBJECTS}.csv", progress.failures)
        summary.complexes = None if self._rules is None else []
        progress.begin("Writing", sum(page.row.count for page in review.good))
        with ExitStack() as files:
            exports = files.enter_context(open_exports(self._wanted.exports, out.path))
            writers: dict[str, TableWriter] = {
                name: files.enter_context(
                    table_writer(out.path(f"{name}.csv"), review.columns if name == OBJECTS else None)
                )
                for name in self._tables
            }

            def add(table: str, columns: Mapping[str, Any]) -> None:
                if table in writers:
                    writers[table].write(columns)
                if table != OBJECTS:  # The exports get those with their outlines.
                    exports.add_table(table, columns)

            sinks: list[Any] = [exports, statistics, summary, *filter(None, [report])]
            for page in self._begun(review, stems, exports, exported or reopen):
                statistics.start(page.row.image, page.row.page, page.row.unit, page.frame, page.group)
                for objects in review.blocks(page):
                    add(OBJECTS, objects.columns)
                    for sink in sinks:
                        sink.add(objects)
                    progress.advance(len(objects))
                if page.spots is not None:
                    add(SPOTS, page.spots)
                if self._rules is not None and summary.complexes is not None:
                    summary.complexes.append(self._find_complexes(self._rules, review, page, reopen))
                    add(_COMPLEXES, summary.complexes[-1].columns)
            add(IMAGES, review.images())
            add(_SUMMARY, statistics.table())
            add(_CURVES, statistics.curves())
        if report is not None:
            progress.begin("Drawing the report")
            pages = {(page.row.image, page.row.page): page for page in review.good}
            report.write(
                out.path(_REPORT),
                lambda *place: reopen(pages[place]),
                summary.complexes or (),
                statistics=statistics,
                inspection=review.inspection,
                traces={place: page.scale.traces for place, page in pages.items() if page.scale.traces},
            )
            summary.report = out.folder / _REPORT
        return summary

    def write_record(self, settings: ScanSettings, summary: Summary) -> None:
        more = {"complexes": self._wanted.to_json()["complexes"], "formats": ["csv", *self._wanted.exports]}
        write_run_record(
            self._out,
            settings.to_json() | more,
            detector=detector_name(self._job.detector),
            pictures=summary.pictures,
            failed=len(summary.failures),
            objects=summary.objects,
            odd=summary.odd,
            passed=summary.passed,
        )

    def _begun(
        self, review: Review, stems: Mapping[Path, Path], exports: Exports, reopen: Reopen
    ) -> Iterator[ScannedPicture]:
        """Each picture that did not fail, once the exports have begun it."""
        for _, group in groupby(review.pages, lambda page: page.row.image):
            pages = list(group)
            while pages and pages[-1].row.error:  # The file may not be readable so far.
                pages.pop()
            for page in pages:
                if self._wanted.exports:  # A failed page is begun too, or a stack's labels would shift.
                    exports.start(reopen(page), stems[page.path])
                if not page.row.error:
                    yield page

    def _find_complexes(
        self, rules: "Rules", review: Review, page: ScannedPicture, reopen: Reopen
    ) -> "Complexes":
        from shapesight.pipelines.complexes import find_complexes
        from shapesight.relations.parts import COLUMNS

        blocks = [{name: each[name].copy() for name in COLUMNS} for each in review.oddness.blocks(page)]
        parts = {name: np.concatenate([block[name] for block in blocks]) for name in COLUMNS}
        kind, ribbons = self._job.model.ribbons, None
        if kind is not None:
            from shapesight.ribbons.finder import ribbon_objects

            ribbons = ribbon_objects(reopen(page), kind)
        return find_complexes(parts, rules, ribbons=ribbons, scale=page.row.scale)


def _start_report(review: Review) -> "ScanReport":
    from shapesight.report.scan import ScanReport

    rows = [
        row if page.row.error else ChainMap({"count": page.row.count}, row)
        for page, row in review.rows.items()
    ]
    return ScanReport(rows, review.oddness.evidence)
