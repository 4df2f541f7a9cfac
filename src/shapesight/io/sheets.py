"""The layout of a table as people save it: its separator, its header, and the rows that hold data."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

from shapesight.core.errors import InputError
from shapesight.io.guards import PathLike

_SEPARATORS = ",;\t| "
_TITLE_ROWS, _TITLE_LETTERS = 100, 100_000  # How far down the header is looked for.
_UNIT = r"px|pix|pixels?|[nuµμmck]?m|microns?|[mn]?s|sec|seconds?|min|h|frames?"
_UNIT_CELL = re.compile(rf"[(\[](.*)[)\]]|({_UNIT})|-?", re.IGNORECASE)
_UNIT_ENDING = re.compile(rf"(.+?)(?:\s*[(\[](.*)[)\]]|[\s_/]+({_UNIT}))", re.IGNORECASE)


class Header(NamedTuple):
    """A table's headings as written and as keys. They end in ``row``: 0 if the file has no header."""

    cells: list[str]
    keys: list[str]
    row: int
    separator: str
    units: dict[str, str]


def find_header(
    path: PathLike,
    file: TextIO,
    choices: Sequence[Sequence[str]],
    aliases: Mapping[str, str],
    headerless: bool,
) -> Header:
    """The first row that has all the keys of one of the choices, with whichever separator gives one."""
    text = file.read(_TITLE_LETTERS)
    starts = {
        mark: list(islice(_records(io.StringIO(text, newline=""), mark), _TITLE_ROWS)) for mark in _SEPARATORS
    }
    known = {*chain(*choices), *aliases, *aliases.values()}
    best, nearest = 0, ""
    for separator, records in starts.items():
        for row, record in enumerate(records, 1):
            keys, units = _keys(record, aliases, known)
            for required in choices:
                lacks = [key for key in required if key not in keys]
                if not lacks:
                    if doubled := [key for key in required if keys.count(key) > 1]:
                        raise InputError(f"{path}, row {row}: has two columns named {doubled[0]}")
                    return _with_subheadings(Header(record, keys, row, separator, units), records, required)
                if len(required) - len(lacks) > best and separator != " ":
                    best, nearest = len(required) - len(lacks), f"row {row}: no column {', '.join(lacks)}"
    required, needs = list(choices[0]), " or ".join(", ".join(keys) for keys in choices[:2])
    if nearest:
        raise InputError(f"{path}, {nearest}; needs {needs}")
    for separator in ";\t|, " if headerless else "":  # A comma comes late, as it may be a decimal mark.
        first: list[str] = next((record for record in starts[separator] if not _is_filler(record)), [])
        if len(first) == len(required) and all(re.fullmatch(r"[-+\d.,eE]+\s*", cell) for cell in first):
            return Header(required, required, 0, separator, {})
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    raise InputError(f"{path}: needs a header row with the columns {needs}")


def _with_subheadings(header: Header, records: Sequence[list[str]], required: Sequence[str]) -> Header:
    """Take in the rows right below the header that hold units or shorter headings, as TrackMate's do."""
    for record in records[header.row :]:
        cells = {key: cell.strip() for key, cell in zip(header.keys, record, strict=False)}
        headings = dict(zip(header.keys, header.cells, strict=True))
        if all(_key(cells.get(key, "")) in _key(headings[key]).split("_") for key in required):
            header = header._replace(row=header.row + 1)
        elif all(_UNIT_CELL.fullmatch(cells.get(key, "")) for key in required) and not any(
            re.fullmatch(r"[-+.,]*\d[-+\d.,]*", cell) for cell in cells.values()
        ):
            stated = {key: _UNIT_CELL.fullmatch(cell) for key, cell in cells.items()}
            units = {key: unit for key, match in stated.items() if match and (unit := match[1] or match[2])}
            header = header._replace(row=header.row + 1, units=header.units | units)
        else:
            break
    return header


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
    return not "".join(record).strip() or (
        record[0].startswith(("#", "```")) and not "".join(record[1:]).strip()
    )


def _key(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lstrip("#\ufeff").strip().casefold())


def _keys(
    cells: Sequence[str], aliases: Mapping[str, str], known: set[str]
) -> tuple[list[str], dict[str, str]]:
    """The key of each heading, and the units that follow ``known`` ones, as in ``x (mm)``."""
    keys, units = list(map(_key, cells)), [""] * len(cells)
    for index, cell in enumerate(cells):
        match = keys[index] not in known and _UNIT_ENDING.fullmatch(cell.strip()[:100])
        if match and _key(match[1]) in known and _key(match[1]) not in keys:
            keys[index], units[index] = _key(match[1]), match[2] or match[3]
    keys = [key if aliases.get(key) in keys else aliases.get(key, key) for key in keys]
    return keys, {key: unit for key, unit in zip(keys, units, strict=True) if unit}
