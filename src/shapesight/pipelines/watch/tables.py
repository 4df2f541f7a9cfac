"""The tables that a watch adds to after each picture."""

import hashlib
import io
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import ShapesightError, explain
from shapesight.engine.progress import Progress
from shapesight.io.outputs import Ledger, staged_folder
from shapesight.io.tables import TableWriter, table_writer
from shapesight.pipelines.scan.results import IMAGES, OBJECTS, SPOTS
from shapesight.pipelines.watch.arrivals import State, state_of
from shapesight.pipelines.watch.journal import Done, Journal

_OWNER = "watch-tables"
_RETRY_SECONDS = 2.0


class LiveTables:
    """Appends each picture's rows. If a table is locked or edited, they wait in the journal meanwhile.

    ``headers`` are the columns of each table for as long as no picture has given any.
    """

    def __init__(
        self, folder: Path, journal: Journal, headers: Mapping[str, Sequence[str]], progress: Progress
    ) -> None:
        self._folder, self._journal, self._headers, self._progress = folder, journal, headers, progress
        self._ledger = Ledger(folder, _OWNER, ())
        self._names: dict[str, dict[str, None]] = {table: {} for table in headers}
        self._hashes: dict[str, Any] = {}
        self._states: dict[str, State | None] = {}
        self._next_try: float | None = None

    def expect(self, done: Done) -> bool:
        """Take in a picture's columns. Returns whether any is new."""
        before = sum(map(len, self._names.values()))
        for table, columns in _rows(done):
            self._names[table].update(dict.fromkeys(columns))
        return sum(map(len, self._names.values())) > before

    def add(self, done: Done) -> None:
        """Add the rows of the journal's latest picture."""
        changed = self.expect(done) or any(state_of(self._path(t)) != self._states[t] for t in self._names)
        if self._next_try is None and not changed:
            try:
                self._append(done)
                return
            except PermissionError:
                pass
        self._next_try = self._next_try or time.monotonic()
        self.catch_up()

    def catch_up(self, *, now: bool = False) -> None:
        """Write the tables again if they are behind the journal."""
        if self._next_try is None or (time.monotonic() < self._next_try and not now):
            return
        try:
            self.rewrite()
        except (ShapesightError, PermissionError) as error:
            self._next_try = time.monotonic() + _RETRY_SECONDS
            self._progress.note(f"{explain(error)}. No result is lost: the tables will catch up.")

    def rewrite(self) -> None:
        for path in filter(Path.exists, map(self._path, self._names)):
            path.open("r+b").close()  # Fails at once if Excel holds it.
        with staged_folder(self._folder, _OWNER) as out, ExitStack() as files:
            writers = {
                table: files.enter_context(
                    table_writer(out.path(f"{table}.csv"), list(names or self._headers[table]))
                )
                for table, names in self._names.items()
            }
            for done in self._journal:
                for table, columns in _rows(done):
                    writers[table].write(columns)
        for table in self._names:
            with self._path(table).open("rb") as file:
                self._hashes[table] = hashlib.file_digest(file, "sha256")
            self._states[table] = state_of(self._path(table))
        self._next_try = None

    def _append(self, done: Done) -> None:
        texts = dict.fromkeys(self._names, b"")
        for table, columns in _rows(done):
            texts[table] += _lines(list(self._names[table]), columns)
        before = self._entries()
        for table, text in texts.items():
            self._hashes[table].update(text)
        self._ledger.write(before + self._entries())  # Both, in case the run is killed in between.
        for table, text in texts.items():
            with self._path(table).open("ab") as file:
                file.write(text)
            self._states[table] = state_of(self._path(table))

    def _entries(self) -> list[tuple[str, str]]:
        return [(f"{table}.csv", state.hexdigest()) for table, state in self._hashes.items()]

    def _path(self, table: str) -> Path:
        return self._folder / f"{table}.csv"


def _rows(done: Done) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """A picture's rows of each table. Its own comes last, so that a reader who sees it has all the others."""
    for objects in done.blocks:
        yield OBJECTS, objects.columns
    if (spots := done.page.spots) is not None:
        yield SPOTS, {**spots, "number": np.full(len(spots["image"]), done.number)}
    yield IMAGES, {name: [value] for name, value in done.row.items()}


def _lines(names: list[str], columns: Mapping[str, Any]) -> bytes:
    file = io.BytesIO()
    writer, start = TableWriter(file, names), file.tell()
    writer.write(columns)
    return file.getvalue()[start:]
