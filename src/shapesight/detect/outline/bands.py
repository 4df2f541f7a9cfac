"""Outlining a detector's masks, tile by tile from the top of the picture down."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.pool import Mapper
from shapesight.core.runs import areas, merged, owners_at, reading_order
from shapesight.core.types import Array, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.detector import Instances
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.tiles import TILE, cuts, meeting
from shapesight.detect.masks.given import outline_runs
from shapesight.detect.outline.fields import margins
from shapesight.detect.outline.margin import with_margin
from shapesight.detect.outline.subpixel import Group, bands_for, outline_group
from shapesight.detect.settings import FindSettings
from shapesight.detect.split.guided import Judge, declump_by_examples
from shapesight.geometry.table import locate

_STRAYED = 0.035  # Of the area.
_LARGEST = 2048**2  # An object in a larger box is outlined on a halved picture, to bound time and memory.


def outlined_bands(
    found: Instances, settings: FindSettings, judge: Judge | None, mapper: Mapper
) -> Iterator[tuple[int, Objects]]:
    """For each row of tiles that has any, its top and the objects that start in it, in reading order."""
    chosen, planes, height = found.masks, found.planes, found.height
    assert planes is not None
    if settings.split is False:
        yield 0, _in_order(_unsplit(outline_all(planes, chosen, height, mapper, found.margin)))
        return
    outlined = mapper(partial(_outline, height, found.margin, judge), _groups(planes, chosen))
    for top, parts in groupby(outlined, lambda part: part[0]):
        yield top, _in_order(Objects.concat([objects for _, objects in parts]))


def outline_all(
    planes: Planes, chosen: Candidates, height: float, mapper: Mapper = map, margin: float = 0
) -> Objects:
    return Objects.concat(
        [objects for _, objects in mapper(partial(_outline, height, margin, None), _groups(planes, chosen))]
    )


def _in_order(objects: Objects) -> Objects:
    return objects[reading_order(objects.runs)]


def _groups(planes: Planes, chosen: Candidates) -> Iterator[tuple[int, Group]]:
    """Gather the candidates by the tile that holds their top left corner, each group with its neighbours."""
    if not len(chosen):
        yield 0, Group(planes, chosen, np.empty(0, np.int64))
        return
    bounds = chosen.boxes()
    reach = bounds + margins(bands_for(chosen["level"]))[:, None] * [-1, -1, 1, 1]
    sides = bounds[:, 2:] - bounds[:, :2]
    levels = np.ceil(np.log2(sides.prod(axis=1) / _LARGEST) / 2).clip(0).astype(np.int64)
    alone = sides.max(axis=1) > 2 * TILE
    rows, columns = cuts(planes.picture.height), cuts(planes.picture.width)
    row, column = (
        np.searchsorted(*each, "right") - 1 for each in ((rows, bounds[:, 1]), (columns, bounds[:, 0]))
    )

    def around(members: Ints, among: Ints) -> Ints:
        return among[
            meeting(bounds[among], (*reach[members, :2].min(axis=0), *reach[members, 2:].max(axis=0)))
        ]

    for band in _equal_keys(row):
        nearby = around(band, np.arange(len(chosen)))
        for part in _equal_keys(np.where(alone[band], -1 - band, column[band])):
            own = band[part]
            near = around(own, nearby)
            yield (
                int(rows[row[own[0]]]),
                Group(planes, chosen.take(near), np.searchsorted(near, own), levels[own[0]]),
            )


def _equal_keys(keys: Array) -> list[Ints]:
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _outline(
    height: float, margin: float, judge: Judge | None, task: tuple[int, Group]
) -> tuple[int, Objects]:
    top, group = task
    objects = _refined(group, height)
    better = None if judge is None or group.level else declump_by_examples(objects, judge)
    if better is not None:
        runs, origins = better
        own = Candidates(runs, group.candidates.take(group.own[origins]).columns)
        own = own.with_columns(level=np.zeros(len(own), np.int8))
        others = group.candidates.take(np.setdiff1d(np.arange(len(group.candidates)), group.own))
        group = replace(group, candidates=Candidates.concat([own, others]), own=np.arange(len(own)))
        objects = outline_group(group, height)
    objects = with_margin(objects, margin, group.planes.size(0))
    return top, _with_columns(objects, group.candidates.take(group.own))


def _refined(group: Group, height: float) -> Objects:
    """An outline that leaves a ``trusted`` mask has met a rim or a shadow, so it follows the mask."""
    objects, own = outline_group(group, height), group.candidates.take(group.own)
    if not height or "trusted" not in own.columns:
        return objects
    strayed = own["trusted"] & (np.abs(areas(objects.runs) / own.areas() - 1) > _STRAYED)
    if not strayed.any():
        return objects
    both = Objects.concat([objects, outline_group(replace(group, own=group.own[strayed]), 0)])
    return both[np.where(strayed, len(objects) + np.cumsum(strayed) - 1, np.arange(len(objects)))]


def _unsplit(objects: Objects) -> Objects:
    """Join the objects that were cut from each other. A clump takes the columns of its first member."""
    split = objects.flagged("split")
    members = objects[split]
    if not len(members):
        return objects
    clumps = merged(members.runs.values)
    y, x, _ = members.runs.values[members.runs.offsets[:-1]].T
    owners = owners_at(clumps, x, y)
    first = members[np.unique(owners, return_index=True)[1]]
    joined = replace(outline_runs(clumps), columns=first.columns, subpixel=True)
    joined = joined.with_columns({**locate(joined), "flags": np.full(len(joined), "", object)})
    cut = np.bincount(owners, members.flagged("border")) > 0
    return Objects.concat([objects[~split], joined.with_flag("border", cut)])


def _with_columns(objects: Objects, candidates: Candidates) -> Objects:
    columns = {**locate(objects), "score": candidates["score"].astype(np.float64), "flags": objects["flags"]}
    if "name" in candidates.columns:
        columns["name"] = candidates["name"]
    return replace(objects, columns=columns, embeddings=candidates.columns.get("embedding"))
