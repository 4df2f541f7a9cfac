"""The first pass over a picture: its tone, where anything stands out, and its objects' pixels if plain."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shapesight.core.pool import Mapper
from shapesight.core.runs import areas, connect, row_runs
from shapesight.core.types import Box, Floats, Ints
from shapesight.detect.image.background import PITCH, blurred, noise_level
from shapesight.detect.image.mesh import BackgroundMesh, above
from shapesight.detect.image.planes import Planes, fill_gaps
from shapesight.detect.image.tiles import tile_boxes, widen
from shapesight.detect.image.tone import Tone
from shapesight.detect.threshold.plain import STRAY, plain_pixels

_MARGIN = 16
_COLOURFUL = 0.05  # Colour weaker than this share of the grey contrast is taken as a tint.


@dataclass(frozen=True, eq=False)
class TileSummary:
    """What one tile holds.

    Attributes
    ----------
    samples : (planes, n)
        A thin sample of its valid pixels.
    extremes : (planes, 2)
        How far it falls below its background and rises above it.
    runs
        The pixels of objects if it is plain, else None.
    standing, sign
        The number of pixels that stand out, and which way.
    specks
        How much in the way of small things stands out, and the ``x, y`` of one of them.
    """

    samples: Floats
    extremes: Floats
    runs: Ints | None
    standing: int
    sign: int
    specks: tuple[float, int, int]


@dataclass(frozen=True, eq=False)
class FirstPass:
    """The picture's planes, scaled by its strongest contrast; its tone; and each tile's summary."""

    planes: Planes
    tone: Tone
    tiles: dict[Box, TileSummary]


def first_pass(planes: Planes, mapper: Mapper) -> FirstPass:
    grid, mesh = tile_boxes(*planes.size(0)), BackgroundMesh.of(planes, mapper)
    windows = (widen(tile, _MARGIN, *planes.size(0)) for tile in grid)
    on_nodes = ((x0 - x0 % PITCH, y0 - y0 % PITCH, x1, y1) for x0, y0, x1, y1 in windows)
    tasks = ((tile, window, mesh.part(window)) for tile, window in zip(grid, on_nodes, strict=True))
    found = list(mapper(partial(_summarise_tile, planes), tasks))
    samples = np.hstack([tile.samples for tile in found])
    if not samples.size:
        samples = np.zeros((len(samples), 1), np.float32)
    low, background, high = np.quantile(samples, [0.002, 0.5, 0.998], axis=1)
    extremes = np.max([tile.extremes for tile in found], axis=0)
    extremes = np.maximum(extremes, np.column_stack([background - low, high - background]))
    span = float(extremes.max()) or 1.0
    colour = bool(extremes[1:].max(initial=0) > _COLOURFUL * span)
    dark, bright = extremes[0]
    tone = Tone(
        background=(0.0, *(background[1:] / span if colour else ())),
        lean=float((bright - dark) / (bright + dark or 1)),
        quantum=(planes.picture.pixels.dtype.kind != "f") / span,
        offset=float(background[0]),
        span=span,
    )
    return FirstPass(planes.scaled(tone.offset, span, colour), tone, dict(zip(grid, found, strict=True)))


def _summarise_tile(planes: Planes, task: tuple[Box, Box, BackgroundMesh]) -> TileSummary:
    tile, window, mesh = task
    raw, valid = fill_gaps(planes.read(window))
    smoothed, (left, top) = blurred(raw), window[:2]
    step = max(2, int(np.sqrt(planes.picture.width * planes.picture.height / 40_000)))
    samples = smoothed[:, ::step, ::step]
    samples = samples.reshape(len(samples), -1) if valid is None else samples[:, valid[::step, ::step]]

    def subtracted_over(nodes: Floats) -> Floats:
        return above(smoothed, nodes) if valid is None else above(smoothed, nodes) * valid

    subtracted = subtracted_over(mesh.medians)
    extremes = np.column_stack([-subtracted.min(axis=(1, 2)), subtracted.max(axis=(1, 2))])
    peak, sign = float(extremes[0].max()), 1 if extremes[0, 1] >= extremes[0, 0] else -1
    least = max(0.2 * (planes.picture.pixels.dtype.kind != "f"), float(extremes.max()) / 400, 1e-30)
    noises = np.array([max(noise_level(plane, valid), least) for plane in smoothed])

    own = tile[0] - left, tile[1] - top, tile[2] - left, tile[3] - top
    same = np.array_equal(mesh.medians, mesh.background)
    mask = plain_pixels(subtracted if same else subtracted_over(mesh.background), own, noises)
    if mask is not None:
        runs = row_runs(mask, tile[1])[0] + np.array([0, tile[0], tile[0]], np.int32)
        pieces = connect(runs)
    else:
        limit = 0.45 * peak if peak > STRAY * noises[0] else np.inf
        standing = subtracted[0] > limit if sign > 0 else subtracted[0] < -limit
        runs, pieces = None, connect(row_runs(standing, top)[0] + np.array([0, left, left], np.int32))
    sizes = areas(pieces)
    small = np.flatnonzero((sizes >= 8) & (sizes <= 1000))
    y, x, _ = pieces[small[len(small) // 2]][0].tolist() if len(small) else (0, 0, 0)
    return TileSummary(samples.copy(), extremes, runs, int(sizes.sum()), sign, (len(small) * peak, x, y))
