"""From the pixels of a picture's plain tiles to its objects, and to those that need the scorer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shapesight.core.pool import Mapper
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import areas, boxes, merged
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Bools, Box, Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.tiles import meeting_any
from shapesight.detect.overlaps import find_overlaps
from shapesight.detect.score.backdrops import holding
from shapesight.detect.split.declump import split_clumps
from shapesight.geometry.hull import hull_columns

_LEAST_AREA, _MOST_HOLES = 12, 4
_BAYS = 0.13  # The mean gap in pixels between outline and hull: digitising gives half this.
_THIN, _FIBRE = 7.0, 50  # Pixels; and the perimeter of a fibre, in thicknesses.
_FEW = 0.02  # A smaller share of the objects is not worth a search.
_EDGE, _GAPS = 0.08, 0.05  # Shares of the picture's border.
_EXPLAINED = 0.75
_SPARE_SCORE = 0.9  # The share of those that stand which are right, on drawn scenes.
_CHUNK = 3000


class Components(NamedTuple):
    """What plain tiles hold.

    Attributes
    ----------
    certain, spare
        The objects; and those that stand unless a search accounts for them in another way.
    doubtful
        The boxes to search.
    """

    certain: Candidates
    spare: Candidates
    doubtful: Ints

    def joined(self, found: Candidates) -> Candidates:
        """These objects, and those that a search ``found`` in their place or beside them."""
        pairs, fresh = find_overlaps(found, self.certain), meeting_any(found.boxes(), self.doubtful)
        fresh[pairs.one[pairs.clashing]] = False
        pairs = find_overlaps(self.spare, found)
        likely = fresh & (found["score"] > 0.5)
        needed = np.bincount(pairs.one, pairs.of_one * likely[pairs.other], len(self.spare)) < _EXPLAINED
        needed[pairs.one[self.spare["holed"][pairs.one] & ~pairs.clashing]] = False
        fresh[pairs.other[needed[pairs.one] & pairs.clashing]] = False
        return Candidates.concat([self.certain, self.spare.take(needed), found.take(fresh)])


def plain_components(runs: Iterable[Ints], doubtful: Ints, frame: Box, mapper: Mapper) -> Components:
    """From the runs of the plain tiles, and the boxes of the other tiles."""
    clumps = merged(np.concatenate([np.empty((0, 3), np.int32), *runs]))
    starts = range(0, max(len(clumps), 1), _CHUNK)
    chunks = (clumps.part(start, min(start + _CHUNK, len(clumps))) for start in starts)
    parts, shapes, origins = zip(*mapper(_split, chunks), strict=True)
    objects, origin = Ragged.concat(parts), np.concatenate([*map(np.add, origins, starts)])
    (holes, perimeter, bays), bounds = np.hstack(shapes), boxes(clumps)

    # A plate of seeds looks like one object full of holes.
    holed, thickness = holes > _MOST_HOLES, 2 * areas(objects) / perimeter
    # So few pixels do not show whether a concavity is a neck; their grey values may.
    knobbly = (bays > _BAYS) & (thickness < _THIN) & (perimeter < _FIBRE * thickness)
    unsure = np.bincount(origin, holed | (knobbly & (knobbly.sum() > _FEW * len(objects))), len(clumps)) > 0
    specks = areas(clumps) < _LEAST_AREA
    void = specks | meeting_any(bounds, doubtful)
    # The rim of a dish may be as plain as what lies in it.
    rings, pixels = origin[holes > 0], frame[2] * frame[3]
    unsure[rings[holding(bounds[rings], bounds, pixels, fewest=1)]] = True
    void[rings[holding(bounds[rings], bounds, pixels)]] = True
    # The edge of a table holds much of the border, and so do the gaps between crowded objects.
    held = _border_shares(objects, frame)
    void |= held.max(initial=0) > _EDGE or held[bays > _BAYS].sum() > _GAPS

    def those(chosen: Bools, score: float) -> Candidates:
        runs = objects.take(np.flatnonzero(chosen[origin]))
        level, scores = np.zeros(len(runs), np.int8), np.full(len(runs), score, np.float32)
        return Candidates(runs, {"level": level, "score": scores})

    spare = those(unsure & ~void, _SPARE_SCORE).with_columns(holed=holed[(unsure & ~void)[origin]])
    # A speck on the border is a sliver of something outside, and not worth a search.
    searched = (unsure | void) & ~(specks & (bounds == frame).any(axis=1))
    return Components(those(~(unsure | void), 1), spare, np.vstack([doubtful, bounds[searched]]))


def _split(clumps: Ragged) -> tuple[Ragged, Floats, Ints]:
    """The objects; their holes, perimeters and mean gaps to their hulls; and the clump of each."""
    outlines = mask_outlines(pixel_edges(clumps))
    runs, origins = split_clumps(clumps, outlines)
    outlines = outlines if runs is clumps else mask_outlines(pixel_edges(runs))
    columns = hull_columns(outlines)
    bays = columns["area_convex"] - np.bincount(outlines.owners, outlines.ring_areas().clip(0), len(runs))
    return runs, np.array([columns["holes"], columns["perimeter"], bays / columns["perimeter"]]), origins


def _border_shares(objects: Ragged, frame: Box) -> Floats:
    """How much of the picture's border each object holds."""
    (y, x0, x1), (_, _, width, height) = objects.values.T, frame
    held = (x1 - x0) * ((y == 0) | (y == height - 1)) + (x0 == 0) + (x1 == width)
    return np.diff(offsets_of(held)[objects.offsets]) / (2 * (width + height))
