"""The calibration sheet: its layout, and the page to print. Places are in millimetres from its middle."""

from io import BytesIO

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.types import Bools, Floats

PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
BLANK = 130.0, 190.0
CHECK_LINE = 100.0
MARKER_SIDE, CELLS = 21.0, 6
"""A marker is a black frame, one cell thick, round 4 x 4 cells of code."""

MARKER_PLACES = np.array([(x, y) for y in (-108.0, -36.0, 36.0, 108.0) for x in (-81.5, 81.5)])
SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
"""The corners of a unit square about the origin, clockwise on screen."""

# However they are turned or mirrored, these differ from each other and from themselves in 4 cells or more.
_CODES = 0x3C6D, 0xB8A1, 0x6564, 0x66CE, 0xCCEA, 0x8963, 0x2C33, 0xF165
_PIXELS_PER_MM = 10
_FORMATS = {".png": "PNG", ".pdf": "PDF"}


def marker(number: int) -> Bools:
    """The cells of a marker; True is white."""
    return np.pad((_CODES[number] >> np.arange(16) & 1).reshape(4, 4), 1).astype(bool)


def draw_sheet(suffix: str = ".png", paper: str = "a4") -> bytes:
    """The whole page as a PNG or PDF file that states its size on paper."""
    from PIL import Image, ImageDraw, ImageFont

    if paper.lower() not in PAPERS:
        raise UsageError(f"the paper must be A4 or Letter; got {paper!r}")
    if suffix.lower() not in _FORMATS:
        raise UsageError(f"the sheet's file must end in .pdf or .png; got {suffix!r}")
    size = np.array(PAPERS[paper.lower()])
    page = Image.new("1", _pixels(size), 1)
    pen = ImageDraw.Draw(page)

    def fill(x: float, y: float, width: float, height: float, shade: int = 0) -> None:
        corner = size / 2 + (x - width / 2, y - height / 2)
        page.paste(shade, (*_pixels(corner), *_pixels(np.add(corner, (width, height)))))

    def write(y: float, text: str, height: float = 3.4) -> None:
        font = ImageFont.load_default(height * _PIXELS_PER_MM)
        pen.text(_pixels(size / 2 + (0, y)), text, 0, font, anchor="mm")

    fill(0, 0, BLANK[0] + 4.4, BLANK[1] + 4.4)
    fill(0, 0, BLANK[0] + 4, BLANK[1] + 4, 1)
    for number, place in enumerate(MARKER_PLACES):
        side, corner = _pixels(np.full(2, MARKER_SIDE)), _pixels(size / 2 + place - MARKER_SIDE / 2)
        page.paste(Image.fromarray(marker(number)).resize(side, Image.Resampling.NEAREST), corner)
    write(-116, "shapesight calibration sheet", 5)
    write(-109, "Print at actual size. Lay the sheet flat, and put the objects inside the frame.")
    write(-104, "Photograph it from above, with all eight markers in view.")
    fill(0, 105, CHECK_LINE, 0.4)
    for end in -1, 1:
        fill(end * CHECK_LINE / 2, 105, 0.2, 5)
    write(111, f"This line should be {CHECK_LINE:g} mm long. If your ruler shows another length,")
    write(116, "give that length to the scan as the sheet line.")
    file, dpi = BytesIO(), 25.4 * _PIXELS_PER_MM
    page.save(file, _FORMATS[suffix.lower()], dpi=(dpi, dpi), creationDate=None, modDate=None)
    return file.getvalue()


def _pixels(millimetres: Floats) -> tuple[int, int]:
    x, y = np.floor(millimetres * _PIXELS_PER_MM + 0.51).astype(int).tolist()
    return x, y
