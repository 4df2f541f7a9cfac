"""A user's table that gives one value for each picture, such as its group."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from shapesight.core.errors import InputError, UsageError
from shapesight.io.annotations.base import Catalogue
from shapesight.io.guards import PathLike
from shapesight.io.tables import Table, read_table

IMAGE_ALIASES = dict.fromkeys(("picture", "photo", "file", "filename", "file_name", "path"), "image")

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
        catalogue = Catalogue(pictures)
        claims: dict[Path, list[tuple[int, int, Value]]] = {}
        for name, value, row in self.rows:
            found = catalogue.candidates(name)
            if len(found) > 1:
                problem = f"{name!r} could be {found[0]} or {found[1]}; give more of its path"
                raise UsageError(f"{self.path}, row {row}: {problem}")
            for picture in found:
                claims.setdefault(picture, []).append((-_shared_ending(name, picture), row, value))
        values = {}
        for picture, rows in claims.items():
            (fit, first, value), *others = sorted(rows)
            for other_fit, second, other in others:
                if other_fit == fit and other != value:
                    raise UsageError(f"{self.path}: rows {first} and {second} disagree about {picture}")
            values[picture] = value
        return values


def read_picture_values(
    path: PathLike, key: str, aliases: Iterable[str], value: Callable[[Table, int], Value]
) -> PictureValues[Value]:
    """Read a table with the columns ``image`` and ``key``. ``value`` reads one row, counted from 0."""
    try:
        table = read_table(path, ["image", key], aliases=IMAGE_ALIASES | dict.fromkeys(aliases, key))
        names, cells = table.text("image"), table.text(key)
        for index in range(len(table)):
            if not (names[index] and cells[index]):
                raise table.error(index, f"needs both an image and its {key}")
        rows = ((name, value(table, index), int(table.rows[index])) for index, name in enumerate(names))
        return PictureValues(str(path), tuple(rows))
    except InputError as error:  # Nothing can be scanned as asked, so this is no failure of one input.
        raise UsageError(str(error)) from error


def _shared_ending(name: str, picture: Path) -> int:
    """How many folders above the file agree, so that ``a/1.png`` is not taken for ``b/1.png``."""
    written, real = (
        Path(str(path).casefold().replace("\\", "/")).parts for path in (name, picture.absolute())
    )
    same = [a == b for a, b in zip(written[-2::-1], real[-2::-1], strict=False)]
    return [*same, False].index(False)
