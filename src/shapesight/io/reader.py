"""Reading pictures again for the outputs that show them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture


class Reader:
    """Opens pictures, and remembers the last: one picture is decoded once, and a stack is read forwards."""

    def __init__(self, read: Callable[[Path], Iterator[Picture]]) -> None:
        self._read = read
        self._path, self._last, self._rest = "", list[Picture](), iter(list[Picture]())

    def page(self, path: str, page: int) -> Picture:
        if path != self._path or not self._last or self._last[0].page > page:
            self._last = []
            self._path, self._rest = path, self._read(Path(path))
        while not self._last or self._last[0].page < page:
            if (picture := next(self._rest, None)) is None:
                raise InputError(f"{path}: changed while it was being scanned")
            self._last = [picture]
        return self._last[0]
