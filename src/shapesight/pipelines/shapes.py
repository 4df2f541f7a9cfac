"""Reading files that hold one shape each."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.detect.single import single_shape
from shapesight.io.guards import PathLike
from shapesight.io.inputs import SHAPE_SUFFIXES, find_inputs
from shapesight.io.pictures import PICTURE_SUFFIXES, as_picture

MAX_PIXELS = 1 << 28
"""The largest picture of a single shape, which is read whole."""


def read_shape(path: PathLike) -> Shape:
    """Read the one shape in a file.

    The file may hold a silhouette of either polarity, a line drawing, a shape on a transparent background,
    a photo of one thing, or a table of ``x, y`` points round an outline.

    Raises
    ------
    InputError
        If the file cannot be read or holds no shape.
    """
    name = str(path)
    if Path(path).suffix.lower() in SHAPE_SUFFIXES - PICTURE_SUFFIXES:
        return _read_outline(name)
    picture = as_picture(path)
    if picture.height * picture.width > MAX_PIXELS:
        raise InputError(f"{name}: one shape may have {MAX_PIXELS:,} pixels; use `scan` for a whole scene")
    return single_shape(picture)


def read_shapes(sources: PathLike | Iterable[PathLike]) -> list[Shape]:
    """``read_shape`` for files, and for the files of folders in natural order, on every core.

    Each shape's ``source`` is its path.
    """
    return list(imap(read_shape, shape_paths(sources)))


def shape_paths(sources: PathLike | Iterable[PathLike], skip: PathLike | None = None) -> list[Path]:
    """The files named, and those of shapes in the folders named, but for the output ``skip``."""
    return [entry.path for entry in find_inputs(sources, suffixes=SHAPE_SUFFIXES, skip=skip)]


def report_beside(table: Path) -> Path:
    """Where the report of a single table goes."""
    if table.suffix.lower() == ".html":
        raise UsageError(f"{table}: the output is the table, a CSV file; the report goes beside it")
    return table.with_suffix(".html")


def _read_outline(name: str) -> Shape:
    from shapesight.io.tables import read_table

    table = read_table(name, ["x", "y"], headerless=True)
    return Shape.from_outline(np.column_stack([table.numbers("x"), table.numbers("y")]), source=name)
