"""The whole path from pictures to a table: in memory, or into an output folder."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from shapesight.core.objects import Objects
from shapesight.core.options import takes
from shapesight.core.picture import Picture
from shapesight.core.pool import workers
from shapesight.engine.progress import Progress
from shapesight.engine.runner import Resources, open_runner, run_into
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input, find_inputs
from shapesight.io.outputs import output_folder, recorded_outputs
from shapesight.io.pictures import as_picture
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.judging import BatchOddness
from shapesight.pipelines.scan.results import Results, read_rules
from shapesight.pipelines.scan.stages import ScannedPicture, scan_picture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import (
    FolderOptions,
    OutputSettings,
    RunOptions,
    ScanSettings,
    split_options,
)


@takes(ScanSettings, Resources)
def scan(source: Any, **options: Unpack[RunOptions]) -> Objects:
    """Find, measure and name the objects in a picture, and say which are odd.

    Parameters
    ----------
    source : path or array
        A NumPy, Zarr or Dask array of shape (height, width[, channels]), or a file. A stack, a folder or a
        list of paths gives one table, with oddness judged over all of it and no ``picture``.
    **options
        Those below; none is needed. ``examples``, ``model`` and ``normal`` also take a ``Library``, a
        ``Model`` and a ``Normal`` in place of a path.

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
    settings, resources = split_options(options, ScanSettings, Resources)
    with open_runner(None, resources) as runner:
        job = Job.of(settings)
        work, picture = partial(scan_picture, job), _only_picture(source, job)
        if picture is None:
            pages = runner.pages("Scanning", work, [entry.path for entry in find_inputs(source)], job.read)
        else:
            pages = iter([runner.page(work, picture)])
        scanned = list(map(ScannedPicture.of, pages))
        oddness = BatchOddness(scanned, job)
    objects = Objects.concat([block for each in scanned for block in oddness.blocks(each)])
    return replace(objects, picture=picture and job.masked(picture))


@takes(OutputSettings, ScanSettings, Resources)
def scan_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    progress: Progress | None = None,
    **options: Unpack[FolderOptions],
) -> Summary:
    """Scan files and folders into an output folder, as the ``scan`` command does.

    Rows go to disk as they are made. A bad file costs only itself, and pictures that an earlier run into
    the same folder has finished are not done again.

    Parameters
    ----------
    progress
        Is told of each step, note and failure.
    """
    wanted, settings, resources = split_options(options, OutputSettings, ScanSettings, Resources)
    progress, entries = progress or Progress(), _entries(inputs, Path(output))
    paths = [entry.path for entry in entries]
    with workers(resources.workers):
        job = Job.of(settings)
        rules = read_rules(wanted, job)
    outputs = output_folder(output, "scan", paths + settings.files + (rules.files if rules else []))
    key = [settings.resume_key(), job.identity]
    with run_into(outputs, progress, resources, key=key) as (runner, out):
        results = Results(out, wanted, job, rules)
        pages = runner.pages("Scanning", partial(scan_picture, job), paths, job.read)
        summary = results.write(entries, list(map(ScannedPicture.of, pages)), progress)
        results.write_record(settings, summary)
    return replace(summary, resumed=runner.resumed)


def _entries(inputs: PathLike | Iterable[PathLike], output: Path) -> list[Input]:
    """The files to scan. Where the outputs go beside them, an earlier run's label images are left out."""
    sources = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    entries = find_inputs(sources, skip=output)
    if output.resolve() not in (Path(source).resolve() for source in sources):
        return entries
    own = recorded_outputs(output.resolve())
    return [entry for entry in entries if entry.path.resolve() not in own]


def _only_picture(source: Any, job: Job) -> Picture | None:
    """The picture, unless the source holds several."""
    if isinstance(source, list | tuple) and all(isinstance(item, str | os.PathLike) for item in source):
        return None
    if not isinstance(source, str | os.PathLike):
        return as_picture(source, labels=job.finding.labels)
    pages = [] if Path(source).is_dir() else list(islice(job.read(source), 2))
    return pages[0] if len(pages) == 1 else None
