"""Comparing a posed chip with good ones, patch by patch.

Each patch is compared with the nearest patch that any good one has at about the same place, so a part
may be like one example here and like another there. What the good ones do when each is left out in
turn says how much difference is usual at each place, and sets the limit.
"""

import zlib
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapesight.core.jit import fast_kernel
from shapesight.core.pool import imap
from shapesight.core.types import Floats
from shapesight.filters.edges import edge_strength
from shapesight.filters.smoothing import smooth
from shapesight.odd.limits import Limit

STEP, SIDE = 4, 12
"""Pixels between patches, and along one. A chip's sides are multiples of the step."""

_PLAY = 4  # Pixels by which a patch may be moved to find its match.
_JITTER = 0.1  # Pixels.
_LEAST_LIMIT = 3.0  # In deviations of a patch.
_SPREAD = 0.22  # To expect of the logarithm of the worst patch.
_STRAY = 2.0  # A good one this far over the limit is damaged after all, or was badly outlined.


class PatchBank:
    """The (n, layers, rows, columns) chips of good ones. No patch is believed steadier than ``noise``.

    Attributes
    ----------
    oddness : (n,)
        Each good one's worst patch when it is left out, rated against the limit.
    """

    def __init__(self, chips: Floats, noise: float, false_alarms: float) -> None:
        # Moves are whole pixels, so a sharp edge never matches exactly.
        slopes = np.mean([edge_strength(layer) ** 2 for layer in np.median(chips, axis=0)], axis=0)
        windows = sliding_window_view(slopes, (SIDE, SIDE))[::STEP, ::STEP]
        self._noise = noise + _JITTER * np.sqrt(windows.mean(axis=(2, 3)))
        self._bank = np.pad(chips, [(0, 0), (0, 0), (_PLAY, _PLAY), (_PLAY, _PLAY)])
        gaps = np.array(list(imap(lambda row: self._differences(chips[row], row), range(len(chips)))))
        worst = self._worst_left_out(gaps)
        limit_of = partial(Limit.of, false_alarms=false_alarms, least=_LEAST_LIMIT, spread=_SPREAD)
        sound, keys = (
            worst < _STRAY * limit_of(worst).value,
            np.array([zlib.crc32(chip.tobytes()) for chip in chips]),
        )
        if sound.sum() > max(3, len(sound) / 2) and not sound.all():
            self._bank, gaps, keys = self._bank[sound], gaps[sound], keys[sound]
            worst[sound] = self._worst_left_out(gaps)
        self._mean, self._deviation = self._usual(gaps)
        self._rows = {key: row for row, key in enumerate(keys.tolist())}
        self.limit = limit_of(worst[sound])
        self.oddness = self.limit.rate(worst)

    def heat(self, chip: Floats) -> Floats:
        """How far each patch lies beyond what is usual at its place, over the limit.

        A chip that is itself a good one is left out of its own comparison.
        """
        differences = self._differences(chip, self._rows.get(zlib.crc32(chip.tobytes()), -1))
        return ((differences - self._mean) / self._deviation / self.limit.value).clip(0)

    def _differences(self, chip: Floats, left_out: int) -> Floats:
        """The root-mean-square difference of each patch from its best match."""
        layers, height, width = chip.shape
        least = np.full(((height - SIDE) // STEP + 1, (width - SIDE) // STEP + 1), np.inf, np.float32)
        _nearest_patches(chip, self._bank, left_out, np.empty((height // STEP + 1, width), np.float32), least)
        return np.sqrt(least / layers) / SIDE

    def _usual(self, gaps: Floats) -> tuple[Floats, Floats]:
        """The mean and the deviation of each patch's difference."""
        deviation = np.sqrt(smooth(gaps.var(axis=0, ddof=1), 1.0))
        # A place that happened to be steady among a few examples is not trusted to stay so.
        return gaps.mean(axis=0), deviation + np.quantile(deviation, 0.75) + self._noise

    def _worst_left_out(self, gaps: Floats) -> Floats:
        others = (self._usual(np.delete(gaps, row, axis=0)) for row in range(len(gaps)))
        worst = [
            ((own - mean) / deviation).max() for own, (mean, deviation) in zip(gaps, others, strict=True)
        ]
        return np.maximum(worst, 1)


@fast_kernel
def _nearest_patches(chip: Floats, bank: Floats, left_out: int, sums: Floats, least: Floats) -> None:
    """The least sum of squares of each patch, over examples and moves. Written out for three steps of 4."""
    layers, height, width = chip.shape
    cells = sums[-1]
    for example in range(len(bank)):
        for move in range(0 if example == left_out else (2 * _PLAY + 1) ** 2):
            dy, dx = divmod(move, 2 * _PLAY + 1)
            for band in range(height // STEP):
                total = sums[band]
                for x in range(width):
                    total[x] = 0
                for layer in range(layers):
                    for y in range(STEP * band, STEP * band + STEP, 2):
                        a, b = chip[layer, y], bank[example, layer, y + dy, dx:]
                        c, d = chip[layer, y + 1], bank[example, layer, y + dy + 1, dx:]
                        for x in range(width):
                            total[x] += (a[x] - b[x]) * (a[x] - b[x]) + (c[x] - d[x]) * (c[x] - d[x])
                if band >= 2:
                    a, b, best = sums[band - 2], sums[band - 1], least[band - 2]
                    for x in range(width):
                        a[x] += b[x] + total[x]
                    for x in range(width // STEP):
                        cells[x] = a[4 * x] + a[4 * x + 1] + a[4 * x + 2] + a[4 * x + 3]
                    for x in range(width // STEP - 2):
                        patch = cells[x] + cells[x + 1] + cells[x + 2]
                        best[x] = patch if patch < best[x] else best[x]
