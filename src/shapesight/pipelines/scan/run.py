"""The whole path from pictures to a table: in memory, or into an output folder."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from shapesight.core.objects import Objects, Source
from shapesight.core.options import takes
from shapesight.core.picture import Picture
from shapesight.core.pool import workers
from shapesight.engine.progress import Progress
from shapesight.engine.runner import Resources, Runner, open_runner, run_into
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import output_folder
from shapesight.io.reader import Reader
from shapesight.pipelines.detectors import falling_back
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.results import Results, read_rules
from shapesight.pipelines.scan.review import Review
from shapesight.pipelines.scan.scanned import ScannedPicture
from shapesight.pipelines.scan.sources import is_files, is_several, only_picture, pictures_in_memory
from shapesight.pipelines.scan.stages import scan_picture
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import (
    FolderOptions,
    OutputSettings,
    RunOptions,
    ScanSettings,
    split_options,
)
from shapesight.summary.groups import groups_of


@falling_back
@takes(ScanSettings, Resources)
def scan(source: Any, **options: Unpack[RunOptions]) -> Objects:
    """Find, measure and name the objects in a picture, and say which are odd.

    Parameters
    ----------
    source : path or array, or a list of them
        A NumPy, Zarr or Dask array of shape (height, width[, channels]), or a file. A stack, a folder or a
        list gives one table, with oddness judged over all of it; see ``Objects.by_picture``.
    **options
        Those below; none is needed. In place of a path, ``examples``, ``model`` and ``normal`` also take a
        ``Library``, a ``Model`` and a ``Normal``, ``spec`` a dict, and ``photos`` arrays like the source.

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
        job, pages, picture = (_scan_paths if is_files(source) else _scan_arrays)(source, settings, runner)
        review = Review(job, list(pages))
        blocks = [objects for page in pages for objects in review.blocks(page)]
    sources = {
        (page.row.image, page.row.page): Source(opener, page.scale, review.rows[page], page.spots, page.frame)
        for page, opener in pages.items()
    }
    return replace(Objects.concat(blocks), picture=picture and job.shown(picture), sources=sources)


@falling_back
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
    the same folder has finished are not done again. Edits made there in the workbench are applied.

    Parameters
    ----------
    progress
        Is told of each step, note and failure.
    """
    wanted, settings, resources = split_options(options, OutputSettings, ScanSettings, Resources)
    progress, entries = progress or Progress(), find_inputs(inputs, skip=output)
    stems, groups = {entry.path: entry.stem for entry in entries}, groups_of(entries, settings.groups)
    paths = list(stems)
    with workers(resources.workers):
        job = Job.of(settings, progress, paths).for_batch(paths).with_edits(output)
        rules = read_rules(wanted, job)
    for remark in job.edits.set_aside(paths) if job.edits else ():
        progress.note(remark)
    outputs = output_folder(output, "scan", paths + settings.files + (rules.files if rules else []))
    key = [settings.resume_key(), job.identity, job.calibration.unit]
    with run_into(outputs, progress, resources, key=key, file_key=job.file_key) as (runner, out):
        results = Results(out, wanted, job, rules)
        pages = [
            ScannedPicture.of(page, groups[page.path]).renamed(out.shown(page.path), out.scrub(page.error))
            for page in runner.pages("Scanning", partial(scan_picture, job), paths, job.read)
        ]
        progress.begin("Comparing")
        reopen = partial(reopen_page, job, Reader(job.read))
        summary = results.write(Review(job, pages), stems, reopen, progress)
        results.write_record(settings, summary)
    return replace(summary, resumed=runner.resumed)


def reopen_page(job: Job, reader: Reader, page: ScannedPicture) -> Picture:
    """A scanned picture as the outputs show it. A failed one is never drawn, and may not fit the mask."""
    picture = reader.page(str(page.path), page.row.page)
    return replace(
        job.calibration.placed(picture) if page.row.error else job.shown(picture), name=page.row.image
    )


_Scan = tuple[Job, dict[ScannedPicture, Callable[[], Picture]], Picture | None]
"""The job as fitted to the batch, how to open each scanned picture again, and the picture if it is alone."""


def _scan_paths(source: Any, settings: ScanSettings, runner: Runner) -> _Scan:
    entries = find_inputs(source)
    paths, groups = [entry.path for entry in entries], groups_of(entries, settings.groups)
    job = Job.of(settings, None, paths).for_batch(paths)
    work, reader = partial(scan_picture, job), Reader(job.read)
    if (picture := only_picture(source, job)) is not None:
        page = ScannedPicture.of(runner.page(work, picture), groups[paths[0]])
        return job, {page: partial(job.shown, picture)}, picture
    pages = [ScannedPicture.of(each, groups[each.path]) for each in runner.pages("", work, paths, job.read)]
    return job, {page: partial(reopen_page, job, reader, page) for page in pages}, None


def _scan_arrays(source: Any, settings: ScanSettings, runner: Runner) -> _Scan:
    pictures = pictures_in_memory(source, settings)
    job = Job.of(settings, None, pictures).for_pictures(pictures)
    pages = map(ScannedPicture.of, runner.pictures(partial(scan_picture, job), pictures))
    openers: dict[ScannedPicture, Callable[[], Picture]] = {
        page: partial(job.shown, picture) for page, picture in zip(pages, pictures, strict=True)
    }
    return job, openers, None if is_several(source) else pictures[0]
