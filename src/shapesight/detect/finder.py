"""Finding the objects of one picture, block by block."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper, imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes
from shapesight.core.types import Array
from shapesight.detect.detector import Detector, Instances
from shapesight.detect.image.planes import Planes
from shapesight.detect.masks.given import LabelDetector, MaskDetector, is_mask, outline_runs
from shapesight.detect.settings import FindSettings
from shapesight.detect.split.guided import Judge
from shapesight.detect.threshold.fixed import ThresholdDetector
from shapesight.geometry.table import locate

MAX_OBJECTS = 10_000_000
"""In one picture."""


def find_blocks(
    picture: Picture,
    settings: FindSettings,
    *,
    detector: Detector | None = None,
    judge: Judge | None = None,
    finish: Callable[[Objects], Any] | None = None,
    mapper: Mapper = imap,
    tile: int = 4096,
) -> Iterator[Any]:
    """Yield the picture's objects from the top down, in at least one block.

    Parameters
    ----------
    detector
        Finds the objects, unless the picture or the settings already give them. By default the classic one.
    judge
        Lets examples choose how touching objects are cut apart.
    finish
        Is called on a worker with each block, and its result is yielded instead.
    mapper
        Runs the work. All that it is given pickles if the picture, ``judge`` and ``finish`` do.
    tile
        A block covers about ``tile`` x ``tile`` pixels. It changes no row.
    """
    Planes.of(picture, settings.channel)  # A wrong channel is an error on a mask too.
    found = _detected(picture, settings, detector, mapper)
    _check_count(found, picture, settings)
    blocks = outlined(found, picture, settings, judge, mapper, tile)
    return blocks if finish is None else mapper(finish, blocks)


def outlined(
    found: Instances,
    picture: Picture,
    settings: FindSettings,
    judge: Judge | None = None,
    mapper: Mapper = imap,
    tile: int = 4096,
) -> Iterator[Objects]:
    """A detector's masks as numbered objects, in the blocks of ``find_blocks``."""
    rows = max(1, tile * tile // picture.width)
    parts: Iterator[Objects]
    if found.planes is not None:
        from shapesight.detect.outline.bands import outlined_bands

        bands = outlined_bands(found, settings, judge, mapper)
        parts = (
            Objects.concat([band for _, band in part]) for _, part in groupby(bands, lambda b: b[0] // rows)
        )
    else:
        columns = {name: column for name, column in found.masks.columns.items() if name != "level"}
        parts = mapper(partial(_outline_given, picture.box), _given_parts(found.masks.runs, columns, rows))
    return _numbered(parts, picture, settings)


def find_objects(
    picture: Picture, settings: FindSettings, *, detector: Detector | None = None, judge: Judge | None = None
) -> Objects:
    """All the blocks of ``find_blocks``, joined."""
    blocks = list(find_blocks(picture, settings, detector=detector, judge=judge))
    return blocks[0] if len(blocks) == 1 else Objects.concat(blocks)


def _detected(
    picture: Picture, settings: FindSettings, detector: Detector | None, mapper: Mapper
) -> Instances:
    given = given_detector(picture, settings)
    if given is not None and not (isinstance(given, MaskDetector) and detector and detector.guided):
        return given.detect(picture, settings, mapper)
    from shapesight.detect.classic import ClassicDetector
    from shapesight.detect.image.usable import usable_area

    return (detector or ClassicDetector()).detect(usable_area(picture), settings, mapper)


def given_detector(picture: Picture, settings: FindSettings) -> Detector | None:
    """The detector for a picture whose objects are given, by its own values or by a threshold."""
    if settings.labels:
        return LabelDetector()
    if settings.threshold is not None:
        return ThresholdDetector(settings.threshold)
    return MaskDetector() if is_mask(picture) else None


def _check_count(found: Instances, picture: Picture, settings: FindSettings) -> None:
    """Refuse before outlining and measuring, which take most of the memory."""
    least = np.pi / 4 * (settings.min_size or 0) ** 2
    if len(found.masks) > MAX_OBJECTS and np.count_nonzero(found.masks.areas() >= least) > MAX_OBJECTS:
        label = picture.name or "the picture"
        raise InputError(f"{label}: has more than {MAX_OBJECTS:,} objects; set a min size")


def _given_parts(
    runs: Ragged, columns: dict[str, Array], rows: int
) -> Iterator[tuple[Ragged, dict[str, Array]]]:
    tops = runs.values[runs.offsets[:-1], 0]
    order = np.argsort(tops // rows, kind="stable")
    if np.all(order[1:] > order[:-1]) and (not len(runs) or tops.max() < rows):
        yield runs, columns
        return
    for part in np.split(order, np.flatnonzero(np.diff(tops[order] // rows)) + 1):
        yield runs.take(part), {name: column[part] for name, column in columns.items()}


def _outline_given(frame: tuple[int, ...], part: tuple[Ragged, dict[str, Array]]) -> Objects:
    runs, columns = part
    objects = outline_runs(runs)
    objects = objects.with_columns({**locate(objects), **columns})
    return objects.with_flag("border", (boxes(runs) == frame).any(axis=1))


def _numbered(parts: Iterable[Objects], picture: Picture, settings: FindSettings) -> Iterator[Objects]:
    """Apply the user's limits, and put the picture's name and each object's number first."""
    last = 0
    for objects in parts:
        diameters = np.sqrt(4 / np.pi * areas(objects.runs))
        kept = diameters >= (settings.min_size or 0)
        if settings.max_size is not None:
            kept &= diameters <= settings.max_size
        if settings.exclude_border:
            kept &= ~objects.flagged("border")
        objects = objects if kept.all() else objects[kept]
        count = len(objects)
        columns = {
            "image": np.full(count, picture.name, object),
            "page": np.full(count, picture.page),
            "id": np.arange(last + 1, last + count + 1),
        }
        yield replace(objects, columns={**columns, **objects.columns}, picture=picture)
        last += count
