"""Numbers as a reader wants them."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_SIZES = (
    *("length", "width", "diameter", "perimeter", "feret_max", "feret_min", "axis_major", "axis_minor"),
    *("area", "area_convex"),
)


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


def decimals_of(values: ArrayLike) -> int:
    """The places to which a column is rounded wherever a page shows it: three digits of its median.

    >>> decimals_of([23.149, 8.0, 170.2]), decimals_of([0.0412]), decimals_of([3.0, 4.0])
    (1, 4, 0)
    """
    numbers = np.asarray(values, float)
    sizes = np.sort(np.abs(numbers[np.isfinite(numbers) & (numbers != 0)]))
    return int(np.clip(2 - np.floor(np.log10(sizes[len(sizes) // 2])), 1, 12)) if (sizes % 1).any() else 0


def fixed(value: float, decimals: int) -> str:
    """A number as a table shows it. NaN is empty.

    >>> fixed(23.149, 1), fixed(12345.0, 0)
    ('23.1', '12,345')
    """
    shift = 10.0**decimals  # This rounds halves as NumPy does, which rounds the table's cells.
    return f"{round(value * shift) / shift:,.{decimals}f}" if math.isfinite(value) else ""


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
    if unit and column in _SIZES:
        return f"{column} ({unit}{'²' * column.startswith('area')})"
    return column
