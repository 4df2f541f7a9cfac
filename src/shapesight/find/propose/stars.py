"""Closed contours round the centres of blobs: whole outlines for rounded objects, however they crowd."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import rasterise
from shapesight.core.types import Floats, Ints
from shapesight.find.sampling import sample
from shapesight.find.view import View

_RAYS = np.exp(2j * np.pi * np.arange(24) / 24).astype(np.complex64)
_RADII = np.geomspace(0.36, 2.6, 17).astype(np.float32)  # In blob radii.
_LANES = 64
_BEND = 0.09  # The price of one step in or out between neighbouring rays, against an edge worth 1.


def star_contours(view: View, plane: int, sign: int) -> Ragged:
    """For each blob, the contour that follows its edge best, found by dynamic programming over rays."""
    sigmas = (2.2, 3.2) if view.level else (1.1, 1.6, 2.2, 3.2)
    found = [_blobs(view, plane, sign, sigma) for sigma in sigmas]
    centres = np.concatenate(found)
    radii = np.repeat(np.float32(sigmas) * 2, [len(each) for each in found])
    weights = np.full((len(centres), 1), sign, np.float32)
    for _ in range(2):  # A peak can lie off centre, so look again from the middle of the first contour.
        points = centres[:, None, None] + radii[:, None, None] * (_RAYS[:, None] * _RADII)
        values = sample(view.planes[plane, None], points, weights)
        drops = (values[..., :-1] - values[..., 1:]) / np.sqrt(np.diff(_RADII))
        drops /= np.maximum(drops.max(axis=2).mean(axis=1), np.float32(1e-9))[:, None, None]
        # The root lets a weak edge all round beat a strong one on a neighbour.
        gains = np.sqrt(drops.clip(0, 2))
        steps = _best_loops(gains)
        reach = np.sqrt(_RADII[1:] * _RADII[:-1])[steps]
        reach = (2 * reach + np.roll(reach, 1, axis=1) + np.roll(reach, -1, axis=1)) / 4
        rings = centres[:, None] + radii[:, None] * reach * _RAYS
        centres = centres + 1.5 * (rings.mean(axis=1) - centres)
    height, width = view.shape
    points = np.column_stack([rings.real.ravel().clip(0, width), rings.imag.ravel().clip(0, height)])
    offsets = np.arange(len(rings) + 1)
    return rasterise(Outlines(Ragged(points.astype(np.float64), offsets * len(_RAYS)), offsets))


def _blobs(view: View, plane: int, sign: int, sigma: float) -> np.ndarray:
    """The peaks of a difference of Gaussians, as complex ``x + iy``."""
    narrow, wide = view.blur(plane, sigma), view.blur(plane, 2 * sigma)
    response = np.pad(view.masked(narrow - wide if sign > 0 else wide - narrow), 1)
    # Noise falls with smoothing, but not texture: the response's own spread says how much of it there is.
    usual = 1.5 * np.median(np.abs(response[1:-1:5, 1:-1:5]))
    least = max(0.16 * view.floor(plane), min(3 * usual, max(0.5 * view.floor(plane), 0.03)))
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


def _best_loops(gains: Floats) -> Ints:
    """For (stars, rays, radii) gains, the (stars, rays) radii of the best smooth loops."""
    count, rays, radii = gains.shape
    steps = np.empty((count, rays), np.int64)
    totals = np.full((rays + rays // 2 + 1, radii + 4, _LANES), -1e9, np.float32)
    totals[0, 2:-2] = 0
    for first in range(0, count, _LANES):
        _go_round(gains[first : first + _LANES], totals, steps[first : first + _LANES])
    return steps


@kernel
def _go_round(gains: Floats, totals: Floats, steps: Ints) -> None:
    """Go round once and a half, so that a path forgets its start and closes. Stars go side by side."""
    count, rays, radii = gains.shape
    near, far = np.float32(_BEND), np.float32(4 * _BEND)
    for turn in range(len(totals) - 1):
        before = totals[turn]
        for radius in range(radii):
            now, gain = totals[turn + 1, radius + 2], gains[:, turn % rays, radius]
            a, b, c, d, e = (
                before[radius],
                before[radius + 1],
                before[radius + 2],
                before[radius + 3],
                before[radius + 4],
            )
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
