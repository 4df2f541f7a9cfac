"""``objects.parquet``."""

from contextlib import ExitStack
from typing import Any

from shapesight.core.objects import Objects
from shapesight.core.types import Array
from shapesight.io.exports.base import Export, Namer

_GROUP_ROWS = 50_000


class Parquet(Export):
    """The table at full precision. Undefined values are null."""

    needs = "pyarrow", "parquet"

    def __init__(self, path: Namer, files: ExitStack) -> None:
        super().__init__(path, files)
        self._target = path("objects.parquet")
        self._writer: Any = None
        self._waiting: list[Any] = []
        self._waiting_rows = 0

    def add(self, objects: Objects) -> None:
        import pyarrow as pa

        self._waiting.append(pa.table({name: _arrow(column) for name, column in objects.columns.items()}))
        self._waiting_rows += len(objects)
        if self._waiting_rows >= _GROUP_ROWS:
            self._flush()

    def finish(self) -> None:
        if self._waiting or self._writer is None:
            self._flush()

    def _flush(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        group = pa.concat_tables(self._waiting or [pa.table({})], promote_options="permissive")
        if self._writer is None:
            self._writer = self.files.enter_context(pq.ParquetWriter(self._target, group.schema))
        self._writer.write_table(group.cast(self._writer.schema))
        self._waiting, self._waiting_rows = [], 0


def _arrow(column: Array) -> Any:
    import pyarrow as pa

    if column.dtype.kind not in "OU":
        return pa.array(column, from_pandas=True)
    # A path need not be valid Unicode.
    cells = column.tolist()
    texts = {cell: cell.encode(errors="backslashreplace") for cell in set(cells) if isinstance(cell, str)}
    return pa.array(map(texts.get, cells), pa.string())
