"""The files that a scan writes."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.version import VERSION
from shapesight.io.atomic import write_text
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input
from shapesight.io.tables import table_writer, write_table
from shapesight.run.batch import Batch, Failure
from shapesight.run.job import Job
from shapesight.run.outputs import OutputFolder
from shapesight.run.reader import Reader
from shapesight.run.settings import ScanSettings
from shapesight.run.stages import Scanned, scan_picture
from shapesight.run.verdicts import Key, Verdicts

if TYPE_CHECKING:
    from shapesight.relate.complexes import Complexes
    from shapesight.run.complexes import Rules

_TABLE, _IMAGES, _RECORD, _COMPLEXES, _REPORT = (
    "objects.csv",
    "images.csv",
    "run.json",
    "complexes.csv",
    "report.html",
)


@dataclass(frozen=True)
class Wanted:
    """The outputs that a scan writes only on request. ``rules`` describe the complexes to look for."""

    exports: tuple[str, ...]
    rules: "Rules | None"
    report: bool

    @classmethod
    def of(cls, job: Job, formats: Collection[str], complexes: PathLike | None, report: bool) -> Self:
        """Raises UsageError now for what could not be written later."""
        exports, rules = tuple(name for name in dict.fromkeys(formats) if name != "csv"), None
        if exports:
            from shapesight.io.exports.formats import check_formats

            check_formats(exports)
        if complexes is not None:
            from shapesight.run.complexes import read_complexes

            rules = read_complexes(complexes, job)
        return cls(exports, rules, report)

    @property
    def files(self) -> list[Path]:
        return [] if self.rules is None else self.rules.files


@dataclass
class Summary:
    """What a scan into a folder came to.

    Attributes
    ----------
    table, report
        Where ``objects.csv`` and ``report.html`` are.
    pictures, objects, odd
        Counts. Failed pictures are left out.
    complexes
        Those of each picture, if any were asked for.
    resumed
        The number of files that an earlier run had finished.
    names
        The number of objects of each name.
    reasons
        Why the oddest objects are odd, oddest first, by their image, page and id.
    """

    table: Path
    report: Path | None
    pictures: int = 0
    objects: int = 0
    odd: int = 0
    complexes: "list[Complexes] | None" = None
    resumed: int = 0
    names: Counter[str] = field(default_factory=Counter)
    reasons: dict[Key, str] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def add(self, objects: Objects) -> None:
        self.objects += len(objects)
        self.odd += int(objects["odd"].sum())
        self.names.update(filter(None, objects["name"]))


class Results:
    """Writes one scan's files. Made before the work, it refuses at once to replace what it must not."""

    def __init__(self, out: OutputFolder, wanted: Wanted, job: Job, reader: Reader) -> None:
        self._out, self._wanted, self._job, self._reader = out, wanted, job, reader
        needed = {
            _TABLE: True,
            _IMAGES: True,
            _RECORD: True,
            _COMPLEXES: wanted.rules is not None,
            _REPORT: wanted.report,
        }
        self._paths = {name: out.path(name) for name in needed if needed[name]}

    def write(self, files: Mapping[Input, Sequence[Scanned]], batch: Batch) -> Summary:
        """Judge the batch, and stream its rows into the table, the exports and the report."""
        pages, folder = list(chain(*files.values())), self._out.folder
        good = [page for page in pages if not page.row.error]
        batch.begin("Comparing")
        # With nothing read, a blank picture supplies the headers.
        models = good or [scan_picture(Picture(np.zeros((1, 1), np.uint8)), Job(), imap, 1)]
        verdicts, rows = Verdicts(models, self._job), [page.row.to_json() for page in pages]
        summary = Summary(folder / _TABLE, folder / _REPORT if self._wanted.report else None, len(good))
        summary.reasons = {key: evidence.reason for key, evidence in verdicts.evidence.items()}
        summary.failures = batch.failures
        takers = [summary.add, lambda objects: batch.advance(len(objects))]
        if self._wanted.report:
            from shapesight.report.scan import ScanReport

            report = ScanReport(rows, verdicts.evidence)
            takers.append(report.add)

        batch.begin("Writing", sum(page.row.count for page in good))
        self._stream(files, verdicts, takers)
        write_table(self._paths[_IMAGES], {name: [row[name] for row in rows] for name in rows[0]})
        if self._wanted.rules is not None:
            find = partial(self._find_complexes, self._wanted.rules, verdicts)
            summary.complexes = [find(page) for page in models]
            with table_writer(self._paths[_COMPLEXES]) as table:
                for found in summary.complexes:
                    table.write(found.columns)
        if self._wanted.report:
            batch.begin("Drawing the report")
            report.write(self._paths[_REPORT], self._reader.page, summary.complexes or ())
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
        write_text(self._paths[_RECORD], json.dumps(record, indent=2) + "\n")

    def _stream(
        self, files: Mapping[Input, Sequence[Scanned]], verdicts: Verdicts, takers: list[Any]
    ) -> None:
        with ExitStack() as stack:
            table, exports = stack.enter_context(table_writer(self._paths[_TABLE], verdicts.columns)), None
            if self._wanted.exports:
                from shapesight.io.exports.formats import open_exports

                exports = stack.enter_context(open_exports(self._wanted.exports, self._out.path))
                takers = [*takers, exports.add]
            for entry, pages in files.items():
                for page in pages:
                    if exports is not None and not page.row.error:
                        picture = self._reader.page(page.row.image, page.row.page)
                        exports.start(self._job.prepare(picture), entry.stem)
                    for objects in verdicts.blocks(page):
                        table.write(objects.columns)
                        for take in takers:
                            take(objects)

    def _find_complexes(self, rules: "Rules", verdicts: Verdicts, page: Scanned) -> "Complexes":
        from shapesight.relate.parts import COLUMNS
        from shapesight.run.complexes import find_complexes

        blocks = [{name: objects[name].copy() for name in COLUMNS} for objects in verdicts.blocks(page)]
        parts = {name: np.concatenate([block[name] for block in blocks]) for name in COLUMNS}
        row, kind, ribbons = page.row, self._job.model.ribbons, None
        if kind is not None and row.image:
            from shapesight.find.ribbons.finder import ribbon_objects

            ribbons = ribbon_objects(self._job.prepare(self._reader.page(row.image, row.page)), kind)
        return find_complexes(parts, rules, ribbons=ribbons, scale=row.scale)
