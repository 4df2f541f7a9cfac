"""Columns as a table in a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.types import Array


@dataclass(frozen=True)
class Table:
    """Rows to sort and filter. A cell takes about 7 bytes, so keep to a few hundred thousand.

    Attributes
    ----------
    columns
        The values under each heading.
    keys
        The key of each row, which links it to figures and cards.
    swatches
        A colour to show beside each of these texts, such as names.
    """

    columns: Mapping[str, ArrayLike]
    keys: Sequence[str] | None = None
    swatches: Mapping[str, str] = field(default_factory=dict)

    def filled(self) -> "Table":
        """The table without the columns that hold nothing but NaN, empty text, false or a count of zero."""
        columns = {heading: np.asarray(cells) for heading, cells in self.columns.items()}
        marks = {
            key: np.isfinite(cells) if cells.dtype.kind == "f" else cells.astype(bool)
            for key, cells in columns.items()
        }
        return replace(self, columns={key: cells for key, cells in columns.items() if marks[key].any()})

    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(np.asarray(column).tolist() for column in self.columns.values()), strict=True))

    def to_json(self) -> dict[str, Any]:
        """What the table's script reads."""
        return {
            "columns": [_column(heading, np.asarray(values)) for heading, values in self.columns.items()],
            "keys": [] if self.keys is None else list(map(str, self.keys)),
            "swatches": list(self.swatches.items()),
        }


def _column(heading: str, values: Array) -> dict[str, Any]:
    decimals = 0
    if values.dtype.kind == "f":
        finite = np.isfinite(values)
        sizes = np.sort(np.abs(values[finite & (values != 0)]))
        if (sizes % 1).any():  # One count of decimals for a column lines its numbers up.
            decimals = int(np.clip(2 - np.floor(np.log10(sizes[len(sizes) // 2])), 1, 12))
        cells = values.astype(float).round(decimals + 1).astype(object)
        cells[~finite] = None
    elif values.dtype.kind == "b":
        cells = np.where(values, "yes", "")
    elif values.dtype.kind in "iu":
        cells = values
    else:
        cells = np.array(["" if value is None else str(value) for value in values], object)
    numeric = values.dtype.kind in "fiu"
    return {"heading": heading, "numeric": numeric, "decimals": decimals, "cells": cells.tolist()}
