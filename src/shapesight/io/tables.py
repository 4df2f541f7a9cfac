"""Reading users' tables and writing ours."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats, Ints
from shapesight.io.atomic import atomic_path
from shapesight.io.cells import format_rows, text_cell, unescape_formula
from shapesight.io.guards import PathLike, reading
from shapesight.io.numerals import decimal_mark, parse_number
from shapesight.io.sheets import Header, data_rows, find_header

_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Table:
    """A user's table. Columns are asked for by key: the heading in lower case, with ``_`` for spaces.

    Attributes
    ----------
    headings
        Each key's heading as the user wrote it, in the file's order.
    rows
        The number that a spreadsheet shows beside each row.
    decimal_mark
        The point or the comma, if the table shows which it uses.
    units
        The unit of each column that states one, in its heading or in a row below it.
    """

    path: str
    headings: Mapping[str, str]
    cells: Mapping[str, Sequence[str]]
    rows: Ints
    decimal_mark: str | None
    units: Mapping[str, str]

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, key: str) -> bool:
        return key in self.cells

    def error(self, index: int, problem: str) -> InputError:
        """An error about row ``index``, counted from 0, to be raised."""
        return InputError(f"{self.path}, row {self.rows[index]}: {problem}")

    def text(self, key: str) -> Array:
        """A column as an array of ``str``, trimmed, with our own escape of formulas undone."""
        return np.array([unescape_formula(cell.strip()) for cell in self.cells[key]], object)

    def numbers(self, key: str, *, allow_empty: bool = False) -> Floats:
        """A column as float64. An empty cell is an error, or with ``allow_empty`` NaN."""
        cells = self.cells[key]
        try:
            values = np.fromiter(map(float, cells), float, len(cells))
            if np.isfinite(values).all() and (self.decimal_mark != "," or "." not in "".join(cells)):
                return values
        except ValueError:
            values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            try:
                values[index] = parse_number(cell, self.decimal_mark)
            except ValueError as error:
                raise self.error(index, f"{self.headings[key]} {cell.strip()!r} is {error}") from None
        wrong = np.flatnonzero(np.isinf(values) if allow_empty else ~np.isfinite(values))
        if len(wrong):
            raise self.error(wrong[0], f"{self.headings[key]} needs a number, got {cells[wrong[0]]!r}")
        return values

    def integers(self, key: str) -> Ints:
        """A column of whole numbers."""
        values = self.numbers(key)
        wrong = np.flatnonzero((values % 1 != 0) | (np.abs(values) > 2**53))
        if len(wrong):
            cell = self.cells[key][wrong[0]]
            raise self.error(wrong[0], f"{self.headings[key]} needs a whole number, got {cell!r}")
        return values.astype(np.int64)


def read_table(
    path: PathLike,
    required: Sequence[str],
    *,
    aliases: Mapping[str, str] | None = None,
    alternatives: Sequence[Sequence[str]] = (),
    headerless: bool = False,
) -> Table:
    """Read a table of UTF-8 text, as spreadsheets and people save it.

    The header is the first row that has every required column, with commas, semicolons, tabs, bars or
    spaces between them. Rows above it, rows of units or further headings right below it, empty rows,
    ``#`` comments and repeats of it are left out.

    Parameters
    ----------
    required
        Keys that must be there. Other columns are kept.
    aliases
        Other keys that a column may go by, such as ``{"xmin": "x0"}``.
    alternatives
        Other sets of keys that will do in place of ``required``.
    headerless
        Also accept a file that is nothing but numbers for the required columns, in their order.
    """
    (table,) = read_table_blocks(
        path, required, aliases=aliases, alternatives=alternatives, headerless=headerless, rows=None
    )
    return table


def read_table_blocks(
    path: PathLike,
    required: Sequence[str],
    *,
    aliases: Mapping[str, str] | None = None,
    alternatives: Sequence[Sequence[str]] = (),
    headerless: bool = False,
    rows: int | None = 100_000,
) -> Iterator[Table]:
    """Like ``read_table``, so many ``rows`` at a time. All blocks, at least one, share headings."""
    with reading(path, "not a table"), Path(path).open(encoding="utf-8-sig", newline="") as file:
        try:
            header = find_header(path, file, [required, *alternatives], aliases or {}, headerless)
            yield from _blocks(str(path), header, data_rows(path, file, header), rows)
        except UnicodeError as error:
            raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error


def _blocks(
    path: str, header: Header, records: Iterator[tuple[int, list[str]]], size: int | None
) -> Iterator[Table]:
    table, width = None, len(header.keys)
    while table is None or len(table) == size:
        rows, cells = [], list[str]()  # One flat list: a million small ones would keep the collector busy.
        for row, record in islice(records, size):
            rows.append(row)
            cells += record
        if table is not None and not rows:
            return
        is_whole = table is None and len(rows) != size
        headings, columns = {}, dict[str, Sequence[str]]()
        for index, (key, heading) in enumerate(zip(header.keys, header.cells, strict=True)):
            column = cells[index::width]
            if key or not is_whole or any(map(str.strip, column)):  # A spreadsheet may add blank columns.
                if not key or key in columns:
                    key = heading = f"{key or 'column'}_{index + 1}"
                headings[key], columns[key] = unescape_formula(heading.strip()), column
        mark = None if table is None else table.decimal_mark
        mark = mark or _decimal_mark(columns, header)
        table = Table(path, headings, columns, np.array(rows, np.int64), mark, header.units)
        yield table


def _decimal_mark(cells: Mapping[str, Sequence[str]], header: Header) -> str | None:
    marked = [column for column in cells.values() if "." in (text := "".join(column)) or "," in text]
    mark = decimal_mark(chain.from_iterable(zip(*marked, strict=True)))
    if mark is None and header.separator == ";" and any("," in "".join(column) for column in marked):
        return ","  # Semicolons are used where the comma is the decimal mark.
    return mark


class TableWriter:
    """Adds blocks of rows to a CSV file. Make one with ``table_writer``."""

    def __init__(self, file: BinaryIO, names: Sequence[str] | None) -> None:
        self._file = file
        self._names: list[str] = []
        if names is not None:
            self._start(names)

    def _start(self, names: Sequence[str]) -> None:
        self._names = list(names)
        self._file.write(b",".join(map(text_cell, names)) + b"\n")

    def write(self, columns: Mapping[str, Any]) -> None:
        """Add a row for each entry of these arrays or lists. A column that is left out is empty."""
        if not self._names:
            self._start(list(columns))
        counts = {len(column) for column in columns.values()}
        if len(counts) != 1 or not set(columns) <= set(self._names):
            raise ValueError(f"columns must be of one length and among {self._names}, got {list(columns)}")
        count = counts.pop()
        blank = np.full(count, np.nan)
        arrays = {name: as_column(columns.get(name, blank)) for name in self._names}
        step = max(1, _CELLS_AT_ONCE // len(arrays))
        parts = (
            {name: array[at : at + step] for name, array in arrays.items()} for at in range(0, count, step)
        )
        for lines in imap(format_rows, parts):
            self._file.write(lines.data)


def as_column(values: Any) -> Array:
    """An array or a list as an array in which numbers are numbers and text is text."""
    array = np.asarray(values)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        return np.array(values, object)  # A NaN among text must not become "nan".
    if array.dtype == object and isinstance(next((v for v in array if v is not None), None), float):
        is_number = all(value is None or isinstance(value, float) for value in array)
        return array.astype(float) if is_number else array
    return array


@contextmanager
def table_writer(path: PathLike, names: Sequence[str] | None = None) -> Iterator[TableWriter]:
    """Write a CSV file block by block. It appears, whole, when the ``with`` block ends well.

    The header is ``names``, or else the first block's. Numbers keep seven significant digits and at
    least three decimals. NaN and None are empty. Text that would run as a formula gets an apostrophe.
    """
    with atomic_path(path) as draft, draft.open("wb") as file:
        yield TableWriter(file, names)


def write_table(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write a dict of arrays or lists as a CSV file, in the way of ``table_writer``."""
    with table_writer(path) as writer:
        writer.write(columns)
