"""The size of a picture's pixels in real units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Floats
from shapesight.core.units import PIXELS, Length, parse_pixel_size


@dataclass(frozen=True)
class Scale:
    """The size of one picture's pixels in ``unit``: the same everywhere, or else what ``georef`` says."""

    unit: str = PIXELS
    pixel: tuple[float, float] = (1.0, 1.0)
    georef: Any = None

    @classmethod
    def parse(cls, pixel_size: str) -> Self:
        width, height, unit = parse_pixel_size(pixel_size)
        return cls(unit, (width, height))

    def at(self, points: Floats) -> Floats | None:
        """The map from a step in pixels to one in ``unit``: (2, 2), or one for each point; None in pixels."""
        if self.georef is not None:
            return self.georef.scales(points)
        return None if self.unit == PIXELS else np.diag(self.pixel)

    def side(self, picture: Picture) -> float:
        """The side of a square with the area of the picture's middle pixel."""
        step = self.at(np.array([[picture.width / 2, picture.height / 2]]))
        return 1.0 if step is None else float(np.sqrt(abs(np.linalg.det(step))).item())

    def in_pixels(self, length: Length | None, picture: Picture) -> float | None:
        if length is None:
            return None
        if length.unit == PIXELS:
            return length.value
        if self.unit == PIXELS:
            raise InputError(
                f"{picture.name or 'the picture'}: has no scale, so a size limit of {length} needs "
                "a pixel size or a reference"
            )
        return length.to(self.unit) / self.side(picture)
