"""Finding the odd ones among separate shapes and photos, by their fellows or by good examples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.ragged import offsets_of
from shapesight.core.shape import Shape
from shapesight.core.types import Array
from shapesight.core.units import Length, parse_real_length
from shapesight.engine.progress import Failure, Progress
from shapesight.engine.resources import Resources
from shapesight.engine.runner import Runner, run_into
from shapesight.io.guards import PathLike
from shapesight.io.outputs import Outputs, output_files
from shapesight.io.tables import write_table
from shapesight.model.file import load_model
from shapesight.odd.attention import ChoiceRule
from shapesight.odd.description import Description, describe, describe_shapes
from shapesight.odd.judge import Oddness, judge
from shapesight.odd.kinds import FEWEST
from shapesight.odd.normal import Normal
from shapesight.odd.peers import describe_among, describe_photo_among, is_photo, learn_peers
from shapesight.pipelines.choices import choice_column
from shapesight.pipelines.odd_examples import choose_normal, open_picture, read_normal, read_peers
from shapesight.pipelines.shapes import read_shape, shape_paths

__all__ = ["OddFiles", "choose_normal", "odd_files", "oddness", "read_normal"]


def oddness(
    shapes: Sequence[Shape] | Objects,
    normal: Normal | PathLike | Sequence[Shape] | None = None,
    *,
    pixel_size: str | None = None,
    false_alarms: float | str | None = None,
    defects: PathLike | None = None,
) -> Oddness:
    """Say how odd each shape is, and why.

    Parameters
    ----------
    shapes
        Separate shapes or photos, at any position, size and rotation; or the objects of one picture, which
        are compared within each name and whose size counts.
    normal
        Known good examples: a folder, some shapes, or what ``read_normal`` gave. Without them, each shape
        is compared with those that look like it.
    pixel_size
        Such as ``"0.25mm"``. Reasons are then in that unit, and the size of separate shapes counts too.
    false_alarms, defects
        See ``read_normal``.

    Returns
    -------
    Oddness
        ``scores`` (above 1 is odd), ``odd``, ``reasons``, ``places`` and ``areas``, in the shapes' order.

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
    pixel = _parse_pixel(pixel_size)
    if normal is not None and not isinstance(normal, Normal | str | os.PathLike):
        normal = Normal.from_shapes(normal)
    good = choose_normal(normal, false_alarms=false_alarms, defects=defects)
    if isinstance(shapes, Objects):
        description = _calibrated(describe(shapes, normal=good), pixel)
        return judge(description, shapes.columns.get("name"), normal=good)
    shapes = list(shapes)
    peers = learn_peers(shapes) if good is None else None
    description = describe_shapes(shapes, good) if peers is None else describe_among(shapes, peers)
    return _judge_shapes(_calibrated(description, pixel), good)


class OddFiles(NamedTuple):
    """The files that could be read, their oddness, and Maruyama's choices if they were asked for."""

    paths: list[Path]
    oddness: Oddness
    choices: Array | None


def odd_files(
    sources: Sequence[Path],
    output: Path,
    *,
    normal: Path | None = None,
    model: Path | None = None,
    defects: Path | None = None,
    false_alarms: float | str | None = None,
    pixel_size: str | None = None,
    rule: ChoiceRule | None = None,
    protected: Sequence[Path] = (),
    resources: Resources | None = None,
    progress: Progress | None = None,
) -> OddFiles:
    """Judge each file, and write the table with the report beside it. ``protected`` are further inputs."""
    if normal and model:
        raise UsageError("give --normal or --model, not both")
    if output.suffix.lower() == ".html":
        raise UsageError(f"{output}: the output is the table, a CSV file; the report goes beside it")
    # An earlier run's table may lie among the shapes, and is not an outline.
    pixel, paths = _parse_pixel(pixel_size), shape_paths(sources, skip=output)
    marks = {output: b"odd_reason", output.with_suffix(".html"): b"<title>Odd shapes"}
    outputs = output_files(marks, [*paths, *protected, *filter(None, [model])])
    with run_into(outputs, progress, resources) as (runner, out):
        stored = None if model is None else _stored_normal(model)
        good = choose_normal(
            normal, stored, false_alarms=false_alarms, defects=defects, progress=runner.progress
        )
        done, result = _judge_files(paths, good, pixel, runner)
        judged = OddFiles(done, result, None if rule is None else choice_column(done, rule))
        _write(out, output, paths, judged, good, runner.progress)
    return judged


def _parse_pixel(text: str | None) -> Length | None:
    return None if text is None else parse_real_length(text, "the pixel size")


def _stored_normal(path: Path) -> Normal:
    if (normal := load_model(path).normal) is None:
        raise InputError(f"{path}: holds no good examples; add them with `shapesight teach --normal`")
    return normal


def _judge_files(
    paths: Sequence[Path], normal: Normal | None, pixel: Length | None, runner: Runner
) -> tuple[list[Path], Oddness]:
    """Each file has its oddest part's verdict. No picture is kept, so any number fits in memory."""
    peers = read_peers(paths, runner.progress) if normal is None else None
    done = list(runner.map("Inspecting", partial(_read, normal, peers), paths))
    runner.progress.begin("Comparing")
    parts = list[Description]()
    # Outlines alone are small enough to keep, and far quicker to describe together.
    for described, group in groupby((each for _, each in done), lambda each: isinstance(each, Description)):
        alike: list[Any] = list(group)
        parts += alike if described else [describe_shapes(alike, normal)]
    result = _judge_shapes(_calibrated(Description.concat(parts), pixel), normal)
    starts = offsets_of([len(each) if isinstance(each, Description) else 1 for _, each in done])
    return [path for path, _ in done], result.worst_of(starts)


def _read(normal: Normal | None, peers: Normal | None, path: Path) -> Shape | Description:
    picture = open_picture(path)
    if picture is not None and normal is not None and normal.embedded:
        return normal.describe_photo(picture)
    if picture is not None and peers is not None and is_photo(picture):
        return describe_photo_among(picture, peers)
    shape = read_shape(path)
    if normal is not None:
        normal.check(shape)
    return shape if shape.picture is None else describe_shapes([shape], normal)


def _calibrated(description: Description, pixel: Length | None) -> Description:
    return replace(description.scaled(pixel.value, pixel.unit), free_size=False) if pixel else description


def _judge_shapes(description: Description, normal: Normal | None) -> Oddness:
    if normal is None and len(description) < FEWEST:
        raise InputError(
            f"an odd one needs at least {FEWEST} shapes to stand among, and there are {len(description)}; "
            "give more, or known good examples (--normal)"
        )
    return judge(description, normal=normal)


def _write(
    out: Outputs,
    output: Path,
    paths: Sequence[Path],
    judged: OddFiles,
    normal: Normal | None,
    progress: Progress,
) -> None:
    """A file that could not be read has a row too, with its ``error``, so that no part is overlooked."""
    from shapesight.report.oddness import write_oddness_report

    result = judged.oddness
    failures = [Failure(out.shown(each.path), out.scrub(each.message)) for each in progress.failures]
    errors, rows = (
        {each.path: each.message for each in failures},
        {path: at for at, path in enumerate(judged.paths)},
    )
    known = {**result.columns, **result.defect_columns}
    if judged.choices is not None:
        known["choice"] = judged.choices
    order, images = np.array([rows.get(path, -1) for path in paths]), [out.shown(path) for path in paths]
    columns = {"image": np.array(images, object)}
    for name, column in known.items():
        empty = np.full(1, {"f": np.nan, "b": False}.get(column.dtype.kind, ""), column.dtype)
        columns[name] = np.concatenate([column, empty])[order]
    columns["error"] = np.array(
        [errors.get(image, "") if row < 0 else "" for image, row in zip(images, order, strict=True)], object
    )
    write_table(out.path(output), columns)

    write_oddness_report(
        out.path(output.with_suffix(".html")),
        result,
        columns,
        order,
        lambda row: open_picture(judged.paths[row]),
        good=None if normal is None else len(normal),
        notes=progress.notes,
        failures=failures,
    )
