"""A small U-Net, stored and evaluated as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapesight.core.blas import serial_blas
from shapesight.core.errors import InputError
from shapesight.core.types import Floats

INPUTS, WIDTHS, OUTPUTS = 4, (16, 32, 48, 48), 3

LAYERS = {
    **{f"down{i}": (3 + (i == 0), (INPUTS, *WIDTHS)[i], width) for i, width in enumerate(WIDTHS)},
    **{f"same{i}": (3, width, width) for i, width in enumerate(WIDTHS)},
    **{f"thin{i}": (1, WIDTHS[i + 1], width) for i, width in enumerate(WIDTHS[:-1])},
    **{f"up{i}": (3, width, width) for i, width in enumerate(WIDTHS[:-1])},
    "head": (1, WIDTHS[0], OUTPUTS),
}
"""The side of each layer's kernel, and its channels in and out. Layers of side 1 are linear."""

_CACHED = 60_000  # Values unrolled at a time.


@dataclass(frozen=True, eq=False)
class UNet:
    """Halves an image four times, and doubles it three times, adding what it saw on the way down.

    Attributes
    ----------
    weights
        For each of ``LAYERS``, a row for each place and channel of the kernel, then a row of biases.
    """

    weights: Mapping[str, Floats]

    @serial_blas()
    def __call__(self, planes: Floats) -> Floats:
        """(OUTPUTS, rows / 2, columns / 2), rounded up, from (INPUTS, rows, columns)."""
        (rows, columns), unit = planes.shape[1:], 1 << len(WIDTHS)
        image, seen = np.pad(planes.transpose(1, 2, 0), ((0, -rows % unit), (0, -columns % unit), (0, 0))), []
        for depth in range(len(WIDTHS)):
            image = self._layer(f"same{depth}", self._layer(f"down{depth}", image, 2))
            seen.append(image)
        for depth in reversed(range(len(WIDTHS) - 1)):
            seen[depth] += self._layer(f"thin{depth}", image).repeat(2, axis=0).repeat(2, axis=1)
            image = self._layer(f"up{depth}", seen[depth])
        return self._layer("head", image)[: (rows + 1) // 2, : (columns + 1) // 2].transpose(2, 0, 1).copy()

    def _layer(self, name: str, image: Floats, stride: int = 1) -> Floats:
        (side, channels, width), weights = LAYERS[name], self.weights[name]
        if side == 1:
            return image @ weights[:-1] + weights[-1]
        padded = np.zeros((image.shape[0] + 2, image.shape[1] + 2, channels), np.float32)
        padded[1:-1, 1:-1] = image
        windows = sliding_window_view(padded, (side, side, channels))[::stride, ::stride, 0]
        out, step = np.empty((*windows.shape[:2], width), np.float32), 1 + _CACHED // windows[0].size
        for top in range(0, len(out), step):
            band = out[top : top + step].reshape(-1, width)
            np.matmul(windows[top : top + step].reshape(len(band), -1), weights[:-1], out=band)
        out += weights[-1]
        return np.maximum(out, 0, out=out)

    def to_arrays(self) -> dict[str, Any]:
        return {name: each.astype(np.float16) for name, each in self.weights.items()}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        weights = {name: np.ascontiguousarray(stored[name], np.float32) for name in LAYERS}
        for name, (side, channels, width) in LAYERS.items():
            if (
                weights[name].shape != (side * side * channels + 1, width)
                or not np.isfinite(weights[name]).all()
            ):
                raise InputError(f"the network is damaged in its layer {name}")
        return cls(weights)
