"""A spec: the tolerances that objects and pictures must meet."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from shapesight.core.errors import InputError, UsageError
from shapesight.geometry.columns import COLUMNS, LENGTH_POWERS
from shapesight.io.guards import PathLike, reading
from shapesight.summary.limits import Limits, parse_limits

ALL, COUNT, UNKNOWN = "all", "count", "unknown"
YES_OR_NO = "odd", "mirrored", UNKNOWN, "border"
"""The keys that take true or false."""

MAX_BYTES = 1_000_000

_POWERS = {**LENGTH_POWERS, "neighbour_distance": 1, "defect_area": 2}
_COMMON = (
    *(COUNT, *YES_OR_NO, *COLUMNS, "x", "y", "x0", "y0", "x1", "y1", "score", "distance", "oddness", "spots"),
    *("neighbour_distance", "contacts", "contact_share", "intensity_mean", "red", "green", "blue"),
)
_NEARLY = 0.8


class Tolerance(NamedTuple):
    """The limits on one column of the objects of one name, or on their count."""

    name: str
    column: str
    limits: Limits


@dataclass(frozen=True)
class Spec:
    """The tolerances, and the name of their file for errors."""

    label: str
    tolerances: tuple[Tolerance, ...]

    def column(self, tolerance: Tolerance, columns: Collection[str]) -> str:
        """The column that a tolerance means, whatever its letter case. Raises UsageError if there is none."""
        found = _same(tolerance.column, columns)
        if found is None:
            hint = _hint(tolerance.column, columns) or f"; there are: {', '.join(columns)}"
            raise UsageError(
                f"{self.label}, [{tolerance.name}]: the scan has no column {tolerance.column!r}{hint}"
            )
        return found


def read_spec(source: PathLike | Mapping[str, Any], names: Collection[str] | None = None) -> Spec:
    """Read a TOML file, or the dict that it would give. Raises UsageError for anything that is not clear.

    If ``names`` are given, each table must be for one of them, for ``unknown`` or for ``all``.
    """
    label, tables = ("the spec", source) if isinstance(source, Mapping) else (str(source), _load(source))
    tolerances = []
    for title, table in tables.items():
        if not isinstance(table, Mapping):
            raise UsageError(f"{label}: {title} must stand under a name in brackets, such as [{ALL}]")
        name = _name(str(title), names, label)
        tolerances += [
            _tolerance(name, str(key), value, f"{label}, [{title}]") for key, value in table.items()
        ]
    if not tolerances:
        raise UsageError(
            f'{label}: holds no tolerance; write [{ALL}] and under it, say, length = "45 +- 0.3"'
        )
    return Spec(label, tuple(tolerances))


def _load(path: PathLike) -> dict[str, Any]:
    try:
        with reading(path, "not a TOML file"):
            if Path(path).stat().st_size > MAX_BYTES:
                raise ValueError(f"the limit is {MAX_BYTES:,} bytes")
            return tomllib.loads(Path(path).read_text("utf-8-sig"))
    except InputError as error:
        is_syntax = isinstance(error.__cause__, tomllib.TOMLDecodeError)
        hint = '; a tolerance stands in straight quotes, as in length = "45 +- 0.3"' * is_syntax
        raise UsageError(f"{error}{hint}") from error


def _name(title: str, names: Collection[str] | None, label: str) -> str:
    if title.strip().casefold() == ALL:
        return ALL
    if names is None:
        return title
    if not len(names):
        raise UsageError(f"{label}: [{title}] needs examples or a model that names objects; or write [{ALL}]")
    name = _same(title, [*names, UNKNOWN])
    if name is None:
        hint = _hint(title, names) or f"; there are: {', '.join(sorted(set(names)))}"
        raise UsageError(f"{label}: no object can be named {title!r}{hint}")
    return name


def _tolerance(name: str, key: str, value: Any, where: str) -> Tolerance:
    column = _same(key, _COMMON) or key
    # Channels add columns that only the pictures can tell, but their names all have an underscore.
    if column not in _COMMON and "_" not in column and (hint := _hint(column, _COMMON)):
        raise UsageError(f"{where}: there is no column {key!r}{hint}")
    if column in YES_OR_NO:
        if value not in (True, False):
            raise UsageError(f"{where}: {key} must be true or false, without quotes; got {value!r}")
        return Tolerance(name, column, Limits(float(value), float(value)))
    return Tolerance(name, column, parse_limits(value, _POWERS.get(column, 0), f"{where}: {key}"))


def _same(word: str, choices: Collection[str]) -> str | None:
    if word in choices:
        return word
    alike = {choice for choice in choices if choice.casefold() == word.strip().casefold()}
    return alike.pop() if len(alike) == 1 else None


def _hint(word: str, choices: Collection[str]) -> str:
    near = difflib.get_close_matches(word, choices, 1, _NEARLY)
    return f"; did you mean {near[0]!r}?" if near else ""
