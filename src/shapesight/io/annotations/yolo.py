"""YOLO, as Darknet and Ultralytics have it: a text file for each picture, a line for each object.

A line has a class number, and then, as shares of the picture, a box's centre and size with any key
points, or the corners of a polygon. A confidence may follow.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Floats
from shapesight.io.annotations import entries
from shapesight.io.annotations.base import Size
from shapesight.io.annotations.entries import Entry, Mark, expecting

NAME_LISTS = "classes.txt", "_classes.txt", "obj.names", "classes.names", "_darknet.labels"
_NEEDS = "needs a class number, then x, y, width and height"


class DataSet(NamedTuple):
    """The names of the classes, and whether lines have key points, if that is stated."""

    classes: Sequence[str] = ()
    has_key_points: bool | None = None


def describe(folder: Path) -> DataSet:
    """From a list of names or a data set's YAML file, in the folder or up to two above it."""
    places = [folder, *folder.absolute().parents[:2]]
    found = DataSet()
    for place in reversed(places):  # The nearest has the last word.
        files = {path.name.lower(): path for path in sorted(place.glob("*.*"))}
        for name in sorted(files, key=lambda name: name.startswith(("data.", "dataset."))):
            found = (name.endswith((".yaml", ".yml")) and _from_yaml(files[name])) or found
        for path in (files[name] for name in reversed(NAME_LISTS) if name in files):
            with expecting(path, "not UTF-8 text"):
                lines = path.read_text("utf-8-sig").rstrip().splitlines()
            found = found._replace(classes=[line.strip() for line in lines])
    return found


def _from_yaml(path: Path) -> DataSet | None:
    import yaml

    try:
        text = path.read_bytes()
    except OSError:  # It lies above the data set, and is somebody else's.
        return None
    if not any(re.match(rb"[^\w\s#]*names\b", line) for line in text.splitlines()):
        return None
    with expecting(path, "needs valid YAML with the names of the classes, as a list or by number"):
        document = yaml.safe_load(text)
        names = document["names"]
        if isinstance(names, dict):
            numbered = {int(number): name for number, name in names.items()}
            names = [numbered.get(number, number) for number in range(min(max(numbered), 10**5) + 1)]
        if not isinstance(names, list) or not all(isinstance(name, str | int) for name in names):
            raise ValueError("names is not a list of text")
        return DataSet([str(name) for name in names], "kpt_shape" in document)


def read(path: Path, name: str, data_set: DataSet) -> Iterator[Entry]:
    yield Entry(str(path), path, (name,), partial(_marks, path, data_set))


def _marks(path: Path, data_set: DataSet, _: Path, size: Size) -> Iterator[Mark]:
    with expecting(path, "not UTF-8 text"):
        lines = path.read_text("utf-8-sig").splitlines()
    rows: dict[tuple[float, ...], str] = {}  # Ultralytics, too, counts a repeated line once.
    for number, line in enumerate(lines, 1):
        with expecting(where := f"{path}, row {number}", _NEEDS):
            if line.strip():
                index, x, y, width, height, *more = map(float, line.split())
                rows.setdefault((index, x, y, width, height, *more), where)
    classes, has_key_points = data_set
    if has_key_points is None:
        has_key_points = _are_poses([row[1:] for row in rows])
    for (index, *shares), where in rows.items():
        if not (index.is_integer() and 0 <= index < (len(classes) or math.inf)):
            raise InputError(f"{where}: there is no class {index:g}")
        if max(shares[:4]) > 2:
            raise InputError(f"{where}: needs shares of the picture from 0 to 1, not pixels")
        name = classes[int(index)] if classes else str(int(index))
        points = np.reshape(shares[: len(shares) // 2 * 2], (-1, 2)) * size
        with expecting(where, _NEEDS):
            if len(points) > 2 and not has_key_points:
                yield entries.polygons(where, name, [points.round(3)])
            else:
                yield entries.rectangle(where, name, (points[0] + points[1] * [[-0.5], [0.5]]).round(3))


def _are_poses(rows: Sequence[Sequence[float]]) -> bool:
    """Whether these are boxes with key points rather than polygons, where no file says so."""
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 6:
        return False
    table = np.array(rows)
    centres, sizes, rest = table[:, None, :2], table[:, None, 2:4], table[:, 4:]

    def inside(points: Floats) -> bool:
        return bool(((np.abs(points - centres) <= 0.55 * sizes) | (points <= 0)).all())

    if rest.shape[1] % 3 == 0 and np.isin(rest[:, 2::3], (0, 1, 2)).all():  # Each has its visibility.
        return True
    # A polygon's second corner lies among the others; a width and height, read as a corner, do not.
    fits = (np.abs(centres - 0.5) + sizes / 2 <= 0.51).all()
    return bool(
        rest.shape[1] % 2 == 0 and fits and inside(rest.reshape(len(rows), -1, 2)) and not inside(sizes)
    )
