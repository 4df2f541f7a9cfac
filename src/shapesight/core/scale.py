"""The size of a picture's pixels in real units."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.homography import jacobians
from shapesight.core.picture import Picture
from shapesight.core.types import Floats
from shapesight.core.units import PIXELS, Length, parse_pixel_size

Points = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Scale:
    """The size of one picture's pixels in ``unit``.

    Attributes
    ----------
    pixel
        A pixel's width and height. With ``georef`` or ``homography``, factors on what that gives.
    georef
        Gives metres, which differ from place to place.
    homography
        The rows of the 3 x 3 matrix that takes a pixel position to its place on a flat surface.
    source
        Where the scale came from, in the words of ``images.csv``.
    traces
        Polylines in pixels that show what was measured, such as the scale bar.
    references
        The ``x, y`` and the size, in pixels, of each object that gave the scale.
    """

    unit: str = PIXELS
    pixel: tuple[float, float] = (1.0, 1.0)
    georef: Any = None
    homography: Points | None = None
    source: str = ""
    traces: tuple[Points, ...] = ()
    references: Points = ()

    @classmethod
    def parse(cls, pixel_size: str) -> Self:
        width, height, unit = parse_pixel_size(pixel_size)
        return cls(unit, (width, height), source="" if unit == PIXELS else "pixel size")

    @classmethod
    def of(cls, picture: Picture) -> Self:
        """What the picture's file says: its georeference, its pixel size, or else nothing."""
        if picture.georef is not None:
            return cls("m", georef=picture.georef, source="georeference")
        if (size := picture.pixel_size) is not None:
            return cls(size.unit, (size.width, size.height), source="file")
        return cls()

    def to(self, unit: str) -> Self:
        """The same scale in another real unit. Pixels stay pixels.

        >>> Scale("cm", (2, 2)).to("mm").pixel
        (20.0, 20.0)
        """
        if self.unit == PIXELS:
            return self
        width, height = (Length(side, self.unit).to(unit) for side in self.pixel)
        return replace(self, unit=unit, pixel=(width, height))

    def at(self, points: Floats) -> Floats | None:
        """The map from a step in pixels to one in ``unit``: (2, 2), or one for each point; None in pixels."""
        if self.unit == PIXELS:
            return None
        step = np.diag(self.pixel)
        if self.georef is not None:
            return step @ self.georef.scales(points)
        if self.homography is not None:
            return step @ jacobians(np.array(self.homography), points)
        return step

    def side(self, picture: Picture) -> float:
        """The side of a square with the area of the middle pixel of the picture, or of its sheet."""
        middle = np.mean(self.traces[0], axis=0) if self.homography else np.divide(picture.box[2:], 2)
        step = self.at(middle[None])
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
