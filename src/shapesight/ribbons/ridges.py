"""How much each pixel looks like a line a few pixels wide, in each of four directions."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.types import Floats
from shapesight.filters.smoothing import smooth

# The flanks of a line that runs right, down-right, down and down-left, as (dy, dx) on either side.
_FLANKS = np.array([(3, 0), (2, -2), (0, 3), (2, 2)])
_REACH = 3
_CLUTTER_SIGMA = 16.0
_LEAST_TO_DEVIATION = 2.6  # For Gaussian noise: one rise's deviation over the mean least of four.
_SHARP = 1.5  # What a blur takes from sharp clutter, over its least rise.
_BLURRED_EXTRA = 0.3  # The share by which wholly blurred clutter counts for more.


def ridge_strength(plane: Floats, floor: float | Floats) -> tuple[Floats, Floats]:
    """How far each pixel lies below or above both of its flanks, in deviations of the clutter round it.

    The clutter is judged by the direction in which the picture bends least. Lines add nothing to
    that, since they are level along their length, so that a dense net does not hide itself.

    Parameters
    ----------
    plane : (height, width) array
    floor : float or (height, width) array
        The least clutter to assume, in grey levels.

    Returns
    -------
    strength : (2, 4, height, width) array
        For dark lines and for bright ones, in each direction.
    clutter : (height, width) array
    """
    blurred = smooth(plane, 1.0)
    padded = np.pad(blurred, _REACH, "edge")
    strength, least = np.empty((2, 4, *plane.shape), np.float32), np.full(plane.shape, np.inf, np.float32)
    _rises(padded, _FLANKS, strength, least)
    # Blurred clutter has long ridges of its own. It shows in how little a further blur takes away.
    sharpness = min(np.abs(plane - blurred).mean() / max(least.mean(), 1e-30) / _SHARP, 1)
    scale = np.float32(_LEAST_TO_DEVIATION * (1 + _BLURRED_EXTRA * (1 - sharpness)))
    # A hot pixel must not hide what lies near it.
    least = np.minimum(least, 2 * np.quantile(least[::3, ::3], 0.98))
    clutter = np.maximum(scale * smooth(least, _CLUTTER_SIGMA), floor, dtype=np.float32)
    _two_sided(strength.reshape(8, -1), 1 / clutter.ravel())
    return strength, clutter


@fast_kernel
def _rises(padded: Floats, flanks: Floats, out: Floats, least: Floats) -> None:
    """Twice over: the mean rise from a pixel to its flanks, and half the difference between them."""
    half = np.float32(0.5)
    for y in range(len(least)):
        centre, lowest = padded[y + _REACH, _REACH:], least[y]
        for direction in range(4):
            dy, dx = flanks[direction, 0], flanks[direction, 1]
            one, other = padded[y + _REACH + dy, _REACH + dx :], padded[y + _REACH - dy, _REACH - dx :]
            rises, tilts = out[0, direction, y], out[1, direction, y]
            for x in range(len(lowest)):
                rise = half * (one[x] + other[x]) - centre[x]
                rises[x], tilts[x] = rise, half * abs(one[x] - other[x])
                lowest[x] = min(lowest[x], abs(rise))


@fast_kernel
def _two_sided(strength: Floats, scale: Floats) -> None:
    """Beside a step, the tilt is as large as the rise. A small tilt is mostly noise, and costs less."""
    for direction in range(4):
        dark, bright = strength[direction], strength[4 + direction]
        for at in range(len(scale)):
            rise, tilt = dark[at] * scale[at], bright[at] * scale[at]
            cost = max(np.float32(0.5) * tilt, np.float32(1.2) * tilt - np.float32(1.5))
            dark[at], bright[at] = rise - cost, -rise - cost
