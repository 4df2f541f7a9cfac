"""Tables as the sheets of one Excel workbook, written row by row in constant memory."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from shapesight.io.atomic import atomic_path
from shapesight.io.guards import PathLike
from shapesight.io.tables import as_column

_SHEET_ROWS = 1_048_576 - 1  # All that Excel holds, less the header.
_EXACT = 10**15  # Excel rounds a whole number with more digits.
_WIDEST = 40


@dataclass
class _Table:
    """A table's headings, its sheets so far, and the number of rows on the last."""

    headings: list[str] = field(default_factory=list)
    sheets: list[Any] = field(default_factory=list)
    rows: int = 0


class Workbook:
    """Adds blocks of rows to named tables. Make one with ``workbook_writer``."""

    def __init__(self, book: Any) -> None:
        self._book, self._bold = book, book.add_format({"bold": True})
        self._tables: dict[str, _Table] = defaultdict(_Table)

    def write(self, name: str, columns: Mapping[str, Any]) -> None:
        """Add rows as ``TableWriter.write`` does. A full sheet is followed by ``name 2``, and so on."""
        table, cells = self._tables[name], {key: as_column(each).tolist() for key, each in columns.items()}
        if not table.sheets:
            table.headings = list(cells)
            self._add_sheet(name, table, cells)
        places = [table.headings.index(key) for key in cells]
        for values in zip(*cells.values(), strict=True):
            if table.rows == _SHEET_ROWS:
                self._add_sheet(name, table, cells)
            table.rows += 1
            _write_row(table.sheets[-1], table.rows, places, values)

    def _add_sheet(self, name: str, table: _Table, cells: Mapping[str, list[Any]]) -> None:
        sheet = self._book.add_worksheet(f"{name} {len(table.sheets) + 1}" if table.sheets else name)
        for place, heading in enumerate(table.headings):
            texts = [heading, *(cell for cell in cells.get(heading, [])[:100] if isinstance(cell, str))]
            sheet.set_column(place, place, min(max(8, *map(len, texts)) + 3, _WIDEST))
            sheet.write_string(0, place, heading, self._bold)
        sheet.freeze_panes(1, 0)
        table.sheets.append(sheet)
        table.rows = 0

    def _finish(self, first: Sequence[str]) -> None:
        names = [name for name in dict.fromkeys([*first, *self._tables]) if name in self._tables]
        for table in self._tables.values():
            for sheet in table.sheets if table.headings else ():
                rows = table.rows if sheet is table.sheets[-1] else _SHEET_ROWS
                sheet.autofilter(0, 0, rows, len(table.headings) - 1)
        sheets = self._book.worksheets()
        sheets[:] = [sheet for name in names for sheet in self._tables[name].sheets]
        for index, sheet in enumerate(sheets):
            sheet.index = index


def _write_row(sheet: Any, row: int, places: Sequence[int], values: Sequence[Any]) -> None:
    """Each cell is given its type, so that no text becomes a formula, a number, a date or a link."""
    for place, value in zip(places, values, strict=True):
        if isinstance(value, bool):
            sheet.write_boolean(row, place, value)
        elif (isinstance(value, float) and math.isfinite(value)) or (
            isinstance(value, int) and abs(value) < _EXACT
        ):
            sheet.write_number(row, place, value)
        elif value is not None and value == value and value != "":
            text = str(value).encode(errors="backslashreplace").decode()
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy it in as markup.
                sheet.write_rich_string(row, place, text[0], text[1], text[2:])
            else:
                sheet.write_string(row, place, text)


@contextmanager
def workbook_writer(path: PathLike, first: Sequence[str] = ()) -> Iterator[Workbook]:
    """Write a workbook. It appears, whole, when the block ends well, with the tables ``first`` in front."""
    with (
        atomic_path(path) as draft,
        tempfile.TemporaryDirectory(prefix=".sheets-", dir=Path(path).parent) as scratch,
    ):
        book = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        try:
            yield (workbook := Workbook(book))
            workbook._finish(first)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()
