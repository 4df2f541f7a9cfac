"""Laying one shape over another by a shift, a turn, a scale and perhaps a mirror."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.pose import Poses, as_complex, as_points, edge_samples, standard_poses

UPRIGHT_TURN = np.radians(30)
"""The largest turn between two shapes that both stand upright."""

_POINTS = 192
_HARMONICS = 16
_ANGLES = 128
_ROUNDS = 8
_OUTLIER = 0.06  # In radii of gyration: a point this far off has half a vote in the fit.
_MIRROR_GAIN = 0.75  # A mirror image must fit this much better to be believed, as noise favours either.


@dataclass(frozen=True, eq=False)
class Edges:
    """Even samples of all the rings of some shapes, centred and scaled but not turned.

    Attributes
    ----------
    points, directions : (n, count) complex
    spectra
        See ``turn_spectra``.
    """

    poses: Poses
    points: Array
    directions: Array
    spectra: Array

    @classmethod
    def of(cls, outlines: Outlines) -> "Edges":
        poses = standard_poses(outlines, upright=True)
        points, directions = edge_samples(outlines, _POINTS)
        points = (points - poses.centres[:, None]) / poses.axes[:, None]
        return cls(poses, points, directions, turn_spectra(points, directions**2))


@dataclass(frozen=True, eq=False)
class Alignment:
    """For each pair, the move ``z -> factors * z + shifts``, with ``z`` conjugated first if ``mirrored``.

    Attributes
    ----------
    gaps : (n, count) float32
        The distances left between the two edges, from points of both, in radii of gyration.
    """

    factors: Array
    shifts: Array
    mirrored: Bools
    gaps: Floats

    def apply(self, outlines: Outlines) -> Outlines:
        """Move the first shape of each pair. Mirrored rings then run the other way round."""
        z, pair = as_complex(outlines.rings.values), outlines.points.owners
        z = np.where(self.mirrored[pair], z.conj(), z) * self.factors[pair] + self.shifts[pair]
        return Outlines(Ragged(as_points(z), outlines.rings.offsets), outlines.offsets)


def align(outlines: Outlines, targets: Outlines, *, upright: bool = False) -> Alignment:
    """Lay each shape over its own target, or all over one. Parts that differ do not pull at the fit."""
    rows = np.arange(len(outlines))
    return align_edges(Edges.of(outlines), Edges.of(targets), np.c_[rows, rows % len(targets)], upright)


def align_edges(moving: Edges, fixed: Edges, pairs: Ints, upright: bool) -> Alignment:
    """``align`` for the (n, 2) ``pairs`` of rows."""
    a, b = pairs.T
    turns = likely_turns(moving.spectra[a], fixed.spectra[b], upright)
    count, hands, tries = turns.shape
    moves = np.stack([turns, np.zeros_like(turns)], axis=3)
    gaps = np.empty((count, hands, tries, 2 * _POINTS), np.float32)
    scratch = np.empty((2, _POINTS), np.float32)
    _fit(moving.points, moving.directions, fixed.points, fixed.directions, pairs, moves, gaps, scratch)
    errors = np.minimum(gaps, 3 * _OUTLIER).mean(axis=3, dtype=np.float64)
    errors[:, 1:] = (errors[:, 1:] + 1e-3) / _MIRROR_GAIN
    hand, attempt = np.divmod(errors.reshape(count, hands * tries).argmin(axis=1), tries)
    turn, shift = moves[np.arange(count), hand, attempt].T
    factors = turn * fixed.poses.axes[b] / moving.poses.axes[a]
    centres = np.where(hand, moving.poses.centres[a].conj(), moving.poses.centres[a])
    shifts = fixed.poses.centres[b] + shift * fixed.poses.axes[b] - factors * centres
    return Alignment(factors, shifts, hand == 1, gaps[np.arange(count), hand, attempt])


def turn_spectra(points: Array, slopes: Array) -> Array:
    """How centred points and their slopes lie round the centre, as (n, channels, harmonics) complex.

    A slope is a direction squared, so it has no sense. A turn changes only the phases of the result,
    and a mirror conjugates it.
    """
    radii = abs(points)
    rays = (points / np.maximum(radii, 1e-9)).astype(np.complex64)
    slants = slopes * rays.conj() ** 2
    far = np.minimum(radii, 2) ** 2 / 2
    near = radii * np.exp(-far)
    kinds = 1.5, slants.real, 1j * slants.imag
    channels = np.stack([ring * kind for ring in (near, far) for kind in kinds], axis=1, dtype=np.complex64)
    waves = np.cumprod(np.broadcast_to(rays[..., None], (*rays.shape, _HARMONICS)), axis=2)
    return channels @ waves / np.sqrt(np.arange(1, _HARMONICS + 1, dtype=np.float32)) / points.shape[1]


def likely_turns(moving: Array, fixed: Array, upright: bool) -> Array:
    """(n, hands, tries) unit factors: the turns at which pairs of ``turn_spectra`` agree best."""
    angles = np.arange(_ANGLES) * (2 * np.pi / _ANGLES)
    products = np.stack([moving.conj() * fixed] + [moving * fixed] * (not upright), axis=1)
    waves = np.exp(-1j * np.outer(np.arange(1, _HARMONICS + 1), angles))
    scores = (products.sum(axis=2) @ waves).real
    if upright:
        allowed = np.cos(angles) >= np.cos(UPRIGHT_TURN)
        return np.exp(1j * angles[np.where(allowed, scores, -np.inf).argmax(axis=2, keepdims=True)])
    first = angles[scores.argmax(axis=2)]
    peaks = (scores >= np.roll(scores, 1, axis=2)) & (scores >= np.roll(scores, -1, axis=2))
    second = angles[np.where(peaks & (angles != first[..., None]), scores, -np.inf).argmax(axis=2)]
    return np.exp(1j * np.stack([first, second], axis=2))


@fast_kernel
def _fit(
    points: Array,
    directions: Array,
    targets: Array,
    target_directions: Array,
    pairs: Ints,
    moves: Array,
    gaps: Floats,
    scratch: Floats,
) -> None:
    """Iterated closest points, with less weight on the far ones. Refines ``moves`` in place."""
    for pair in range(len(pairs)):
        z, along = points[pairs[pair, 0]], directions[pairs[pair, 0]]
        w, target_along = targets[pairs[pair, 1]], target_directions[pairs[pair, 1]]
        for hand in range(moves.shape[1]):
            sign = 1.0 - 2 * hand
            for attempt in range(moves.shape[2]):
                move, gap = moves[pair, hand, attempt], gaps[pair, hand, attempt]
                _load(w, scratch)
                for step in range(_ROUNDS + 1):
                    total, spread, mean_z, mean_w, cross = 0.0, 0.0, 0j, 0j, 0j
                    for at in range(step % 4 if step < _ROUNDS else 0, _POINTS, 4 if step < _ROUNDS else 1):
                        point = complex(z[at].real, sign * z[at].imag)
                        moved = move[0] * point + move[1]
                        offset = _to_edge(moved, w, target_along, scratch)
                        squared = offset.real * offset.real + offset.imag * offset.imag
                        gap[at] = np.sqrt(squared)
                        weight = 1 / (1 + squared / _OUTLIER**2)
                        # Only the part across the edge shows, so half a step more is taken.
                        goal = weight * (moved + 1.5 * offset)
                        total += weight
                        spread += weight * (point.real * point.real + point.imag * point.imag)
                        mean_z += weight * point
                        mean_w += goal
                        cross += goal * point.conjugate()
                    if step < _ROUNDS:
                        mean_z *= 1 / total
                        spread -= total * (mean_z.real * mean_z.real + mean_z.imag * mean_z.imag)
                        move[0] = (cross - mean_w * mean_z.conjugate()) * (1 / (spread + 1e-12))
                        move[1] = mean_w * (1 / total) - move[0] * mean_z
                _load(z, scratch)
                inverse = move[0].conjugate() * (1 / (move[0].real ** 2 + move[0].imag ** 2 + 1e-12))
                for at in range(_POINTS):
                    moved = (w[at] - move[1]) * inverse
                    offset = _to_edge(complex(moved.real, sign * moved.imag), z, along, scratch)
                    gap[_POINTS + at] = np.sqrt(offset.real * offset.real + offset.imag * offset.imag)


@fast_kernel
def _load(points: Array, scratch: Floats) -> None:
    for at in range(_POINTS):
        scratch[0, at], scratch[1, at] = points[at].real, points[at].imag


@fast_kernel
def _to_edge(point: complex, points: Array, directions: Array, loaded: Floats) -> complex:
    """The step to the edge, which is taken as straight for a little way from its nearest sample."""
    x, y = np.float32(point.real), np.float32(point.imag)
    best = np.int32(1 << 30)
    for at in range(_POINTS):
        dx, dy = loaded[0, at] - x, loaded[1, at] - y
        # With the index in an integer's low bits, the search vectorises.
        level = np.int32(min((dx * dx + dy * dy) * np.float32(1 << 17), np.float32(1 << 21)))
        best = min(best, np.int32((level << 8) | at))
    offset, along = points[best & 255] - point, directions[best & 255]
    return offset - along * max(-0.06, min(0.06, (offset * along.conjugate()).real))
