"""The standard pose: an object centred, turned so that its main axis lies along x, and scaled."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture, grey
from shapesight.core.ragged import Ragged
from shapesight.core.runs import paint, rasterise
from shapesight.core.types import Array, Floats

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


def standard_poses(outlines: Outlines, *, upright: bool = False) -> Poses:
    """Each object's pose, from the moments of its area. With ``upright`` nothing is turned."""
    z = as_complex(outlines.rings.values)
    origins = z[outlines.points.offsets[:-1]]
    sums = np.zeros((len(outlines), 5), np.complex128)
    _sum_moments(z, outlines.rings.offsets, outlines.offsets, sums)
    mean, square, spread, skew = (sums[:, 1:] / np.maximum(sums[:, :1].real, 1e-300)).T
    skew = skew - 2 * mean * spread - mean.conj() * square + 2 * mean * abs(mean) ** 2
    axes = np.sqrt(np.maximum(spread.real - abs(mean) ** 2, 1e-300)).astype(np.complex128)
    if not upright:
        axes *= np.exp(0.5j * np.angle(square - mean**2))
        axes[(skew * axes.conj()).real < 0] *= -1
    return Poses(origins + mean, axes)


def standard_outlines(outlines: Outlines, poses: Poses) -> Outlines:
    """The outlines moved into their standard pose."""
    owners = outlines.points.owners
    z = (as_complex(outlines.rings.values) - poses.centres[owners]) / poses.axes[owners]
    return outlines.with_points(as_points(z))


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


def grey_chips(picture: Picture, poses: Poses, side: int = 32) -> Floats:
    """The picture's grey values under each standard chip, as (n, side, side) float32.

    A chip's pixel is the mean of the picture over it. Past the picture's edge, the edge is repeated.
    """
    chips = np.empty((len(poses.centres), side, side), np.float32)
    for row, (centre, axis) in enumerate(zip(poses.centres, poses.axes, strict=True)):
        fine = int(np.clip(np.ceil(2 * CHIP_REACH * abs(axis) / side), 2, 2 * _FINE))
        steps = ((np.arange(side * fine) + 0.5) / (side * fine) * 2 - 1) * CHIP_REACH
        z = centre + axis * (steps + 1j * steps[:, None])
        x = z.real.clip(0, picture.width - 1).astype(np.intp)
        y = z.imag.clip(0, picture.height - 1).astype(np.intp)
        values, _ = picture.window((x.min(), y.min(), x.max() + 1, y.max() + 1))
        samples = np.nan_to_num(grey(values[y - y.min(), x - x.min()]), posinf=0, neginf=0)
        chips[row] = samples.reshape(side, fine, side, fine).mean(axis=(1, 3))
    return chips


def outer_rings(outlines: Outlines) -> Ragged:
    """The outside of each object's largest piece."""
    order = np.lexsort((-outlines.ring_areas(), outlines.owners))
    return outlines.rings.take(order[outlines.offsets[:-1]])


def resample(rings: Ragged, count: int) -> Floats:
    """Points at equal steps round each ring, as (n, count, 2).

    The first is the ring's corner farthest from its centre, so it does not matter where a ring starts.
    """
    samples = np.empty((len(rings), count), np.complex128)
    _resample(as_complex(rings.values), rings.offsets, samples)
    return as_points(samples)


@kernel
def _sum_moments(z: Array, ring_offsets: Array, offsets: Array, sums: Array) -> None:
    """The integrals of 1, z, z^2, |z|^2 and z |z|^2, from each object's first point, over a fan."""
    for row in range(len(sums)):
        origin = z[ring_offsets[offsets[row]]]
        for ring in range(offsets[row], offsets[row + 1]):
            a = z[ring_offsets[ring + 1] - 1] - origin
            for at in range(ring_offsets[ring], ring_offsets[ring + 1]):
                b = z[at] - origin
                area, both = (a.real * b.imag - a.imag * b.real) / 2, a + b
                square = both * both + a * a + b * b
                spread = both * both.conjugate() + a * a.conjugate() + b * b.conjugate()
                cubes = a * a * a.conjugate() + b * b * b.conjugate()
                skew = square * both.conjugate() + 2 * (both * (spread - both * both.conjugate()) + cubes)
                sums[row, 0] += area
                sums[row, 1] += both * (area / 3)
                sums[row, 2] += square * (area / 12)
                sums[row, 3] += spread * (area / 12)
                sums[row, 4] += skew * (area / 60)
                a = b


@kernel
def _resample(z: Array, offsets: Array, samples: Array) -> None:
    count = samples.shape[1]
    for ring in range(len(samples)):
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
        for sample in range(count):
            while ahead > size:
                ahead -= size
                a = z[start]
                start = start + 1 if start + 1 < last else first
                step = z[start] - a
                size = max(np.sqrt(step.real * step.real + step.imag * step.imag), 1e-300)
            samples[ring, sample] = a + step * (ahead / size)
            ahead += length / count
