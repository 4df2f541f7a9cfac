"""The first pass over a picture: its tone, where anything stands out, and its objects' pixels if plain."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapesight.core.pool import Mapper
from shapesight.core.runs import areas, connect, row_runs
from shapesight.core.types import Box, Floats, Ints
from shapesight.detect.image.background import PITCH, blurred, finest_noise_level, noise_level, scatter
from shapesight.detect.image.mesh import BackgroundMesh, above
from shapesight.detect.image.outliers import component_peaks, usual_contrast
from shapesight.detect.image.planes import Planes, fill_gaps
from shapesight.detect.image.tiles import tile_boxes, widen
from shapesight.detect.image.tone import Tone
from shapesight.detect.threshold.plain import STRAY, plain_pixels

_MARGIN = 16
_CROWDED = 2.0  # Noise that seems this much stronger than it is between single pixels may be objects.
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
    peaks
        Its ``component_peaks``.
    texture
        The strength of what passed for its noise, if that is too smooth to be noise; else 0.
    runs
        The pixels of objects if it is plain, else None.
    standing, sign
        The number of pixels that stand out, and which way.
    specks
        How much in the way of small things stands out, and the ``x, y`` of one of them.
    """

    samples: Floats
    extremes: Floats
    peaks: Floats
    texture: float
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
    tone = _tone(found, whole_numbers=planes.picture.pixels.dtype.kind != "f")
    # A texture that makes much of the picture's contrast may be the objects, and outliers hide them.
    found = [
        replace(tile, runs=None)
        if STRAY * tile.texture > tone.span / 2 or tile.extremes.max() > tone.span
        else tile
        for tile in found
    ]
    planes = planes.scaled(tone.offset, tone.span, colour=len(tone.background) > 1)
    return FirstPass(planes, tone, dict(zip(grid, found, strict=True)))


def _tone(tiles: list[TileSummary], *, whole_numbers: bool) -> Tone:
    samples = np.hstack([tile.samples for tile in tiles])
    if not samples.size:
        samples = np.zeros((len(samples), 1), np.float32)
    low, background, high = np.quantile(samples, [0.002, 0.5, 0.998], axis=1)
    extremes = np.max([tile.extremes for tile in tiles], axis=0)
    extremes = np.maximum(extremes, np.column_stack([background - low, high - background]))
    span, limits = float(extremes.max()) or 1.0, None
    if usual := usual_contrast(np.hstack([tile.peaks for tile in tiles]), span):
        low, high = np.quantile(samples, [0.05, 0.95], axis=1)
        span = max(usual)
        extremes = np.vstack([usual, np.minimum(extremes[1:], span)])
        limits = float((low - background).min() / span - 1.5), float((high - background).max() / span + 1.5)
    colour = bool(extremes[1:].max(initial=0) > _COLOURFUL * span)
    dark, bright = extremes[0]
    return Tone(
        background=(0.0, *(background[1:] / span if colour else ())),
        lean=float((bright - dark) / (bright + dark or 1)),
        quantum=whole_numbers / span,
        offset=float(background[0]),
        span=span,
        limits=limits,
    )


def _summarise_tile(planes: Planes, task: tuple[Box, Box, BackgroundMesh]) -> TileSummary:
    tile, window, mesh = task
    raw, valid = fill_gaps(planes.read(window))
    smoothed, (left, top), kind = blurred(raw), window[:2], planes.picture.pixels.dtype
    step = max(2, int(np.sqrt(planes.picture.width * planes.picture.height / 40_000)))
    samples = smoothed[:, ::step, ::step]
    samples = samples.reshape(len(samples), -1) if valid is None else samples[:, valid[::step, ::step]]

    def subtracted_over(nodes: Floats) -> Floats:
        return above(smoothed, nodes) if valid is None else above(smoothed, nodes) * valid

    subtracted = subtracted_over(mesh.medians)
    extremes = np.column_stack([-subtracted.min(axis=(1, 2)), subtracted.max(axis=(1, 2))])
    peak, sign = float(extremes[0].max()), 1 if extremes[0, 1] >= extremes[0, 0] else -1
    rounding = 0.2 * (kind.kind != "f")
    # Ruled lines bend the picture nearly everywhere, and yet leave most of it on its background.
    spread = scatter(subtracted, valid)
    measured = np.minimum([noise_level(plane, valid) for plane in smoothed], 1.5 * spread)
    # Eight bits leave no room for a value far beyond the others.
    peaks = (
        component_peaks(subtracted[0], max(spread[0], rounding))
        if kind.itemsize > 1
        else np.empty((2, 0), np.float32)
    )
    least = max(rounding, float(extremes.max()) / 400, 1e-30)
    noises = np.maximum(measured, least)

    own, texture = (tile[0] - left, tile[1] - top, tile[2] - left, tile[3] - top), 0.0
    same = np.array_equal(mesh.medians, mesh.background)
    mask = plain_pixels(subtracted if same else subtracted_over(mesh.background), own, noises)
    if (mask is None or not mask.any()) and noises[0] > _CROWDED * max(
        finest_noise_level(raw[0], valid), least
    ):
        finest = np.array([max(finest_noise_level(plane, valid), least) for plane in raw])
        crowd = plain_pixels(_above_gaps(subtracted), own, finest) if valid is None else None
        mask, texture = (mask, float(noises[0])) if crowd is None else (crowd, 0.0)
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
    specks = len(small) * peak, x, y
    return TileSummary(samples.copy(), extremes, peaks, texture, runs, int(sizes.sum()), sign, specks)


def _above_gaps(subtracted: Floats) -> Floats:
    """In a crowd the median lies on the objects' edges. Take the level of the gaps for the background."""
    samples = subtracted[:, ::7, ::7].reshape(len(subtracted), -1)
    order = np.argsort(samples[0] * np.sign(((samples[0] - samples[0].mean()) ** 3).sum()))
    return subtracted - samples[:, order[: 1 + len(order) // 5]].mean(axis=1)[:, None, None]
