"""A region as the pretrained networks see it, at one zoom."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats
from shapesight.pretrained import dinov2
from shapesight.pretrained.rgb import resized
from shapesight.pretrained.sam_encoder import TOKEN, ImageFeatures, encode

EMBEDDING = dinov2.CHANNELS + 256
_EMBEDDED_SIDE = 34  # Tokens. DINOv2 sees pieces no larger than this, since its cost is quadratic.


@dataclass(frozen=True, eq=False)
class View:
    """The features of a region, resized to a whole number of tokens.

    Attributes
    ----------
    extent
        The region's width and height.
    features
        SAM's, for decoding prompts.
    patches : (rows, columns, channels)
        DINOv2's embeddings, one for each of SAM's tokens.
    """

    extent: tuple[int, int]
    features: ImageFeatures
    patches: Floats

    @classmethod
    def of(cls, rgb: Array, zoom: float) -> Self:
        extent = rgb.shape[1], rgb.shape[0]
        columns, rows = (2 * max(1, round(side * zoom / (2 * TOKEN))) for side in extent)
        tasks: list[tuple[Callable[[Array], Any], int]] = [(encode, TOKEN), (_embedded, dinov2.PATCH)]
        features, patches = imap(lambda task: task[0](resized(rgb, columns * task[1], rows * task[1])), tasks)
        return cls(extent, features, patches)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in its own pixels."""
        return self.patches.shape[1] * TOKEN, self.patches.shape[0] * TOKEN

    @property
    def zooms(self) -> Floats:
        """Its pixels for one of the region's, across and down."""
        return np.divide(self.size, self.extent)

    @property
    def zoom(self) -> float:
        return math.sqrt(self.zooms.prod())

    @cached_property
    def embeddings(self) -> Floats:
        """A unit vector for each token, in reading order: how both networks set it apart from the mean."""
        parts = (each.reshape(-1, each.shape[2]) for each in (self.patches, self.features.tokens))
        return np.hstack([unit(each - each.mean(axis=0)) for each in parts]) * np.float32(0.5**0.5)

    def from_region(self, places: Floats) -> Floats:
        """(n, 2) points or (n, 4) boxes in its own pixels."""
        return places * np.tile(self.zooms, places.shape[1] // 2)

    def to_region(self, places: Array) -> Floats:
        return places / np.tile(self.zooms, places.shape[1] // 2)

    def grid(self, pitch: float) -> Floats:
        """Points of the region in staggered rows, about ``pitch`` of the view's pixels apart."""
        counts = np.rint(np.divide(self.size, pitch)).clip(1)
        x, y = np.meshgrid(*map(np.arange, counts))
        stagger = np.where(counts[0] > 1, 0.25 + 0.5 * (y % 2), 0.5)
        return np.column_stack([(x + stagger).ravel(), y.ravel() + 0.5]) * self.extent / counts


def unit(vectors: Floats) -> Floats:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + np.float32(1e-9))


def cosines(a: Floats, b: Floats) -> Floats:
    """Between all rows of two sets of embeddings. One that is zero counts as alike to any other."""
    return np.where(np.outer(a.any(axis=1), b.any(axis=1)), a @ b.T, np.float32(0.9))


def _embedded(rgb: Array) -> Floats:
    def pieces(side: int) -> list[slice]:
        tokens = side // dinov2.PATCH
        count = math.ceil(tokens / _EMBEDDED_SIDE)
        return [
            slice(*(tokens * at // count * dinov2.PATCH for at in (index, index + 1)))
            for index in range(count)
        ]

    down, across = map(pieces, rgb.shape[:2])
    return np.vstack(
        [np.hstack([dinov2.embed(rgb[rows, columns]).patches for columns in across]) for rows in down]
    )
