"""Reading files that hold one shape each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture, grey
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools
from shapesight.find.finder import find_objects
from shapesight.find.given import mask_runs, outline_runs
from shapesight.find.settings import FindSettings
from shapesight.find.subject import plain_objects
from shapesight.io.guards import PathLike
from shapesight.io.inputs import SHAPE_SUFFIXES, find_inputs
from shapesight.io.pictures import PICTURE_SUFFIXES, as_picture
from shapesight.match.strokes import inkiness
from shapesight.run.outputs import check_output_file

MAX_PIXELS = 1 << 28
"""The largest picture of a single shape, which is read whole."""

_LEAST_SUBJECT = 0.15  # Of the shorter side.
_FLAT = 0.12  # JPEG's ringing stays this near to black or white, as a share of the range.


def read_shape(path: PathLike) -> Shape:
    """Read the one shape in a file.

    The file may hold a silhouette of either polarity, a line drawing, a figure on a transparent ground,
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
    values, valid = picture.window(picture.box)
    if picture.alpha and valid is not None and valid[[0, -1]].mean() < 0.5:
        return replace(Shape.from_mask(valid, source=name), picture=picture)
    bright = _two_tones(values, valid, name)
    if bright is None:
        # On a busy ground, a speck or a highlight must not pass for the thing.
        settings = FindSettings(min_size=_LEAST_SUBJECT * min(picture.height, picture.width))
        return _subject(plain_objects(picture) or find_objects(picture, settings), picture)
    outlines = outline_runs(_figure(bright)).outlines
    rings = tuple(np.split(outlines.rings.values, outlines.rings.offsets[1:-1]))
    tints = values.mean(axis=(0, 1)) if picture.channels > 1 else np.zeros(1)
    coloured = np.ptp(tints) > 0.002 * abs(tints).max()
    return Shape(rings, picture if coloured else None, name)


def read_shapes(sources: PathLike | Iterable[PathLike]) -> list[Shape]:
    """``read_shape`` for files, and for the files of folders in natural order, on every core.

    Each shape's ``source`` is its path.
    """
    return list(imap(read_shape, shape_paths(sources)))


def shape_paths(sources: PathLike | Iterable[PathLike], skip: PathLike | None = None) -> list[Path]:
    """The files named, and those of shapes in the folders named, but for the output ``skip``."""
    return [entry.path for entry in find_inputs(sources, suffixes=SHAPE_SUFFIXES, skip=skip)]


def checked_inputs(
    sources: Sequence[Path], output: Path, others: Sequence[Path], mark: bytes, title: str
) -> list[Path]:
    """The shapes' files, once it is sure that the table and its report would replace only earlier ones.

    An earlier table holds ``mark`` and an earlier report has the ``title``. ``others`` are further inputs.
    """
    if output.suffix.lower() == ".html":
        raise UsageError(f"{output}: the output is the table, a CSV file; the report goes beside it")
    check_output_file(output, others, mark)
    check_output_file(output.with_suffix(".html"), others, f"<title>{title}".encode())
    # An earlier run's table may lie among the shapes, and is not an outline.
    return shape_paths(sources, skip=output)


def _read_outline(name: str) -> Shape:
    from shapesight.io.tables import read_table

    table = read_table(name, ["x", "y"], headerless=True)
    return Shape.from_outline(np.column_stack([table.numbers("x"), table.numbers("y")]), source=name)


def _two_tones(values: Array, valid: Bools | None, name: str) -> Bools | None:
    """The bright pixels of a picture whose only middle tones lie along edges; None for a photo."""
    image = values[..., 0] if values.shape[2] == 1 and values.dtype != bool else grey(values)
    seen = image if valid is None else image[valid]
    low, high = (float(seen.min()), float(seen.max())) if seen.size else (0.0, 0.0)
    if low == high:
        raise InputError(f"{name}: is blank, so it holds no shape")
    if valid is not None:
        image = np.where(valid, image, np.median(seen))
    margin = _FLAT * (high - low)
    bright = image > (low + high) / 2
    middle = np.count_nonzero(image > low + margin) - np.count_nonzero(image >= high - margin)
    edge = np.count_nonzero(bright[1:] != bright[:-1]) + np.count_nonzero(bright[:, 1:] != bright[:, :-1])
    # A camera's noise leaves few pixels at the very ends of the range.
    exact = np.count_nonzero(image <= low + margin / 8) + np.count_nonzero(image >= high - margin / 8)
    return bright if middle <= 3 * edge and exact > image.size / 2 else None


def _figure(bright: Bools) -> Ragged:
    """The pieces of the tone that is not the ground."""
    picture = Picture(bright)
    pieces = mask_runs(picture, "auto")
    assert pieces is not None
    if len(pieces) > 1 and (boxes(pieces) == picture.box).any(axis=1).all():
        # A figure that fills its frame holds the corners, and cuts the ground into pieces.
        y, x, _ = pieces.values[0]
        other = mask_runs(picture, "dark" if bright[y, x] else "bright")
        if other is not None and len(other) == 1 and 4 * areas(other)[0] < 3 * bright.size:
            return other
    return pieces


def _subject(objects: Objects, picture: Picture) -> Shape:
    """The largest thing in a photo, with the other strokes if it is a drawing."""
    if not len(objects):
        raise InputError(
            f"{picture.name}: no object was found in it; use a plain ground, or give a silhouette"
        )
    sizes = areas(objects.runs)
    main = int(np.argmax(sizes * np.where(objects.flagged("border"), 0.2, 1)))
    ink = inkiness(objects.outlines) > 0.5
    rows = np.flatnonzero(~objects.flagged("border") & (sizes <= sizes[main]) & ink[main])
    rings = [ring for row in np.union1d(rows, [main]) for ring in objects.outlines[row]]
    return Shape(tuple(rings), picture, picture.name)
