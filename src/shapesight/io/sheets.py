"""The layout of a table as people save it: its separator, its header, and the rows that hold data."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TextIO

from shapesight.core.errors import InputError
from shapesight.io.guards import PathLike

_SEPARATORS = ",;\t| "
_TITLE_ROWS, _TITLE_LETTERS = 100, 100_000  # How far down the header is looked for.


class Header(NamedTuple):
    """A table's headings as written and as keys, in ``row``: 0 if the file has no header."""

    cells: list[str]
    keys: list[str]
    row: int
    separator: str


def find_header(
    path: PathLike, file: TextIO, required: Sequence[str], aliases: Mapping[str, str], headerless: bool
) -> Header:
    """The first row that has all the required keys, with whichever separator gives one."""
    text = file.read(_TITLE_LETTERS)
    starts = {
        mark: list(islice(_records(io.StringIO(text, newline=""), mark), _TITLE_ROWS)) for mark in _SEPARATORS
    }
    missing, nearest = list(required), None
    for separator, records in starts.items():
        for row, record in enumerate(records, 1):
            keys = _keys(record, aliases)
            lacks = [key for key in required if key not in keys]
            if not lacks:
                if doubled := [key for key in required if keys.count(key) > 1]:
                    raise InputError(f"{path}, row {row}: has two columns named {doubled[0]}")
                return Header(record, keys, row, separator)
            if len(lacks) < len(missing) and separator != " ":
                missing, nearest = lacks, row
    if nearest is not None:
        raise InputError(
            f"{path}, row {nearest}: no column {', '.join(missing)}; needs {', '.join(required)}"
        )
    for separator in ";\t|, " if headerless else "":  # A comma comes late, as it may be a decimal mark.
        first: list[str] = next((record for record in starts[separator] if not _is_filler(record)), [])
        if len(first) == len(required) and all(re.fullmatch(r"[-+\d.,eE]+\s*", cell) for cell in first):
            return Header(list(required), list(required), 0, separator)
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    raise InputError(f"{path}: needs a header row with the columns {', '.join(required)}")


def data_rows(path: PathLike, file: TextIO, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The number of each row that holds data, and a cell for each heading."""
    file.seek(0)
    row, width = header.row, len(header.cells)
    records = _records(file, header.separator, strict=True)
    try:
        for row, record in enumerate(islice(records, header.row, None), header.row + 1):
            if len(record) != width or record[0].strip()[:1] in "#" or record == header.cells:
                if _is_filler(record) or record == header.cells:
                    continue
                if "".join(record[width:]).strip():
                    raise InputError(f"{path}, row {row}: has {len(record)} cells under {width} headings")
                record = (record + [""] * width)[:width]
            yield row, record
    except csv.Error as error:  # Read leniently, it would swallow the rows that follow.
        row = min(row + 1, records.line_num)
        raise InputError(f"{path}, row {row}: has a stray quotation mark ({error})") from error


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.strip().replace("\t", " ").replace("# ", "#") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_filler(record: list[str]) -> bool:
    return not "".join(record).strip() or (record[0].startswith("#") and not "".join(record[1:]).strip())


def _keys(cells: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    keys = [re.sub(r"[\s-]+", "_", cell.strip().lstrip("#\ufeff").strip().casefold()) for cell in cells]
    return [key if aliases.get(key) in keys else aliases.get(key, key) for key in keys]
