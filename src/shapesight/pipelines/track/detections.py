"""What is to be tracked, block by block, and how the rows of a table of points become that."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Array, Floats
from shapesight.io.tables import Table
from shapesight.tracking.motion import FRAME
from shapesight.tracking.sweep import Detections

POINT_COLUMNS = "x", "y", "frame"

_DEPTHS = "z", "position_z", "slice"  # A slice is the frame, unless there is a frame too.
_TIMES = "time", "position_t", "t"
ALIASES = {
    **{key: key for key in (*_DEPTHS, *_TIMES)},  # So that a unit in their headings is known for one.
    **{"t": "frame", "slice": "frame", "position_x": "x", "position_y": "y"},
}

_FEATURES = "area", "eccentricity", "solidity", "intensity_mean"
_FARTHEST = 1e15


class DetectionBlock(NamedTuple):
    """Rows of the output as they came, and what the linker needs of them. No track joins two ``series``."""

    columns: dict[str, Array]
    detections: Detections
    series: int = 0


def table_block(table: Table) -> DetectionBlock:
    """A file's rows. Their cells pass through as text, apart from the three that are needed."""
    numbers = {"x": table.numbers("x"), "y": table.numbers("y"), "frame": table.integers("frame")}
    if (depth := next(filter(table.__contains__, _DEPTHS), None)) and np.isfinite(
        _optional(table, depth)
    ).any():
        numbers["z"] = table.numbers(depth)
    numbers |= {key: _optional(table, key) for key in _FEATURES if key in table}
    columns = {}
    for key, heading in table.headings.items():
        if key in POINT_COLUMNS:
            columns[key] = numbers[key]
        else:
            columns[heading] = table.text(key)
    return DetectionBlock(columns, as_detections(numbers, table.path))


def table_times(table: Table) -> tuple[Floats, str]:
    """The time of each row and its unit, if the table states both; else NaN and no unit."""
    key = next((key for key in _TIMES if key in table and key in table.units), None)
    return (np.full(len(table), np.nan), "") if key is None else (_optional(table, key), table.units[key])


def _optional(table: Table, key: str) -> Floats:
    with suppress(InputError):  # A column that only shares the name is no reason to stop.
        return table.numbers(key, allow_empty=True)
    return np.full(len(table), np.nan)


def as_detections(table: Mapping[str, Any], label: str) -> Detections:
    """From a dict or a DataFrame with ``frame``, ``x``, ``y``, and any ``z``, sizes and shapes."""
    if missing := [name for name in POINT_COLUMNS if name not in table]:
        raise InputError(f"{label}: no column {', '.join(missing)}; needs frame, x, y")
    try:
        x, y, frame = (np.asarray(table[name], np.float64) for name in POINT_COLUMNS)
        z = np.asarray(table.get("z", ()), np.float64)
        points = np.column_stack([x, y, np.zeros_like(x) if np.isnan(z).all() else z, frame])
        measures = [
            _feature(name, np.asarray(table[name], np.float64)) for name in _FEATURES if name in table
        ]
        features = np.column_stack([points[:, :0], *measures])
    except (TypeError, ValueError) as error:
        raise InputError(f"{label}: needs columns of numbers, all of one length") from error
    for row in np.flatnonzero(~(np.abs(points) < _FARTHEST).all(axis=1) | (frame != np.floor(frame))):
        place = ", ".join(f"{value:g}" for value in points[row, : 3 if points[row, 2] else 2])
        raise InputError(
            f"{label}: needs a whole frame number and a place, each below {_FARTHEST:g}; "
            f"got frame {points[row, FRAME]:g} at {place}"
        )
    return Detections(points, np.ascontiguousarray(features))


def _feature(name: str, values: Floats) -> Floats:
    values = np.where(np.isfinite(values), values, np.nan)
    return np.log(np.where(values > 0, values, np.nan)) if name == "area" else values
