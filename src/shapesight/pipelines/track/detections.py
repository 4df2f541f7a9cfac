"""What is to be tracked, block by block: the rows of a table of points, or the objects of frames."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats, Ints
from shapesight.engine.batch import Batch, Failure, attempt
from shapesight.io.pictures import open_pictures
from shapesight.io.tables import Table
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scenes import scene_objects
from shapesight.tracking.sweep import Detections

POINT_COLUMNS = "x", "y", "frame"
ALIASES = {"t": "frame", "slice": "frame", "position_x": "x", "position_y": "y"}

_LOOKS = "area", "eccentricity", "solidity", "intensity_mean"
_FARTHEST = 1e15
_MOST_DROPPED = 10


class DetectionBlock(NamedTuple):
    """Rows of the output as they came, and what the linker needs of them."""

    columns: dict[str, Array]
    sightings: Detections


def table_block(table: Table) -> DetectionBlock:
    """A file's rows. Their cells pass through as text, apart from the three that are needed."""
    numbers = {"x": table.numbers("x"), "y": table.numbers("y"), "frame": table.integers("frame")}
    for key in filter(table.__contains__, _LOOKS):
        numbers[key] = np.full(len(table), np.nan)
        with suppress(InputError):  # A column that only shares the name is no reason to stop.
            numbers[key] = table.numbers(key, allow_empty=True)
    columns = {}
    for key, heading in table.headings.items():
        if key in POINT_COLUMNS:
            columns[key] = numbers[key]
        else:
            columns[heading] = table.text(key)
    return DetectionBlock(columns, as_sightings(numbers, table.path))


def as_sightings(table: Mapping[str, Any], label: str) -> Detections:
    """From a dict or a DataFrame with ``frame``, ``x`` and ``y``, and any measures of size and shape."""
    if missing := [name for name in POINT_COLUMNS if name not in table]:
        raise InputError(f"{label}: no column {', '.join(missing)}; needs frame, x, y")
    try:
        points = np.column_stack([np.asarray(table[name], np.float64) for name in POINT_COLUMNS])
        looks = [_look(name, np.asarray(table[name], np.float64)) for name in _LOOKS if name in table]
    except (TypeError, ValueError) as error:
        raise InputError(f"{label}: needs columns of numbers, of one length ({error})") from error
    wrong = np.flatnonzero(
        ~(np.abs(points) < _FARTHEST).all(axis=1) | (points[:, 2] != np.floor(points[:, 2]))
    )
    if len(wrong):
        x, y, frame = points[wrong[0]]
        raise InputError(
            f"{label}: needs a whole frame number and a place, each below {_FARTHEST:g}; "
            f"got frame {frame:g} at {x:g}, {y:g}"
        )
    return Detections(points, np.column_stack([points[:, :0], *looks]))


def _look(name: str, values: Floats) -> Floats:
    values = np.where(np.isfinite(values), values, np.nan)
    return np.log(np.where(values > 0, values, np.nan)) if name == "area" else values


def read_frames(paths: Sequence[Path], labels: bool, batch: Batch) -> Iterator[tuple[int, Picture]]:
    """Each page of each file, with its frame number. A file that cannot be read still counts as time."""
    frame = 0
    batch.begin("Tracking", len(paths) if len(paths) > 1 else None)
    for path, dropped in zip(paths, _dropped_before(paths), strict=True):
        frame += int(dropped)
        try:
            for picture in open_pictures(path, labels=labels):
                yield frame, picture
                frame += 1
        except InputError as error:
            batch.fail(Failure(str(path), str(error)))
            frame += 1
        batch.advance()


def _dropped_before(paths: Sequence[Path]) -> Ints:
    """How many files are missing before each, if their names mostly count up by one."""
    numbers = [float((re.findall(r"[0-9]+", path.stem) or ["nan"])[-1]) for path in paths]
    skipped = np.diff(numbers, prepend=np.nan) - 1
    counting = 2 * np.count_nonzero(skipped == 0) >= len(paths) - 1
    # A longer jump is more likely a clock that has gone from 59 to 00.
    return np.where(counting & (skipped > 0) & (skipped <= _MOST_DROPPED), skipped, 0).astype(np.int64)


def frame_blocks(frames: Iterable[tuple[int, Picture]], job: Job, batch: Batch) -> Iterator[DetectionBlock]:
    """The measured objects of each frame, found a few frames ahead."""
    for result in imap(partial(_frame_block, job), _of_one_size(frames)):
        if isinstance(result, Failure):
            batch.fail(result)
        else:
            yield result


def _frame_block(job: Job, numbered: tuple[int, Picture]) -> DetectionBlock | Failure:
    frame, picture = numbered
    objects = attempt(lambda _: scene_objects(job, picture), picture.name)
    if isinstance(objects, Failure):
        return objects
    columns = {"frame": np.full(len(objects), frame), **objects.columns}
    return DetectionBlock(columns, as_sightings(columns, picture.name))


def _of_one_size(frames: Iterable[tuple[int, Picture]]) -> Iterator[tuple[int, Picture]]:
    first = ""
    for frame, picture in frames:
        size = f"{picture.width} x {picture.height}"
        if size != (first := first or size):
            raise InputError(
                f"{picture.name or 'the frames'}: frame {frame} is {size} pixels, but the first is {first}; "
                "frames must all be the same size"
            )
        yield frame, picture
