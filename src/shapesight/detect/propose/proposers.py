"""Every proposer by name, and the gathering of what they offer."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapesight.core.ragged import Ragged
from shapesight.core.runs import connect, row_runs
from shapesight.core.types import Bools
from shapesight.detect.propose.levels import level_sets
from shapesight.detect.propose.maps import TileMaps
from shapesight.detect.propose.necks import clump_pieces
from shapesight.detect.propose.stars import star_contours
from shapesight.filters.contrast import frame_contrast
from shapesight.filters.distribution import distribution_gap
from shapesight.filters.edges import fill_gaps, silhouettes


class Source(NamedTuple):
    """A proposer, the plane that it looks at, and the sign of the contrast that it looks for (0: either)."""

    proposer: str
    plane: int
    sign: int


def _levels(maps: TileMaps, plane: int, sign: int) -> Ragged:
    return level_sets(maps.subtracted(plane, sign), maps.floor(plane))


def _filled(maps: TileMaps, plane: int, sign: int) -> Ragged:
    return level_sets(maps.subtracted(plane, sign), maps.floor(plane), filled=True)


def _necks(maps: TileMaps, plane: int, sign: int) -> Ragged:
    return clump_pieces(maps.subtracted(plane, sign), maps.floor(plane))


def _frames(maps: TileMaps, plane: int, sign: int) -> Ragged:
    contrasts = (frame_contrast(maps.planes[plane], size) for size in (16, 32))
    return Ragged.concat([_pieces(maps, each.stands_out(floor=maps.floor(plane))) for each in contrasts])


def _edges(maps: TileMaps, plane: int, sign: int) -> Ragged:
    """The regions that edges enclose, without those edges and with them."""
    found = []
    for share in 0.08, 0.25:
        edges = maps.masked(
            fill_gaps(maps.edges, max(0.5 * maps.floor(plane), share * float(maps.edges.max())))
        )
        found += [silhouettes(edges), level_sets(edges.astype(np.float32), 0.9, filled=True)]
    return Ragged.concat(found)


def _texture(maps: TileMaps, plane: int, sign: int) -> Ragged:
    return level_sets(maps.masked(distribution_gap(maps.raw[plane], 7, 33)), 0.36, filled=True)


def _pieces(maps: TileMaps, mask: Bools) -> Ragged:
    return connect(row_runs(maps.masked(mask))[0])


_PROPOSERS: dict[str, Callable[[TileMaps, int, int], Ragged]] = {
    "levels": _levels,
    "filled": _filled,
    "necks": _necks,
    "stars": star_contours,
    "frames": _frames,
    "edges": _edges,
    "texture": _texture,
    "flow": lambda maps, plane, sign: maps.flow.pieces(),
}

SOURCES = (
    *(Source(name, 0, sign) for name in ("levels", "filled", "necks", "stars") for sign in (1, -1)),
    *(Source(name, 0, 0) for name in ("frames", "edges", "texture")),
    *(
        Source(name, plane, sign)
        for name in ("levels", "necks", "stars")
        for plane in (1, 2)
        for sign in (1, -1)
    ),
    Source("flow", 0, 0),
)
"""All the ways to propose. Models refer to them by position, so new ones go at the end."""


def propose(maps: TileMaps, sources: Sequence[int]) -> Iterator[tuple[int, Ragged]]:
    """What each of the numbered sources offers."""
    for number in sources:
        name, plane, sign = SOURCES[number]
        if plane < len(maps.planes) and (not plane or np.ptp(maps.planes[plane]) > 2 * maps.floor(plane)):
            yield number, _PROPOSERS[name](maps, plane, sign)
