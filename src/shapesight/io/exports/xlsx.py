"""``results.xlsx``."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from shapesight.core.objects import Objects
from shapesight.io.exports.base import Export, Namer
from shapesight.io.exports.workbook import workbook_writer


class Xlsx(Export):
    """One workbook, with a sheet for each table of the run."""

    def __init__(self, path: Namer, files: ExitStack) -> None:
        super().__init__(path, files)
        self._book = files.enter_context(
            workbook_writer(path("results.xlsx"), ("summary", "images", "objects"))
        )

    def add(self, objects: Objects) -> None:
        self.add_table("objects", objects.columns)

    def add_table(self, name: str, columns: Mapping[str, Any]) -> None:
        self._book.write(name, columns)
