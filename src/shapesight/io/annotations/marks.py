"""Marks: annotations of some of the objects, such as a few clicks. The rest of a picture is unknown."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Floats
from shapesight.io.annotations.base import CORNERS, AnnotatedPages, Annotations, Spellings
from shapesight.io.annotations.entries import expecting
from shapesight.io.annotations.pairing import Catalogue, original_names
from shapesight.io.annotations.reading import read_source
from shapesight.io.annotations.sources import TABLE, open_source
from shapesight.io.annotations.table import ALIASES
from shapesight.io.guards import PathLike
from shapesight.io.pictures import PICTURE_SUFFIXES

_NEEDS = "each needs a point (x, y) or a box (x0, y0, x1, y1) with x0 < x1 and y0 < y1"


def read_marks(path: PathLike, inputs: Sequence[Path]) -> AnnotatedPages:
    """Read marks from a table of points and boxes, or from annotations in any other format.

    A picture is named by a path from the file's own folder, or else as one of the ``inputs``. The key
    of a picture that is among the inputs is that input, as given.
    """
    given, nearby = Catalogue(inputs), _Nearby(inputs)
    source = open_source(
        Path(path), inputs, lambda file, names: nearby.find(file, names) or given.candidates(names)
    )
    pictures, entries = dict.fromkeys(inputs), []
    for entry in source.entries:
        for picture in nearby.find(entry.file, entry.names):
            pictures[picture] = None
            entry = entry._replace(names=(os.path.normpath(picture.absolute()),))
        entries.append(entry)
    pages = read_source(
        source._replace(entries=entries), Catalogue(list(pictures)), strict=source.kind == TABLE
    )
    marked = AnnotatedPages(
        (page, replace(each, complete=False)) for page, each in pages.items() if len(each.boxes)
    )
    if not marked:
        raise InputError(f"{path}: marks no object")
    marked.remarks = pages.remarks
    return marked


class _Nearby:
    """Finds the picture that lies where an annotation file says, or where exporters put it."""

    def __init__(self, inputs: Sequence[Path]) -> None:
        self._inputs = {Path(path).resolve(): path for path in inputs}
        self._listed = cache(_pictures_by_name)

    def find(self, file: Path, names: Sequence[str]) -> list[Path]:
        folder = file.absolute().parent
        # YOLO keeps images/train/a.jpg beside labels/train/a.txt.
        beside = Path(*("images" if part in ("labels", "masks") else part for part in folder.parts))
        for name in (each.replace("\\", "/") for each in chain(*map(original_names, names))):
            paths = [folder / name, folder / "images" / name, beside / name]
            paths += [Path(name).absolute()] if "/" in name else []
            for path in paths:
                for picture in self._listed(path.parent).get(path.name, []):
                    if (real := picture.resolve()) != file.resolve():
                        return [self._inputs.get(real, real)]
        return []


def _pictures_by_name(folder: Path) -> dict[str, list[Path]]:
    """A folder's pictures, under their names and their stems."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()) if os.access(folder, os.R_OK) and folder.is_dir() else ():
        for name in (path.name, path.stem) if path.suffix.lower() in PICTURE_SUFFIXES else ():
            found.setdefault(name, []).append(path)
    return found


def as_marks(value: Any) -> Annotations:
    """The marks of one picture, from what a program has at hand.

    Parameters
    ----------
    value
        A point ``(x, y)`` or a box ``(x0, y0, x1, y1)``; a list or an array of those; a dict from
        class to any of these; or a DataFrame or dict of columns, as in a table of marks.

    Examples
    --------
    >>> marks = as_marks({"nut": [(5, 8), (20, 20, 30, 32)], "Not": (40, 9)})
    >>> marks.names.tolist(), marks.is_point.tolist()
    (['nut', 'nut', 'not'], [True, False, True])
    """
    if isinstance(value, Annotations):
        return replace(value, complete=False)
    with expecting("the marks", _NEEDS):
        if not hasattr(value, "keys"):
            return Annotations(_boxes(value), complete=False)
        keys = {str(key).strip().casefold(): key for key in list(value.keys())}
        columns = {ALIASES[key]: value[keys[key]] for key in keys if key in ALIASES}
        columns |= {key: value[written] for key, written in keys.items()}
        if columns.keys() >= {"x", "y"} or columns.keys() >= set(CORNERS):
            boxes, names = _from_columns(columns)
        else:
            classes = [(str(name).strip(), _boxes(each)) for name, each in value.items()]
            boxes = np.vstack([np.empty((0, 4)), *(each for _, each in classes)])
            names = [name for name, each in classes for _ in each]
        return Annotations(boxes, Spellings().names(names) if any(names) else None, complete=False)


def _from_columns(columns: Mapping[str, Any]) -> tuple[Floats, list[str]]:
    if len(images := set(map(str, np.atleast_1d(columns.get("image", []))))) > 1:
        raise InputError(f"the marks: lie on {len(images)} pictures; save them as a table, and give its path")
    values = np.column_stack(
        np.broadcast_arrays(*(np.asarray(columns.get(key, np.nan), float) for key in (*CORNERS, "x", "y")))
    )
    boxes = np.where(
        np.isnan(values[:, :4]).all(axis=1, keepdims=True), np.tile(values[:, 4:], 2), values[:, :4]
    )
    names = np.broadcast_to(np.asarray(columns.get("class", ""), object), len(boxes))
    return _boxes(boxes), ["" if name is None or name != name else str(name).strip() for name in names]


def _boxes(marks: Any) -> Floats:
    rows = [marks] if len(marks) and np.isscalar(marks[0]) else marks
    boxes = np.array([[*row, *row] if len(row) == 2 else row for row in rows], float).reshape(len(rows), 4)
    sides = boxes[:, 2:] - boxes[:, :2]
    if not (np.isfinite(boxes).all() and ((sides > 0).all(axis=1) | (sides == 0).all(axis=1)).all()):
        raise ValueError("not boxes")
    return boxes
