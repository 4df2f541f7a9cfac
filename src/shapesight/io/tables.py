"""Reading users' tables and writing ours."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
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

_SEPARATORS = ",;\t| "
_TITLE_ROWS = 100  # How far down the header is looked for.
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
    """

    path: str
    headings: Mapping[str, str]
    cells: Mapping[str, Sequence[str]]
    rows: Ints
    separator: str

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
            if np.isfinite(values).all() and ("." not in "".join(cells) or self._decimal_mark != ","):
                return values
        except ValueError:
            values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            try:
                values[index] = parse_number(cell, self._decimal_mark)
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

    @cached_property
    def _decimal_mark(self) -> str | None:
        columns = [column for column in self.cells.values() if re.search("[.,]", "".join(column))]
        mark = decimal_mark(chain.from_iterable(zip(*columns, strict=True)))
        if mark is None and self.separator == ";":
            # Semicolons are used where the comma is the decimal mark.
            return "," if any("," in cell for column in columns for cell in column) else None
        return mark


def read_table(
    path: PathLike,
    required: Sequence[str],
    *,
    aliases: Mapping[str, str] | None = None,
    headerless: bool = False,
    only: Collection[str] | None = None,
) -> Table:
    """Read a table of UTF-8 text, as spreadsheets and people save it.

    The header is the first row that has every required column, with commas, semicolons, tabs, bars or
    spaces between them. Rows above it, empty rows, ``#`` comments and repeats of it are left out.

    Parameters
    ----------
    required
        Keys that must be there. Other columns are kept.
    aliases
        Other keys that a column may go by, such as ``{"xmin": "x0"}``.
    headerless
        Also accept a file that is nothing but numbers for the required columns, in their order.
    only
        The keys to keep, if not all. It saves memory on a large table.
    """
    with reading(path, "not a table"), Path(path).open(encoding="utf-8-sig", newline="") as file:
        try:
            separator, first, header = _find_header(
                path, file.read(100_000), required, aliases or {}, headerless
            )
            keys = _keys(header, aliases or {})
            for key in required:
                if keys.count(key) > 1:
                    raise InputError(f"{path}, row {first}: has two columns named {key}")
            file.seek(0)
            records = islice(_numbered(path, file, separator), first, None)
            wanted = [index for index, key in enumerate(keys) if only is None or key in only]
            rows, columns = _read_body(path, records, header, wanted)
        except UnicodeError as error:
            raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    headings, cells = {}, dict[str, Sequence[str]]()
    for index, column in zip(wanted, columns, strict=True):
        key, heading = keys[index], unescape_formula(header[index].strip())
        if key or any(map(str.strip, column)):
            if not key or key in cells:
                key = heading = f"{key or 'column'}_{index + 1}"
            headings[key], cells[key] = heading, column
    return Table(str(path), headings, cells, np.array(rows, np.int64), separator)


def _read_body(
    path: PathLike, records: Iterable[tuple[int, list[str]]], header: list[str], wanted: list[int]
) -> tuple[list[int], list[list[str]]]:
    """The numbers of the rows that hold data, and their cells in the ``wanted`` columns."""
    rows, cells, width = [], list[str](), len(header)
    for number, record in records:
        if len(record) != width or record[0].strip()[:1] in "#" or record == header:
            if _is_filler(record) or record == header:
                continue
            if "".join(record[width:]).strip():
                raise InputError(f"{path}, row {number}: has {len(record)} cells under {width} headings")
            record = (record + [""] * width)[:width]
        rows.append(number)
        # One flat list: a million small ones would keep the garbage collector busy.
        cells += record if len(wanted) == width else [record[index] for index in wanted]
    return rows, [cells[place :: len(wanted)] for place in range(len(wanted))]


def _numbered(path: PathLike, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with its row. A stray quotation mark, which would swallow rows, is an error."""
    number = 0
    try:
        for number, record in enumerate(_records(lines, separator, strict=True), 1):
            yield number, record
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: has a stray quotation mark ({error})") from error


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ").replace("# ", "#") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_filler(record: list[str]) -> bool:
    return not "".join(record).strip() or (record[0].startswith("#") and not "".join(record[1:]).strip())


def _keys(header: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    keys = [re.sub(r"[\s-]+", "_", cell.strip().lstrip("#\ufeff").strip().casefold()) for cell in header]
    return [key if aliases.get(key) in keys else aliases.get(key, key) for key in keys]


def _find_header(
    name: PathLike, text: str, required: Sequence[str], aliases: Mapping[str, str], headerless: bool
) -> tuple[str, int, list[str]]:
    """The separator, the number of rows before the data, and the header's cells."""
    starts = {
        mark: list(islice(_records(io.StringIO(text, newline=""), mark), _TITLE_ROWS)) for mark in _SEPARATORS
    }
    missing, nearest = list(required), None
    for separator, records in starts.items():
        for number, record in enumerate(records, 1):
            lacks = [key for key in required if key not in _keys(record, aliases)]
            if not lacks:
                return separator, number, record
            if len(lacks) < len(missing) and separator != " ":
                missing, nearest = lacks, number
    for separator in ";\t|, " if headerless and nearest is None else "":
        first = next((record for record in starts[separator] if not _is_filler(record)), [])
        if len(first) == len(required) and all(re.fullmatch(r"[-+\d.,eE]+\s*", cell) for cell in first):
            return separator, 0, list(required)
    if not text.strip():
        raise InputError(f"{name}: the file is empty")
    if nearest is None:
        raise InputError(f"{name}: needs a header row with the columns {', '.join(required)}")
    raise InputError(f"{name}, row {nearest}: no column {', '.join(missing)}; needs {', '.join(required)}")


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
        arrays = {name: _as_column(columns.get(name, blank)) for name in self._names}
        step = max(1, _CELLS_AT_ONCE // len(arrays))
        parts = (
            {name: array[at : at + step] for name, array in arrays.items()} for at in range(0, count, step)
        )
        for lines in imap(format_rows, parts):
            self._file.write(lines.data)


def _as_column(values: Any) -> Array:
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
