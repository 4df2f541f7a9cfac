"""Finding the scale: from an overview of the whole picture down to the level that shows its objects."""

import math
from dataclasses import dataclass

import numpy as np

from shapesight.core.blas import serial_blas
from shapesight.core.pool import imap
from shapesight.core.types import Box
from shapesight.detect.auto.examples import Examples
from shapesight.detect.auto.marks import prompt_clicks, sides_of
from shapesight.detect.auto.regions import Region, read_region, tile_cores, top_level
from shapesight.detect.auto.scoring import Guide, score_region
from shapesight.detect.auto.search import Search
from shapesight.detect.auto.training_set import MarkedRegion
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.tiles import centred_in, widen
from shapesight.detect.settings import FindSettings
from shapesight.io.annotations.base import Annotations

_LEAST_SIZE = 14  # Pixels. Smaller objects are sought on a finer level.
_UNSURE = 0.5  # Of support.
_PROBE = 250  # Half the side of a region that tries a finer level.
_MARKED_TILES = 6


@dataclass(frozen=True, eq=False)
class Overview:
    """A region's search after its first look, and the usual object's side there, if it has any."""

    search: Search
    size: float | None
    support: float


def wanted(marks: Annotations | None) -> Annotations | None:
    """The marks of objects, if there are any."""
    return None if marks is None or marks.is_counter_example.all() else marks.take(~marks.is_counter_example)


def overview(
    region: Region,
    settings: FindSettings,
    guide: Guide,
    marks: Annotations | None,
    networks: bool,
    embedded: bool = False,
) -> Overview:
    """``marks`` are in the region's pixels. If there are some, they alone say the size."""
    search, marks = (
        Search(region, settings, networks, embedded=embedded or guide.classifier is not None),
        wanted(marks),
    )
    if marks is not None and not marks.is_point.all():
        size = float(np.median(sides_of(marks.boxes[~marks.is_point])))
        search.overview(size)
        return Overview(search, max(size, 2), np.inf)
    search.overview()
    guide = guide if marks is None else Guide()
    if marks is not None:
        search.finest_classic()
        prompt_clicks(search, marks)
    scored = score_region(search, guide, marks, rough=True)
    if (scored.support < 2 * _UNSURE or (scored.size or 0) < 2 * _LEAST_SIZE) and search.finest_classic():
        scored = score_region(search, guide, marks, rough=True)
    return Overview(search, scored.size, scored.support)


def closed_up(first: Overview, marks: Annotations | None = None) -> Search:
    """The search, after a closer look if its objects need one."""
    if first.size and first.search.close_up(first.size) and marks is not None:
        prompt_clicks(first.search, marks)
    return first.search


def searched(
    marked: MarkedRegion, settings: FindSettings, networks: bool = True, *, embedded: bool = False
) -> Search:
    return closed_up(
        overview(marked.region, settings, Guide(), marked.marks, networks, embedded), marked.marks
    )


def level_for(size: float, top: int) -> int:
    """The coarsest level on which objects of this side, in the picture's pixels, are well seen."""
    return int(np.clip(math.floor(math.log2(size / _LEAST_SIZE)), 0, top))


def explore(
    planes: Planes,
    settings: FindSettings,
    guide: Guide,
    marks: Annotations | None,
    networks: bool,
    busiest: tuple[int, int] | None = None,
) -> tuple[Overview, Overview]:
    """The overview of the whole picture; and the one, perhaps of a small part, that shows its objects best.

    ``busiest`` is the pixel round which finer levels are tried, unless something is marked.
    """
    level, marks = top_level(planes.picture), wanted(marks)

    def look(region: Region) -> Overview:
        return overview(region, settings, guide, marks and region.own(marks), networks)

    whole = best = last = look(read_region(planes, level))
    middle = np.array(busiest or np.divide(planes.size(0), 2))
    middle = middle if marks is None else (marks.boxes[0, :2] + marks.boxes[0, 2:]) / 2
    while level and (last.support < _UNSURE or (last.size or 0) < _LEAST_SIZE):
        level = max(level - 2, 0)
        x, y = (middle / 2**level).clip(_PROBE, np.subtract(planes.size(level), _PROBE)).astype(int).tolist()
        box = widen((x, y, x, y), _PROBE, *planes.size(level))
        last = look(read_region(planes, level, box, whole.search.region.span))
        if last.size and (last.support >= _UNSURE or last.support > best.support or not best.size):
            best = last
    return whole, best


def tile_margin(size: float) -> int:
    return int(np.clip(2.5 * size, 48, 110))


def tiles_of(planes: Planes, level: int, size: float) -> list[tuple[Box, Box]]:
    """The core and the window of each tile of a level whose objects have this side, in its pixels."""
    frame = planes.size(level)
    return [(core, widen(core, tile_margin(size), *frame)) for core in tile_cores(frame)]


def marked_regions(
    planes: Planes, marks: Annotations, settings: FindSettings, networks: bool = True
) -> list[MarkedRegion]:
    """The whole picture with its marks; or, if that would hide them, the few tiles that have most."""
    top, objects = top_level(planes.picture), wanted(marks)
    size = math.inf
    if top and objects is not None:
        if objects.is_point.all():
            best = explore(planes, settings, Guide(), marks, networks)[1]
            size = (best.size or size) * 2**best.search.region.level
        else:
            size = float(np.median(sides_of(objects.boxes[~objects.is_point])))
    level = level_for(min(max(size, 1), 1e9), top)
    regions = [read_region(planes, top)]
    if level < top:
        tiles = tiles_of(planes, level, size / 2**level)
        counts = np.array([centred_in(marks.boxes / 2**level, core).sum() for core, _ in tiles])
        rows = [row for row in np.argsort(-counts, kind="stable")[:_MARKED_TILES] if counts[row]]
        regions = [read_region(planes, level, tiles[row][1], regions[0].span) for row in rows]
    return [MarkedRegion(region, region.own(marks)) for region in regions]


def examples_of(marked: MarkedRegion, settings: FindSettings, networks: bool = True) -> Examples:
    return score_region(searched(marked, settings, networks), Guide(), marked.marks).examples


@serial_blas()
def examples_in(planes: Planes, marks: Annotations, settings: FindSettings, networks: bool) -> Examples:
    """A picture's marked objects, described so that their like can be found elsewhere."""
    regions = marked_regions(planes, marks, settings, networks)
    return Examples.concat(list(imap(lambda each: examples_of(each, settings, networks), regions)))
