"""Means along straight lines, laid through and beside a pixel in the direction of its ribbon."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.filters.smoothing import smooth

_BESIDE = np.array([0, 1.4, 3, 6, -1.4, -3, -6])  # Where the lines lie, in pixels from the middle one.


class LineMeans:
    """Means of an odd number of layers along lines that ``reach`` so far, sampled at a ``spacing``.

    The first layer is the probability of a ribbon, which picks one of the ``directions``. The last two are
    the components of a doubled angle, and give one feature: how well that angle agrees with the lines.
    """

    def __init__(
        self, layers: list[Floats], valid: Bools, *, reach: int, spacing: int, directions: int
    ) -> None:
        self._rim = rim = reach + int(_BESIDE.max()) + 1
        self._width = valid.shape[1]
        # One more layer counts samples, so that a line that leaves the picture is judged by the rest.
        stack = np.zeros((len(valid) + 2 * rim, self._width + 2 * rim, len(layers) + 1), np.float32)
        blurred = [smooth(layer, (spacing - 1) / 3) * valid for layer in layers]
        stack[rim:-rim, rim:-rim] = np.moveaxis(np.array([*blurred, valid]), 0, 2)
        self._layers = stack.reshape(-1, len(layers) + 1)
        self._probabilities = np.ascontiguousarray(self._layers[:, [0, -1]])
        self._turns = np.exp(1j * np.pi * np.arange(directions) / directions)
        self._along = np.arange(-reach, reach + 1, spacing)

    def at(self, places: Ints) -> Floats:
        """A row of features for each flat index."""
        rim, along, turns = self._rim, self._along, self._turns[:, None, None]
        places = (places // self._width + rim) * (self._width + 2 * rim) + places % self._width + rim
        star = self._means(self._probabilities, places, np.swapaxes(turns * along, 0, 1), 0 * places)[..., 0]
        best = star.argmax(axis=1)
        across = star[np.arange(len(best)), (best + len(turns) // 2) % len(turns)]
        halves = self._means(self._probabilities, places, turns * [along[along > 0], along[along < 0]], best)[
            ..., 0
        ]
        lines = self._means(self._layers, places, turns * (along + 1j * _BESIDE[:, None]), best)
        doubled = self._turns[best, None].astype(np.complex64) ** 2
        lines[..., -2] = lines[..., -2] * doubled.real + lines[..., -1] * doubled.imag
        middle, one, other = np.split(lines[..., :-1], [1, 4], axis=1)
        # The likelier side comes first, so that a mirror image has the same features.
        swap = (one[..., 0].sum(axis=1) < other[..., 0].sum(axis=1))[:, None, None]
        sides = np.hstack([middle, np.where(swap, other, one) - middle, np.where(swap, one, other) - middle])
        summary = [star.mean(axis=1), across, halves.min(axis=1), halves.max(axis=1)]
        return np.column_stack([*summary, sides.reshape(len(places), -1)])

    def _means(self, values: Floats, places: Ints, table: Array, choices: Ints) -> Floats:
        """``table`` holds complex offsets as (choices, lines, samples)."""
        steps = np.rint(table.imag) * (self._width + 2 * self._rim) + np.rint(table.real)
        sums = np.empty((len(places), table.shape[1], values.shape[1]), np.float32)
        _gather(values, places, choices, np.ascontiguousarray(steps, np.int64), sums)
        return sums[..., :-1] / (sums[..., -1:] + np.float32(1))


@fast_kernel
def _gather(values: Floats, places: Ints, choices: Ints, steps: Ints, sums: Floats) -> None:
    """Sum an even number of layers over the lines chosen for each place."""
    for row in range(len(places)):
        place, choice = places[row], choices[row]
        for line in range(steps.shape[1]):
            for layer in range(0, values.shape[1], 2):
                one = other = np.float32(0)
                for sample in range(steps.shape[2]):
                    at = np.uint64(place + steps[choice, line, sample])
                    one += values[at, layer]
                    other += values[at, layer + 1]
                sums[row, line, layer], sums[row, line, layer + 1] = one, other
