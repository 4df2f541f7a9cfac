"""Laying rings over a template, and the gaps that remain.

Rings here are rows of complex points at equal steps, centred, with a root-mean-square radius of 1.
The fit gives little weight to the parts that do not fit, so that a chip does not drag the rest of
the outline off the template and share its gap out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.pose import as_points

_STEPS, _SETTLED = 4, 0.004  # A step below this share of the radius is the last.
_HARMONICS = np.arange(-7, 10)


@dataclass(frozen=True, eq=False)
class Fit:
    """Where each ring lies on the template.

    A point ``z`` of a ring, conjugated first if it is ``mirrored``, lands on ``turn * z + shift``.

    Attributes
    ----------
    gaps : (n, k)
        How far each ring passes outside each point of the template; inside is negative.
    misfits : (n,)
        How far its points lie from the template's, in order, with the finer bends stressed. Unlike the
        gaps, this sees a side that has grown at the cost of the next.
    """

    turns: Array
    shifts: Array
    mirrored: Bools
    gaps: Floats
    misfits: Floats

    def undo(self, points: Array) -> Array:
        """Points of the template's plane, (k,), in the plane of each ring, (n, k)."""
        back = (points - self.shifts[:, None]) / self.turns[:, None]
        return np.where(self.mirrored[:, None], back.conj(), back)


def fit_rings(rings: Array, template: Array, guessed: Bools | None = None, *, mirror: bool = True) -> Fit:
    """Fit (n, k) rings to a (k,) template at any rotation and size and, if allowed, mirroring.

    Points that are ``guessed`` neither guide the fit nor leave a gap.
    """
    count = len(template)
    start = _Start.of(rings, template, mirror)
    steps = np.arange(count) + np.rint(start.places).astype(np.int64)[:, None]
    order = np.where(start.mirrored[:, None], -steps, steps) % count + count * np.arange(len(rings))[:, None]
    ordered = as_points(rings.take(order))
    ordered[start.mirrored, :, 1] *= -1
    trust = np.ones(rings.shape) if guessed is None else 1.0 - guessed.take(order)
    poses = np.column_stack([start.turns, np.zeros(len(rings), np.complex128)])
    gaps, scratch = np.empty(rings.shape), (np.empty((count, 2)), np.empty((count, 4)), np.empty((4, 5)))
    _refine(ordered, trust, as_points(template), poses.view(np.float64), gaps, *scratch)

    differences = start.laid(_HARMONICS) - np.fft.fft(template, norm="forward")[_HARMONICS]
    misfits = np.sqrt((np.abs(differences) ** 2 * np.abs(_HARMONICS)).sum(axis=1))
    return Fit(poses[:, 0], poses[:, 1], start.mirrored, gaps, misfits)


def median_ring(rings: Array) -> Array:
    """The median, point by point, of rings laid over the most typical of them."""
    spectra = np.abs(np.fft.fft(rings))
    typical = rings[np.abs(spectra - np.median(spectra, axis=0)).sum(axis=1).argmin()]
    harmonics = np.fft.ifftshift(np.arange(len(typical)) - len(typical) // 2)
    laid = np.fft.ifft(_Start.of(rings, typical, True).laid(harmonics), norm="forward")
    ring = np.median(laid.real, axis=0) + 1j * np.median(laid.imag, axis=0)
    return ring / np.sqrt(np.mean(np.abs(ring) ** 2))


def outward_normals(rings: Array) -> Array:
    tangents = np.roll(rings, -1, axis=-1) - np.roll(rings, 1, axis=-1)
    return -1j * tangents / np.maximum(np.abs(tangents), 1e-12)


@dataclass(frozen=True, eq=False)
class _Start:
    """The handedness, first point and turn at which each ring correlates best with a template."""

    spectra: Array
    mirrored: Bools
    places: Floats
    turns: Array

    @classmethod
    def of(cls, rings: Array, template: Array, mirror: bool) -> Self:
        count, rows = len(template), np.arange(len(rings))
        spectra, wanted = np.fft.fft(rings, norm="forward"), np.fft.fft(template).conj().astype(rings.dtype)
        # Conjugating a spectrum mirrors its ring and lists it backwards, which keeps its direction.
        both = np.stack([spectra, spectra.conj()][: 1 + mirror], axis=1)
        products = np.fft.ifft(both * wanted)
        power = np.abs(products)
        before, after = np.roll(power, 1, axis=2), np.roll(power, -1, axis=2)
        # Peaks fall between samples, and those of a nearly symmetric figure are close in height.
        fractions = (0.5 * (after - before) / np.maximum(2 * power - before - after, 1e-6)).clip(-0.5, 0.5)
        peaks = power + 0.25 * (after - before) * fractions
        sides, places = np.divmod(peaks.reshape(len(rings), (1 + mirror) * count).argmax(axis=1), count)
        fraction, products = fractions[rows, sides, places], products[rows, sides]
        slope = (products[rows, (places + 1) % count] - products[rows, places - 1]) / 2
        turns = np.exp(-1j * np.angle(products[rows, places] + fraction * slope))
        return cls(both[rows, sides], sides == 1, places + fraction, turns)

    def laid(self, harmonics: Ints) -> Array:
        """Some harmonics of the rings as they then lie."""
        phases = 2 * np.pi / self.spectra.shape[1] * self.places[:, None] * harmonics
        return self.spectra[:, harmonics] * self.turns[:, None] * np.exp(1j * phases)


@fast_kernel
def _nearest(x: float, y: float, ring: Floats, start: int) -> tuple[int, float, float, float]:
    """Walk from ``start`` to the ring's nearest point. Also the signed distance to it and its direction."""
    count = len(ring)
    least = (ring[start, 0] - x) ** 2 + (ring[start, 1] - y) ** 2
    at, before, after = start, start, start
    while True:
        before, after = at - 1 if at else count - 1, at + 1 if at + 1 < count else 0
        behind = (ring[before, 0] - x) ** 2 + (ring[before, 1] - y) ** 2
        ahead = (ring[after, 0] - x) ** 2 + (ring[after, 1] - y) ** 2
        if ahead < least and ahead <= behind:
            at, least = after, ahead
        elif behind < least:
            at, least = before, behind
        else:
            break
    dx, dy = x - ring[at, 0], y - ring[at, 1]
    tx, ty = ring[after, 0] - ring[before, 0], ring[after, 1] - ring[before, 1]
    other = after if dx * tx + dy * ty > 0 else before
    ex, ey = ring[other, 0] - ring[at, 0], ring[other, 1] - ring[at, 1]
    along = (dx * ex + dy * ey) / (ex * ex + ey * ey + 1e-30)
    if along > 0:
        dx, dy = dx - along * ex, dy - along * ey
        tx, ty = (ex, ey) if other == after else (-ex, -ey)
    distance, length = np.sqrt(dx * dx + dy * dy), np.sqrt(tx * tx + ty * ty) + 1e-30
    return at, distance if dx * ty - dy * tx > 0 else -distance, ty / length, -tx / length


@fast_kernel
def _step(moved: Floats, trust: Floats, found: Floats, system: Floats) -> None:
    """Solve for the small change of size, angle and place that closes the gaps, into ``system[:, 4]``."""
    scale = 1e-6
    for point in range(len(moved)):
        scale += 1.5 * trust[point] * abs(found[point, 1]) / len(moved)
    # Sums in plain variables stay in registers.
    aa = ab = ax = ay = ag = bb = bx = by = bg = xx = xy = xg = yy = yg = 0.0
    for point in range(len(moved)):
        gap, nx, ny = found[point, 1], found[point, 2], found[point, 3]
        a, b = nx * moved[point, 0] + ny * moved[point, 1], ny * moved[point, 0] - nx * moved[point, 1]
        weight = trust[point] / (1 + (gap / scale) ** 2)
        wa, wb, wx, wy = weight * a, weight * b, weight * nx, weight * ny
        aa, ab, ax, ay, ag = aa + wa * a, ab + wa * b, ax + wa * nx, ay + wa * ny, ag - wa * gap
        bb, bx, by, bg = bb + wb * b, bx + wb * nx, by + wb * ny, bg - wb * gap
        xx, xy, xg, yy, yg = xx + wx * nx, xy + wx * ny, xg - wx * gap, yy + wy * ny, yg - wy * gap
    sums = aa, ab, ax, ay, ag, ab, bb, bx, by, bg, ax, bx, xx, xy, xg, ay, by, xy, yy, yg
    for at in range(20):
        # The damping holds still what the outline leaves free, such as a circle's angle.
        system[at // 5, at % 5] = sums[at] + (0.05 if at % 6 == 0 else 0.0)
    for pivot in range(4):
        for row in range(4):
            factor = (system[row, pivot] - (row == pivot)) / system[pivot, pivot]
            for column in range(4, pivot - 1, -1):
                system[row, column] -= factor * system[pivot, column]


@fast_kernel
def _refine(
    rings: Floats,
    trusts: Floats,
    template: Floats,
    poses: Floats,
    all_gaps: Floats,
    moved: Floats,
    found: Floats,
    system: Floats,
) -> None:
    """Iterated closest points. ``found`` holds what ``_nearest`` gave for each point of the ring."""
    count = len(template)
    for index in range(len(rings)):
        ring, trust, gaps = rings[index], trusts[index], all_gaps[index]
        a, b, x, y = poses[index, 0], poses[index, 1], 0.0, 0.0
        settled = False
        for step in range(_STEPS + 1):
            for point in range(count):
                moved[point, 0] = a * ring[point, 0] - b * ring[point, 1] + x
                moved[point, 1] = b * ring[point, 0] + a * ring[point, 1] + y
                start = int(found[point, 0]) if step else point
                at, gap, nx, ny = _nearest(moved[point, 0], moved[point, 1], template, start)
                found[point, 0], found[point, 1], found[point, 2], found[point, 3] = at, gap, nx, ny
            if settled or step == _STEPS:
                break
            _step(moved, trust, found, system)
            c, s = 1 + system[0, 4], system[1, 4]
            a, b = c * a - s * b, s * a + c * b
            x, y = c * x - s * y + system[2, 4], s * x + c * y + system[3, 4]
            settled = abs(c - 1) + abs(s) + abs(system[2, 4]) + abs(system[3, 4]) < _SETTLED
        poses[index, 0], poses[index, 1], poses[index, 2], poses[index, 3] = a, b, x, y
        # A missing limb shows from the template's side, and a narrow spike only from the ring's.
        for point in range(count):
            gaps[point] = point
        for point in range(count):
            gaps[int(found[point, 0])] = point
        for point in range(count):
            at, gap, _, _ = _nearest(template[point, 0], template[point, 1], moved, int(gaps[point]))
            gaps[point] = -gap * trust[at]
        for point in range(count):
            at, gap = int(found[point, 0]), found[point, 1] * trust[point]
            if abs(gap) > abs(gaps[at]):
                gaps[at] = gap
