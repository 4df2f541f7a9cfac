"""Elastic matching of closed outlines.

Each point is described by the heights of the rest of the outline above its tangent (Wang, Bai, You,
Liu and Latecki, *Shape Matching and Classification Using Height Functions*). Two outlines are matched
in order, by a dynamic programme that tries every other starting point and both hands side by side.
"""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.types import Array, Floats, Ints
from shapesight.match.align import UPRIGHT_TURN

SAMPLES = 256
"""The points of an outline that ``heights`` takes."""

_POINTS = 64
_BINS = 16
_BAND = 8  # How many points one outline may run ahead of the other.
_LANES = _POINTS  # Half the points as starts, for two hands.
_STALL = np.float32(0.15)  # The cost of a step along one outline alone; unrelated points cost twice that.
_LEAN = np.float32(0.3)
_COSINE = np.float32(np.cos(UPRIGHT_TURN))
_NEVER = np.float32(1e9)


def heights(z: Array) -> Floats:
    """(n, bins + 2, points) for (n, SAMPLES) complex outlines. The last two rows are the tangent."""
    step, width = SAMPLES // _POINTS, SAMPLES // _BINS
    at = np.arange(0, SAMPLES, step)
    tangents = z[:, (at + step) % SAMPLES] - z[:, at - step]
    tangents /= np.maximum(abs(tangents), 1e-12)
    twice = np.concatenate([z, z[:, : width + 1]], axis=1)
    sums = np.cumsum(twice, axis=1) - twice / 2
    means = (sums[:, at + width] - sums[:, at]) / width
    bins = np.arange(_BINS)[:, None]
    ahead = means[:, (np.arange(_POINTS) + bins * (width // step)) % _POINTS]
    rises = ((ahead - z[:, None, ::step]) * tangents.conj()[:, None]).imag
    # Each stretch counts against its own usual height, and less the farther it is along the outline.
    # Against the greatest height alone, one chip would rescale the whole of a smooth outline.
    far = np.minimum(bins + 1, _BINS - bins)
    usual = abs(rises).max(axis=2, keepdims=True) + 2 * np.sqrt((rises**2).mean(axis=2, keepdims=True))
    rises *= 2 / (far * (1 / far).sum() * (usual + 0.2 * (far - 0.5)))
    return np.concatenate([rises, tangents.real[:, None], tangents.imag[:, None]], axis=1)


def height_spectra(features: Floats, harmonics: int = 12) -> Floats:
    """A summary of ``heights`` that neither the starting point nor a mirror changes."""
    ahead, behind = features[:, : _BINS // 2], features[:, _BINS - 1 : _BINS // 2 - 1 : -1]
    spectra = np.fft.rfft(np.concatenate([ahead + behind, ahead - behind], axis=1))[..., :harmonics]
    return np.sqrt(abs(spectra) / _POINTS).reshape(len(features), _BINS * harmonics)


def in_lanes(features: Floats) -> Floats:
    """``heights`` as the kernel reads them: even points, then odd ones, each beside its mirror image's."""
    order = np.r_[_BINS - 1 : -1 : -1, _BINS, _BINS + 1]
    both = np.stack([features, features[:, order[:, None], -np.arange(_POINTS)]], axis=3, dtype=np.float32)
    lanes = np.concatenate([both[:, :, ::2], both[:, :, 1::2]], axis=2)
    return np.ascontiguousarray(lanes).reshape(-1, _BINS + 2, 2 * _POINTS)


def elastic_costs(first: Floats, second: Floats, pairs: Ints, upright: bool) -> Floats:
    """The mean cost along the best path for each of the (n, 2) pairs of rows of ``in_lanes``.

    The path is pinned at the start of the first, so the cost changes a little if the two change places.
    """
    costs = np.empty(len(pairs), np.float32)
    rows = np.empty((2, (2 * _BAND + 3) * _LANES), np.float32)
    buffers = np.empty(2 * _POINTS, np.float32), np.empty(4 * _POINTS, np.float32), rows[0], rows[1]
    _match(first, second, pairs, upright, *buffers, costs)
    return costs


@fast_kernel
def _match(
    first: Floats,
    second: Floats,
    pairs: Ints,
    upright: bool,
    line: Floats,
    twice: Floats,
    last: Floats,
    this: Floats,
    costs: Floats,
) -> None:
    """``line`` holds one point's costs and ``twice`` the same, repeated so that any start reads straight on.

    ``last`` and ``this`` are rows of the programme, by lead and lane. Unsigned indices let it vectorise.
    """
    lanes = np.uint64(_LANES)
    for pair in range(len(pairs)):
        a, b = first[pairs[pair, 0]], second[pairs[pair, 1]]
        for cell in range(len(last)):
            last[cell] = this[cell] = _NEVER
        for lane in range(_LANES):
            last[(_BAND + 1) * _LANES + lane] = 0
        for i in range(_POINTS):
            at = (i & 1) * _POINTS + (i & ~1)
            x, y, lean = a[_BINS, at], a[_BINS + 1, at], _LEAN * np.float32(upright)
            for j in range(2 * _POINTS):
                line[j] = lean * max(np.float32(0), _COSINE - x * b[_BINS, j] - y * b[_BINS + 1, j])
            for k in range(0, _BINS, 4):
                p, q, r, s = a[k, at], a[k + 1, at], a[k + 2, at], a[k + 3, at]
                for j in range(2 * _POINTS):
                    line[j] += (
                        abs(b[k, j] - p) + abs(b[k + 1, j] - q) + abs(b[k + 2, j] - r) + abs(b[k + 3, j] - s)
                    )
            for j in range(_POINTS):
                twice[j] = twice[_POINTS + j] = line[j]
                twice[2 * _POINTS + j] = twice[3 * _POINTS + j] = line[_POINTS + j]
            for j in range(max(i - _BAND, 0), min(i + _BAND + 1, _POINTS)):
                start, before = (
                    np.uint64((j & 1) * 2 * _POINTS + (j & ~1)),
                    np.uint64((j - i + _BAND) * _LANES),
                )
                for lane in range(_LANES):
                    cost, left = twice[start + np.uint64(lane)], before + np.uint64(lane)
                    stalled = min(last[left + lanes + lanes], this[left]) + _STALL
                    this[left + lanes] = cost + min(last[left + lanes] + cost, stalled)
            last, this = this, last
        best = _NEVER
        for lane in range(0, _LANES, 1 + upright):
            best = min(best, last[(_BAND + 1) * _LANES + lane])
        costs[pair] = best / (2 * _POINTS)
