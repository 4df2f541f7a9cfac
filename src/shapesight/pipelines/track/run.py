"""Tracking points or the objects of frames: in memory, or into an output folder."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.options import takes
from shapesight.core.pool import imap
from shapesight.engine.progress import Failure, Progress
from shapesight.engine.resources import Resources
from shapesight.engine.runner import Page, Runner, open_runner, run_into
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import Outputs, output_folder
from shapesight.io.pictures import as_picture
from shapesight.io.tables import read_table_blocks, table_writer
from shapesight.pipelines.detectors import falling_back
from shapesight.pipelines.record import RECORD, write_run_record
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.settings import RunOptions, ScanSettings, split_options
from shapesight.pipelines.track.detections import (
    ALIASES,
    POINT_COLUMNS,
    DetectionBlock,
    as_detections,
    table_block,
    table_times,
)
from shapesight.pipelines.track.frames import Plane, frame_blocks, measure_plane
from shapesight.pipelines.track.linking import Columns, Linking, OutOfOrder, clear_of_ours
from shapesight.report.backdrop import Backdrop
from shapesight.report.tracks import TrackReport

if TYPE_CHECKING:
    import pandas as pd

TABLE, REPORT = "tracks.csv", "report.html"
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
_ROWS_AT_ONCE = 50_000


@falling_back
@takes(ScanSettings, Resources)
def track(
    source: Any,
    *,
    max_distance: float | None = None,
    max_gap: int | None = None,
    **options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Link points, or the objects of frames, into tracks. No setting is needed.

    Parameters
    ----------
    source
        Points: a DataFrame, a dict of columns or a CSV file, with ``frame``, ``x``, ``y`` and any ``z``, in
        any row order. Or frames: a folder, a stack, a video, a list of files, or any iterable of arrays.
    max_distance : float, optional
        No object moves farther than this in one frame.
    max_gap : int, optional
        The most frames in a row that an object may go unseen; 3 by default.
    **options
        Those below, for finding the objects of frames as ``scan`` does.

    Returns
    -------
    DataFrame
        The rows and columns that came in, or those of the objects, and ``track``, ``parent``,
        ``x_smooth``, ``y_smooth``, ``vx`` and ``vy``; with depth, ``z_smooth`` and ``vz`` too.

    Examples
    --------
    >>> points = {"frame": [0, 0, 1, 1, 2, 2], "x": [0, 90, 82, 8, 16, 74], "y": [0, 50, 50, 0, 0, 50]}
    >>> track(points)["track"].tolist()
    [1, 2, 2, 1, 1, 2]
    """
    import pandas as pd

    linking, (settings, resources) = (
        Linking(max_distance, max_gap),
        split_options(options, ScanSettings, Resources),
    )
    if isinstance(source, pd.DataFrame | Mapping):
        _refuse_finding(settings)
        linked = linking.whole(DetectionBlock({}, as_detections(source, "the points")))
        table = pd.DataFrame(source)
        return table.set_axis(clear_of_ours(table.columns, linked), axis=1).assign(**linked)
    listed, paths = [source] if isinstance(source, str | os.PathLike) else source, []
    if isinstance(listed, Sequence) and all(isinstance(path, str | os.PathLike) for path in listed):
        paths = [entry.path for entry in find_inputs(listed)]
        if _is_table(paths, settings):
            return pd.DataFrame(linking.whole(next(_table_blocks(paths[0], None, TrackReport("")))))
    job = Job.of(settings, None, paths).for_batch(paths)
    with open_runner(None, resources) as runner:
        if paths:
            pages = runner.pages("Tracking", partial(measure_plane, job), paths, job.read)
        else:
            pictures = (as_picture(frame, labels=settings.labels) for frame in source)
            pages = imap(partial(runner.page, partial(measure_plane, job)), pictures)
        return pd.concat(map(pd.DataFrame, linking.frames(frame_blocks(pages, paths))), ignore_index=True)


@falling_back
@takes(ScanSettings, Resources)
def track_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    max_distance: float | None = None,
    max_gap: int | None = None,
    report: bool = True,
    progress: Progress | None = None,
    **options: Unpack[RunOptions],
) -> dict[str, int]:
    """Track into an output folder, as the ``track`` command does. Returns the counts of what it found.

    Frames, and a table that is ordered by frame, stream: memory does not grow with their number. A run
    on frames that was stopped goes on from those that it had finished.
    """
    linking, (settings, resources) = (
        Linking(max_distance, max_gap),
        split_options(options, ScanSettings, Resources),
    )
    paths = [entry.path for entry in find_inputs(inputs, skip=output)]
    job = None if _is_table(paths, settings) else Job.of(settings, progress, paths).for_batch(paths)
    outputs = output_folder(output, "track", paths + settings.files)
    key = [settings.resume_key(), job.identity, job.calibration.unit] if job else None
    file_key = job.file_key if job else None
    with run_into(outputs, progress, resources, key=key, file_key=file_key) as (runner, out):
        for name in [TABLE, RECORD] + [REPORT] * report:
            out.path(name)
        title = out.shown(paths[0]) + (f" to {paths[-1].name}" if len(paths) > 1 else "")
        if job is None:
            runner.progress.begin("Tracking")
            view = _track_table(paths[0], linking, out.path(TABLE), title)
        else:
            view = TrackReport(title)
            _write(out.path(TABLE), linking.frames(_frame_blocks(paths, job, runner, out, view)), view)
        totals, estimates = linking.linker.totals, linking.linker.estimates()
        given = {"max_distance": max_distance, "max_gap": max_gap, **settings.to_json()}
        write_run_record(out, given, **totals, estimates=estimates)
        if report:
            failures = [
                Failure(out.shown(each.path), out.scrub(each.message)) for each in runner.progress.failures
            ]
            view.write(out.path(REPORT), totals, estimates, failures)
    return totals


def _is_table(paths: Sequence[Path], settings: ScanSettings) -> bool:
    tables = [path for path in paths if path.suffix.lower() in _TABLE_SUFFIXES]
    if tables and len(paths) > 1:
        raise UsageError(f"{tables[0]}: a table of points is tracked on its own, not with other files")
    if tables:
        _refuse_finding(settings)
    return bool(tables)


def _refuse_finding(settings: ScanSettings) -> None:
    plain = ScanSettings().to_json()
    if given := [name for name, value in settings.to_json().items() if value != plain[name]]:
        raise UsageError(
            f"{given[0].replace('_', ' ')} is for finding objects in frames, not for a table of points"
        )


def _track_table(path: Path, linking: Linking, target: Path, title: str) -> TrackReport:
    try:
        view = TrackReport(title)
        _write(target, linking.stream(_table_blocks(path, _ROWS_AT_ONCE, view)), view, _every_digit)
    except OutOfOrder:
        view = TrackReport(title)
        _write(target, map(linking.whole, _table_blocks(path, None, view)), view, _every_digit)
    return view


def _table_blocks(path: Path, rows: int | None, view: TrackReport) -> Iterator[DetectionBlock]:
    """A table's rows, so many at a time. ``view`` is told of their units."""
    for table in read_table_blocks(path, POINT_COLUMNS, aliases=ALIASES, rows=rows):
        block = table_block(table)
        view.length_unit = table.units.get("x", "")
        view.add_times(block.detections.frames, *table_times(table))
        yield block


def _frame_blocks(
    paths: Sequence[Path], job: Job, runner: Runner, out: Outputs, view: TrackReport
) -> Iterator[DetectionBlock]:
    """The frames' objects, named as in outputs. ``view`` gets the first frame and the units."""

    def shown(pages: Iterable[Page[Plane]]) -> Iterator[Page[Plane]]:
        for page in pages:
            if (plane := page.result) is not None:
                plane.columns["image"] = np.full(len(plane.columns["id"]), out.shown(page.path), object)
                if view.backdrop is None and page.number == 0:
                    view.backdrop = Backdrop.of(job.shown(next(job.read(page.path))))
                    view.length_unit, view.pixel = plane.scale.unit, plane.scale.pixel
            yield page

    pages = runner.pages("Tracking", partial(measure_plane, job), paths, job.read)
    block = None
    for block in frame_blocks(shown(pages), paths):
        if "time" in block.columns:
            view.add_times(block.columns["frame"], block.columns["time"], "s")
        yield block
    if (
        block is not None
        and "z" in block.columns
        and not block.columns["frame"].any()
        and len(block.detections)
    ):
        runner.progress.note(f"{out.shown(paths[0])} has depths but only one time, so nothing can move.")


def _every_digit(block: Columns) -> Columns:
    """A user's places as text, if they have more decimals than our tables are sure to keep."""
    long = (axis for axis in "xy" if axis in block and (block[axis].round(3) != block[axis]).any())
    return block | {axis: block[axis].astype(str).astype(object) for axis in long}


def _write(
    path: Path, blocks: Iterable[Columns], view: TrackReport, cells: Callable[[Columns], Columns] = dict
) -> None:
    with table_writer(path) as table:
        for block in blocks:
            table.write(cells(block))
            view.add(block)
