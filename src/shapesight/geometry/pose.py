"""The standard pose: an object centred, turned so that its main axis lies along x, and scaled."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import paint, rasterise
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.moments import region_moments

CHIP_REACH = 2.2
"""Half a chip's side, in radii of gyration. A rod's ends lie at 1.73 and a disc's edge at 1.41."""

_FINE = 4  # Samples along a chip pixel's side.


@dataclass(frozen=True, eq=False)
class Poses:
    """Where objects lie: the point ``z = x + iy`` of the standard pose is ``centres + axes * z``.

    Attributes
    ----------
    centres : (n,) complex
        The centroids.
    axes : (n,) complex
        As long as the radius of gyration, and pointing along the main axis towards the longer tail.
    """

    centres: Array
    axes: Array


def as_complex(points: Floats) -> Array:
    """``x, y`` along the last axis as ``x + iy``."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def as_points(z: Array) -> Floats:
    """The inverse of ``as_complex``."""
    return np.ascontiguousarray(z, np.complex128)[..., None].view(np.float64)


def normalised(z: Array) -> Array:
    """Rows of complex points, moved and scaled to a mean of 0 and a root mean square of 1."""
    z = z - z.mean(axis=1, keepdims=True)
    return z / np.sqrt((z.real**2 + z.imag**2).mean(axis=1, keepdims=True) + 1e-300)


def standard_poses(outlines: Outlines, *, upright: bool = False) -> Poses:
    """Each object's pose, from the moments of its area. With ``upright`` nothing is turned."""
    _, x, y, xx, xy, yy, xxx, xxy, xyy, yyy = region_moments(outlines)
    axes = np.sqrt(xx + yy).astype(np.complex128)
    if not upright:
        axes *= np.exp(0.5j * np.arctan2(2 * xy, xx - yy))
        axes[(xxx + xyy) * axes.real + (xxy + yyy) * axes.imag < 0] *= -1
    return Poses(x + 1j * y, axes)


def standard_outlines(outlines: Outlines, poses: Poses) -> Outlines:
    """The outlines moved into their standard pose."""
    owners = outlines.points.owners
    z = (as_complex(outlines.rings.values) - poses.centres[owners]) / poses.axes[owners]
    return outlines.with_points(as_points(z))


def mirrored(outlines: Outlines, rows: Bools) -> Outlines:
    """The objects, with those of ``rows`` reflected. Their rings are run backwards to stay clockwise."""
    rings, flipped = outlines.rings, rows[outlines.points.owners]
    places = np.arange(len(flipped))
    backwards = (rings.offsets[:-1] + rings.offsets[1:] - 1)[rings.owners] - places
    points = rings.values.take(np.where(flipped, backwards, places), axis=0)
    points[:, 0] *= 1 - 2 * flipped
    return outlines.with_points(points)


def standard_hand(outlines: Outlines) -> Outlines:
    """Each object or its mirror image, chosen so that both give the same, but for a turn."""
    _, _, _, xx, xy, yy, xxx, xxy, xyy, yyy = region_moments(outlines)
    tail = (xxx + xyy) + 1j * (xxy + yyy)
    return mirrored(outlines, (tail**2 * (xx - yy - 2j * xy)).imag < 0)


def standard_chips(outlines: Outlines, side: int = 32, *, upright: bool = False) -> Floats:
    """Each silhouette in its standard pose, as (n, side, side) float32: the share of a pixel covered."""
    posed = standard_outlines(outlines, standard_poses(outlines, upright=upright))
    fine = side * _FINE
    runs = rasterise(posed.with_points((posed.rings.values / CHIP_REACH + 1) * fine / 2))
    chips = np.empty((len(outlines), side, side), np.float32)
    for row in range(len(outlines)):
        covered = paint(runs.part(row, row + 1), (0, 0, fine, fine))
        chips[row] = covered.reshape(side, _FINE, side, _FINE).mean(axis=(1, 3))
    return chips


def outer_rows(outlines: Outlines) -> Ints:
    """Which ring is the outside of each object's largest piece."""
    return np.lexsort((-outlines.ring_areas(), outlines.owners))[outlines.offsets[:-1]]


def outer_rings(outlines: Outlines) -> Ragged:
    """The outside of each object's largest piece."""
    return outlines.rings.take(outer_rows(outlines))


def resample(rings: Ragged, count: int) -> Floats:
    """Points at equal steps round each ring, as (n, count, 2).

    The first is the ring's corner farthest from its centre, so it does not matter where a ring starts.
    """
    return as_points(_samples(rings, np.full(len(rings), count)).values.reshape(len(rings), count))


def ring_lengths(rings: Ragged) -> Floats:
    """The way round each ring."""
    z = as_complex(rings.values)
    return np.bincount(rings.owners, abs(z[_following(rings)] - z), len(rings)).astype(np.float64)


def edge_samples(outlines: Outlines, count: int) -> tuple[Array, Array]:
    """Points spread evenly over all the rings of each object, and the way that the edge runs at each.

    Both are (n, count) complex; the directions have length 1.
    """
    lengths, owners = ring_lengths(outlines.rings), outlines.owners
    shares = count * lengths / np.bincount(owners, lengths)[owners]
    counts = shares.astype(np.int64)
    # The largest remainders get the points that are left, whatever the order of the rings.
    order = np.lexsort((counts - shares, owners))
    left = count - np.bincount(owners, counts)
    counts[order] += np.arange(len(order)) - outlines.offsets[owners] < left[owners]
    ends = _samples(outlines.rings.take(np.flatnonzero(counts)), 2 * counts[counts > 0])
    before = np.empty(len(ends.values), np.int64)
    before[_following(ends)] = np.arange(len(before))
    steps = ends.values[1::2] - ends.values[before[::2]]
    directions = np.divide(steps, abs(steps), out=np.ones_like(steps), where=steps != 0)
    return ends.values[::2].reshape(-1, count), directions.reshape(-1, count)


def _following(rings: Ragged) -> Ints:
    following = np.arange(1, len(rings.values) + 1)
    following[rings.offsets[1:] - 1] = rings.offsets[:-1]
    return following


def _samples(rings: Ragged, counts: Ints) -> Ragged:
    samples = Ragged(np.empty(counts.sum(), np.complex128), offsets_of(counts))
    _resample(as_complex(rings.values), rings.offsets, samples.values, samples.offsets)
    return samples


@kernel
def _resample(z: Array, offsets: Ints, samples: Array, places: Ints) -> None:
    for ring in range(len(offsets) - 1):
        first, last = offsets[ring], offsets[ring + 1]
        length, centre, a = 1e-300, 0j, z[last - 1]
        for at in range(first, last):
            step = z[at] - a
            size = np.sqrt(step.real * step.real + step.imag * step.imag)
            length += size
            centre += (z[at] + a) * (size / 2)
            a = z[at]
        centre *= 1 / length
        start, farthest = first, -np.inf
        for at in range(first, last):
            step = (z[at] - centre) * (1 / length)
            # The slight lean settles a tie between equal corners.
            reach = step.real * (step.real + 1e-9) + step.imag * (step.imag + 3e-10)
            if reach > farthest:
                start, farthest = at, reach
        a, step, size, ahead = z[start], 0j, 1e-300, 0.0
        for sample in range(places[ring], places[ring + 1]):
            while ahead > size:
                ahead -= size
                a = z[start]
                start = start + 1 if start + 1 < last else first
                step = z[start] - a
                size = max(np.sqrt(step.real * step.real + step.imag * step.imag), 1e-300)
            samples[sample] = a + step * (ahead / size)
            ahead += length / (places[ring + 1] - places[ring])
