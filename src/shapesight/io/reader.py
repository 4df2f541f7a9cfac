"""Reading pictures again for the outputs that show them."""

from collections.abc import Iterator
from pathlib import Path

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.io.pictures import open_pictures


class Reader:
    """Opens pictures, and remembers the last: one picture is decoded once, and a stack is read forwards."""

    def __init__(self, labels: bool) -> None:
        self._labels = labels
        self._last: Picture | None = None
        self._rest: Iterator[Picture] = iter(())

    def pages(self, path: str | Path) -> Iterator[Picture]:
        self._last, self._rest = None, open_pictures(path, labels=self._labels)
        return self._onward()

    def page(self, image: str, page: int) -> Picture:
        last = self._last
        if last is not None and (last.name, last.page) == (image, page):
            return last
        is_ahead = last is not None and last.name == image and last.page < page
        for picture in self._onward() if is_ahead else self.pages(image):
            if picture.page == page:
                return picture
        raise InputError(f"{image}: changed while it was being scanned")

    def _onward(self) -> Iterator[Picture]:
        for picture in self._rest:
            self._last = picture
            yield picture
