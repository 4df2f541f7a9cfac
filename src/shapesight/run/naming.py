"""Naming and comparing files of shapes."""

from pathlib import Path

from shapesight.core.pool import imap
from shapesight.io.guards import PathLike
from shapesight.name.library import Library
from shapesight.run.shapes import read_shape, shape_paths


def read_examples(folder: PathLike, upright: bool = False) -> Library:
    """The library in a folder that has a sub-folder for each name, and one example a file."""
    paths = shape_paths(folder)
    names = [
        path.relative_to(folder).parts[0] if path.parent != Path(folder) else path.stem for path in paths
    ]
    return Library.from_shapes(list(imap(read_shape, paths)), names, upright)
