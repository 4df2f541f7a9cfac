"""The tiles of every level of a picture, ready to be sent to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from shapesight.core.pool import Mapper
from shapesight.core.types import Box, Floats
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.planes import Planes, halve
from shapesight.detect.image.tiles import tile_boxes, widen
from shapesight.detect.image.tone import Tone
from shapesight.detect.propose.flow import Network
from shapesight.detect.propose.gather import REACH, gather
from shapesight.detect.propose.maps import TileMaps

_KEPT_PIXELS = 1 << 24  # Levels up to this size stay in memory. Finer ones are read from the picture.
_SMALLEST = 100  # Halving stops once the longer side is below this.


@dataclass(frozen=True, eq=False)
class PyramidTile:
    """One tile of one level, with its margin. Boxes are in that level's pixels."""

    level: int
    core: Box
    window: Box
    size: tuple[int, int]
    source: Planes | Floats
    tone: Tone

    def read(self) -> Floats:
        planes = self.source.read(self.window, self.level) if isinstance(self.source, Planes) else self.source
        return planes if self.tone.limits is None else planes.clip(*self.tone.limits)

    def maps(self, network: Network) -> TileMaps:
        return TileMaps.of(self.read(), self.level, self.tone, network)

    def gather(self, maps: TileMaps, sources: Sequence[int]) -> Candidates:
        """The tile's candidates, counted from the window's corner."""
        x0, y0, x1, y1 = self.window
        # One that reaches a side of the window, other than the picture's edge, may go on beyond it.
        closed = x0 + (x0 > 0), y0 + (y0 > 0), x1 - (x1 < self.size[0]), y1 - (y1 < self.size[1])
        core, within = ((a - x0, b - y0, c - x0, d - y0) for a, b, c, d in (self.core, closed))
        return gather(maps, core, within, sources)

    @property
    def pixels(self) -> int:
        return (self.core[2] - self.core[0]) * (self.core[3] - self.core[1])


@dataclass(frozen=True, eq=False)
class Pyramid:
    planes: Planes
    tone: Tone
    mapper: Mapper

    @property
    def levels(self) -> range:
        """From the coarsest to the picture itself."""
        top = 0
        while max(self.planes.size(top)) >= _SMALLEST and min(self.planes.size(top + 1)) >= 4:
            top += 1
        return range(top, -1, -1)

    def tiles(self, level: int) -> list[PyramidTile]:
        return [self.tile(level, core, REACH) for core in tile_boxes(*self.planes.size(level))]

    def tile(self, level: int, core: Box, margin: int) -> PyramidTile:
        size, kept = self.planes.size(level), self._kept.get(level) if level else None
        x0, y0, x1, y1 = window = widen(core, margin, *size)
        source = self.planes if kept is None else kept[:, y0:y1, x0:x1]
        # Tiles overlap a little, so that an object on their bound has all its candidates in one of them.
        return PyramidTile(level, widen(core, 4, *size), window, size, source, self.tone)

    @cached_property
    def _kept(self) -> dict[int, Floats]:
        levels = [
            level for level in self.levels if level and np.prod(self.planes.size(level)) <= _KEPT_PIXELS
        ]
        if not levels:
            return {}
        first = min(levels)
        width, height = self.planes.size(first)
        step = max(1, 512 >> first)
        bands = [(0, top, width, min(top + step, height)) for top in range(0, height, step)]
        kept = {
            first: np.concatenate(list(self.mapper(partial(self.planes.read, level=first), bands)), axis=1)
        }
        for level in range(first, max(levels)):
            kept[level + 1] = halve(kept[level])
        return kept
