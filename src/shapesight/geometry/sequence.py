"""Pattern sequences: a shape as radii at equal angles.

After K. Maruyama, *A Problem in Form Perception: Odd Shape Detection* (1971).
"""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import Ragged
from shapesight.core.types import Bools, Floats, Ints

RAYS = 48
"""The fewest rays at which the paper's choices no longer changed."""


def pattern_sequences(rings: Ragged, *, rays: int = RAYS, outer: bool = False) -> Floats:
    """The distance from the origin to each ring along ``rays`` directions, from +x towards +y.

    Move each ring's encoding point to the origin first. A ray that crosses a ring several times ends
    at the innermost crossing, or with ``outer`` at the outermost; one that misses has length 0.

    >>> square = Ragged.from_rows([np.array([[2.0, -1], [2, 1], [-2, 1], [-2, -1]])])
    >>> pattern_sequences(square, rays=4).round(6)
    array([[2., 1., 2., 1.]])
    """
    angles = 2 * np.pi * np.arange(rays) / rays
    # The least of the negated distances is the outermost, so one loop serves both.
    sign = -1.0 if outer else 1.0
    radii = np.full((len(rings), rays), np.inf)
    points = np.ascontiguousarray(rings.values, np.float64)
    _cast_rays(points, rings.offsets, np.cos(angles), np.sin(angles), sign, radii)
    return np.where(np.isfinite(radii), np.abs(radii), 0)


def sequence_features(radii: Floats) -> dict[str, Floats]:
    """The features that need only the (n, rays) sequences, under the paper's names.

    They are F1 to F7 and F12 to F17. All but ``area`` are taken on radii divided by the longest.
    """
    longest = radii.max(axis=1)
    s = radii / longest[:, None]
    step = 2 * np.pi / s.shape[1]
    following = np.roll(s, -1, axis=1)
    mean = s.mean(axis=1)
    dive = np.abs(s - mean[:, None]).mean(axis=1)
    perimeter = np.sqrt((s - following) ** 2 + 2 * (1 - np.cos(step)) * s * following).sum(axis=1)
    area = (s * following).sum(axis=1) * np.sin(step) / 2
    above = s > mean[:, None] + 1e-9
    return {
        "maxamp": 1 - s.min(axis=1),
        "meanvdn": mean,
        "dive": dive,
        "dsquare": s.var(axis=1),
        "avdive": dive / mean,
        "alt": (above != np.roll(above, 1, axis=1)).sum(axis=1),
        "maximal": maxima(s).sum(axis=1),
        "perimeter": perimeter,
        "area": area * longest**2,
        "p_over_a": perimeter / area,
        "p2_over_a": perimeter**2 / area,
        "p_sra": perimeter / np.sqrt(area),
        "p_a_s": 1 - 2 * np.sqrt(np.pi * area) / perimeter,
    }


def kernel_point(ring: Floats) -> Floats | None:
    """The point that sees all of a ring and lies farthest from its edges' lines, or None if none sees all."""
    from scipy.optimize import linprog

    edges = np.roll(ring, -1, axis=0) - ring
    outward = np.column_stack([edges[:, 1], -edges[:, 0]]) / np.hypot(*edges.T)[:, None]
    limits = (outward * ring).sum(axis=1)
    best = linprog([0, 0, -1], np.column_stack([outward, np.ones(len(ring))]), limits, bounds=(None, None))
    return best.x[:2] if best.success and best.x[2] > 0 else None


def maxima(radii: Floats) -> Bools:
    """Which radii are above the two before them and not below the two after, as the paper counts them."""
    s = radii.round(9)
    before = np.maximum(np.roll(s, 1, axis=1), np.roll(s, 2, axis=1))
    after = np.maximum(np.roll(s, -1, axis=1), np.roll(s, -2, axis=1))
    return (s > before) & (s >= after)


@kernel
def _cast_rays(points: Floats, offsets: Ints, dx: Floats, dy: Floats, sign: float, radii: Floats) -> None:
    for ring in range(len(radii)):
        found = radii[ring]
        previous = offsets[ring + 1] - 1
        for point in range(offsets[ring], offsets[ring + 1]):
            ax, ay, bx, by = points[previous, 0], points[previous, 1], points[point, 0], points[point, 1]
            previous = point
            for ray in range(len(dx)):
                side_a, side_b = dx[ray] * ay - dy[ray] * ax, dx[ray] * by - dy[ray] * bx
                distance = (ax * by - ay * bx) / (side_b - side_a)
                crosses = (side_a * side_b <= 0) & (distance >= 0) & (distance < np.inf)
                value = sign * distance if crosses else np.inf
                found[ray] = value if value < found[ray] else found[ray]
