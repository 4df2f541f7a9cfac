"""Finding complexes among a picture's objects."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.runs import areas
from shapesight.core.types import Array
from shapesight.core.units import PIXELS
from shapesight.io.guards import PathLike
from shapesight.io.pictures import PICTURE_SUFFIXES, as_picture
from shapesight.io.tables import read_table
from shapesight.model.file import Model
from shapesight.name.library import UNKNOWN
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scenes import scene_objects
from shapesight.relations.complexes import Complexes
from shapesight.relations.parts import Parts
from shapesight.relations.rules import Description, example_layout, read_rules

_TABLE_SUFFIXES = {".csv", ".tsv"}


@dataclass(frozen=True)
class Rules:
    """The complexes to look for, and the files that they were read from."""

    descriptions: list[Description]
    files: list[Path]


def read_complexes(path: PathLike, job: Job | None = None) -> Rules:
    """Read a TOML file of rules and layouts, or one example: a table of ``name, x, y``, or a picture.

    ``job`` is the scan that they are for. An example picture is scanned in the same way, and a part's
    name must be one that the scan can give.
    """
    files = [Path(path)]

    def read_example(example: Path) -> Parts:
        files.append(example)
        if example.suffix.lower() in _TABLE_SUFFIXES:
            return _table_parts(example)
        scan = replace(job or Job(), mask=None, edits=None, pairs={})
        return _parts(scene_objects(scan, as_picture(example, labels=scan.finding.labels)), None, None)

    names = None if job is None else _known_names(job.model)
    try:
        if files[0].suffix.lower() in _TABLE_SUFFIXES | PICTURE_SUFFIXES:
            return Rules([example_layout(files[0], read_example(files[0]), names)], files)
        return Rules(read_rules(files[0], read_example, names), files)
    except InputError as error:  # Nothing can be scanned as asked, so this is no failure of one input.
        raise UsageError(str(error)) from error


def find_complexes(
    objects: Objects | Mapping[str, Any],
    rules: PathLike | Rules | Objects,
    *,
    ribbons: Objects | None = None,
    scale: float | None = None,
) -> Complexes:
    """Find groups of objects that meet rules, or that are laid out like an example.

    Parameters
    ----------
    objects
        One picture's objects from ``scan``, or any table with ``x``, ``y`` and ``name``.
    rules
        A rules file, an example's table or picture, or the example's own ``Objects``.
    ribbons
        The picture's named ribbons, which can be parts too.
    scale
        The side of a pixel, for a plain table whose ``unit`` is not pixels.

    Returns
    -------
    Complexes
        With the columns of ``complexes.csv``.
    """
    if isinstance(rules, Objects):
        rules = Rules([example_layout(Path("example"), _parts(rules, None, None))], [])
    elif isinstance(rules, str | os.PathLike):
        rules = read_complexes(rules)
    columns = _columns(objects)
    places = set(zip(columns.get("image", []), columns.get("page", repeat(0)), strict=False))
    if len(places) > 1:
        raise InputError(f"the objects come from {len(places)} pictures; find complexes in one at a time")
    image, page = places.pop() if places else ("", 0)
    parts = _parts(objects, ribbons, scale)
    groups = [group for description in rules.descriptions for group in description.find(parts)]
    return Complexes.from_groups(groups, parts, image, int(page))


def _columns(objects: Objects | Mapping[str, Any]) -> dict[str, Array]:
    table = objects.columns if isinstance(objects, Objects) else objects
    columns = {name: np.asarray(table[name]) for name in table}
    if not all(axis in columns and np.isfinite(columns[axis]).all() for axis in "xy"):
        raise InputError("the objects need the columns x and y, with a finite number in every row")
    return columns


def _parts(objects: Objects | Mapping[str, Any], ribbons: Objects | None, scale: float | None) -> Parts:
    columns = _columns(objects)
    if scale is None and any(unit != PIXELS for unit in columns.get("unit", [])[:1]):
        if not isinstance(objects, Objects):
            raise UsageError(f"the table is in {columns['unit'][0]}, so give the side of a pixel as scale")
        pixels = objects.outlines.ring_areas() if objects.subpixel else areas(objects.runs)
        scale = np.sqrt(columns["area"].sum() / pixels.sum())
    return Parts.from_columns(columns, ribbons, scale or 1.0)


def _table_parts(path: Path) -> Parts:
    table = read_table(path, ["x", "y"], aliases={"class": "name"})
    for key in ("image", "page"):
        if key in table and len(set(table.text(key))) > 1:
            raise InputError(f"{path}: lists the objects of several pictures; an example is one layout")
    columns = {axis: table.numbers(axis) for axis in "xy"}
    if "name" in table:
        columns["name"] = table.text("name")
    # A calibrated objects.csv has its lengths in one unit and its places in another.
    if "length" in table and ("unit" not in table or set(table.text("unit")) <= {PIXELS}):
        columns["length"] = table.numbers("length", allow_empty=True)
    return Parts.from_columns(columns, None, 1.0)


def _known_names(model: Model) -> list[str]:
    names = {*model.names, *([model.ribbons.name] if model.ribbons else [])}
    return sorted(names | {UNKNOWN} if model.library is not None else names)
