"""Short vectors that say what an outline's order does not: how rough it is, and what lies inside it."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.pose import as_complex, outer_rows, resample

_QUANTILES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
_SPECK = 0.002  # Of the area inside the outer ring.
_RANKS = 4


def bends(z: Array, reach: int) -> Floats:
    """The angle through which (n, count) complex outlines turn at each point, ``reach`` points each way."""
    return _angles(_pseudo_bends(z, reach))


def edge_texture(z: Array, reaches: tuple[int, ...]) -> Floats:
    """Quantiles of the bends at several reaches. They tell a toothed edge from a wavy or a smooth one."""
    places = (_QUANTILES * z.shape[1]).astype(int)
    quantiles = _angles(np.hstack([np.sort(_pseudo_bends(z, reach), axis=1)[:, places] for reach in reaches]))
    # Slight bends are compared by their difference, and sharp ones by their ratio.
    return np.arcsinh(10 * quantiles) / quantiles.shape[1]


def _pseudo_bends(z: Array, reach: int) -> Floats:
    """Numbers from -2 to 2 that sort as the ``bends`` do, and need no arc tangent."""
    values = np.empty(z.shape, np.float32)
    _fill_pseudo_bends(np.ascontiguousarray(z), reach, np.empty((2, z.shape[1] + reach), np.float32), values)
    return values


def _angles(pseudo: Floats) -> Floats:
    sizes = abs(pseudo)
    return np.arctan2(np.copysign(np.minimum(sizes, 2 - sizes), pseudo), 1 - sizes)


@fast_kernel
def _fill_pseudo_bends(z: Array, reach: int, chords: Floats, values: Floats) -> None:
    count = z.shape[1]
    xs, ys, next_xs, next_ys = chords[0], chords[1], chords[0, reach:], chords[1, reach:]
    for row in range(len(z)):
        for at in range(count + reach):
            chord = z[row, at if at < count else at - count] - z[row, at - reach]
            xs[at], ys[at] = chord.real, chord.imag
        for at in range(count):
            x = next_xs[at] * xs[at] + next_ys[at] * ys[at]
            # The offset keeps the tip of a hair, which turns right round, from changing its sign.
            y = next_ys[at] * xs[at] - next_xs[at] * ys[at] - np.float32(1e-5) * min(x, np.float32(0))
            share = y / (abs(x) + abs(y) + np.float32(1e-30))
            values[row, at] = share if x >= 0 else np.copysign(np.float32(2), y) - share


def inner_layout(outlines: Outlines, outer: Array) -> Floats:
    """The sizes, places and forms of the holes, then of the lesser pieces, whatever the pose.

    ``outer`` is (n, count) complex, round each object's largest piece.
    """
    areas, owners = outlines.ring_areas(), outlines.owners
    main = outer_rows(outlines)
    shares = areas / areas[main][owners]
    shares[main] = 0
    centres, radii = outer.mean(axis=1), np.sqrt(areas[main] / np.pi)
    parts = []
    for sign in -1, 1:
        rings = np.flatnonzero(sign * shares > _SPECK)
        rings = rings[np.lexsort((-abs(shares[rings]), owners[rings]))]
        z = as_complex(resample(outlines.rings.take(rings), 48))
        z = (z - centres[owners[rings], None]) / radii[owners[rings], None]
        sizes = np.sqrt(abs(shares[rings])) - np.sqrt(_SPECK)
        parts.append(_layout(z, sizes, owners[rings], len(outlines)))
    return np.concatenate(parts, axis=1)


def _layout(z: Array, sizes: Floats, owners: Ints, count: int) -> Floats:
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    largest = np.zeros((count, _RANKS))
    largest[owners[ranks < _RANKS], ranks[ranks < _RANKS]] = sizes[ranks < _RANKS]
    centres = z.mean(axis=1, keepdims=True)
    places = centres / np.maximum(abs(centres), 1)
    radii = abs(z - centres)
    forms = abs(np.fft.rfft(radii)[:, 2:7]) / radii.sum(axis=1, keepdims=True)
    terms = np.concatenate([abs(places), places ** np.arange(1, 7) / 2, 2 * forms], axis=1)
    sums = np.zeros((count, terms.shape[1]), complex)
    np.add.at(sums, owners, terms * sizes[:, None])
    return np.concatenate([largest, abs(sums)], axis=1)


def differences(first: Floats, second: Floats, pairs: Ints) -> Floats:
    """The summed absolute difference between the float32 vectors of each of the (n, 2) pairs of rows."""
    sums = np.empty(len(pairs), np.float32)
    _sum_differences(first, second, pairs, sums)
    return sums


@fast_kernel
def _sum_differences(first: Floats, second: Floats, pairs: Ints, sums: Floats) -> None:
    for pair in range(len(pairs)):
        a, b, total = first[pairs[pair, 0]], second[pairs[pair, 1]], np.float32(0)
        for at in range(len(a)):
            total += abs(a[at] - b[at])
        sums[pair] = total
