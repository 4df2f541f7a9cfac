"""What every export has in common."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, ClassVar, TextIO

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.tracing import pixel_edges

Namer = Callable[[str], Path]
"""Gives the path to write for a name such as ``labels/a.tif``. Its folder exists."""


class Export:
    """Is given each picture with ``start``, its blocks with ``add``, then ``end``; and at last ``finish``.

    Files are entered into ``files``, which closes them whether or not the run ends well.
    """

    needs: ClassVar[tuple[str, str] | None] = None
    """An optional module and the extra that brings it."""

    def __init__(self, path: Namer, files: ExitStack) -> None:
        self.path, self.files = path, files

    def start(self, picture: Picture, stem: str) -> None:
        self.picture, self.stem = picture, stem

    def add(self, objects: Objects) -> None:
        raise NotImplementedError

    def end(self) -> None:
        """The picture has no more objects."""

    def add_table(self, name: str, columns: Mapping[str, Any]) -> None:
        """Rows of a table other than the objects', for a format that has room for several."""

    def finish(self) -> None:
        """There are no more pictures."""


class FilePerInput(Export):
    """An export with one ``file`` for each input, open while that input's pages come."""

    def __init__(self, path: Namer, files: ExitStack) -> None:
        super().__init__(path, files)
        self._current, self.stem = files.enter_context(ExitStack()), ""

    def open(self, picture: Picture, stem: str) -> AbstractContextManager[Any]:
        raise NotImplementedError

    def start(self, picture: Picture, stem: str) -> None:
        if stem != self.stem:
            self._current.close()
            self.file = self._current.enter_context(self.open(picture, stem))
        super().start(picture, stem)


class JsonList:
    """Writes the entries of a JSON list, a line each, as they come."""

    def __init__(self, file: TextIO, opening: str) -> None:
        self.file, self.count = file, 0
        file.write(f"{opening}[")

    def extend(self, entries: Iterable[str]) -> None:
        for entry in entries:
            self.file.write(f"{',' if self.count else ''}\n{entry}")
            self.count += 1

    def close(self, closing: str) -> None:
        self.file.write(f"\n]{closing}\n")


def exported_outlines(objects: Objects) -> Outlines:
    """The outlines that enclose each object's ``area``: on a mask, the edges of its pixels."""
    return objects.outlines if objects.subpixel else pixel_edges(objects.runs)


def json_rows(objects: Objects) -> Iterator[dict[str, Any]]:
    """Each row as JSON values. What is not a finite number is None."""
    columns = []
    for column in objects.columns.values():
        cells = column.tolist()
        if column.dtype == object or (column.dtype.kind == "f" and not np.isfinite(column).all()):
            cells = [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in cells]
        columns.append(cells)
    return (dict(zip(objects.columns, row, strict=True)) for row in zip(*columns, strict=True))
