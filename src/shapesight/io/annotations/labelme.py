"""LabelMe, and the tools that share its files: a JSON file for each picture."""

import base64
import io
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.io.annotations import entries
from shapesight.io.annotations.entries import Entry, Mark, expecting, is_set


def read(path: Path, name: str, document: dict[str, Any]) -> Iterator[Entry]:
    """The file's own name comes first, since the one stated inside is often stale."""
    size = document.get("imageWidth"), document.get("imageHeight")
    yield Entry(
        str(path), path, (name, str(document.get("imagePath") or name)), partial(_marks, path, document), size
    )


def _marks(path: Path, document: dict[str, Any], *_: object) -> Iterator[Mark]:
    marks = []
    with expecting(path, "not valid LabelMe: shapes needs to be a list"):
        for number, shape in enumerate(document["shapes"], 1):
            with expecting(where := f"{path}, shape {number}", "needs a label and points"):
                name, group, flags = shape["label"].strip(), shape.get("group_id"), shape.get("flags") or {}
                ignore = any(
                    map(is_set, (shape.get("difficult"), flags.get("difficult"), flags.get("ignore")))
                )
                for mark in _shapes(where, name, shape) if name != "_background_" else ():
                    marks.append((None if group is None else str(group), mark._replace(ignore=ignore)))
    return entries.grouped(marks)


def _shapes(where: str, name: str, shape: dict[str, Any]) -> list[Mark]:
    kind, points = str(shape.get("shape_type")).strip().lower(), np.array(shape["points"], float)
    if kind in ("point", "points"):
        return [entries.point(where, name, each) for each in points]
    if kind in ("line", "linestrip"):
        return [entries.line(where, name)]
    if kind == "circle":  # Its centre and a point on it.
        return [entries.ellipse(where, name, points[0], [math.dist(*points)] * 2)]
    if kind == "mask" and shape.get("mask"):  # A PNG that fills the box, from its first corner.
        from PIL import Image

        pixels = np.asarray(
            Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]).convert("L")
        )
        return [entries.bitmap(where, name, pixels, *map(int, points[0]))]
    if kind in ("rectangle", "oriented_rectangle", "rotation", "mask"):
        return [entries.rectangle(where, name, points)]
    return [entries.polygons(where, name, [points])]
