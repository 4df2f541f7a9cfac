"""Finding the objects of one picture, block by block."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper, imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes
from shapesight.core.types import Array
from shapesight.find.given import given_runs, outline_runs
from shapesight.find.planes import Planes
from shapesight.find.recut import Judge
from shapesight.find.settings import FindSettings
from shapesight.measure.table import locate

if TYPE_CHECKING:
    from shapesight.find.scorer import Scorer


def find_blocks(
    picture: Picture,
    settings: FindSettings,
    *,
    scorer: "Scorer | None" = None,
    judge: Judge | None = None,
    finish: Callable[[Objects], Any] | None = None,
    mapper: Mapper = imap,
    tile: int = 4096,
) -> Iterator[Any]:
    """Yield the picture's objects from the top down, in at least one block.

    Parameters
    ----------
    scorer
        A taught scorer, in place of the default one.
    judge
        Lets examples choose how touching objects are cut apart.
    finish
        Is called on a worker with each block, and its result is yielded instead.
    mapper
        Runs the work. All that it is given pickles if the picture, ``judge`` and ``finish`` do.
    tile
        A block covers about ``tile`` x ``tile`` pixels. It changes no row.
    """
    planes = Planes.of(picture, settings.channel)
    rows = max(1, tile * tile // picture.width)
    given = given_runs(planes, settings)
    parts: Iterator[Objects]
    if given is None:
        from shapesight.find.scene import scene_bands

        bands = scene_bands(planes, settings, scorer, judge, mapper)
        parts = (
            Objects.concat([band for _, band in part]) for _, part in groupby(bands, lambda b: b[0] // rows)
        )
    else:
        parts = mapper(partial(_outline_given, picture.box), _given_parts(*given, rows))
    blocks = _numbered(parts, picture, settings)
    return blocks if finish is None else mapper(finish, blocks)


def find_objects(picture: Picture, settings: FindSettings, **options: Any) -> Objects:
    """All the blocks of ``find_blocks``, joined."""
    blocks = list(find_blocks(picture, settings, **options))
    return blocks[0] if len(blocks) == 1 else Objects.concat(blocks)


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
    objects = objects.with_columns({**locate(objects), "score": np.ones(len(runs)), **columns})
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
