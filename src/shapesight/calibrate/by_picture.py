"""A user's table that gives one value for each picture, such as its group."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from shapesight.core.errors import InputError, UsageError
from shapesight.io.annotations.pairing import Catalogue
from shapesight.io.guards import PathLike
from shapesight.io.tables import Table, read_table

_IMAGE_ALIASES = dict.fromkeys(("picture", "photo", "file", "filename", "file_name", "path"), "image")

Value = TypeVar("Value")


@dataclass(frozen=True)
class PictureValues(Generic[Value]):
    """Each row's picture as the user wrote it, its value, and the row's number in a spreadsheet."""

    path: str
    rows: tuple[tuple[str, Value, int], ...]

    def match(self, pictures: Iterable[Path]) -> dict[Path, Value]:
        """The value of each picture that a row names. Rows about other pictures are passed over.

        Raises UsageError if a row could mean several pictures, or two rows disagree about one.
        """
        mentions = [(f"{self.path}, row {row}", [name]) for name, _, row in self.rows]
        try:
            meant = Catalogue(pictures).resolve(mentions)
        except InputError as error:
            raise UsageError(str(error)) from error
        found: dict[Path, tuple[Value, int]] = {}
        for picture, (_, value, row) in zip(meant, self.rows, strict=True):
            if picture is not None and found.setdefault(picture, (value, row))[0] != value:
                raise UsageError(f"{self.path}: rows {found[picture][1]} and {row} disagree about {picture}")
        return {picture: value for picture, (value, _) in found.items()}


def read_picture_values(
    path: PathLike, key: str, aliases: Iterable[str], value: Callable[[Table, int], Value]
) -> PictureValues[Value]:
    """Read a table with the columns ``image`` and ``key``. ``value`` reads one row, counted from 0."""
    try:
        table = read_table(path, ["image", key], aliases=_IMAGE_ALIASES | dict.fromkeys(aliases, key))
        names, cells = table.text("image"), table.text(key)
        if not len(table):
            raise InputError(f"{path}: has no rows below its header")
        for index in range(len(table)):
            if not (names[index] and cells[index]):
                raise table.error(index, f"needs both an image and its {key}")
        rows = ((name, value(table, index), int(table.rows[index])) for index, name in enumerate(names))
        return PictureValues(str(path), tuple(rows))
    except InputError as error:  # Nothing can be scanned as asked, so this is no failure of one input.
        raise UsageError(str(error)) from error
