"""Closed contours round the centres of blobs: whole outlines for rounded objects, however they crowd."""

from collections.abc import Iterator

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import rasterise
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.image.sampling import sample
from shapesight.detect.propose.maps import TileMaps

_RAYS = np.exp(2j * np.pi * np.arange(24) / 24).astype(np.complex64)
_RADII = np.geomspace(0.36, 2.6, 17).astype(np.float32)  # In blob radii.
_SPOKES = (_RAYS[:, None] * _RADII)[..., None]
_LANES = 128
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


def _blobs(maps: TileMaps, plane: int, sign: int, sigma: float) -> np.ndarray:
    """The peaks of a difference of Gaussians, as complex ``x + iy``."""
    narrow, wide = maps.blur(plane, sigma), maps.blur(plane, 2 * sigma)
    response = np.pad(maps.masked(narrow - wide if sign > 0 else wide - narrow), 1)
    # Noise falls with smoothing, but not texture: the response's own spread says how much of it there is.
    usual = 1.5 * np.median(np.abs(response[1:-1:5, 1:-1:5]))
    least = max(0.16 * maps.floor(plane), min(3 * usual, max(0.5 * maps.floor(plane), 0.03)))
    flat, width = response.ravel(), response.shape[1]
    at = np.flatnonzero(flat > least)
    for step in 1, width, width - 1, width + 1:
        at = at[(flat[at] > flat[at - step]) & (flat[at] >= flat[at + step])]
    y, x = np.divmod(at, width)
    # Along an edge or a line the response is nearly level, and it peaks there only by chance.
    reach, peak = int(1.5 * sigma + 0.5), flat[at]
    for dy, dx in (0, reach), (reach, 0), (reach, reach), (reach, -reach):
        sides = (
            response[(y + s * dy).clip(0, len(response) - 1), (x + s * dx).clip(0, width - 1)]
            for s in (1, -1)
        )
        peak = np.where(sum(sides) < 1.9 * peak, peak, 0)
    return (x - 0.5 + 1j * (y - 0.5)).astype(np.complex64)[peak > 0]


def _lanes(centres: Array, radii: Floats) -> Iterator[tuple[Array, Floats]]:
    """Few enough stars at a time to stay in the cache."""
    for first in range(0, max(len(centres), 1), _LANES):
        yield centres[first : first + _LANES], radii[first : first + _LANES]


def _best_loops(plane: Floats, sign: int, centres: Array, radii: Floats) -> Ints:
    """For each star and ray, the place in ``_RADII`` where the best smooth loop crosses it."""
    values = sample(plane[None], _SPOKES * radii + centres)
    drops = (values[:, :-1] - values[:, 1:]) * (sign / np.sqrt(np.diff(_RADII)))[:, None]
    drops /= np.maximum(drops.max(axis=1).mean(axis=0), np.float32(1e-9))
    steps = np.empty((len(centres), len(_RAYS)), np.int64)
    totals = np.full((len(_RAYS) * 3 // 2 + 1, len(_RADII) + 3, len(centres)), -1e9, np.float32)
    totals[0, 2:-2] = 0
    # The root lets a weak edge all round beat a strong one on a neighbour.
    _go_round(np.sqrt(drops.clip(0, 2, out=drops), out=drops), totals, steps)
    return steps


@kernel
def _go_round(gains: Floats, totals: Floats, steps: Ints) -> None:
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
    for star in range(count):
        at, low, high, bend = 0, 2, radii + 2, 0.0
        for turn in range(len(totals) - 1, 1, -1):
            best, source = -np.inf, at
            for other in range(low, high):
                total = totals[turn, other, star] - bend * (other - at) * (other - at)
                if total > best:
                    best, source = total, other
            steps[star, (turn - 1) % rays] = source - 2
            at, low, high, bend = source, source - 2, source + 3, _BEND
