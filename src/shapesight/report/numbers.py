"""Numbers as a reader wants them."""

import math
from typing import Any

import numpy as np


def format_number(value: Any, digits: int = 4) -> str:
    """So many significant digits, and all of the whole part. Text stays as it is; NaN is empty.

    >>> [format_number(value) for value in (12345.6, 0.0123456, 7, 2.0, float("nan"), True, "bolt")]
    ['12,346', '0.01235', '7', '2', '', 'yes', 'bolt']
    """
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if not isinstance(value, int | float | np.number):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun.

    >>> counted(1, "object"), counted(1200, "object"), counted(2, "complex", "complexes")
    ('1 object', '1,200 objects', '2 complexes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def heading_of(column: str, unit: str) -> str:
    """A column's name, with its unit if it is a size.

    >>> heading_of("area", "mm"), heading_of("length", "px"), heading_of("solidity", "mm")
    ('area (mm²)', 'length (px)', 'solidity')
    """
    if unit and column in ("length", "width", "perimeter", "area"):
        return f"{column} ({unit}{'²' * (column == 'area')})"
    return column
