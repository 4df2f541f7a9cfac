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
        steps = np.empty(gains.shape[:2], np.int64)
        _best_loops(
            gains, np.empty((2, gains.shape[2]), np.float32), np.empty(gains.shape[1:], np.int64), steps
        )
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
    return (x - 0.5 + 1j * (y - 0.5)).astype(np.complex64)


@kernel
def _best_loops(gains: Floats, totals: Floats, back: Ints, steps: Ints) -> None:
    """Go round once and a half, so that the path forgets its start and closes on itself."""
    count, rays, radii = gains.shape
    for star in range(count):
        before, now = totals[0], totals[1]
        for radius in range(radii):
            before[radius] = 0
        for turn in range(rays + rays // 2):
            ray = turn % rays
            for radius in range(radii):
                best, source = np.float32(-1e9), 0
                for other in range(max(radius - 2, 0), min(radius + 3, radii)):
                    total = before[other] - np.float32(_BEND * (other - radius) * (other - radius))
                    if total > best:
                        best, source = total, other
                now[radius], back[ray, radius] = best + gains[star, ray, radius], source
            before, now = now, before
        at = 0
        for radius in range(radii):
            if before[radius] > before[at]:
                at = radius
        for turn in range(rays + rays // 2 - 1, 0, -1):
            steps[star, turn % rays] = at
            at = back[turn % rays, at]
