"""Keeping what the user's mask hides out of every output."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapesight.core.picture import Picture, Pixels
from shapesight.core.types import Array


def blanked(picture: Picture) -> Picture:
    """The picture with zeros wherever it is not ``allowed``, so that no writer can show those pixels."""
    if picture.allowed is None:
        return picture
    pixels = _Blanked(picture.pixels, picture.allowed)
    in_memory = isinstance(picture.pixels, np.ndarray)
    return replace(picture, pixels=pixels[0 : picture.height, 0 : picture.width] if in_memory else pixels)


@dataclass(frozen=True, eq=False)
class _Blanked:
    pixels: Pixels
    allowed: Pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pixels.dtype

    def __getitem__(self, key: Any) -> Array:
        values = np.array(self.pixels[key])
        values[np.asarray(self.allowed[key]) == 0] = 0
        return values
