"""Writing objects in several formats at once."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.io.atomic import atomic_path
from shapesight.io.exports.base import Export, Namer
from shapesight.io.guards import PathLike, import_extra
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import shown_path
from shapesight.io.tables import write_table

# Each class is in the module of the format's name, which is imported only if it is asked for.
_CLASSES = {
    "xlsx": "Xlsx",
    "parquet": "Parquet",
    "geojson": "GeoJson",
    "coco": "Coco",
    "labels": "Labels",
    "rois": "Rois",
    "chips": "Chips",
}
FORMATS = "csv", *_CLASSES


def check_formats(formats: Iterable[str]) -> list[type[Export]]:
    """The writers of all but CSV. An unknown name or a missing extra is a UsageError."""
    kinds = []
    for name in dict.fromkeys(formats):
        if name not in FORMATS:
            raise UsageError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")
        if name != "csv":
            kind = getattr(importlib.import_module(f"{__package__}.{name}"), _CLASSES[name])
            kinds.append(kind)
            try:
                if kind.needs:
                    module, extra = kind.needs
                    import_extra(module, extra, f"the format {name}")
            except InputError as error:
                raise UsageError(str(error)) from error
    return kinds


class Exports:
    """Hands pictures and their objects to each format's writer. Made by ``open_exports``."""

    def __init__(self, writers: list[Export]) -> None:
        self._writers, self._started = writers, False

    def start(self, picture: Picture, stem: PathLike) -> None:
        """Begin a picture, even one with no objects. The pages of a file come together, under one stem."""
        self._end_picture()
        for writer in self._writers:
            writer.start(picture, Path(stem).as_posix())
        self._started = True

    def add(self, objects: Objects) -> None:
        """Write a block of the current picture's objects. All blocks have the same columns."""
        for writer in self._writers:
            writer.add(objects)

    def add_table(self, name: str, columns: Mapping[str, Any]) -> None:
        """Add rows to another table, such as ``summary``. Only a workbook keeps them."""
        for writer in self._writers:
            writer.add_table(name, columns)

    def _end_picture(self) -> None:
        for writer in self._writers if self._started else ():
            writer.end()

    def _finish(self) -> None:
        self._end_picture()
        for writer in self._writers:
            writer.finish()


@contextmanager
def open_exports(formats: Iterable[str], path: Namer) -> Iterator[Exports]:
    """Write the formats other than CSV. The files are whole only if the block ends well."""
    with ExitStack() as files:
        exports = Exports([kind(path, files) for kind in check_formats(formats)])
        yield exports
        exports._finish()


def export(objects: Objects, folder: PathLike, formats: str | Iterable[str] = "csv") -> None:
    """Write objects into a folder, replacing files of the same names.

    Parameters
    ----------
    formats
        Any of ``csv``, ``xlsx``, ``parquet``, ``geojson``, ``coco``, ``labels``, ``rois`` and ``chips``,
        as a list or joined by commas.
    """
    names = [name.strip() for name in formats.split(",")] if isinstance(formats, str) else list(formats)
    if objects.picture is None and not objects.sources:
        raise UsageError("these objects have no picture; export those that scan or find returns")
    files = [Path(image) for image, _ in objects.sources if Path(image).is_file()]
    stems = {each.path: each.stem for each in find_inputs(files)} if files else {}
    with ExitStack() as drafts:
        with open_exports(
            names, lambda name: drafts.enter_context(atomic_path(Path(folder, name)))
        ) as exports:
            for each in objects.by_picture() if set(names) != {"csv"} else ():
                assert each.picture is not None
                path, shown = Path(each.picture.name), shown_path(each.picture.name, folder)
                exports.start(replace(each.picture, name=shown), stems.get(path, path.stem or "picture"))
                exports.add(_as_shown(each, folder))
        if "csv" in names:
            write_table(Path(folder, "objects.csv"), _as_shown(objects, folder).columns)


def _as_shown(objects: Objects, folder: PathLike) -> Objects:
    """With no absolute path in ``image``, since exports get mailed."""
    if "image" not in objects.columns:
        return objects
    shown = {image: shown_path(image, folder) for image in set(objects["image"])}
    return objects.with_columns({"image": np.array([shown[each] for each in objects["image"]], object)})
