"""The frame contrast of "Design of a Photo Interpretation Automaton" (1962)."""

from typing import NamedTuple

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.jit import fast_kernel
from shapesight.core.pool import imap
from shapesight.core.types import Array, Bools, Floats

_BAND_PIXELS = 1 << 19
_GREY_LEVELS = 16


class FrameContrast(NamedTuple):
    """Each pixel less the mean of its frame, and the standard deviation of that frame."""

    contrast: Floats
    spread: Floats

    def stands_out(self, floor: float | None = None, k: float = 2.0) -> Bools:
        """The pixels that differ from their frames, either way, by more than ``max(floor, k spread)``.

        The default floor is a sixteenth of the greatest contrast: one grey level of the paper's 16.
        """
        size = np.abs(self.contrast)
        floor = float(size.max(initial=0)) / _GREY_LEVELS if floor is None else floor
        return (size > floor) & (size > k * self.spread)


def frame_contrast(image: Array, size: int) -> FrameContrast:
    """Compare each pixel with a square frame round it, at a cost that does not depend on ``size``.

    Parameters
    ----------
    image : (height, width) array
        Finite values.
    size : int
        The frame is one pixel thick and lies ``size // 2`` from the pixel. Only its part on the
        picture counts; a pixel whose frame lies wholly outside has no contrast.

    Examples
    --------
    >>> frame_contrast(np.pad([[8.0]], 2), 4).stands_out().sum().item()
    1
    """
    if size < 2:
        raise UsageError(f"a frame must be at least 2 pixels wide, got {size}")
    source = np.require(image, np.float32, ["C", "W"])
    height, width = source.shape
    radius = min(size // 2, max(height, width))
    contrast, spread = np.empty_like(source), np.empty_like(source)
    x = np.arange(width)
    across = np.minimum(x + radius + 1, width) - np.maximum(x - radius, 0)
    counts = np.array([across, 1.0 * (x >= radius) + (x + radius < width)])
    # The bands are fixed, so that rounding in the running sums does not depend on the thread count.
    step = max(4 * radius, _BAND_PIXELS // max(width, 1))

    def band(top: int) -> None:
        sums = np.zeros((4, width + 2 * radius + 1))
        _frames(source, top, min(top + step, height), radius, counts, sums, contrast, spread)

    list(imap(band, range(0, height, step)))
    return FrameContrast(contrast, spread)


@fast_kernel
def _frames(
    image: Floats,
    top: int,
    bottom: int,
    radius: int,
    counts: Floats,
    sums: Floats,
    contrast: Floats,
    spread: Floats,
) -> None:
    """``counts`` has, for each column, the length of a level side and the number of upright ones."""
    height, width = image.shape
    # Sums of values and of their squares: down the upright sides, and along the two level ones.
    down, down2, along, along2 = sums[0], sums[1], sums[2], sums[3]
    left, left2, right, right2 = down[radius:], down2[radius:], down[2 * radius :], down2[2 * radius :]
    start, start2 = along[radius + 1 :], along2[radius + 1 :]
    end, end2 = along[2 * radius + 1 :], along2[2 * radius + 1 :]
    lengths, uprights = counts[0], counts[1]
    for y in range(top - 2 * radius + 2, bottom):
        if 0 <= y + radius - 1 < height:
            row = image[y + radius - 1]
            for x in range(width):
                left[x] += row[x]
                left2[x] += np.float64(row[x]) * row[x]
        if y < top:
            continue
        above, below = image[max(y - radius, 0)], image[min(y + radius, height - 1)]
        has_above, has_below = np.float64(y >= radius), np.float64(y + radius < height)
        leaving = has_above if y > top else 0.0
        total = total2 = 0.0
        for x in range(width):
            a, b = has_above * above[x], has_below * below[x]
            left[x] -= leaving * a
            left2[x] -= leaving * a * a
            total += a + b
            total2 += a * a + b * b
            start[x], start2[x] = total, total2
        for x in range(radius):
            start[width + x], start2[width + x] = total, total2
        sides, tall = has_above + has_below, min(y + radius, height) - max(y - radius + 1, 0)
        row, difference, deviation = image[y], contrast[y], spread[y]
        for x in range(width):
            count = sides * lengths[x] + tall * uprights[x]
            mean = (end[x] - along[x] + right[x] + down[x]) / count
            variance = (end2[x] - along2[x] + right2[x] + down2[x]) / count - mean * mean
            difference[x] = row[x] - np.float32(mean) if count else np.float32(0)
            deviation[x] = np.sqrt(np.float32(variance)) if count and variance > 0 else np.float32(0)
