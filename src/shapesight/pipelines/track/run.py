"""Tracking points or the objects of frames: in memory, or into an output folder."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapesight.core.errors import UsageError
from shapesight.core.picture import Picture
from shapesight.core.version import VERSION
from shapesight.engine.batch import Batch, StrictBatch
from shapesight.io.atomic import write_text
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import output_folder
from shapesight.io.pictures import as_picture
from shapesight.io.tables import read_table, read_table_blocks, table_writer
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.settings import ScanSettings
from shapesight.pipelines.track.detections import (
    ALIASES,
    POINT_COLUMNS,
    DetectionBlock,
    as_sightings,
    frame_blocks,
    read_frames,
    table_block,
)
from shapesight.pipelines.track.linking import Columns, Linking, OutOfOrder, clear_of_ours
from shapesight.report.backdrop import Backdrop
from shapesight.report.tracks import TrackReport

if TYPE_CHECKING:
    import pandas as pd

TABLE, REPORT, _RECORD = "tracks.csv", "report.html", "run.json"
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
_ROWS_AT_ONCE = 50_000


def track(
    source: Any, *, max_distance: float | None = None, max_gap: int | None = None, **options: Any
) -> "pd.DataFrame":
    """Link points, or the objects of frames, into tracks. No setting is needed.

    Parameters
    ----------
    source
        Points: a DataFrame, a dict of columns or a CSV file, with ``frame``, ``x`` and ``y`` in any row
        order. Or frames: a folder, a stack's file, a list of files, or any iterable of arrays.
    max_distance : float, optional
        No object moves farther than this in one frame.
    max_gap : int, optional
        The most frames in a row that an object may go unseen; 3 by default.
    **options
        Those of ``scan``, for finding the objects of frames.

    Returns
    -------
    DataFrame
        The rows and columns that came in, or those of the objects, and ``track``, ``parent``,
        ``x_smooth``, ``y_smooth``, ``vx`` and ``vy``.

    Examples
    --------
    >>> points = {"frame": [0, 0, 1, 1, 2, 2], "x": [0, 90, 82, 8, 16, 74], "y": [0, 50, 50, 0, 0, 50]}
    >>> track(points)["track"].tolist()
    [1, 2, 2, 1, 1, 2]
    """
    import pandas as pd

    linking, settings = Linking(max_distance, max_gap), ScanSettings(**options)
    if isinstance(source, pd.DataFrame | Mapping):
        _refuse_finding(settings)
        linked = linking.whole(DetectionBlock({}, as_sightings(source, "the points")))
        table = pd.DataFrame(source)
        return table.set_axis(clear_of_ours(table.columns), axis=1).assign(**linked)
    listed = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(listed, Sequence) and all(isinstance(path, str | os.PathLike) for path in listed):
        paths = [entry.path for entry in find_inputs(listed)]
        if _is_table(paths, settings):
            return pd.DataFrame(linking.whole(_whole_table(paths[0])))
        frames = read_frames(paths, settings.labels, StrictBatch())
    else:
        frames = enumerate(as_picture(frame, labels=settings.labels) for frame in source)
    blocks = linking.frames(frame_blocks(frames, Job.of(settings), StrictBatch()))
    return pd.concat(map(pd.DataFrame, blocks), ignore_index=True)


def track_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    max_distance: float | None = None,
    max_gap: int | None = None,
    report: bool = True,
    batch: Batch | None = None,
    **options: Any,
) -> dict[str, int]:
    """Track into an output folder, as the ``track`` command does. Returns the counts of what it found.

    Frames, and a table that is ordered by frame, stream: memory does not grow with their number.
    """
    linking, settings, batch = Linking(max_distance, max_gap), ScanSettings(**options), batch or Batch()
    paths = [entry.path for entry in find_inputs(inputs, skip=output)]
    label = str(paths[0]) + (f" to {paths[-1].name}" if len(paths) > 1 else "")
    with output_folder(output, "track", paths + settings.files) as out:
        table, record, page = out.path(TABLE), out.path(_RECORD), out.path(REPORT) if report else None
        view = TrackReport(label)
        if _is_table(paths, settings):
            batch.begin("Tracking")
            try:
                _write(table, linking.stream(_table_blocks(paths[0])), view, _every_digit)
            except OutOfOrder:
                view = TrackReport(label)
                _write(table, [linking.whole(_whole_table(paths[0]))], view, _every_digit)
        else:
            frames = _first_shown(read_frames(paths, settings.labels, batch), view)
            _write(table, linking.frames(frame_blocks(frames, Job.of(settings), batch)), view)
        totals, estimates = linking.linker.totals, linking.linker.estimates()
        given = {"max_distance": max_distance, "max_gap": max_gap, **settings.to_json()}
        facts = {"version": VERSION, "settings": given, **totals, "estimates": estimates}
        write_text(record, json.dumps(facts, indent=2) + "\n")
        if page:
            view.write(page, totals, estimates)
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


def _whole_table(path: Path) -> DetectionBlock:
    return table_block(read_table(path, POINT_COLUMNS, aliases=ALIASES))


def _table_blocks(path: Path) -> Iterator[DetectionBlock]:
    return map(table_block, read_table_blocks(path, POINT_COLUMNS, aliases=ALIASES, rows=_ROWS_AT_ONCE))


def _first_shown(frames: Iterable[tuple[int, Picture]], view: TrackReport) -> Iterator[tuple[int, Picture]]:
    for frame, picture in frames:
        view.backdrop = view.backdrop or Backdrop.of(picture)
        yield frame, picture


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
