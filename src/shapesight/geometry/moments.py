"""Area, centroid and higher moments of the regions inside outlines, by Green's theorem."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.types import Floats, Ints

_ISOTROPIC = 0.02  # Digitising alone makes the two moments of a small disc differ by about 1 %.


def region_moments(outlines: Outlines) -> Floats:
    """Ten rows, a column for each object.

    They are the area, the centroid's x and y, and the means about it of xx, xy, yy, xxx, xxy, xyy, yyy.
    """
    sums = np.empty((len(outlines), 10))
    _integrate(outlines.rings.values, outlines.rings.offsets, outlines.offsets, sums)
    return sums.T


def moment_columns(moments: Floats) -> dict[str, Floats]:
    """The ellipse of inertia and Hu's seven invariants."""
    area, _, _, xx, xy, yy = moments[:6]
    mean, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    major, minor = mean + gap, np.maximum(mean - gap, 0)
    # Rounded first, so that a flat bar gives 0 and not 179.999...
    angle = np.degrees(np.arctan2(-2 * xy, xx - yy) / 2).round(9) % 180
    a, b, c = moments[3:6] / area
    p, q, r, s = moments[6:] / (area * np.sqrt(area))
    # The invariants are products of three complex moments.
    second, first, third = (a - c) + 2j * b, (p + r) + 1j * (q + s), (p - 3 * r) + 1j * (3 * q - s)
    twist = third * (first * first * first).conj()
    return {
        "angle": np.where(gap > _ISOTROPIC * mean, angle, np.nan),
        "axis_major": 4 * np.sqrt(major),
        "axis_minor": 4 * np.sqrt(minor),
        "eccentricity": np.sqrt(1 - minor / major),
        "hu_1": a + c,
        "hu_2": np.abs(second) ** 2,
        "hu_3": np.abs(third) ** 2,
        "hu_4": np.abs(first) ** 2,
        "hu_5": twist.real,
        "hu_6": (second * (first * first).conj()).real,
        "hu_7": twist.imag,
    }


@kernel
def _integrate(points: Floats, ring_offsets: Ints, offsets: Ints, out: Floats) -> None:
    for index in range(len(out)):
        # Sums about a point of the object keep their digits far from the picture's origin.
        origin = ring_offsets[offsets[index]]
        ox, oy = points[origin, 0], points[origin, 1]
        area = x = y = xx = xy = yy = xxx = xxy = xyy = yyy = 0.0
        for ring in range(offsets[index], offsets[index + 1]):
            last = ring_offsets[ring + 1] - 1
            a, b = points[last, 0] - ox, points[last, 1] - oy
            for at in range(ring_offsets[ring], last + 1):
                c, d = points[at, 0] - ox, points[at, 1] - oy
                cross, u, v = a * d - b * c, a + c, b + d
                area += cross
                x += cross * u
                y += cross * v
                xx += cross * (a * u + c * c)
                xy += cross * (u * v + a * b + c * d)
                yy += cross * (b * v + d * d)
                xxx += cross * u * (a * a + c * c)
                xxy += cross * (u * u * v + 2 * (a * a * b + c * c * d))
                xyy += cross * (v * v * u + 2 * (b * b * a + d * d * c))
                yyy += cross * v * (b * b + d * d)
                a, b = c, d
        x, y = x / (3 * area), y / (3 * area)
        xx, xy, yy = xx / (6 * area) - x * x, xy / (12 * area) - x * y, yy / (6 * area) - y * y
        row = out[index]
        row[0], row[1], row[2], row[3], row[4], row[5] = area / 2, x + ox, y + oy, xx, xy, yy
        row[6] = xxx / (10 * area) - 3 * x * xx - x * x * x
        row[7] = xxy / (30 * area) - 2 * x * xy - y * xx - x * x * y
        row[8] = xyy / (30 * area) - 2 * y * xy - x * yy - y * y * x
        row[9] = yyy / (10 * area) - 3 * y * yy - y * y * y
