"""Numbers as spreadsheets in any country write them."""

import re
from collections.abc import Iterable

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_SPACES = re.compile("[ '\u00a0\u2009\u2019\u202f](?=\\d{3}(?!\\d))")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("+"), ord("9") + 1)}
_OPEN = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a thousand, or a little over one?
_WRITTEN_WITH = {
    mark: re.compile(rf"[+-]?(\d{{1,3}}([{other}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}


def _tidy(cell: str) -> str:
    cell = cell if cell.isascii() else cell.translate(_FULL_WIDTH)
    return _SPACES.sub("", cell.strip().removeprefix("'")).replace("\u2212", "-")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark shown by the first cell that can be read in only one way, if there is one."""
    for cell in cells:
        if ("," in cell or "." in cell) and not _OPEN.fullmatch(text := _tidy(cell)):
            marks = [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(text)]
            if len(marks) == 1 and any(map(str.isdigit, text)):
                return marks[0]
    return None


def parse_number(cell: str, mark: str | None) -> float:
    """A cell's value, or NaN if it is empty. The ValueError's message goes on from "<the cell> is".

    >>> parse_number("1.234,5", ","), parse_number("1 234.5", None)
    (1234.5, 1234.5)
    """
    text = _tidy(cell)
    if text.lower() in _MISSING:
        return float("nan")
    if "," in text and _OPEN.fullmatch(text) and mark is None:
        raise ValueError("ambiguous: write it with a decimal point and no thousands separator")
    # A cell that fits only the other mark is still clear.
    for point in ",." if mark == "," else ".,":
        if _WRITTEN_WITH[point].fullmatch(text) and re.match(r"[^eE]*\d", text):
            return float(text.replace("," if point == "." else ".", "").replace(",", "."))
    raise ValueError("not a number")
