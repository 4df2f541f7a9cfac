"""Any picture, or a part of it, as the small 8-bit image that a screen shows."""

import base64
import io
import math
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array, Box, Floats

_BAND_PIXELS = 1 << 24
_LONGEST_SIDE = 16_000  # Browsers draw no wider image.
_TINTS = {
    2: np.array([[0, 1, 0], [1, 0, 1]], np.float32),  # Colour-blind readers can tell these apart.
    4: np.array([*0.8 * np.eye(3), [0.3, 0.3, 0.3]], np.float32),  # RGB with infrared keeps its colours.
}


class Backdrop(NamedTuple):
    """A JPEG or PNG file that covers ``box`` of a picture, each of its pixels ``step`` wide there."""

    data: bytes
    box: Box
    step: int

    @classmethod
    def of(
        cls, picture: Picture, box: Box | None = None, *, pixels: int = 4_200_000, most_bytes: int = 0
    ) -> Self:
        """Show a picture, or the part of ``box`` that lies on it, in at most about so many pixels.

        So that a page's size has a known bound, it is shrunk further until its file fits in ``most_bytes``:
        by default 0.3 for each pixel allowed.
        """
        box = picture.clip(box or picture.box)
        image, step = screen_image(picture, box, pixels)
        while len(data := _encode(image)) > max(most_bytes or 0.3 * pixels, 2000):
            image, step = image.reduce(2), 2 * step
        return cls(data, box, step)

    @property
    def uri(self) -> str:
        kind = "png" if self.data.startswith(b"\x89PNG") else "jpeg"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


def screen_image(picture: Picture, box: Box, pixels: int) -> tuple[Image.Image, int]:
    """A grey or RGB image of ``box``, shrunk by a whole factor to about ``pixels``, and that factor."""
    x0, y0, x1, y1 = box
    width, height = x1 - x0, y1 - y0
    step = math.ceil(max(math.sqrt(width * height / pixels), max(width, height) / _LONGEST_SIDE))
    rows = step * max(1, _BAND_PIXELS // (width * step))

    def band(top: int) -> Array:
        return _shrunk(picture, (x0, top, x1, min(top + rows, y1)), step)

    values = np.concatenate(list(imap(band, range(y0, y1, rows))))
    return _as_image(_eight_bits(values, _needs_stretch(picture))), step


def _encode(image: Image.Image) -> bytes:
    file = io.BytesIO()
    if image.getcolors(16):
        image.save(file, "PNG", compress_level=3)
    else:  # A small picture is seen enlarged, which shows the blocks of a low quality.
        image.save(file, "JPEG", quality=90 if image.width * image.height < 500_000 else 80)
    return file.getvalue()


def _as_image(values: Array) -> Image.Image:
    return Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)


def _shrunk(picture: Picture, box: Box, step: int) -> Array:
    """Block means: uint8 where a screen can show them as they are, or else float32 with NaN for no data."""
    values, valid = picture.window(box)
    if values.dtype == np.uint8 and valid is None and picture.channels in (1, 3):
        return values if step == 1 else np.atleast_3d(np.asarray(_as_image(values).reduce(step)))
    planes = []
    for channel in range(min(picture.channels, max(_TINTS))):
        with np.errstate(over="ignore"):  # A float64 nodata value may not fit.
            plane = values[..., channel].astype(np.float32)
        if valid is not None:
            plane[~valid] = np.nan
        planes.append(np.asarray(Image.fromarray(plane).reduce(step)))
    return np.stack(planes, axis=2)


def _needs_stretch(picture: Picture) -> bool:
    """Whether the values are deep or all dim. The whole picture decides, so that its chips agree with it."""
    pixels, skip = picture.pixels, 1 + math.isqrt(picture.width * picture.height // 20_000)
    return pixels.dtype != np.uint8 or (isinstance(pixels, np.ndarray) and pixels[::skip, ::skip].max() < 128)


def _eight_bits(values: Array, stretch: bool) -> Array:
    """Tint channels that are not RGB, and put a chequer where data is missing."""
    channels = values.shape[2]
    if values.dtype == np.uint8 and not stretch:
        return values
    if channels in _TINTS:
        planes = [_stretched(values[..., channel]) for channel in range(channels)]
        values = np.stack(planes, axis=2) @ _TINTS[channels]
    elif stretch:
        values = _stretched(values)
    missing = ~np.isfinite(values).all(axis=2)
    if missing.any():
        y, x = np.nonzero(missing)
        values[y, x] = (112 + 24 * ((y // 8 + x // 8) % 2))[:, None]
    return (values.clip(0, 255) + 0.5).astype(np.uint8)


def _stretched(values: Array) -> Floats:
    """Map nearly the whole range to 0..255, so that a few hot pixels do not darken the rest."""
    skip = 1 + math.isqrt(values.size // 200_000)
    sample = values[::skip, ::skip]
    sample = np.sort(sample[np.isfinite(sample)]) if np.isfinite(sample).any() else np.zeros(1)
    tail = len(sample) // 2000
    if sample[tail] == sample[-1 - tail]:
        tail = 0
    low, high = float(sample[tail]), float(sample[-1 - tail])
    return (values - np.float32(low)) * np.float32(255 / (high - low) if high > low else 1)
