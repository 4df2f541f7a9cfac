"""A picture, in memory or read window by window."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.metadata import PixelSize, Position
from shapesight.core.types import Array, Bools, Box

COLOURS = "red", "green", "blue"


class Pixels(Protocol):
    """Anything sliced like an array by ``[rows, columns]``: NumPy, Zarr, Dask, a reader of a file."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Picture:
    """Pixels as a viewer shows them, at full depth.

    Attributes
    ----------
    pixels : (height, width) or (height, width, channels)
    name, page
        The path as given, and the page of a stack, from 0.
    alpha
        Whether the last channel is opacity. Fully transparent pixels are not valid.
    nodata
        The value, or the value for each channel, of a pixel that is not valid. One channel with it is enough,
        unless it is 0 or the pixels are unsigned, where it is also part of a colour. NaN and infinity are
        never valid.
    allowed : (height, width), optional
        Pixels where it is zero are not valid: the file's mask, or the user's.
    georef
        Where the picture lies on the Earth, if its file says so.
    names
        What the file calls each channel, opacity left out: empty text for one that it does not name, and
        no names at all if it names none. See ``channel_names``.
    colour
        Whether the channels are red, green and blue, if the file says. See ``is_colour``.
    pixel_size
        The file's own calibration, if it has one.
    position
        The page's time and depth.
    """

    pixels: Pixels
    name: str = ""
    page: int = 0
    alpha: bool = False
    nodata: float | tuple[float, ...] | None = None
    allowed: Pixels | None = None
    georef: Any = None
    names: tuple[str, ...] = ()
    colour: bool | None = None
    pixel_size: PixelSize | None = None
    position: Position = field(default_factory=Position)

    def __post_init__(self) -> None:
        shape, label = self.pixels.shape, self.name or "the picture"
        if len(shape) not in (2, 3) or 0 in shape:
            raise InputError(
                f"{label}: needs shape (height, width) or (height, width, channels), got {shape}"
            )
        if self.pixels.dtype.kind not in "buif":
            raise InputError(f"{label}: pixels must be real numbers, got {self.pixels.dtype}")

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def channels(self) -> int:
        """The number of channels, opacity left out."""
        return 1 if len(self.pixels.shape) == 2 else self.pixels.shape[2] - self.alpha

    @property
    def is_colour(self) -> bool:
        """Whether it is a colour picture, and not three stains or bands."""
        return self.channels == 3 and (not self._given_names if self.colour is None else self.colour)

    @property
    def channel_names(self) -> tuple[str, ...]:
        """A name of its own for each channel: red, green and blue; the file's; or ``channel_1`` and so on."""
        if self.is_colour:
            return COLOURS
        given = self._given_names or ("",) * self.channels
        counts = Counter(name.casefold() for name in given)
        return tuple(
            name if name and counts[name.casefold()] == 1 else f"{name or 'channel'}_{number}"
            for number, name in enumerate(given, 1)
        )

    @property
    def _given_names(self) -> tuple[str, ...]:
        names = self.names[: self.channels]
        return names if len(names) == self.channels and any(names) else ()

    def channel_index(self, channel: int | str | None) -> int | None:
        """The channel, from 0, that a user means by a number from 1, a name or a colour word.

        None and ``"grey"`` stand for all channels, and give None. Letter case does not matter.

        >>> picture = Picture(np.zeros((1, 1, 2)), names=("DAPI", "GFP"))
        >>> picture.channel_index("gfp"), picture.channel_index(1), picture.channel_index("grey")
        (1, 0, None)
        """
        if channel is None:
            return None
        word = str(channel).strip().casefold()
        numbers = [str(number + 1) for number in range(self.channels)]
        # In a file that names its channels, the first need not be the red one.
        colours = COLOURS if self.channels >= 3 and not self._given_names else ()
        for words in numbers, [name.casefold() for name in self.channel_names], colours:
            if word in words:
                return words.index(word)
        if word in ("grey", "gray"):
            return None
        names = ", ".join([*(self.channel_names if self._given_names else colours), "grey"])
        raise InputError(
            f"{self.name or 'the picture'}: has no channel {channel};"
            f" choose {names} or a number from 1 to {self.channels}"
        )

    @property
    def box(self) -> Box:
        return 0, 0, self.width, self.height

    def clip(self, box: Box) -> Box:
        """The part of ``box`` that lies on the picture."""
        x0, y0, x1, y1 = map(int, box)
        return max(x0, 0), max(y0, 0), min(x1, self.width), min(y1, self.height)

    def window(self, box: Box) -> tuple[Array, Bools | None]:
        """Read a box that lies on the picture.

        Returns
        -------
        values : (rows, columns, channels)
            In the picture's own type. It may be a strided view: do not write to it.
        valid : (rows, columns) of bool, or None if every pixel is valid
        """
        x0, y0, x1, y1 = box
        values = np.atleast_3d(np.asarray(self.pixels[y0:y1, x0:x1]))
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        tests = []
        if self.alpha:
            tests.append(values[..., -1] != 0)
            values = values[..., :-1]
        if self.nodata is not None:
            has_data = values != self.nodata
            is_marker = values.dtype.kind in "if" and self.nodata != 0 and not isinstance(self.nodata, tuple)
            tests.append(has_data.all(axis=2) if is_marker else has_data.any(axis=2))
        if values.dtype.kind == "f":
            tests.append(np.isfinite(values).all(axis=2))
        if self.allowed is not None:
            tests.append(np.asarray(self.allowed[y0:y1, x0:x1]) != 0)
        failed = [test for test in tests if not test.all()]
        return values, np.logical_and.reduce(failed) if failed else None


def grey(values: Array) -> Array:
    """The float32 mean of a window's channels."""
    total = values[..., 0].astype(np.float32)
    for channel in range(1, values.shape[2]):
        total += values[..., channel]
    if values.shape[2] > 1:
        total *= np.float32(1 / values.shape[2])
    return total
