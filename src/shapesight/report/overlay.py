"""A picture with its objects outlined and named, as an image file."""

from itertools import islice
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.types import Bools, Box, Floats
from shapesight.io.atomic import atomic_path
from shapesight.io.guards import PathLike
from shapesight.report.backdrop import screen_image
from shapesight.report.drawing import name_colours, object_pens

_FINE = 2  # Pillow does not smooth lines, so they are drawn larger and shrunk.
_MOST_LABELS = 3000
_TEXT = 14 * _FINE


def write_overlay(objects: Objects, path: PathLike, *, size: int = 1600, labels: bool = True) -> None:
    """Write the objects' picture with their outlines and names, or numbers if they have no names.

    Odd objects are red. A label is left out where it would cover another object; the odd ones choose first.

    Parameters
    ----------
    objects
        With their picture, as ``scan`` and ``find`` return them.
    path
        A ``.png``, ``.jpg`` or ``.webp`` file.
    size
        The longer side of the result, in pixels.
    labels
        Whether to write the names or numbers.
    """
    if objects.picture is None and objects.sources and len(objects):
        objects, *others = islice(objects.by_picture(empty=False), 2)
        if others:
            raise UsageError(
                "an overlay shows one picture, and these objects lie on several; choose one's rows"
            )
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
    _draw(image, objects, zoom, labels)
    with atomic_path(path) as draft:
        image.reduce(_FINE).save(draft, quality=90)


def _draw(image: Image.Image, objects: Objects, zoom: float, labels: bool) -> None:
    canvas, count, columns = ImageDraw.Draw(image), len(objects), objects.columns
    names, odd = columns.get("name", [""] * count), columns.get("odd", np.zeros(count, bool))
    numbers = columns.get("id", np.arange(1, count + 1))
    pens = object_pens(columns, count, name_colours(names))
    for row, pen in enumerate(pens):
        for ring in objects.outlines[row]:
            points = np.vstack([ring, ring[:1]]) * zoom
            canvas.line(points.ravel().tolist(), pen.colour, round(_FINE * pen.width) + 2, "curve")
    if not labels:
        return
    font = ImageFont.load_default(_TEXT)
    taken = np.zeros((image.height // _FINE, image.width // _FINE), bool)
    boxes = objects.outlines.boxes() * zoom
    for box in boxes:
        taken[_cells(box)] = True
    for row in np.argsort(~odd, kind="stable")[:_MOST_LABELS].tolist():
        text = f"{names[row] or numbers[row]}{': odd' if odd[row] else ''}"
        half = np.array([font.getlength(text) / 2 + 0.4 * _TEXT, 0.7 * _TEXT])
        place = _beside(boxes[row], half, taken) or _inside(objects.outlines[row], zoom, boxes[row], half)
        if place:
            canvas.rounded_rectangle(place, 0.3 * _TEXT, pens[row].colour)
            canvas.text(tuple(place[:2] + half), text, "#0b0e14", font, anchor="mm")


def _beside(box: Floats, half: Floats, taken: Bools) -> Box | None:
    """Take a free place above, below, right or left of a box, for a label of twice ``half`` its size."""
    centre, reach = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2 + half + 3 * _FINE
    for side in (0, -1), (0, 1), (1, 0), (-1, 0):
        place = np.concatenate([centre + side * reach - half, centre + side * reach + half])
        fits = place.min() >= 0 and (place[2:] / _FINE <= taken.shape[::-1]).all()
        if fits and not taken[_cells(place)].any():
            taken[_cells(place)] = True
            return tuple(place.round().astype(int).tolist())
    return None


def _inside(rings: list[Floats], zoom: float, box: Floats, half: Floats) -> Box | None:
    """The middle of an object, if the label hides little of it and nothing else."""
    centre = (box[:2] + box[2:]) / 2
    place = np.concatenate([centre - half, centre + half])
    if 12 * half.prod() > np.prod(box[2:] - box[:2]):
        return None
    holds = any(shapely.Polygon(ring * zoom).contains(shapely.box(*place)) for ring in rings)
    return tuple(place.round().astype(int).tolist()) if holds else None


def _cells(box: Floats) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (box.clip(0) // _FINE).astype(int)
    return slice(y0, y1 + 1), slice(x0, x1 + 1)
