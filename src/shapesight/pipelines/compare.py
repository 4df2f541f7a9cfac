"""Comparing files that hold one shape each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.types import Array, Floats
from shapesight.engine.progress import Progress
from shapesight.engine.resources import Resources
from shapesight.engine.runner import run_into
from shapesight.io.outputs import output_files
from shapesight.io.tables import write_table
from shapesight.match.distance import check_size, distances
from shapesight.match.rerank import diffuse
from shapesight.match.survey import survey
from shapesight.name.collection import photo_distances
from shapesight.name.features import NO_WEIGHTS, Extractor
from shapesight.pipelines.described import describe_files, read_sample, with_failures
from shapesight.pipelines.shapes import report_beside, shape_paths
from shapesight.report.collection import Collection, collection_columns, write_collection_report

_VIEWS = 2


def compare_files(
    sources: Sequence[Path],
    output: Path,
    *,
    upright: bool = False,
    outline: bool = False,
    rerank: bool = False,
    clusters: int | None = None,
    map_table: Path | None = None,
    resources: Resources | None = None,
    progress: Progress | None = None,
) -> dict[str, Array]:
    """Write the distances between the files' shapes, and the report. Returns a row for each shape read.

    With ``outline``, photos are compared as silhouettes are. ``map_table`` is a file for those rows.
    """
    page, paths = report_beside(output), shape_paths(sources, skip=output)
    # Many tables begin as this one does, so it is the report beside it that vouches for an earlier one.
    marks = {output: b"image," if page.exists() else b"\0", page: b"<title>Compared shapes"}
    if map_table:
        if map_table.resolve() in (output.resolve(), page.resolve()):
            raise UsageError("--map needs a file of its own")
        marks[map_table] = b"map_x"
        paths = [path for path in paths if path.resolve() != map_table.resolve()]
    check_size(len(paths), len(paths))
    with run_into(output_files(marks, paths), progress, resources) as (runner, out):
        sample, progress = {} if outline else read_sample(paths), runner.progress
        extract = Extractor.suiting(list(sample.values()), _VIEWS, upright)
        if extract.photos and not extract.views:
            progress.note(NO_WEIGHTS)
        kept = None if resources and resources.scheduler else sample  # It would travel with every task.
        read = describe_files(paths, extract, runner, kept, thumbnails=True)
        if read is None or len(read.paths) < 2:
            raise InputError("comparing needs at least two shapes")
        images, failed, outlines = read.images(out).tolist(), read.failed(out), read.features.outlines
        progress.begin("Comparing", len(images) * (len(images) - 1) / 2)
        table = distances(outlines, upright=upright, progress=progress.advance)
        table = photo_distances(read.features, table) if extract.photos else table
        table = diffuse(table) if rerank else table
        progress.begin("Writing")
        write_table(out.path(output), _square(table, [*images, *failed]))
        overview = survey(table, clusters)
        columns = collection_columns(images, table, overview)
        if map_table:
            write_table(out.path(map_table), with_failures(columns, failed))
        collection = Collection(outlines, read.thumbnails, table, upright)
        write_collection_report(out.path(page), collection, overview, columns, failed)
    return columns


def _square(table: Floats, images: list[str]) -> dict[str, Array]:
    """The images beyond the table's size get an empty row and column."""
    cells = np.pad(table.round(5), (0, len(images) - len(table)), constant_values=np.nan)
    return {"image": np.array(images, object), **dict(zip(images, cells, strict=True))}
