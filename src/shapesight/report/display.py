"""From a picture's own values to the 8 bits that a screen shows."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array, Bools, Box, Floats

_BAND_PIXELS = 1 << 24
_SAMPLES = 40_000
_TAIL = 2000  # One sample in so many is clipped at each end.
_TINTS = {
    2: np.array([[0, 1, 0], [1, 0, 1]], np.float32),  # Colour-blind readers can tell these apart.
    4: np.array([*0.8 * np.eye(3), [0.3, 0.3, 0.3]], np.float32),  # RGB with infrared keeps its colours.
}
_dim: WeakKeyDictionary[Picture, bool] = WeakKeyDictionary()


class Reduced(NamedTuple):
    """A part of a picture, shrunk.

    Attributes
    ----------
    values : (rows, columns, channels)
        Block means: uint8 if the picture is and all are valid, or else float32 with NaN for no data.
    sample : (n, channels)
        Valid values at full resolution, without lone hot and dead pixels. Empty unless asked for.
    """

    values: Array
    sample: Floats

    @classmethod
    def of(cls, picture: Picture, box: Box, step: int, channels: list[int], sampled: bool = False) -> Self:
        x0, y0, x1, y1 = box
        rows = step * max(1, _BAND_PIXELS // ((x1 - x0) * step))
        skip = 1 + math.isqrt((x1 - x0) * (y1 - y0) // _SAMPLES)

        def band(top: int) -> tuple[Array, Floats]:
            values, valid = picture.window((x0, top, x1, min(top + rows, y1)))
            values = values if channels == list(range(values.shape[2])) else values[..., channels]
            sample = _sample(values, valid, skip) if sampled else np.empty((0, len(channels)))
            return _block_means(values, valid, step), sample

        return cls(*map(np.concatenate, zip(*imap(band, range(y0, y1, rows)), strict=True)))


@dataclass(frozen=True, eq=False)
class Display:
    """The values that are shown as black and as full brightness, for each channel."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, picture: Picture, sample: Floats) -> Self:
        """An 8-bit picture is shown as it is, and any other over the range of a ``Reduced.sample``."""
        count = sample.shape[1]
        if not is_stretched(picture):
            return cls(np.zeros(count), np.full(count, 255.0))
        together = picture.is_colour and count == 3  # A range for each would change the hues.
        ranges = [_range(sample.ravel())] * 3 if together else [_range(column) for column in sample.T]
        return cls(*np.transpose(ranges))

    def between(self, black: float, white: float) -> "Display":
        """With other ends, given as shares of the present range."""
        return Display(*(self.low + share * (self.high - self.low) for share in (black, white)))

    def image(self, values: Array) -> Image.Image:
        """A grey or RGB image of ``Reduced.values``, with a chequer where data is missing."""
        channels = values.shape[2]
        if values.dtype != np.uint8 or channels in _TINTS or self.low.any() or (self.high != 255).any():
            gain = 255 / np.where(self.high > self.low, self.high - self.low, 255)
            with np.errstate(over="ignore"):
                values = ((values - self.low.astype(np.float32)) * gain.astype(np.float32)).clip(0, 255)
            values = values @ _TINTS[channels] if channels in _TINTS else values
            y, x = np.nonzero(np.isnan(values).any(axis=2))
            values[y, x] = (112 + 24 * ((y // 8 + x // 8) % 2))[:, None]
            values = (values.clip(0, 255) + 0.5).astype(np.uint8)
        return _as_image(values)


def shown_channels(picture: Picture) -> list[int]:
    """The channels that are shown together."""
    return list(range(min(picture.channels, max(_TINTS))))


def is_stretched(picture: Picture) -> bool:
    """Whether the values are deep, tinted or all dim. The whole picture decides, so that its chips agree."""
    if picture.pixels.dtype != np.uint8 or picture.channels not in (1, 3):
        return True
    if picture not in _dim:
        _dim[picture] = isinstance(picture.pixels, np.ndarray) and _is_dim(picture)
    return _dim[picture]


def _is_dim(picture: Picture) -> bool:
    tops = range(0, picture.height, max(3, picture.height // 64))
    strips = (picture.window(picture.clip((0, top, picture.width, top + 3))) for top in tops)
    samples = (_sample(values, valid, max(3, picture.width // 300)) for values, valid in strips)
    return not any((sample >= 128).any() for sample in samples)


def _as_image(values: Array) -> Image.Image:
    return Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)


def _block_means(values: Array, valid: Bools | None, step: int) -> Array:
    if values.dtype == np.uint8 and valid is None and values.shape[2] in (1, 3):
        return values if step == 1 else np.atleast_3d(np.asarray(_as_image(values).reduce(step)))
    planes = []
    for channel in range(values.shape[2]):
        with np.errstate(over="ignore"):  # A float64 nodata value may not fit.
            plane = values[..., channel].astype(np.float32)
        if valid is not None:
            plane[~valid] = np.nan
        planes.append(np.asarray(Image.fromarray(plane).reduce(step)))
    return np.stack(planes, axis=2)


def _sample(values: Array, valid: Bools | None, skip: int) -> Floats:
    """Pixels on a grid, each held between the third least and the third greatest of its 3 x 3 square.

    A line one pixel wide keeps its value; a lone pixel or a pair does not.
    """
    y, x = (np.arange(min(1, size - 1), size, skip) for size in values.shape[:2])
    around = [
        np.ix_((y + down).clip(0, values.shape[0] - 1), (x + right).clip(0, values.shape[1] - 1))
        for down in (-1, 0, 1)
        for right in (-1, 0, 1)
    ]
    squares = np.stack([values[place] for place in around], axis=-1)
    if valid is not None:
        squares = squares[np.logical_and.reduce([valid[place] for place in around])]
    ranked = np.sort(squares.astype(float))
    return squares[..., 4].clip(ranked[..., 2], ranked[..., 6]).reshape(-1, values.shape[2])


def _range(sample: Floats) -> tuple[float, float]:
    """Nearly all of a sample, without a lone value far from the rest, such as undeclared nodata."""
    levels, counts = np.unique(sample, return_counts=True)
    if len(levels) > 16:
        far = np.diff(levels)[[0, -1]] / 2 > levels[-2] - levels[1]
        kept = slice(int(far[0]), len(levels) - int(far[1]))
        levels, counts = levels[kept], counts[kept]
    if not len(levels):
        return 0, 255
    totals = np.cumsum(counts)
    tail = totals[-1] // _TAIL
    low, high = levels[np.searchsorted(totals, [tail + 1, totals[-1] - tail])]
    return (low, high) if high > low else (levels[0], levels[-1])
