"""A picture with its objects outlined and named, as an image file."""

from pathlib import Path

import numpy as np
from PIL import ImageDraw, ImageFont

from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.types import Floats
from shapesight.io.atomic import atomic_path
from shapesight.io.guards import PathLike
from shapesight.report.backdrop import screen_image
from shapesight.report.drawing import name_colours, object_pens

_FINE = 2  # Pillow does not smooth lines, so they are drawn larger and shrunk.
_MOST_LABELS = 300
_TEXT = 14 * _FINE


def write_overlay(objects: Objects, path: PathLike, *, size: int = 1600) -> None:
    """Write the objects' picture with their outlines and names, or numbers if they have no names.

    Odd objects are red. Of more than 300 objects, only the odd ones are labelled.

    Parameters
    ----------
    objects
        With their picture, as ``scan`` and ``find`` return them.
    path
        A ``.png``, ``.jpg`` or ``.webp`` file.
    size
        The longer side of the result, in pixels.
    """
    picture = objects.picture
    if picture is None:
        raise UsageError("these objects have no picture to draw on")
    if Path(path).suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise UsageError(f"{path}: an overlay must be a .png, .jpg or .webp file")
    if not 16 <= size <= 8000:
        raise UsageError(f"size must be from 16 to 8000 pixels, got {size}")
    zoom = _FINE * size / max(picture.width, picture.height)
    sides = max(_FINE, round(picture.width * zoom)), max(_FINE, round(picture.height * zoom))
    image = screen_image(picture, picture.box, sides[0] * sides[1])[0].convert("RGB").resize(sides)
    _draw(ImageDraw.Draw(image), objects, zoom)
    with atomic_path(path) as draft:
        image.reduce(_FINE).save(draft, quality=90)


def _draw(canvas: ImageDraw.ImageDraw, objects: Objects, zoom: float) -> None:
    count, columns = len(objects), objects.columns
    names, odd = columns.get("name", [""] * count), columns.get("odd", np.zeros(count, bool))
    numbers = columns.get("id", np.arange(1, count + 1))
    pens = object_pens(columns, count, name_colours(names))
    for row, pen in enumerate(pens):
        for ring in objects.outlines[row]:
            points = np.vstack([ring, ring[:1]]) * zoom
            canvas.line(points.ravel().tolist(), pen.colour, round(_FINE * pen.width) + 2, "curve")
    font = ImageFont.load_default(_TEXT)
    for row in range(count) if count <= _MOST_LABELS else np.flatnonzero(odd).tolist():
        text = f"{names[row] or numbers[row]}{': odd' if odd[row] else ''}"
        _label(canvas, font, text, objects.outlines.points[row] * zoom, pens[row].colour)


def _label(
    canvas: ImageDraw.ImageDraw,
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
    text: str,
    points: Floats,
    colour: str,
) -> None:
    (x0, y0), x1 = points.min(axis=0), points[:, 0].max()
    x, y = (x0 + x1) / 2, max(y0 - _TEXT, 0.75 * _TEXT)
    half = font.getlength(text) / 2 + 0.4 * _TEXT
    canvas.rounded_rectangle((x - half, y - 0.7 * _TEXT, x + half, y + 0.7 * _TEXT), 0.3 * _TEXT, colour)
    canvas.text((x, y), text, "#0b0e14", font, anchor="mm")
