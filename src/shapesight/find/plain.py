"""Plain scenes: even ground, noise, and flat objects with sharp edges far above that noise.

There one threshold an object says all that the picture can, at a fiftieth of the scorer's cost.
"""

from collections.abc import Iterable

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.pool import Mapper
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import areas, boxes, connect, merged, row_runs
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Bools, Box, Floats, Ints
from shapesight.filters.maxima import dilate
from shapesight.find.clumps import split_clumps
from shapesight.find.grid import meeting, meeting_any
from shapesight.find.planes import halve
from shapesight.measure.hull import hull_columns

STRAY = 6.5
"""Deviations that noise alone does not reach in a gigapixel."""

_EIGHTH = 0.32  # Deviations from the middle that hold a quarter of normal noise.
_CLEAR = 14.0  # The least contrast of a plain object, in deviations of the noise.
_FOOT, _FAINTEST = 0.2, 0.33  # Of a cell's strongest contrast: where objects begin, and the least of one.
_FLAT, _SEAM = 0.72, 0.85  # Of an object's own contrast: the least in a blotch, and the most in a seam.
_SKIRT = 0.22  # Of its own contrast: the most that blur carries two pixels out.
_SHADOW, _TRACE = 0.15, 0.03  # Of the strongest contrast: what may lie beside an object, and anywhere.
_LEAST_AREA, _MOST_HOLES = 12, 4
_BAYS = 0.13  # The mean gap in pixels between outline and hull: digitising gives half this.
_THIN, _FIBRE = 7.0, 50  # Pixels; and the perimeter of a fibre, in thicknesses.
_FEW = 0.02
_REACH = np.array([-8, -8, 8, 8])
_CHUNK = 3000


def plain_pixels(relief: Floats, cell: Box, noises: Floats) -> Bools | None:
    """Which pixels of a cell are objects, or None if it is not plain.

    ``relief`` is the (planes, rows, columns) window round ``cell``, less its ground.
    """
    own = np.s_[cell[1] : cell[3], cell[0] : cell[2]]
    distance = np.abs(relief[0]) if len(relief) == 1 else np.sqrt(np.einsum("pyx,pyx->yx", relief, relief))
    # Noise that an enlargement or JPEG has smeared is stronger than its fine bends show.
    spreads = np.quantile(np.abs(relief[:, ::9, ::9]), 0.25, axis=(1, 2)) / _EIGHTH
    noises = spreads.clip(noises, 2.5 * noises)
    top, noise = float(distance.max()), float(np.linalg.norm(noises))
    pieces = connect(row_runs(distance > max(_FOOT * top, STRAY * noise))[0])
    pieces = pieces.take(np.flatnonzero(meeting(boxes(pieces), cell + _REACH)))
    shares, levels = np.zeros_like(distance), np.empty(len(pieces), np.float32)
    _share_out(distance, pieces.values, pieces.offsets, levels, shares)
    mask, faintest = shares > 0.5, levels.min(initial=np.inf)
    if faintest < max(_CLEAR * noise, _FAINTEST * top):
        return None
    grey = relief[0] * mask
    if min(grey.max(), -grey.min()) > 0.2 * faintest:  # Of two polarities, one may be shadows.
        return None
    mask.flat[_seams(shares, noise / faintest)] = False
    if ((shares < _FLAT - 4.5 * noise / faintest) & ~dilate(~mask, 3))[own].any():
        return None
    rim = dilate(mask, 2)
    near = dilate(rim, 1)
    # What is left round a glint is the rest of its object.
    stray = ((shares > _SKIRT + 3 * noise / faintest) & ~rim) | (
        (distance > STRAY * noise + _SHADOW * top) & ~near
    )
    if stray[own].any():
        return None
    return mask[own] if _is_noise((relief * ~dilate(near, 4))[:, *own], noises, top) else None


def plain_objects(runs: Iterable[Ints], doubtful: Ints, frame: Box, mapper: Mapper) -> tuple[Ragged, Ints]:
    """The objects that the runs of plain cells make up; and the boxes to search, ``doubtful`` among them."""
    clumps = merged(np.concatenate([np.empty((0, 3), np.int32), *runs]))
    bounds = boxes(clumps)
    unsure = (areas(clumps) < _LEAST_AREA) | meeting_any(bounds, doubtful)
    starts = range(0, max(len(clumps), 1), _CHUNK)
    chunks = (clumps.part(start, min(start + _CHUNK, len(clumps))) for start in starts)
    parts, shapes, origins = zip(*mapper(_split, chunks), strict=True)
    objects, origin = Ragged.concat(parts), np.concatenate([*map(np.add, origins, starts)])
    holes, perimeter, bays = np.hstack(shapes)
    thickness = 2 * areas(objects) / perimeter
    # A plate of seeds looks like one object full of holes.
    unsure[origin[holes > _MOST_HOLES]] = True
    # So few pixels do not show whether a dent is a neck; their grey values may.
    knobbly = (bays > _BAYS) & (thickness < _THIN) & (perimeter < _FIBRE * thickness)
    unsure[origin[knobbly]] |= knobbly.sum() > _FEW * len(objects)
    # The edge of a table holds much of the border, and so do the gaps between crowded objects.
    held = _border_shares(objects, frame)
    unsure |= held.max(initial=0) > 0.08 or held[bays > _BAYS].sum() > 0.05
    return objects.take(np.flatnonzero(~unsure[origin])), np.vstack([doubtful, bounds[unsure]])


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


def _seams(shares: Floats, noise: float) -> Ints:
    """The flat places of the valleys in objects: where two meet, blur fills much of the gap between them."""
    flat, width = shares.ravel(), shares.shape[1]
    places = np.flatnonzero((shares > 0.5) & (shares < min(_SEAM, 1 - STRAY * noise)))
    steps = 2 * np.array([1, width - 1, width, width + 1])[:, None]
    banks = np.minimum(*(flat.take(places + way * steps, mode="clip") for way in (1, -1)))
    # In one direction alone, any concave corner is a valley.
    return places[(banks > flat[places] + 0.06 + 2 * noise).sum(axis=0) > 1]


def _is_noise(rest: Floats, noises: Floats, top: float) -> bool:
    """Whether nothing stands out, looked at finely and coarsely."""
    for times, share in (0, 1), (2, 0.6):  # Averaging 4 x 4 smoothed pixels leaves 0.6 of their noise.
        rest = halve(rest, times)
        limits = STRAY * share * noises + _TRACE * top
        if rest.size and (np.maximum(rest.max(axis=(1, 2)), -rest.min(axis=(1, 2))) > limits).any():
            return False
    return True


@kernel
def _share_out(distance: Floats, runs: Ints, offsets: Ints, levels: Floats, shares: Floats) -> None:
    """A piece's level is the mean of its pixels near its peak. Write each pixel's share of that."""
    for piece in range(len(levels)):
        peak = total = count = 0.0
        for turn in range(3):
            scale = count / total
            for run in range(offsets[piece], offsets[piece + 1]):
                row, out = distance[runs[run, 0]], shares[runs[run, 0]]
                for x in range(np.uint64(runs[run, 1]), np.uint64(runs[run, 2])):
                    if turn == 0:
                        peak = max(peak, row[x])
                    elif turn == 2:
                        out[x] = row[x] * scale
                    elif row[x] > 0.7 * peak:
                        total, count = total + row[x], count + 1
        levels[piece] = total / count
