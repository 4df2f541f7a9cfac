"""The whole path from pictures to a table: in memory, or into an output folder."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import workers
from shapesight.engine.batch import Batch, StrictBatch
from shapesight.engine.cluster import connect
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input, find_inputs
from shapesight.io.outputs import earlier_outputs, output_folder
from shapesight.io.pictures import as_picture, open_pictures
from shapesight.io.reader import Reader
from shapesight.pipelines.scan.cache import DiskResultCache, ResultCache
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.judging import BatchOddness
from shapesight.pipelines.scan.results import OutputOptions, Results
from shapesight.pipelines.scan.schedule import Schedule
from shapesight.pipelines.scan.stages import scan_picture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import split_options


def scan(source: Any, **options: Any) -> Objects:
    """Find, measure and name the objects in a picture, and say which are odd.

    Parameters
    ----------
    source : path or array
        A NumPy, Zarr or Dask array of shape (height, width[, channels]), or a file. A stack, a folder or a
        list of paths gives one table, with oddness judged over all of it and no ``picture``.
    examples : path or Library, optional
        A folder with a sub-folder for each name, and one example a file.
    model : path or Model, or a list of them, optional
        What ``teach`` made. Several are joined, such as one that names objects and one for ribbons.
    upright : bool, default False
        Examples match only at small turns and unmirrored, as characters do.
    normal : path or Normal, optional
        A folder of known good examples to compare with, in place of the batch itself.
    pixel_size : str, optional
        Such as ``"0.25mm"``, or ``"0.25mm,0.5mm"`` for width and height.
    reference : str, optional
        Such as ``"coin=23mm"``: a named object in each picture, and its diameter or else its length.
    min_size, max_size : str or float, optional
        Limits on the diameter of the disc with an object's area, such as ``12`` (pixels) or ``"2mm"``.
    labels : bool, default False
        The source is a label image: each value other than 0 is one object.
    polarity, channel, threshold, split, exclude_border
        As in ``FindSettings``.
    mask : path, optional
        A raster or GeoJSON file. Only what it marks is scanned.
    invert_mask : bool, default False
        Scan what the mask does not mark, such as the sea beside a land mask.
    workers : int, optional
        The number of cores to use; by default all.
    tile : int, default 4096
        The side of the pieces in which a large picture is worked on.
    scheduler : str or dask.distributed.Client, optional
        A cluster to run on.

    Returns
    -------
    Objects
        With the columns of ``objects.csv``. ``workers``, ``tile`` and ``scheduler`` change no row.

    Raises
    ------
    UsageError
        If a setting is wrong.
    InputError
        If any picture cannot be scanned. ``scan_files`` goes on with the others instead.

    Examples
    --------
    >>> import numpy as np
    >>> mask = np.zeros((30, 60), bool)
    >>> mask[10:20, 10:50] = True
    >>> scan(mask, pixel_size="0.5mm")["area"]
    array([100.])
    """
    settings, resources = split_options(options)
    with workers(resources.workers):
        job, picture = Job.of(settings), _only_picture(source, settings.labels)
        with connect(resources.scheduler) as mapper:
            if picture is None:
                paths = [entry.path for entry in find_inputs(source)]
                schedule = Schedule(
                    job, mapper, resources.tile, Reader(settings.labels), ResultCache(), StrictBatch()
                )
                pages = list(chain(*schedule.scan(paths)[0].values()))
            else:
                pages = [scan_picture(picture, job, mapper, resources.tile)]
        verdicts = BatchOddness(pages, job)
    return replace(
        Objects.concat([block for page in pages for block in verdicts.blocks(page)]), picture=picture
    )


def scan_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    formats: Collection[str] = (),
    complexes: PathLike | None = None,
    report: bool = True,
    batch: Batch | None = None,
    **options: Any,
) -> Summary:
    """Scan files and folders into an output folder, as the ``scan`` command does.

    Rows go to disk as they are made. A bad file costs only itself, and pictures that an earlier run into
    the same folder has finished are not done again.

    Parameters
    ----------
    formats
        Exports beside ``objects.csv``: any of parquet, geojson, coco, labels, rois and chips.
    complexes
        A file that describes groups of objects to look for; they go into ``complexes.csv``.
    report
        Whether to write ``report.html``.
    batch
        Is told of progress and of failures.
    **options
        Those of ``scan``.
    """
    settings, resources = split_options(options)
    batch, entries = batch or Batch(), _entries(inputs, Path(output))
    paths = [entry.path for entry in entries]
    with workers(resources.workers):
        job, reader = Job.of(settings), Reader(settings.labels)
        wanted = OutputOptions.of(job, formats, complexes, report)
        with output_folder(output, "scan", paths + settings.files + wanted.files) as out:
            results = Results(out, wanted, job, reader)
            spool = DiskResultCache(out.state / "scan", paths, settings)
            with connect(resources.scheduler) as mapper:
                files, resumed = Schedule(job, mapper, resources.tile, reader, spool, batch).scan(paths)
            spool.prune()
            summary = results.write({entry: files[entry.path] for entry in entries}, batch)
            results.write_record(settings, summary)
    return replace(summary, resumed=resumed)


def _entries(inputs: PathLike | Iterable[PathLike], output: Path) -> list[Input]:
    """The files to scan. Where the outputs go beside them, an earlier run's label images are left out."""
    sources = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    entries = find_inputs(sources, skip=output)
    if output.resolve() not in (Path(source).resolve() for source in sources):
        return entries
    own = earlier_outputs(output, "scan")
    return [entry for entry in entries if entry.path.resolve() not in own]


def _only_picture(source: Any, labels: bool) -> Picture | None:
    """The picture, unless the source holds several."""
    if isinstance(source, list | tuple) and all(isinstance(item, str | os.PathLike) for item in source):
        return None
    if not isinstance(source, str | os.PathLike):
        return as_picture(source, labels=labels)
    pages = [] if Path(source).is_dir() else list(islice(open_pictures(source, labels=labels), 2))
    return pages[0] if len(pages) == 1 else None
