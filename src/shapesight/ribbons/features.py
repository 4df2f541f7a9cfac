"""What taught trees see of a pixel. No feature changes with exposure, or when the picture is turned.

The first stage sees the pixel's surroundings. Later stages also see the probabilities that the stage before
gave, and means along lines laid in the direction that those probabilities suggest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.types import Bools, Floats, Ints
from shapesight.filters.edges import gradient
from shapesight.filters.smoothing import smooth
from shapesight.ribbons.lines import LineMeans
from shapesight.ribbons.paths import path_earnings
from shapesight.ribbons.ridges import ridge_strength
from shapesight.ribbons.tiles import fill_in, halve, opponents
from shapesight.ribbons.untaught import untaught_mask

FEATURE_COUNTS = (39, 167)
"""Of the first stage and of later ones. Stored trees depend on these features and on their order."""

_HOPELESS = 0.01  # Later stages skip a neighbourhood with less probability than this.
_CHUNK = 1 << 12
_TINY = np.float32(1e-20)


@dataclass(frozen=True, eq=False)
class PixelFeatures:
    """A window of a picture, at the size where its ribbons are a few pixels wide.

    Attributes
    ----------
    maps : (8, height, width)
        Brightness, its local contrast, two colour differences, saturation, roughness, and the two
        components of the grain's doubled angle.
    surroundings : list of (height, width)
        The first stage's features.
    valid : (height, width)
    """

    maps: Floats
    surroundings: list[Floats]
    valid: Bools

    @classmethod
    def of(cls, planes: Floats, halvings: int) -> Self:
        """From ``read_planes``. Roughness and grain are taken before halving, which would hide them."""
        valid = ~np.isnan(planes[0])
        planes = fill_in(opponents(planes), valid)
        maps = np.zeros((8, *valid.shape), np.float32)
        maps[1 : 1 + len(planes)] = planes / max(np.abs(planes[0]).max(), _TINY)
        dx, dy = gradient(maps[1])
        maps[4], maps[5] = np.sqrt(maps[2] ** 2 + maps[3] ** 2), np.sqrt(dx * dx + dy * dy) + _TINY
        maps[6], maps[7] = (dx * dx - dy * dy) / maps[5], 2 * dx * dy / maps[5]
        maps, valid = halve(maps, halvings), halve(valid, halvings) > 0
        maps[0] = maps[1]
        untaught = untaught_mask(Picture(np.where(valid, maps[0], np.nan)))
        detail = maps[0] - smooth(maps[0], 8)
        light = np.maximum(smooth(np.abs(maps[0]), 24), np.float32(1e-6))
        maps[1] = detail / np.maximum(smooth(np.abs(detail), 16), 1e-3 * light)
        maps[6:] /= np.maximum(smooth(maps[5], 1.5), 1e-3 * light)
        maps[[0, 2, 3, 4, 5]] /= light
        features = [*_surroundings(maps, valid), smooth(untaught, 1), smooth(untaught, 3)]
        return cls(maps, features, valid)

    def places(self, probabilities: Floats | None) -> Ints:
        """The flat indices of the pixels that a stage judges, given the last stage's probabilities if any."""
        return np.flatnonzero(
            self.valid if probabilities is None else self.valid & (smooth(probabilities, 3) > _HOPELESS)
        )

    def features(self, probabilities: Floats | None, places: Ints) -> Iterator[Floats]:
        """The rows for ``places``, in chunks that bound the memory."""
        chunks = [places[start : start + _CHUNK] for start in range(0, len(places), _CHUNK)]
        if probabilities is None or not chunks:
            yield from (_rows(self.surroundings, chunk) for chunk in chunks)
            return
        blurred = [smooth(probabilities, sigma) for sigma in (1, 2, 5, 12)]
        evidence = np.broadcast_to(1 + 3 * blurred[0], (4, *probabilities.shape))
        maps = [*self.surroundings, probabilities, *blurred, *_bends(blurred[1])]
        maps.append(path_earnings(evidence, self.valid))
        layers = [probabilities, *self.maps]
        short = LineMeans(layers, self.valid, reach=8, spacing=1, directions=12)
        long = LineMeans(layers, self.valid, reach=42, spacing=3, directions=32)
        for chunk in chunks:
            yield np.hstack([_rows(maps, chunk), short.at(chunk), long.at(chunk)])


def _surroundings(maps: Floats, valid: Bools) -> Iterator[Floats]:
    for values in maps[:6]:
        yield from (smooth(values, sigma) for sigma in (0.7, 2, 5))
    for index, sigma in [(1, 1), (1, 2), (1, 4), (2, 2), (3, 2), (4, 2), (5, 2)]:
        yield from _bends(smooth(maps[index], sigma))
    yield np.sqrt(smooth(maps[6], 3) ** 2 + smooth(maps[7], 3) ** 2)
    for strength in ridge_strength(maps[0], 1e-3)[0]:
        yield strength.max(axis=0)
        yield path_earnings(strength, valid)


def _rows(maps: list[Floats], places: Ints) -> Floats:
    return np.array([values.take(places) for values in maps]).T


def _bends(values: Floats) -> tuple[Floats, Floats]:
    """The greatest and the least second derivative."""
    padded = np.pad(values, 1, "edge")
    xx = padded[1:-1, 2:] + padded[1:-1, :-2] - 2 * values
    yy = padded[2:, 1:-1] + padded[:-2, 1:-1] - 2 * values
    xy = (padded[2:, 2:] + padded[:-2, :-2] - padded[2:, :-2] - padded[:-2, 2:]) / 2
    spread = np.sqrt((xx - yy) ** 2 + xy**2)
    return (xx + yy + spread) / 2, (xx + yy - spread) / 2
