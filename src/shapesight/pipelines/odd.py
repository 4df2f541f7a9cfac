"""Finding the odd ones among separate shapes, by their fellows or by good examples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.runs import areas
from shapesight.core.shape import Shape
from shapesight.core.types import Array
from shapesight.core.units import Length, parse_real_length
from shapesight.detect.finder import find_objects
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.foreground import foreground_objects
from shapesight.engine.batch import Batch, StrictBatch
from shapesight.io.guards import PathLike
from shapesight.io.pictures import PICTURE_SUFFIXES, as_picture
from shapesight.io.tables import write_table
from shapesight.model.file import load_model
from shapesight.odd.crop import Crop
from shapesight.odd.description import Description, describe, describe_shapes
from shapesight.odd.judge import Oddness, judge
from shapesight.odd.kinds import FEWEST, sample_of
from shapesight.odd.normal import MOST_EXAMPLES, Normal
from shapesight.pipelines.shapes import read_shape, shape_paths

_COMPANION = 0.25  # In a photo of good ones, anything below this share of the largest is dirt.


def oddness(
    shapes: Sequence[Shape] | Objects,
    normal: Normal | PathLike | Sequence[Shape] | None = None,
    *,
    pixel_size: str | None = None,
) -> Oddness:
    """Say how odd each shape is, and why.

    Parameters
    ----------
    shapes
        Separate figures, at any position, size and rotation; or the objects of one picture, which are
        compared within each name and whose size counts.
    normal
        Known good examples: a folder, some shapes, or what ``read_normal`` gave. Without them, each shape
        is compared with those that look like it.
    pixel_size
        Such as ``"0.25mm"``. Reasons are then in that unit, and the size of separate figures counts too.

    Returns
    -------
    Oddness
        ``scores`` (above 1 is odd), ``odd``, ``reasons`` and ``places``, in the order of the shapes.

    Raises
    ------
    InputError
        If there are fewer than three separate shapes and no good examples.

    Examples
    --------
    >>> square = [[0, 0], [9, 0], [9, 9], [0, 9]]
    >>> clipped = [[0, 0], [9, 0], [9, 6], [6, 9], [0, 9]]
    >>> oddness([Shape.from_outline(xy) for xy in (square, clipped, square, square)]).odd.tolist()
    [False, True, False, False]
    """
    pixel = parse_pixel(pixel_size)
    if isinstance(normal, str | os.PathLike):
        normal = read_normal(normal)
    elif normal is not None and not isinstance(normal, Normal):
        normal = Normal.from_shapes(normal)
    if isinstance(shapes, Objects):
        return judge(
            _calibrated(describe(shapes, normal=normal), pixel), shapes.columns.get("name"), normal=normal
        )
    return _judge_shapes(_calibrated(describe_shapes(list(shapes), normal), pixel), normal)


def parse_pixel(text: str | None) -> Length | None:
    return None if text is None else parse_real_length(text, "the pixel size")


def read_normal(folder: PathLike, batch: Batch | None = None) -> Normal:
    """Learn from a folder of known good examples: silhouettes, outlines, or photos of one part or many.

    A file that cannot be read raises InputError, or with a ``batch`` goes to its failures.
    """
    paths = shape_paths(folder)
    paths = [paths[index] for index in sample_of(np.arange(len(paths)), MOST_EXAMPLES)]
    batch = batch or StrictBatch()
    crops = [each for _, found in batch.map("Reading good examples", _good_ones, paths) for each in found]
    batch.begin("Learning the good examples")
    try:
        return Normal([crops[index] for index in sample_of(np.arange(len(crops)), MOST_EXAMPLES)])
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error


def stored_normal(path: PathLike) -> Normal:
    """The good examples in a model file."""
    if (normal := load_model(path).normal) is None:
        raise InputError(f"{path}: holds no good examples; add them with `shapesight teach --normal`")
    return normal


def judge_files(
    paths: Sequence[Path], normal: Normal | None, pixel: Length | None, batch: Batch
) -> tuple[list[Path], Oddness]:
    """The files that could be read, and their oddness. No picture is kept, so any number fits in memory."""

    def read(path: Path) -> Shape | Description:
        shape = read_shape(path)
        return shape if shape.picture is None else describe_shapes([shape], normal)

    done, parts = list(batch.map("Reading shapes", read, paths)), list[Description]()
    batch.begin("Comparing")
    # Outlines alone are small enough to keep, and far quicker to describe together.
    for described, group in groupby((each for _, each in done), lambda each: isinstance(each, Description)):
        alike: list[Any] = list(group)
        parts += alike if described else [describe_shapes(alike, normal)]
    description = _calibrated(Description.concat(parts), pixel)
    return [path for path, _ in done], _judge_shapes(description, normal)


def write_oddness(
    output: Path, paths: Sequence[Path], result: Oddness, normal: Normal | None, more: dict[str, Array]
) -> None:
    """Write the table, with ``more`` columns at its end, and the report beside it."""
    from shapesight.report.oddness import write_oddness_report

    def picture_of(row: int) -> Picture | None:
        return as_picture(paths[row]) if paths[row].suffix.lower() in PICTURE_SUFFIXES else None

    x, y = result.places.T
    images = np.array([str(path) for path in paths], object)
    columns = {"image": images, **result.columns, "odd_x": x, "odd_y": y, **more}
    write_table(output, columns)
    others = "the others that look like it" if normal is None else f"{len(normal)} good examples"
    write_oddness_report(output.with_suffix(".html"), result, columns, picture_of, others)


def _calibrated(description: Description, pixel: Length | None) -> Description:
    return replace(description.scaled(pixel.value, pixel.unit), free_size=False) if pixel else description


def _judge_shapes(description: Description, normal: Normal | None) -> Oddness:
    if normal is None and len(description) < FEWEST:
        raise InputError(
            f"an odd one needs at least {FEWEST} shapes to stand among, and there are {len(description)}; "
            "give more, or known good examples (--normal)"
        )
    return judge(description, normal=normal)


def _good_ones(path: Path) -> list[Crop]:
    """The file's shape, or if it is a photo of several things, each that lies whole and alone."""
    shape = read_shape(path)
    if shape.picture is not None:
        objects = foreground_objects(shape.picture) or find_objects(shape.picture, FindSettings())
        sizes = areas(objects.runs) * ~(objects.flagged("border") | objects.flagged("split"))
        parts = objects[sizes > _COMPANION * abs(shape.outlines.ring_areas().sum())]
        if len(parts) >= FEWEST:
            return [Crop.of(part) for part in parts]
    return [Crop.of(shape)]
