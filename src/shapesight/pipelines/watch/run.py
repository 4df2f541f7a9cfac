"""Watching a folder or a camera."""

import math
import os
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.options import takes
from shapesight.core.pool import workers
from shapesight.core.version import VERSION
from shapesight.engine.cache import digest
from shapesight.engine.progress import Progress
from shapesight.io.guards import PathLike
from shapesight.io.inputs import folder_files
from shapesight.io.outputs import checksum, locked_folder
from shapesight.io.video import camera_frames, is_camera
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.results import read_rules
from shapesight.pipelines.settings import (
    OutputSettings,
    ScanSettings,
    WatchOptions,
    WatchSettings,
    split_options,
)
from shapesight.pipelines.watch.arrivals import Arrivals
from shapesight.pipelines.watch.journal import Done, Journal, Seen
from shapesight.pipelines.watch.line import EXPORTS_PER_PICTURE, Line
from shapesight.pipelines.watch.overview import Overview, refreshing
from shapesight.pretrained import weights
from shapesight.summary.counting import counted

_NAP_SECONDS = 0.05


@takes(WatchSettings, OutputSettings, ScanSettings)
def watch(
    source: PathLike | int,
    output: PathLike,
    *,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[WatchOptions],
) -> Generator[dict[str, Any], None, None]:
    """Scan each picture as it arrives in a folder or from a camera, as the ``watch`` command does.

    The pictures that are already in the folder come first, but for those that an earlier watch into the
    same output has done. Closing the generator ends the watch and brings every output up to date.

    Parameters
    ----------
    source
        A folder. Or a camera's number or device, or the address of its stream.
    progress
        Is told of each note and failure.
    stop
        Ends the watch when it is set, as from another thread.

    Yields
    ------
    dict
        For each picture: its row of ``images.csv``, the count of each of its ``names``, and the number of
        its ``odd_objects``. The rows are in the tables by then.
    """
    own, wanted, settings = split_options(options, WatchSettings, OutputSettings, ScanSettings)
    run = partial(
        _watch, source, Path(output), wanted, settings, progress or Progress(), stop or threading.Event()
    )
    count, known = 0, weights.known_missing()
    try:
        with closing(run(own)) as results:
            for result in results:
                count += 1
                yield result
    except weights.WeightsMissing:
        if known:
            raise
        # The pictures so far needed no network, so the classic detector gives them the same rows.
        yield from run(replace(own, stop_after=own.stop_after and own.stop_after - count))


def _watch(
    source: PathLike | int,
    output: Path,
    wanted: OutputSettings,
    settings: ScanSettings,
    progress: Progress,
    stop: threading.Event,
    own: WatchSettings,
) -> Generator[dict[str, Any], None, None]:
    camera = isinstance(source, int) or is_camera(os.fspath(source))
    folder = Path() if camera else _checked_folder(Path(str(source)), output)
    # Marks may name the pictures that are there. The folder stands for those to come.
    inputs = [] if camera or settings.like is None else [*folder_files(folder, skip=output), folder]
    with workers(own.workers):
        job = Job.of(settings, progress, inputs).with_edits(output)
        rules = read_rules(wanted, job)
    each = [name for name in wanted.exports if name in EXPORTS_PER_PICTURE]
    wanted = replace(wanted, formats=[name for name in wanted.exports if name not in each])
    overview = Overview(folder, output, settings, wanted, job, rules)
    with locked_folder(output), closing(Seen()) as seen:
        journal = Journal(output)
        journal.claim(_key(settings))
        overview.check()
        with workers(own.workers):
            line = Line(job, folder, output, settings.groups, each, journal, seen, progress)
        results = _frames(line, source, own.every) if camera else _files(line, folder, output)
        try:
            with refreshing(overview, progress) as refresher, closing(results):
                progress.note(f"Watching {'the camera' if camera else folder}. The results go to {output}.")
                for done in _until_stopped(results, own, stop):
                    if done is not None:
                        yield _as_json(done)
                    line.tables.catch_up()
                    refresher.poll(journal)
        finally:
            line.tables.catch_up(now=True)
            if journal.count:
                progress.begin("Summing up")
                overview.write(journal)


def _checked_folder(folder: Path, output: Path) -> Path:
    if not folder.is_dir():
        raise UsageError(f"{folder}: is neither a folder nor a camera")
    if folder.resolve() == output.resolve():
        raise UsageError(f"{output}: is the folder that is watched; the output may be a folder inside it")
    return folder


def _key(settings: ScanSettings) -> str:
    """What all the rows of one table must have in common. More photos and groups may come."""
    fixed = replace(settings, photos=None, groups=None)
    return digest(VERSION, fixed.to_json(), list(map(checksum, fixed.files)))


_Results = Generator[Done | bool, None, None]
"""Each picture that is done; and between them, whether any is on its way."""


def _files(line: Line, folder: Path, output: Path) -> _Results:
    arrivals = Arrivals(folder, output, line.is_done)
    for arrival in arrivals:
        if arrival is None:
            yield not arrivals.is_idle
        else:
            yield from line.take_file(arrival)


def _frames(line: Line, source: Any, every: float) -> _Results:
    with closing(camera_frames(source)) as frames:
        for picture in frames:
            due = time.monotonic() + every
            yield line.take_frame(picture)
            while (left := due - time.monotonic()) > 0:
                time.sleep(min(left, _NAP_SECONDS))
                yield True


def _until_stopped(
    results: _Results, settings: WatchSettings, stop: threading.Event
) -> Iterator[Done | None]:
    count, busy = 0, time.monotonic()
    while not stop.is_set() and count != settings.stop_after:
        with workers(settings.workers):
            result = next(results)
        count += isinstance(result, Done)
        if result:
            busy = time.monotonic()
        elif settings.stop_idle is not None and time.monotonic() - busy >= settings.stop_idle:
            return
        yield result if isinstance(result, Done) else None


def _as_json(done: Done) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, float):
            return value
        return float(f"{value:.10g}") if math.isfinite(value) else None

    names = Counter(name for each in done.blocks for name in each["name"][counted(each)].tolist() if name)
    odd = sum(int(objects["odd"].sum()) for objects in done.blocks)
    row = {name: plain(value) for name, value in done.row.items()}
    return {"number": done.number, **row, "names": dict(names), "odd_objects": odd}
