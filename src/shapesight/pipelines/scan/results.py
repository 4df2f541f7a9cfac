"""The files that a scan writes."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.version import VERSION
from shapesight.engine.batch import Batch
from shapesight.io.atomic import write_text
from shapesight.io.exports.formats import Exports, check_formats, open_exports
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input
from shapesight.io.outputs import OutputFolder
from shapesight.io.reader import Reader
from shapesight.io.tables import table_writer, write_table
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.judging import BatchOddness
from shapesight.pipelines.scan.stages import Scanned, scan_picture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import ScanSettings

if TYPE_CHECKING:
    from shapesight.pipelines.complexes import Rules
    from shapesight.relations.complexes import Complexes
    from shapesight.report.scan import ScanReport

_TABLE, _IMAGES, _RECORD = "objects.csv", "images.csv", "run.json"
_COMPLEXES, _REPORT = "complexes.csv", "report.html"


@dataclass(frozen=True)
class OutputOptions:
    """The outputs that a scan writes only on request. ``rules`` describe the complexes to look for."""

    exports: tuple[str, ...]
    rules: "Rules | None"
    report: bool

    @classmethod
    def of(cls, job: Job, formats: Collection[str], complexes: PathLike | None, report: bool) -> Self:
        """Raises UsageError now for what could not be written later."""
        exports, rules = tuple(name for name in dict.fromkeys(formats) if name != "csv"), None
        check_formats(exports)
        if complexes is not None:
            from shapesight.pipelines.complexes import read_complexes

            rules = read_complexes(complexes, job)
        return cls(exports, rules, report)

    @property
    def files(self) -> list[Path]:
        return [] if self.rules is None else self.rules.files


class Results:
    """Writes one scan's files. Made before the work, it refuses at once to replace what it must not."""

    def __init__(self, out: OutputFolder, wanted: OutputOptions, job: Job, reader: Reader) -> None:
        self._out, self._wanted, self._job, self._reader = out, wanted, job, reader
        for name in (
            [_TABLE, _IMAGES, _RECORD] + [_COMPLEXES] * bool(wanted.rules) + [_REPORT] * wanted.report
        ):
            out.path(name)

    def write(self, files: Mapping[Input, Sequence[Scanned]], batch: Batch) -> Summary:
        """Judge the batch, and stream its rows into the table, the exports and the report."""
        pages, out = list(chain(*files.values())), self._out
        good, rows = [page for page in pages if not page.row.error], [page.row.to_json() for page in pages]
        write_table(out.path(_IMAGES), {name: [row[name] for row in rows] for name in rows[0]})

        batch.begin("Comparing")
        # With nothing read, a blank picture supplies the headers.
        judged = good or [scan_picture(Picture(np.zeros((1, 1), np.uint8)), Job(), imap, 1)]
        verdicts = BatchOddness(judged, self._job)
        report = _start_report(rows, verdicts) if self._wanted.report else None
        summary = Summary(out.folder / _TABLE, None, len(good), failures=batch.failures)
        summary.reasons = {key: evidence.reason for key, evidence in verdicts.evidence.items()}

        batch.begin("Writing", sum(page.row.count for page in good))
        with (
            table_writer(out.path(_TABLE), verdicts.columns) as table,
            open_exports(self._wanted.exports, out.path) as exports,
        ):
            for objects in self._exported(files, verdicts, exports):
                table.write(objects.columns)
                summary.add(objects)
                if report is not None:
                    report.add(objects)
                batch.advance(len(objects))
        if self._wanted.rules is not None:
            summary.complexes = [self._find_complexes(self._wanted.rules, verdicts, page) for page in judged]
            with table_writer(out.path(_COMPLEXES)) as table:
                for found in summary.complexes:
                    table.write(found.columns)
        if report is not None:
            batch.begin("Drawing the report")
            report.write(out.path(_REPORT), self._reader.page, summary.complexes or ())
            summary.report = out.folder / _REPORT
        return summary

    def write_record(self, settings: ScanSettings, summary: Summary) -> None:
        record = {
            "version": VERSION,
            "settings": {
                **settings.to_json(),
                "complexes": next(map(str, self._wanted.files), None),
                "formats": ["csv", *self._wanted.exports],
            },
            "pictures": summary.pictures,
            "failed": len(summary.failures),
            "objects": summary.objects,
            "odd": summary.odd,
        }
        write_text(self._out.path(_RECORD), json.dumps(record, indent=2) + "\n")

    def _exported(
        self, files: Mapping[Input, Sequence[Scanned]], verdicts: BatchOddness, exports: Exports
    ) -> Iterator[Objects]:
        """Every finished block, once the exports have had it."""
        for entry, pages in files.items():
            if all(page.row.error for page in pages):
                continue
            for page in pages:
                if self._wanted.exports:  # A failed page is begun too, or a stack's labels would shift.
                    picture = self._reader.page(page.row.image, page.row.page)
                    exports.start(self._job.placed(picture), entry.stem)
                for objects in verdicts.blocks(page):
                    exports.add(objects)
                    yield objects

    def _find_complexes(self, rules: "Rules", verdicts: BatchOddness, page: Scanned) -> "Complexes":
        from shapesight.pipelines.complexes import find_complexes
        from shapesight.relations.parts import COLUMNS

        blocks = [{name: objects[name].copy() for name in COLUMNS} for objects in verdicts.blocks(page)]
        parts = {name: np.concatenate([block[name] for block in blocks]) for name in COLUMNS}
        row, kind, ribbons = page.row, self._job.model.ribbons, None
        if kind is not None and row.image:
            from shapesight.ribbons.finder import ribbon_objects

            ribbons = ribbon_objects(self._job.prepare(self._reader.page(row.image, row.page)), kind)
        return find_complexes(parts, rules, ribbons=ribbons, scale=row.scale)


def _start_report(rows: list[dict[str, Any]], verdicts: BatchOddness) -> "ScanReport":
    from shapesight.report.scan import ScanReport

    return ScanReport(rows, verdicts.evidence)
