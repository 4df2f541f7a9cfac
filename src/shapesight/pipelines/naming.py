"""Naming and comparing files that hold one shape each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats
from shapesight.engine.batch import Batch
from shapesight.io.guards import PathLike
from shapesight.io.tables import write_table
from shapesight.match.distance import check_size, distances
from shapesight.model.file import load_model
from shapesight.name.examples import Examples
from shapesight.name.library import DEFAULT_METHOD, Library
from shapesight.name.looks import looks_of
from shapesight.pipelines.shapes import read_shape, shape_paths


@dataclass(frozen=True, eq=False)
class _Read:
    """Some files' shapes without their pictures, so that any number fits in memory."""

    paths: list[Path]
    outlines: Outlines
    looks: Floats

    @property
    def images(self) -> Array:
        return np.array([str(path) for path in self.paths], object)


def read_examples(
    folder: PathLike, upright: bool = False, method: str = DEFAULT_METHOD, batch: Batch | None = None
) -> Library:
    """Learn names from a folder that has a sub-folder for each name, and one example a file.

    A file that lies in the folder itself is the one example of the name that it bears.

    Raises
    ------
    InputError
        If a name has no example, or an example cannot be read: shapes would then get wrong names.
    """
    root = Path(folder)
    if not root.is_dir():
        raise UsageError(f"{root}: the examples must be a folder, with a sub-folder for each name")
    paths = shape_paths(root)
    names = [path.stem if path.parent == root else path.relative_to(root).parts[0] for path in paths]
    for entry in sorted(root.iterdir()):
        if entry.is_dir() and entry.name[0] not in "._@" and entry.name not in names:
            raise InputError(f"{entry}: holds no example; add a picture or an outline, or remove the folder")
    reader = Batch()
    (batch or reader).begin("Learning the examples")
    read = _read(paths, reader) if paths else None
    if reader.failures or read is None:
        raise InputError("\n".join(failure.message for failure in reader.failures))
    return Library(Examples(read.outlines, np.array(names, object), read.looks), upright, method)


def stored_library(path: PathLike, upright: bool = False, method: str | None = None) -> Library:
    """The examples in a model file. ``upright`` and ``method`` replace its own settings if given."""
    library = load_model(path).library
    if library is None:
        raise InputError(f"{path}: holds no examples; make a model with `shapesight teach DIR`")
    settings = library.upright or upright, method or library.method
    return library if settings == (library.upright, library.method) else Library(library.examples, *settings)


def name_files(paths: Sequence[Path], library: Library, output: Path, batch: Batch) -> dict[str, Array]:
    """Name the files' shapes, and write the table with its report beside it. Returns the table."""
    from shapesight.report.names import write_names_report

    read = _read(paths, batch)
    if read is None:
        raise InputError("no shape could be read")
    batch.begin("Naming", len(read.paths))
    matches = library.match(read.outlines, read.looks, batch.advance)
    columns = {"image": read.images, **library.columns(matches)}
    write_table(output, columns)
    write_names_report(output.with_suffix(".html"), read.outlines, library, matches, columns)
    return columns


@dataclass(frozen=True)
class Comparison:
    """The settings of ``shapesight compare``. ``map_table`` is a file for each shape's cluster and place."""

    upright: bool = False
    rerank: bool = False
    clusters: int | None = None
    map_table: Path | None = None

    def write(self, paths: Sequence[Path], output: Path, batch: Batch) -> dict[str, Array]:
        """Write the distances between the files' shapes, and the report. Returns a row for each shape."""
        from shapesight.match.survey import survey
        from shapesight.report.collection import collection_columns, write_collection_report

        check_size(len(paths), len(paths))
        read = _read(paths, batch)
        if read is None or len(read.paths) < 2:
            raise InputError("comparing needs at least two shapes")
        images = read.images.tolist()
        batch.begin("Comparing", len(images) * (len(images) - 1) / 2)
        table = distances(read.outlines, upright=self.upright, rerank=self.rerank, progress=batch.advance)
        batch.begin("Writing")
        write_table(output, {"image": images, **dict(zip(images, table.round(5), strict=True))})
        overview = survey(table, self.clusters)
        columns = collection_columns(images, table, overview)
        if self.map_table:
            write_table(self.map_table, columns)
        write_collection_report(
            output.with_suffix(".html"), read.outlines, table, overview, columns, self.upright
        )
        return columns


def _read(paths: Sequence[Path], batch: Batch) -> _Read | None:
    """None if no file could be read."""

    def read(path: Path) -> tuple[Outlines, Floats]:
        shape = read_shape(path)
        return shape.outlines, looks_of([shape], shape.outlines)

    done = list(batch.map("Reading shapes", read, paths))
    if not done:
        return None
    outlines, looks = zip(*(result for _, result in done), strict=True)
    return _Read([path for path, _ in done], Outlines.concat(outlines), np.concatenate(looks))
