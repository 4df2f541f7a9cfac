"""Columns as the bytes of CSV rows, and text that a spreadsheet will not run."""

import math
import re
from collections.abc import Mapping

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import offsets_of
from shapesight.core.types import Array, Floats, Ints

_DIGITS = 7  # Significant digits, unless a column's least decimals ask for more.
_DECIMALS = {"lon": 8, "lat": 8}  # A millimetre on the ground.
_LEAST_DECIMALS = 3
_TEXT = -1
_NUMBER_BYTES = 24
_POWERS = 10.0 ** np.arange(20)

_FORMULA = re.compile(r"'*(\s*[=+@-]|[\t\r])(?!(?<=^[+-])[\d.,]+([eE][+-]?\d+)?\Z)")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # Some spreadsheets split at semicolons and tabs too.


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. A signed number is left alone.

    >>> [escape_formula(text) for text in ("=1+1", "'=1+1", "-1.5", "nut")]
    ["'=1+1", "''=1+1", '-1.5', 'nut']
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """The reverse of ``escape_formula``."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def text_cell(value: object) -> bytes:
    """One value as a CSV cell. None and NaN are empty."""
    if value is None or value != value:
        return b""
    text = escape_formula(str(value))
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="backslashreplace")


def format_rows(columns: Mapping[str, Array]) -> Array:
    """The CSV lines, as an array of bytes, for one or more columns of equal length."""
    values = np.empty((len(columns), len(next(iter(columns.values())))))
    decimals = np.full(len(columns), _TEXT)
    texts: list[bytes] = []
    for index, (name, column) in enumerate(columns.items()):
        kind = column.dtype.kind
        if kind == "f" or (kind in "iu" and np.abs(column).max(initial=0) < 10**15):
            values[index], decimals[index] = column, _DECIMALS.get(name, _LEAST_DECIMALS)
        else:  # Each distinct value is formatted once; the column holds its place among them.
            cells = column.tolist()
            places = {cell: place for place, cell in enumerate(dict.fromkeys(cells), len(texts))}
            values[index] = np.fromiter(map(places.__getitem__, cells), float, len(cells))
            texts += map(text_cell, places)
    sizes = np.array([len(text) for text in texts], np.int64)
    room = values.size * _NUMBER_BYTES + sizes[values[decimals == _TEXT].astype(np.int64)].sum()
    lines = np.empty(room, np.uint8)
    pool = np.frombuffer(b"".join(texts), np.uint8)
    return lines[: _write_rows(values, decimals, pool, offsets_of(sizes), lines)]


@kernel
def _write_rows(values: Floats, decimals: Ints, pool: Ints, offsets: Ints, lines: Ints) -> int:
    at = np.int64(0)
    for row in range(values.shape[1]):
        for column in range(len(values)):
            value = values[column, row]
            if decimals[column] == _TEXT:
                for source in range(offsets[int(value)], offsets[int(value) + 1]):
                    lines[at] = pool[source]
                    at += 1
            elif value == value:
                at = _write_number(value, decimals[column], lines, at)
            lines[at] = 44  # ,
            at += 1
        lines[at - 1] = 10  # A new line takes the last comma's place.
    return int(at)


@kernel
def _write_number(value: float, least: int, lines: Ints, at: np.int64) -> np.int64:
    if value < 0:
        lines[at], value = 45, -value  # -
        at += 1
    if value == math.inf:
        lines[at], lines[at + 1], lines[at + 2] = 105, 110, 102  # inf
        return at + 3
    exponent = 0
    if value < 1e-300:
        value = 0.0
    elif value < 1e-4 or value >= 1e15:
        exponent = math.floor(math.log10(value))
        value /= math.pow(10.0, float(exponent))
    places = least
    while value > 0 and value * _POWERS[places] < _POWERS[_DIGITS - 1]:
        places += 1
    while value * _POWERS[places] >= 1e15 and places > 0:
        places -= 1
    at = _write_digits(np.uint64(value * _POWERS[places] + 0.5), places, lines, at)
    if exponent:
        lines[at], lines[at + 1] = 101, 45 if exponent < 0 else 43  # e- or e+
        at = _write_digits(np.uint64(abs(exponent)), places * 0, lines, at + 2)
    return at


@kernel
def _write_digits(number: np.uint64, places: int, lines: Ints, at: np.int64) -> np.int64:
    """Write ``number / 10 ** places`` with no trailing zeros."""
    ten = np.uint64(10)
    while places > 0 and number % ten == 0:
        number //= ten
        places -= 1
    count = places + 1
    while number >= _POWERS[count]:
        count += 1
    end = cursor = at + count + (1 if places else 0)
    for digit in range(count):
        if places and digit == places:
            cursor -= 1
            lines[cursor] = 46  # .
        cursor -= 1
        lines[cursor] = np.uint64(48) + number % ten
        number //= ten
    return end
