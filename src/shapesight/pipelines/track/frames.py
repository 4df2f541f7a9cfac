"""The objects of frames as detections: a stack's times are frames, and its depths a coordinate."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.metadata import Position
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Ints
from shapesight.engine.runner import Context, Page
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scenes import scene_objects
from shapesight.pipelines.track.detections import DetectionBlock, as_detections
from shapesight.tracking.linker import DEFAULT_GAP
from shapesight.tracking.sections import join_sections

_MOST_DROPPED = 10


class Plane(NamedTuple):
    """The measured objects of one page. ``z`` is in pixels if the file gives depths, else in planes."""

    columns: dict[str, Array]
    size: tuple[int, int]
    position: Position
    z: float
    scale: Scale


def measure_plane(job: Job, picture: Picture, _: Context | None = None) -> Plane:
    objects, position, pixel = scene_objects(job, picture), picture.position, picture.pixel_size
    z = position.depth / pixel.width if position.depth is not None and pixel else position.depth_index or 0
    scale = objects.scale if objects.scale.georef is None else Scale()
    return Plane(dict(objects.columns), (picture.width, picture.height), position, z, scale)


def frame_blocks(pages: Iterable[Page[Plane]], paths: Sequence[Path]) -> Iterator[DetectionBlock]:
    """A block for each frame, in order. A page that failed, or is missing, still counts as time."""
    dropped = dict(zip(paths, _dropped_before(paths).tolist(), strict=True))
    clocks, skipped = defaultdict[int, _Clock](_Clock), 0
    for path, own in groupby(pages, lambda page: page.path):
        skipped += dropped.get(path, 0)
        for planes in _by_frame(page.result for page in own):
            if not planes:
                skipped += 1
                continue
            position = planes[0].position
            frame = skipped + clocks[position.series].tick(planes[0], path, skipped)
            columns = planes[0].columns
            if position.depth_index is not None:
                columns = join_sections([plane.columns for plane in planes], [plane.z for plane in planes])
            count = len(columns["id"])
            times = {} if position.time is None or len(paths) > 1 else {"time": np.full(count, position.time)}
            columns = {"frame": np.full(count, frame), **times, **columns}
            yield DetectionBlock(columns, as_detections(columns, str(path)), position.series)


def _by_frame(planes: Iterator[Plane | None]) -> Iterator[list[Plane]]:
    """The planes of each frame of one file, from the top down; none for a frame that failed."""
    stack: list[Plane] = []
    for plane in planes:
        if plane is None and stack:  # One plane is missing, and the frame stands.
            continue
        if stack and plane and _moment(plane) != _moment(stack[0]):
            yield stack
            stack = []
        if plane is None or plane.position.depth_index is None:
            yield [] if plane is None else [plane]
        else:
            stack.append(plane)
    if stack:
        yield stack


def _moment(plane: Plane) -> tuple[int, int | None]:
    return plane.position.series, plane.position.time_index


class _Clock:
    """Numbers the frames of one series from 0, and checks that they are of one size."""

    def __init__(self) -> None:
        self._frame, self._intervals = -1, deque[float](maxlen=15)
        self._last: Plane | None = None

    def tick(self, plane: Plane, path: Path, skipped: int) -> int:
        last, self._last = self._last, plane
        self._frame += 1
        if last is None:
            return self._frame
        if plane.size != last.size:
            size, first = (f"{width} x {height}" for width, height in (plane.size, last.size))
            raise InputError(
                f"{path if path.name else 'the frames'}: frame {self._frame + skipped} is {size} pixels,"
                f" but the first is {first}; frames must all be the same size"
            )
        now, then = plane.position, last.position
        if (
            now.time is not None
            and then.time is not None
            and now.time > then.time
            and now.time_index == (then.time_index or 0) + 1
        ):
            self._intervals.append(now.time - then.time)
            lost = round(self._intervals[-1] / sorted(self._intervals)[(len(self._intervals) - 1) // 2]) - 1
            self._frame += lost if 0 < lost <= DEFAULT_GAP else 0  # A longer one is a pause, not lost frames.
        return self._frame


def _dropped_before(paths: Sequence[Path]) -> Ints:
    """How many files are missing before each, if their names mostly count up by one."""
    numbers = [float((re.findall(r"[0-9]+", path.stem) or ["nan"])[-1]) for path in paths]
    skipped = np.diff(numbers, prepend=np.nan) - 1
    counting = 2 * np.count_nonzero(skipped == 0) >= len(paths) - 1
    # A longer jump is more likely a clock that has gone from 59 to 00.
    return np.where(counting & (skipped > 0) & (skipped <= _MOST_DROPPED), skipped, 0).astype(np.int64)
