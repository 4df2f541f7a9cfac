"""Closed contours round the centres of blobs: whole outlines for rounded objects, however they crowd."""

from collections.abc import Iterator

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import rasterise
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.detect.image.sampling import sample
from shapesight.detect.propose.maps import TileMaps

_RAYS = np.exp(2j * np.pi * np.arange(24) / 24).astype(np.complex64)
_RADII = np.geomspace(0.36, 2.6, 17).astype(np.float32)  # In blob radii.
_SPOKES = np.column_stack(
    [np.outer(_RAYS, _RADII).reshape(-1, 1).view(np.float32), np.ones(24 * 17, np.float32)]
)
_PER_STEP = 1 / np.sqrt(np.diff(_RADII))
_LANES = 96
_BEND = 0.09  # The price of one step in or out between neighbouring rays, against an edge worth 1.


def star_contours(maps: TileMaps, plane: int, sign: int) -> Ragged:
    """For each blob, the contour that follows its edge best, found by dynamic programming over rays."""
    sigmas = (2.2, 3.2) if maps.level else (1.1, 1.6, 2.2, 3.2)
    found = [_blobs(maps, plane, sign, sigma) for sigma in sigmas]
    centres = np.concatenate(found)
    radii = np.repeat(np.array(sigmas, np.float32) * 2, [len(each) for each in found])
    for _ in range(2):  # A peak can lie off centre, so look again from the middle of the first contour.
        steps = np.concatenate(
            [_best_loops(maps.planes[plane], sign, *each) for each in _lanes(centres, radii)]
        )
        reach = np.sqrt(_RADII[1:] * _RADII[:-1])[steps]
        reach = (2 * reach + np.roll(reach, 1, axis=1) + np.roll(reach, -1, axis=1)) / 4
        rings = centres[:, None] + radii[:, None] * reach * _RAYS
        centres = centres + 1.5 * (rings.mean(axis=1) - centres)
    height, width = maps.shape
    points = np.column_stack([rings.real.ravel().clip(0, width), rings.imag.ravel().clip(0, height)])
    offsets = np.arange(len(rings) + 1)
    return rasterise(Outlines(Ragged(points.astype(np.float64), offsets * len(_RAYS)), offsets))


def _blobs(maps: TileMaps, plane: int, sign: int, sigma: float) -> Array:
    """The peaks of a difference of Gaussians, as complex ``x + iy``."""
    narrow, wide = maps.blur(plane, sigma), maps.blur(plane, 2 * sigma)
    response = maps.masked(narrow - wide if sign > 0 else wide - narrow)
    # Noise falls with smoothing, but not texture: the response's own spread says how much of it there is.
    sizes = np.abs(response[::5, ::5]).ravel()
    usual = 1.5 * np.sort(sizes)[(len(sizes) - 1) // 2 : len(sizes) // 2 + 1].mean()
    least = max(0.16 * maps.floor(plane), min(3 * usual, max(0.5 * maps.floor(plane), 0.03)))
    padded = np.zeros((response.shape[0] + 2, response.shape[1] + 2), np.float32)
    padded[1:-1, 1:-1] = response
    peaks = np.empty((padded.size // 4 + 1, 2), np.float32)
    count = _peaks(
        padded, np.float32(least), int(1.5 * sigma + 0.5), np.empty(response.shape[1], bool), peaks
    )
    return peaks[:count].view(np.complex64)[:, 0]


@kernel
def _peaks(response: Floats, least: np.float32, reach: int, tops: Bools, peaks: Floats) -> int:
    """Write the ``x, y`` of the local maxima above ``least``, in a response with a margin of one pixel."""
    (height, width), count = response.shape, 0
    for y in range(1, height - 1):
        above, row, below = response[y - 1], response[y], response[y + 1]
        for x in range(width - 2):
            before = max(max(above[x], above[x + 1]), max(above[x + 2], row[x]))
            after = max(max(below[x], below[x + 1]), max(below[x + 2], row[x + 2]))
            tops[x] = (row[x + 1] > max(before, least)) & (row[x + 1] >= after)
        for x in range(1, width - 1):
            if not tops[x - 1]:
                continue
            # Along an edge or a line the response is nearly level, and it peaks there only by chance.
            up, down = response[max(y - reach, 0)], response[min(y + reach, height - 1)]
            left, right = max(x - reach, 0), min(x + reach, width - 1)
            straight = max(row[left] + row[right], up[x] + down[x])
            if max(straight, max(up[left] + down[right], up[right] + down[left])) < np.float32(1.9) * row[x]:
                peaks[count, 0], peaks[count, 1] = x - 0.5, y - 0.5
                count += 1
    return count


def _lanes(centres: Array, radii: Floats) -> Iterator[tuple[Array, Floats]]:
    """Few enough stars at a time to stay in the cache."""
    for first in range(0, max(len(centres), 1), _LANES):
        yield centres[first : first + _LANES], radii[first : first + _LANES]


def _best_loops(plane: Floats, sign: int, centres: Array, radii: Floats) -> Ints:
    """For each star and ray, the place in ``_RADII`` where the best smooth loop crosses it."""
    # A product of real matrices lays out the points many times faster than complex arithmetic does.
    points = _SPOKES @ np.array([radii, 1j * radii, centres], np.complex64).view(np.float32)
    values = sample(plane[None], points.view(np.complex64).reshape(len(_RAYS), len(_RADII), -1))
    gains = np.empty((len(_RAYS), len(_PER_STEP), len(centres)), np.float32)
    _edge_gains(values, sign * _PER_STEP, np.zeros((2, len(centres)), np.float32), gains)
    totals = np.empty((len(_RAYS) * 3 // 2 + 1, len(_RADII) + 3, len(centres)), np.float32)
    totals[0], totals[:, :2], totals[:, -2:] = 0, -1e9, -1e9
    _go_round(gains, totals)
    steps = np.empty((len(_RAYS), len(centres)), np.int64)
    _go_back(totals, totals[-1].argmax(axis=0), steps)
    return steps.T


@kernel
def _edge_gains(values: Floats, per_step: Floats, scratch: Floats, gains: Floats) -> None:
    """The drop between each two samples of a ray, over the mean of its star's steepest on each ray."""
    (rays, radii, count), steepest, scale = gains.shape, scratch[0], scratch[1]
    for ray in range(rays):
        for radius in range(radii):
            inner, outer, drop = values[ray, radius], values[ray, radius + 1], gains[ray, radius]
            weight = per_step[radius]
            for star in range(count):
                drop[star] = (inner[star] - outer[star]) * weight
                steepest[star] = max(steepest[star], drop[star]) if radius else drop[star]
        for star in range(count):
            scale[star] += steepest[star]
    for star in range(count):
        scale[star] = np.float32(1) / max(scale[star] / np.float32(rays), np.float32(1e-9))
    for ray in range(rays):
        for radius in range(radii):
            drop = gains[ray, radius]
            for star in range(count):
                # The root lets a weak edge all round beat a strong one on a neighbour.
                drop[star] = np.sqrt(min(max(drop[star] * scale[star], np.float32(0)), np.float32(2)))


@kernel
def _go_round(gains: Floats, totals: Floats) -> None:
    """Go round once and a half, so that a path forgets its start and closes. Stars go side by side."""
    rays, radii, count = gains.shape
    near, far = np.float32(_BEND), np.float32(4 * _BEND)
    for turn in range(len(totals) - 1):
        before = totals[turn]
        for radius in range(radii):
            now, gain = totals[turn + 1, radius + 2], gains[turn % rays, radius]
            a, b, c = before[radius], before[radius + 1], before[radius + 2]
            d, e = before[radius + 3], before[radius + 4]
            for star in range(count):
                now[star] = max(c[star], max(max(b[star], d[star]) - near, max(a[star], e[star]) - far))
            for star in range(count):
                now[star] += gain[star]


@kernel
def _go_back(totals: Floats, places: Ints, steps: Ints) -> None:
    """Trace each star's best path back from its place in the last turn."""
    for turn in range(len(totals) - 2, 1, -1):
        before, ray = totals[turn], steps[(turn - 1) % len(steps)]
        for star in range(len(places)):
            best, source = -np.inf, 0
            for bend in range(-2, 3):
                total = before[np.uint64(places[star] + bend), star] - _BEND * bend * bend
                source = bend if total > best else source
                best = max(best, total)
            places[star] += source
            ray[star] = places[star] - 2
