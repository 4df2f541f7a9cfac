"""Annotations as a table: a row for each box or point."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Floats
from shapesight.io.annotations.base import CORNERS, Size
from shapesight.io.annotations.entries import NO, YES, Entry, Mark
from shapesight.io.tables import Table, read_table

ALIASES = {
    alias: key
    for key, aliases in {
        "image": "file filename file_name image_name image_path path picture",
        "class": "name label category class_name label_name",
        "x0": "xmin x_min left bx bbox_x",
        "y0": "ymin y_min top by bbox_y",
        "x1": "xmax x_max right",
        "y1": "ymax y_max bottom",
        "cx": "x_center x_centre center_x centre_x centroid_x",
        "cy": "y_center y_centre center_y centre_y centroid_y",
        "width": "w bbox_width",
        "height": "h bbox_height",
    }.items()
    for alias in aliases.split()
}
_SIDES, _POINT, _CENTRE = ("width", "height"), ("x", "y"), ("cx", "cy")
_FROM_CORNER, _FROM_CENTRE = ("x0", "y0", *_SIDES), (*_CENTRE, *_SIDES)
_BOXES = CORNERS, ("x1", "y1", "x2", "y2"), _FROM_CORNER, _FROM_CENTRE


def read(path: Path, name: str | None) -> Iterator[Entry]:
    """A row with only a picture's name says that it holds nothing.

    ``name`` is the picture that the file is named after, if any; it then needs no column ``image``.
    """
    first, *others = [("image",) * (name is None) + keys for keys in (CORNERS, _POINT, *_BOXES[1:], _CENTRE)]
    table = read_table(path, first, aliases=ALIASES, alternatives=others)
    images = table.text("image").tolist() if "image" in table else [str(name)] * len(table)
    pages = table.integers("page").tolist() if "page" in table else [0] * len(table)
    rows = defaultdict(list)
    for row, place in enumerate(zip(images, pages, strict=True)):
        rows[place].append(row)
    marks, sides = _marks(table), _unexplained_sides(table)
    for (image, page), own in rows.items():
        found = partial(_of_picture, [marks[row] for row in own], sides[own], path)
        yield Entry(f"{path}, row {table.rows[own[0]]}", path, (image,), found, page=page)


def _of_picture(marks: Sequence[Mark | None], sides: Floats, path: Path, _: Path, size: Size) -> list[Mark]:
    if (np.isfinite(sides) & (sides != size)).any():
        raise InputError(
            f"{path}: beside width and height, x and y could be a box's corner or its centre;"
            " call them x0 and y0, or cx and cy"
        )
    return [mark for mark in marks if mark is not None]


def _unexplained_sides(table: Table) -> Floats:
    """A width and height that belong to no box. They may be the picture's."""
    if _has(table, _SIDES) and not any(_has(table, keys) for keys in _BOXES):
        return _columns(table, _SIDES)
    return np.full((len(table), 2), np.nan)


def _marks(table: Table) -> list[Mark | None]:
    box_keys = next((keys for keys in _BOXES if _has(table, keys)), CORNERS)
    point_keys = _POINT if _has(table, _POINT) else _CENTRE
    boxes, points = _columns(table, box_keys), _columns(table, point_keys)
    has_box = ~np.isnan(boxes).all(axis=1)
    for keys, values, used in (box_keys, boxes, has_box), (point_keys, points, ~has_box):
        lacking = np.isnan(values) & np.reshape(used & ~np.isnan(values).all(axis=1), (-1, 1))
        for row, column in np.argwhere(lacking):
            raise table.error(row, f"{table.headings.get(keys[column], keys[column])} is empty")
        for key in keys if used.any() else ():
            if not table.units.get(key, "px").lower().startswith("p"):
                raise InputError(
                    f"{table.path}: {table.headings[key]} is in {table.units[key]}, and needs pixels"
                )
    if box_keys == _FROM_CENTRE:
        boxes[:, :2] -= boxes[:, 2:] / 2
    if box_keys in (_FROM_CORNER, _FROM_CENTRE):
        boxes[:, 2:] += boxes[:, :2]
    boxes[~has_box] = np.tile(points[~has_box], 2)
    is_reversed = (boxes[:, :2] > boxes[:, 2:]).any(axis=1)
    if 3 * is_reversed.sum() <= has_box.sum():  # A few were dragged backwards; many are something else.
        boxes = np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    names, ignores = (table.text(key) if key in table else [""] * len(table) for key in ("class", "ignore"))
    marks: list[Mark | None] = []
    for row, (box, name, ignore) in enumerate(zip(boxes.tolist(), names, ignores, strict=True)):
        if ignore.lower() not in YES + NO:
            raise table.error(row, f"ignore needs yes or no, got {ignore!r}")
        if name and math.isnan(box[0]):
            raise table.error(row, f"the {name} has no box and no point")
        where = f"{table.path}, row {table.rows[row]}"
        mark = Mark(where, name, box, is_point=box[:2] == box[2:], ignore=ignore.lower() in YES)
        marks.append(None if math.isnan(box[0]) else mark)
    return marks


def _has(table: Table, keys: Sequence[str]) -> bool:
    return all(key in table for key in keys)


def _columns(table: Table, keys: Sequence[str]) -> Floats:
    empty = np.full(len(table), np.nan)
    return np.column_stack([table.numbers(key, allow_empty=True) if key in table else empty for key in keys])
