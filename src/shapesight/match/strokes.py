"""Matching shapes that have no single outline: handwriting, line drawings, several pieces.

A shape is points along its strokes, each with the stroke's slope. As in Ray's correlation, a soft
transport plan and a move improve each other in turn; here the move is affine with a gentle warp.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.pose import edge_samples, normalised, outer_rows, ring_lengths, standard_poses
from shapesight.match.align import likely_turns, turn_spectra

_POINTS = 48
_SAMPLES = 384
_SLOPE_COST = 0.075  # Strokes at right angles are as far apart as points 0.55 radii from each other.
_BLURS = 0.3, 0.2, 0.15, 0.1, 0.07, 0.05
_WARP_REACH = 0.9  # In radii.
_STIFFNESS = 0.05
_ROUNDING = 1e-5  # Of float32 in a squared gap, which a root would magnify.
_CHUNK = 32  # Pairs whose matrices stay in the processor's cache.


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)


def inkiness(outlines: Outlines) -> Floats:
    """From 0 for a solid shape to 1 for one made of long strokes of even width."""
    widths = _mean_widths(outlines)
    ink = _ramp(np.bincount(outlines.owners, outlines.ring_areas()) / widths**2, 9, 17)
    rows = np.flatnonzero(ink)
    points, directions = (x.astype(np.complex64) for x in _centred_samples(outlines.take(rows)))
    # The distance straight across from some of the points. Along a pen's line it hardly varies.
    offsets = (points[:, None] - points[:, ::6, None]) * directions[:, ::6, None].conj()
    across = np.where(offsets.imag > abs(offsets.real), abs(offsets), np.inf).min(axis=2)
    ratios = across / widths[rows, None]
    ink[rows] *= _ramp((_ramp(ratios, 0.6, 0.8) - _ramp(ratios, 1.3, 1.6)).mean(axis=1), 0.6, 0.8)
    return ink


def scatteredness(outlines: Outlines) -> Floats:
    """From 0 for a shape in one piece to 1 for one that is largely outside its main piece."""
    areas = outlines.ring_areas()
    return _ramp(1 - areas[outer_rows(outlines)] / np.bincount(outlines.owners, areas.clip(0)), 0.1, 0.3)


@dataclass(frozen=True, eq=False)
class Strokes:
    """Some shapes, ready to be matched.

    Attributes
    ----------
    points, slopes : (n, count) complex
        The slopes are directions squared, and shorter where strokes cross or end.
    warps : (n, count, count)
        Each turns the steps that a shape's points would like to take into a smooth field.
    spectra
        See ``align.turn_spectra``.
    sketches : (n, length) float32
        A summary for the shortlist.
    own_misses : (n,)
        What the plan's softness leaves of each shape matched with itself.
    """

    points: Array
    slopes: Array
    warps: Floats
    spectra: Array
    sketches: Floats
    own_misses: Floats

    @classmethod
    def of(cls, outlines: Outlines, ink: Floats, upright: bool) -> Self:
        """``ink`` is ``inkiness``: that far, points move from the edge to the middle of the stroke."""
        dense, directions = _centred_samples(outlines)
        dense += 0.5j * directions * (ink * _mean_widths(outlines))[:, None]
        turns = standard_poses(outlines, upright=upright).axes[:, None]
        dense, slopes = normalised(dense / turns), (directions * abs(turns) / turns) ** 2
        points = _spread_evenly(dense)
        # The floor keeps out subnormal numbers, with which arithmetic is many times slower.
        near = np.exp(np.maximum(-_squared_gaps(points, dense) / np.float32(2 * 0.07**2), -30))
        slopes = (near @ slopes[..., None].astype(np.complex64))[..., 0] / near.sum(axis=2)
        points = normalised(points)
        # A wide and a narrow hand meet part of the way before the match begins.
        points = normalised(points - (points**2).mean(axis=1, keepdims=True) / 4 * points.conj())
        affine = 1 + (points[:, :, None] * points[:, None].conj()).real
        kernel = affine + np.exp(-_squared_gaps(points, points) / (2 * _WARP_REACH**2))
        warps = np.linalg.solve(kernel + _STIFFNESS * _POINTS * np.eye(_POINTS), kernel)
        points, warps = points.astype(np.complex64), warps.astype(np.float32)
        spectra = turn_spectra(points, slopes)
        low = spectra[..., :8].reshape(len(points), 8 * spectra.shape[1])
        sketches = np.c_[low.real, low.imag] / 2 if upright else abs(low) * 1.5
        own = 2 * _misses(points, slopes, warps, points, slopes)
        return cls(points, slopes, warps, spectra, np.ascontiguousarray(sketches, np.float32), own)


def stroke_gaps(first: Strokes, second: Strokes, pairs: Ints, upright: bool) -> Floats:
    """For each pair of rows, the root mean square gap in place and slope that warping either one leaves."""
    misses = np.empty(len(pairs), np.float32)
    for start in range(0, len(pairs), _CHUNK):
        a, b = pairs[start : start + _CHUNK].T
        z, q = first.points[a], first.slopes[a]
        if not upright:
            z, q = _best_starts(z, q, second.points[b], second.slopes[b], first.spectra[a], second.spectra[b])
            a, b = np.tile(a, 2), np.tile(b, 2)
        w, r = second.points[b], second.slopes[b]
        both = _misses(z, q, first.warps[a], w, r) + _misses(w, r, second.warps[b], z, q)
        misses[start : start + _CHUNK] = both.reshape(1 if upright else 2, -1).min(axis=0)
    own = (first.own_misses[pairs[:, 0]] + second.own_misses[pairs[:, 1]]) / 2
    return np.sqrt((misses - own - _ROUNDING).clip(0) / 4)


def _best_starts(z: Array, q: Array, w: Array, r: Array, moving: Array, fixed: Array) -> tuple[Array, Array]:
    """The two likely turns or reflections of each ``z, q`` that lie closest to ``w, r`` as they stand."""
    turns = likely_turns(moving, fixed, upright=False).astype(np.complex64)[..., None]
    z = (np.stack([z, z.conj()], axis=1)[:, :, None] * turns).reshape(len(w), -1, _POINTS)
    q = (np.stack([q, q.conj()], axis=1)[:, :, None] * turns**2).reshape(z.shape)
    best = _nearest_both_ways(_lifted(z, q) @ _facing(w, r)[:, None]).argsort(axis=1)[:, :2].T
    return z[np.arange(len(w)), best].reshape(-1, _POINTS), q[np.arange(len(w)), best].reshape(-1, _POINTS)


def _misses(z: Array, q: Array, warps: Floats, w: Array, r: Array) -> Floats:
    moved, facing = z, _facing(w, r)
    targets = np.stack([w.real, w.imag, np.ones_like(w.real)], axis=2)
    for blur in _BLURS:
        plan = _lifted(moved, q) @ (facing * np.float32(-1 / blur))
        np.exp(np.maximum(plan, np.float32(-14), out=plan), out=plan)
        columns: Floats = np.ones((len(z), _POINTS, 1), np.float32)
        for _ in range(2):  # Left half balanced, the plan lets a stray stroke go unmatched.
            columns = 1 / (plan.swapaxes(1, 2) @ (1 / (plan @ columns)))
        sums = plan @ (targets * columns)
        steps = sums[..., :2] / sums[..., 2:] - z[..., None].view(np.float32)
        moved = z + (warps @ steps).view(np.complex64)[..., 0]
    return _nearest_both_ways(_lifted(moved, q) @ facing)


def _lifted(z: Array, q: Array) -> Floats:
    """Rows whose product with ``_facing`` columns is the squared gap in place and slope."""
    q = q * np.float32(_SLOPE_COST**0.5)
    squares = z.real**2 + z.imag**2 + q.real**2 + q.imag**2
    return np.stack([z.real, z.imag, q.real, q.imag, squares, np.ones_like(squares)], axis=-1)


def _facing(z: Array, q: Array) -> Floats:
    rows = _lifted(z, q)[..., [0, 1, 2, 3, 5, 4]] * np.array([-2, -2, -2, -2, 1, 1], np.float32)
    return np.ascontiguousarray(rows.swapaxes(1, 2))


def _nearest_both_ways(costs: Floats) -> Floats:
    return costs.min(axis=-1).mean(axis=-1) + costs.min(axis=-2).mean(axis=-1)


def _mean_widths(outlines: Outlines) -> Floats:
    owners = outlines.owners
    return 2 * np.bincount(owners, outlines.ring_areas()) / np.bincount(owners, ring_lengths(outlines.rings))


def _centred_samples(outlines: Outlines) -> tuple[Array, Array]:
    points, directions = edge_samples(outlines, _SAMPLES)
    return points - points.mean(axis=1, keepdims=True), directions


def _squared_gaps(z: Array, w: Array) -> Floats:
    return abs(z[:, :, None].astype(np.complex64) - w[:, None].astype(np.complex64)) ** 2


def _spread_evenly(dense: Array) -> Array:
    """Take the point farthest from those taken, again and again: the two edges of a stroke become one."""
    rows, gaps = np.arange(len(dense)), 10 + abs(dense)
    lean = np.arange(dense.shape[1]) * 1e-9  # Settles the ties along a straight stroke.
    points = np.empty((len(dense), _POINTS), complex)
    for at in range(_POINTS):
        points[:, at] = dense[rows, (gaps - lean).argmax(axis=1)]
        gaps = np.minimum(gaps, abs(dense - points[:, at, None]))
    return points
