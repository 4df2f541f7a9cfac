"""Columns as a table in a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.types import Array
from shapesight.report.numbers import decimals_of


@dataclass(frozen=True)
class Table:
    """Rows to sort and filter. A cell takes about 7 bytes, so keep to a few hundred thousand.

    Attributes
    ----------
    columns
        The values under each heading. Paths under ``image`` are shown without their common folder.
    keys
        The key of each row, which links it to figures and cards.
    swatches
        A colour to show beside each of these texts, such as names.
    """

    columns: Mapping[str, ArrayLike]
    keys: Sequence[str] | None = None
    swatches: Mapping[str, str] = field(default_factory=dict)

    def filled(self) -> "Table":
        """The table without the columns whose cells would all be empty."""
        return replace(
            self, columns={key: cells for key, cells in self.columns.items() if _is_filled(np.asarray(cells))}
        )

    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(np.asarray(column).tolist() for column in self.columns.values()), strict=True))

    def to_json(self) -> dict[str, Any]:
        """What the table's script reads."""
        return {
            "columns": [_column(heading, np.asarray(values)) for heading, values in self.columns.items()],
            "keys": [] if self.keys is None else list(map(str, self.keys)),
            "swatches": list(self.swatches.items()),
        }


def short_paths(paths: Sequence[str]) -> list[str]:
    """Each path below the folder that holds them all.

    >>> short_paths(["data/a/1.png", "data/b/1.png"])
    ['a/1.png', 'b/1.png']
    """
    parts = {path: PurePath(path).parts for path in set(paths)}
    levels = zip(*(each[:-1] for each in parts.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    short = {path: PurePath(*each[shared:]).as_posix() if each else "" for path, each in parts.items()}
    return [short[path] for path in paths]


def _is_filled(cells: Array) -> bool:
    return bool(np.isfinite(cells).any() if cells.dtype.kind in "fiu" else cells.astype(bool).any())


def _column(heading: str, values: Array) -> dict[str, Any]:
    decimals = 0
    if values.dtype.kind == "f":
        decimals = decimals_of(values)
        cells = (values.astype(float).round(decimals) + 0.0).astype(object)  # Adding 0 turns -0 into 0.
        cells[~np.isfinite(values)] = None
    elif values.dtype.kind == "b":
        cells = np.where(values, "yes", "")
    elif values.dtype.kind in "iu":
        cells = values
    else:
        texts = ["" if value is None else str(value) for value in values]
        cells = np.array(short_paths(texts) if heading == "image" else texts, object)
    numeric = values.dtype.kind in "fiu"
    return {"heading": heading, "numeric": numeric, "decimals": decimals, "cells": cells.tolist()}
