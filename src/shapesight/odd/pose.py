"""Where a grid lies on a picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from shapesight.core.types import Box, Floats
from shapesight.geometry.pose import as_points


@dataclass(frozen=True)
class Pose:
    """Takes a point ``x + iy`` of a grid to ``centre + x * across + y * down``."""

    centre: complex
    across: complex
    down: complex

    def __call__(self, point: Any) -> Any:
        return self.centre + point.real * self.across + point.imag * self.down

    def undo(self, point: Any) -> Any:
        """The point of the grid that is taken to ``point``."""
        offset, area = point - self.centre, (self.across.conjugate() * self.down).imag
        return ((offset.conjugate() * self.down).imag + 1j * (self.across.conjugate() * offset).imag) / area

    def moved(self, turn: complex, shift: complex = 0) -> "Pose":
        """The pose that takes ``z`` where this one takes ``turn * z + shift``."""
        return Pose(self(shift), self(turn) - self.centre, self(1j * turn) - self.centre)

    def rescaled(self, factor: float, shift: complex) -> "Pose":
        """The pose that gives ``factor * z + shift`` where this one gives ``z``."""
        return Pose(factor * self.centre + shift, factor * self.across, factor * self.down)

    @property
    def affine(self) -> tuple[float, ...]:
        """As Pillow's ``transform`` takes it."""
        across, down, centre = self.across, self.down, self.centre
        return across.real, down.real, centre.real, across.imag, down.imag, centre.imag

    def clearance(self, grid: tuple[int, ...], box: Box) -> Floats:
        """How many cells the middle of each cell of a (rows, columns) grid lies inside a box."""
        y, x = np.indices(grid) + 0.5
        centres = as_points(self(x + 1j * y))
        return np.minimum(centres - box[:2], box[2:] - centres).min(axis=2) / abs(self.across)

    def sample(self, layer: Floats, size: tuple[int, int], stride: int = 1) -> Floats:
        """A layer's values on a grid of ``size`` columns and rows about its centre, or on every few."""
        affine = self.moved(stride, -complex(*size) / 2).affine
        size = size[0] // stride, size[1] // stride
        return np.asarray(
            Image.fromarray(layer).transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        )
