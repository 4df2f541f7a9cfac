"""The first pass over a picture: its tone, where anything stands out, and its objects if they are plain.

A plain cell holds nothing but even ground, noise, and separate convex objects far above that noise.
There the scorer would only agree with one threshold, at fifty times the cost.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shapesight.core.pool import Mapper
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, connect, row_runs, shift
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Bools, Box, Floats
from shapesight.find.grid import cells, centred_in, widen
from shapesight.find.ground import blurred, noise_nodes, quantile_nodes, spread
from shapesight.find.planes import Planes, fill_gaps, halve
from shapesight.find.view import Tone
from shapesight.measure.hull import hull_columns

_MARGIN = 32
_CLEAR = 14.0  # The least contrast of a plain object, in deviations of the noise.
_STRAY = 6.5  # Deviations that noise alone does not reach in a gigapixel.
_BAYS = 0.12  # The mean gap in pixels between outline and hull: digitising gives half this, a neck more.
_COLOURFUL = 0.05  # Colour weaker than this share of the grey contrast is taken as a tint.


@dataclass(frozen=True, eq=False)
class CellSurvey:
    """What one cell holds.

    Attributes
    ----------
    samples : (planes, n)
        A thin sample of its valid pixels.
    extremes : (planes, 2)
        How far it falls below its ground and rises above it.
    objects
        Its objects if it is plain, else None.
    standing, sign
        The number of pixels that stand out, and which way.
    specks
        How much in the way of small things stands out, and the ``x, y`` of one of them.
    """

    samples: Floats
    extremes: Floats
    objects: Ragged | None
    standing: int
    sign: int
    specks: tuple[float, int, int]


@dataclass(frozen=True, eq=False)
class Survey:
    """The picture's planes, scaled by its strongest contrast; its tone; and each cell's survey."""

    planes: Planes
    tone: Tone
    cells: dict[Box, CellSurvey]


def survey_picture(planes: Planes, mapper: Mapper) -> Survey:
    grid = cells(*planes.size(0))
    found = list(mapper(partial(_survey_cell, planes), grid))
    samples = np.hstack([cell.samples for cell in found])
    if not samples.size:
        samples = np.zeros((len(samples), 1), np.float32)
    low, ground, high = np.quantile(samples, [0.002, 0.5, 0.998], axis=1)
    extremes = np.max([cell.extremes for cell in found], axis=0)
    extremes = np.maximum(extremes, np.column_stack([ground - low, high - ground]))
    span = float(extremes.max()) or 1.0
    colour = bool(extremes[1:].max(initial=0) > _COLOURFUL * span)
    dark, bright = extremes[0]
    tone = Tone(
        ground=(0.0, *(ground[1:] / span if colour else ())),
        lean=float((bright - dark) / (bright + dark or 1)),
        quantum=(planes.picture.pixels.dtype.kind != "f") / span,
        offset=float(ground[0]),
        span=span,
    )
    return Survey(planes.scaled(tone.offset, span, colour), tone, dict(zip(grid, found, strict=True)))


def _survey_cell(planes: Planes, cell: Box) -> CellSurvey:
    window = widen(cell, _MARGIN, *planes.size(0))
    raw, valid = fill_gaps(planes.read(window))
    smoothed = blurred(raw)
    step = max(2, int(np.sqrt(planes.picture.width * planes.picture.height / 40_000)))
    samples = smoothed[:, ::step, ::step]
    samples = samples.reshape(len(samples), -1) if valid is None else samples[:, valid[::step, ::step]]
    grounds = [quantile_nodes(plane, valid, [0.5])[0] for plane in smoothed]
    relief = smoothed - [spread(nodes, smoothed.shape[1:]) for nodes in grounds]
    if valid is not None:
        relief *= valid
    extremes = np.column_stack([-relief.min(axis=(1, 2)), relief.max(axis=(1, 2))])
    top, sign = float(extremes[0].max()), 1 if extremes[0, 1] >= extremes[0, 0] else -1
    least = max(0.2 * (planes.picture.pixels.dtype.kind != "f"), float(extremes.max()) / 400, 1e-30)
    noises = [max(float(np.median(noise_nodes(plane, valid))), least) for plane in smoothed]

    standing = relief[0] > 0.45 * top if sign > 0 else relief[0] < -0.45 * top
    if top < _STRAY * noises[0]:
        standing[:] = False
    runs = shift(connect(row_runs(standing)[0]), *window[:2])
    own = np.s_[:, cell[1] - window[1] : cell[3] - window[1], cell[0] - window[0] : cell[2] - window[0]]
    plain = (
        (not len(runs) or top > _CLEAR * noises[0])
        and all(_is_even(nodes, noise + 0.03 * top) for nodes, noise in zip(grounds, noises, strict=True))
        and _is_all(relief, standing, own, noises, top)
    )
    objects = _plain_objects(runs, cell, window, planes) if plain else None
    if objects is not None and not _is_flat(relief[0] * sign, shift(objects, -window[0], -window[1]), top):
        objects = None
    sizes = areas(runs)
    small = np.flatnonzero((sizes >= 8) & (sizes <= 1000))
    y, x, _ = runs[small[len(small) // 2]][0].tolist() if len(small) else (0, 0, 0)
    return CellSurvey(samples.copy(), extremes, objects, int(sizes.sum()), sign, (len(small) * top, x, y))


def _is_even(nodes: Floats, tolerance: float) -> bool:
    """Whether the ground has no step or hump: those are objects too large to stand out from it."""
    return all(np.abs(np.diff(nodes, 2, axis=axis)).max(initial=0) < 1.5 * tolerance for axis in (0, 1))


def _is_all(relief: Floats, standing: Bools, own: tuple[slice, ...], noises: list[float], top: float) -> bool:
    """Whether nothing but noise is left away from the standing pixels, looked at finely and coarsely."""
    near = standing.copy()
    for reach in 1, 2:
        for lines in near, near.T:
            lines[reach:] |= lines[:-reach]
            lines[:-reach] |= lines[reach:]
    rest = (relief * ~near)[own]
    for times in 0, 2:
        rest = halve(rest, times)
        # Averaging 4 x 4 smoothed pixels leaves 0.6 of their noise.
        limits = _STRAY * np.array(noises) * (0.6 if times else 1) + 0.03 * top
        if rest.size and (np.maximum(rest.max(axis=(1, 2)), -rest.min(axis=(1, 2))) > limits).any():
            return False
    return True


def _plain_objects(runs: Ragged, cell: Box, window: Box, planes: Planes) -> Ragged | None:
    """The cell's own objects, if all are whole, of some size, convex and without holes."""
    runs = runs.take(np.flatnonzero(centred_in(boxes(runs), cell)))
    cut = (boxes(runs) == window) & (np.array(window) != planes.picture.box)
    outlines = mask_outlines(pixel_edges(runs))
    if cut.any() or (areas(runs) < 12).any() or len(outlines.rings) > len(runs):
        return None
    columns = hull_columns(outlines)
    return (
        None
        if ((columns["area_convex"] - outlines.ring_areas()) > _BAYS * columns["perimeter"]).any()
        else runs
    )


def _is_flat(relief: Floats, runs: Ragged, top: float) -> bool:
    """Whether each object reaches nearly the same height, so that one threshold suits them all."""
    y, x0, x1 = runs.values.T
    return bool((np.maximum.reduceat(relief[y, (x0 + x1) // 2], runs.offsets[:-1]) > 0.6 * top).all())
