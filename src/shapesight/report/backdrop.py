"""Any picture, or a part of it, as the small 8-bit image that a screen shows."""

import base64
import io
import math
from typing import NamedTuple, Self

from PIL import Image

from shapesight.core.picture import Picture
from shapesight.core.types import Box
from shapesight.report.display import Display, Reduced, is_stretched, shown_channels

_LONGEST_SIDE = 16_000  # Browsers draw no wider image.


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
        while len(data := encode(image)) > max(most_bytes or 0.3 * pixels, 2000):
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
    reduced = Reduced.of(picture, box, step, shown_channels(picture), is_stretched(picture))
    return Display.of(picture, reduced.sample).image(reduced.values), step


def encode(image: Image.Image) -> bytes:
    """A PNG file of an image with few colours, or else a JPEG."""
    file = io.BytesIO()
    if image.getcolors(16):
        image.save(file, "PNG", compress_level=3)
    else:  # A small picture is seen enlarged, which shows the blocks of a low quality.
        image.save(file, "JPEG", quality=90 if image.width * image.height < 500_000 else 80)
    return file.getvalue()
