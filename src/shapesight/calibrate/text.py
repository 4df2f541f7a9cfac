"""Lines of printed text, found by the shapes and the spacing of their glyphs. Nothing is read."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shapesight.calibrate.ink import components, enclosing
from shapesight.core.runs import areas, boxes
from shapesight.core.types import Array, Bools, Box, Floats

_LEAST_HEIGHT = 5
_MOST_GLYPHS = 600  # More is texture.
_STROKE = 0.42  # The mean length of a glyph's runs over its height is below this. A disc has 0.79.
_BRANCHED = 1.25  # Runs in a row, on average: 0, n and m have more, and anything convex has 1.
_SPACE = 1.1  # The widest gap in a line, in heights.
_SHIFT, _STRAY = 2, 0.6


@dataclass(frozen=True, eq=False)
class TextLine:
    """Glyphs side by side.

    Attributes
    ----------
    glyphs : (n, 4)
        Their boxes, from left to right.
    crossings : (n,)
        The mean number of strokes that a row of each glyph crosses.
    """

    glyphs: Array
    crossings: Floats

    @property
    def box(self) -> Box:
        return enclosing(self.glyphs)

    @property
    def height(self) -> int:
        return int((self.glyphs[:, 3] - self.glyphs[:, 1]).max())

    @property
    def is_branched(self) -> bool:
        return bool((self.crossings >= _BRANCHED).any())

    @property
    def is_words(self) -> bool:
        """Whether it is set like type: on a baseline, closely, and in glyphs that are not all one shape."""
        if len(self.glyphs) < 2 or (self.crossings >= _BRANCHED).sum() < min(2, len(self.glyphs) - 1):
            return False
        x0, y0, x1, y1 = self.glyphs.T
        on_baseline = (abs(y1[:, None] - y1) <= 1 + 0.06 * self.height).sum(axis=1).max()
        is_close = (x0[1:] - x1[:-1]).min() <= 1 + 0.3 * self.height or self.crossings.max() > 2
        variety = max(np.ptp(x1 - x0), np.ptp(y1 - y0)) / self.height + np.ptp(self.crossings) / 4
        return bool(2 * on_baseline >= len(x0) and is_close and variety > 0.2 and self.crossings.max() > 1.5)


def text_lines(ink: Bools, origin: tuple[int, int] = (0, 0), step: int = 1) -> list[TextLine]:
    """The rows of thin-stroked components of a mask, whose pixels lie ``step`` apart from ``origin``."""
    parts = components(ink)
    if not len(parts):
        return []
    bounds = boxes(parts)
    widths, heights = (bounds[:, 2:] - bounds[:, :2]).T
    kept = (heights >= _LEAST_HEIGHT) & (widths <= 5 * heights) & (heights < len(ink))
    kept &= areas(parts) / parts.sizes <= _STROKE * heights + 0.5
    if kept.sum() > _MOST_GLYPHS:
        return []
    order = np.flatnonzero(kept)[bounds[kept, 0].argsort(kind="stable")]
    bounds, heights, crossings = bounds[order], heights[order], (parts.sizes / heights)[order]
    x0, y0, x1, y1 = bounds.T
    taller, shorter = np.maximum.outer(heights, heights), np.minimum.outer(heights, heights)
    follows = np.minimum.outer(y1, y1) - np.maximum.outer(y0, y0) >= 0.6 * shorter
    follows &= (taller <= 2.2 * shorter) & (x0[:, None] - x1 <= _SPACE * taller)
    lines = np.arange(len(bounds))
    for later, earlier in np.argwhere(np.tril(follows, -1)).tolist():
        lines[lines == lines[later]] = lines[earlier]
    placed = bounds * step + np.tile(origin, 2)
    return [TextLine(placed[lines == line], crossings[lines == line]) for line in np.unique(lines)]


@dataclass(frozen=True, eq=False)
class Lettering:
    """How a line of text looks: enough to tell ``200 nm`` from ``500 nm``. Ink is 1 and background 0."""

    ink: Floats

    def matches(self, other: "Lettering") -> bool:
        """Whether, laid on one another, neither has solid ink where the other has none."""
        small, large = sorted((self.ink, other.ink), key=lambda ink: ink.shape[1])
        (height, width), zoom = small.shape, large.shape[1] / small.shape[1]
        if abs(len(large) / zoom - height) > 2 + 0.1 * height:
            return False
        if large.shape[1] > width + 2:
            from PIL import Image

            size = width, round(len(large) / zoom)
            large = np.array(Image.fromarray(large.astype(np.float32)).resize(size, Image.Resampling.BOX))
        rows, columns = np.maximum(small.shape, large.shape) + 2 * _SHIFT
        one, two = (
            np.pad(ink, ((_SHIFT, rows - _SHIFT - len(ink)), (_SHIFT, columns - _SHIFT - ink.shape[1])))
            for ink in (small, large)
        )
        shifts = product(range(-_SHIFT, _SHIFT + 1), repeat=2)
        strays = min((abs(one - np.roll(two, shift, (0, 1))) > _STRAY).sum() for shift in shifts)
        return bool(strays <= 1 + height**2 / 100)
