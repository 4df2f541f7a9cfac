"""A picture that is not plain: one region if that shows its objects, and otherwise tile by tile."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapesight.core.blas import serial_blas
from shapesight.core.errors import InputError
from shapesight.core.pool import Mapper
from shapesight.core.runs import shift
from shapesight.core.types import Box
from shapesight.detect.auto.examples import Examples
from shapesight.detect.auto.exploring import (
    closed_up,
    examples_in,
    explore,
    level_for,
    tile_margin,
    tiles_of,
    wanted,
)
from shapesight.detect.auto.marks import prompt_clicks
from shapesight.detect.auto.pool import bare, distinct
from shapesight.detect.auto.regions import Region, read_region
from shapesight.detect.auto.scoring import Guide, Scored, score_region
from shapesight.detect.auto.search import BEST_SIZE, Search
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.tiles import centred_in, meeting
from shapesight.detect.overlaps import find_overlaps, suppress_overlaps
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.first_pass import FirstPass
from shapesight.io.annotations.base import COUNTER_EXAMPLE, Annotations
from shapesight.learn.logistic import sigmoid
from shapesight.pretrained.dinov2 import CHANNELS

_LARGE = 80  # Pixels. From this side on, the area of a mask of SAM is good to a few per cent.
_CLOSE_PIXELS = 3_000_000  # Tiles that cover more are looked at from further off, to keep their cost down.


def chosen(scored: Scored, region: Region, min_score: float | None) -> Candidates:
    """A region's objects in the picture's coordinates, with ``score``, ``name`` and ``embedding``."""
    score = min(max(0.5 if min_score is None else min_score, 1e-3), 1 - 1e-6)
    marked = scored.marked[scored.names[scored.marked] != COUNTER_EXAMPLE]
    # Marked objects may overlap, but two marks on one object are one: the later.
    marked = distinct(bare(scored.pool.candidates.runs.take(marked), row=marked), marked.astype(float), 0.7)[
        "row"
    ]
    found = scored.pool.selected(scored.logits, math.log(score / (1 - score)))
    rows = np.union1d(np.setdiff1d(found, scored.marked), marked)
    columns = {
        "level": np.full(len(rows), region.level, np.int8),
        "score": sigmoid(scored.logits[rows]).astype(np.float32),
        "name": scored.names[rows],
        "trusted": (scored.pool["prompted"] & (scored.pool["size"] > math.log(_LARGE)))[rows],
        "embedding": scored.pool["embedding"][rows, :CHANNELS].astype(np.float16),
    }
    return Candidates(shift(scored.pool.candidates.runs.take(rows), *region.corner), columns)


@serial_blas()
def find_masks(
    planes: Planes,
    first: FirstPass,
    settings: FindSettings,
    guide: Guide,
    marks: Annotations | None,
    networks: bool,
    mapper: Mapper,
) -> Candidates:
    """The objects of a picture, as ``chosen`` gives them."""
    _, x, y = max(tile.specks for tile in first.tiles.values())
    whole, best = explore(planes, settings, guide, marks, networks, (x, y) if x or y else None)
    region, probed = whole.search.region, best.search.region
    own = marks and region.own(marks)
    if own is not None and not len(own.boxes):
        raise InputError(f"{planes.picture.name or 'the picture'}: no mark lies on a usable part of it")
    size = best.size and best.size * 2**probed.level
    if guide.classifier is not None and wanted(marks) is None:
        # The taught size is surer than a rough look, unless this picture is clearly at another scale.
        taught = guide.classifier.size
        size = taught if not size or abs(math.log(size / taught)) < 0.5 else size
    if not size or (level := level_for(size, region.level)) == region.level:
        search = closed_up(replace(whole, size=size and size / 2**region.level), own)
        return chosen(score_region(search, guide, own), region, settings.min_score)

    known = [*filter(None, [guide.examples])]
    if marks is not None:
        known.append(examples_in(planes, marks, settings, networks))
    if guide.classifier is None and all((each.names == COUNTER_EXAMPLE).all() for each in known):
        # Every tile looks for what the best view found, and not for whatever repeats in it.
        scored = score_region(closed_up(best), guide)
        rows = scored.pool.selected(scored.logits)
        known.append(Examples.of(scored.pool, rows, scored.names[rows]))
    whole_guide, guide = guide, replace(guide, examples=Examples.concat(known))
    tiles = tiles_of(planes, level, size / 2**level)
    busy = [box for box, tile in first.tiles.items() if tile.runs is None or len(tile.runs)]
    wanted_boxes = np.array(
        [*busy, *(() if marks is None else marks.boxes + np.array([-1, -1, 1, 1]))]
    ).reshape(-1, 4)
    tiles = [tile for tile in tiles if meeting(wanted_boxes / 2**level, tile[1]).any()]
    zoom = min(BEST_SIZE * 2**level / size, 1 if math.prod(planes.size(level)) <= _CLOSE_PIXELS else 0.7)
    task = _TileTask(planes, level, region.span, settings, guide, marks, networks, size / 2**level, zoom)
    large = chosen(score_region(whole.search, whole_guide, own), region, settings.min_score)
    bounds = large.boxes()
    margin = tile_margin(size / 2**level) << level
    # What is too long for a tile's margin may have been cut, and the overview has it whole.
    large = large.take((bounds[:, 2:] - bounds[:, :2]).max(axis=1, initial=0) > max(2 * margin, 4 * size))
    found = Candidates.concat(
        [
            *mapper(partial(_search_tile, task), tiles),
            large.with_columns(score=large["score"] * np.float32(0.999)),
        ]
    )
    return found.take(suppress_overlaps(found["score"], find_overlaps(found), np.ones(len(found), bool)))


@dataclass(frozen=True, eq=False)
class _TileTask:
    planes: Planes
    level: int
    span: tuple[float, float]
    settings: FindSettings
    guide: Guide
    marks: Annotations | None
    networks: bool
    size: float
    zoom: float


@serial_blas()
def _search_tile(task: _TileTask, tile: tuple[Box, Box]) -> Candidates:
    core, window = tile
    region = read_region(task.planes, task.level, window, task.span)
    search, marks = (
        Search(region, task.settings, task.networks, embedded=task.guide.classifier is not None),
        task.marks and region.own(task.marks),
    )
    search.close_up(task.size, task.zoom)
    if marks is not None:
        prompt_clicks(search, marks)
    found = chosen(score_region(search, task.guide, marks), region, task.settings.min_score)
    return found.take(centred_in(found.boxes() >> task.level, core))
