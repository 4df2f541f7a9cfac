"""Every picture that a watch has done, on disk. All its outputs can be made again from this.

A picture is done at the moment that its one record appears, so a kill neither loses nor repeats it.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.engine.records import read_record, write_record
from shapesight.io.atomic import write_text
from shapesight.io.outputs import STATE
from shapesight.odd.evidence import Evidence
from shapesight.pipelines.scan.scanned import ScannedPicture
from shapesight.pipelines.watch.arrivals import State

_PER_FOLDER = 1000


@dataclass(frozen=True)
class Origin:
    """Where a picture came from.

    Attributes
    ----------
    name
        Its file, from the watched folder. It is empty for a camera.
    content
        A digest of its pixels, which tells a new picture from a file that was only touched or added to.
    is_last
        Whether the file has no further page.
    """

    name: str = ""
    page: int = 0
    state: State = (0, 0)
    content: str = ""
    is_last: bool = True


@dataclass(frozen=True, eq=False)
class Done:
    """One picture's finished rows. ``number`` counts the pictures of the watch, from 1."""

    number: int
    origin: Origin
    page: ScannedPicture
    row: dict[str, Any]
    blocks: list[Objects]
    evidence: Mapping[int, Evidence]


class Journal:
    """The records in an output folder. It pickles."""

    def __init__(self, output: Path) -> None:
        self._output, self._folder = output, output / STATE / "watch"
        self.count = max((int(path.stem) for path in self._folder.glob("*/[0-9]*.record")), default=0)

    def __iter__(self) -> Iterator[Done]:
        """A record that a power cut has damaged is left out, so its file is done again."""
        for number in range(1, self.count + 1):
            with suppress(InputError):
                yield self.load(number)

    def load(self, number: int) -> Done:
        return read_record(self._path(number))

    def append(self, done: Done) -> None:
        write_record(self._path(done.number), done)
        self.count = done.number

    def claim(self, key: str) -> None:
        """Refuse to add to results that were made in another way."""
        path = self._folder / "key"
        if self.count and path.exists() and path.read_text() != key:
            raise UsageError(
                f"{self._output}: holds a watch with other settings, or by another version of shapesight; "
                "choose another output folder"
            )
        write_text(path, key)

    def _path(self, number: int) -> Path:
        return self._folder / str(number // _PER_FOLDER) / f"{number}.record"


class Seen:
    """Which files and pages are done. It lives in a temporary database, so that memory does not grow."""

    def __init__(self) -> None:
        self._base = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._base.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -512;"
            "CREATE TABLE files (name PRIMARY KEY, size, written) WITHOUT ROWID;"
            "CREATE TABLE pages (name, page, content, PRIMARY KEY (name, page)) WITHOUT ROWID;"
        )

    def add(self, origin: Origin) -> None:
        if name := os.fsencode(origin.name):
            self._base.execute("REPLACE INTO pages VALUES (?, ?, ?)", (name, origin.page, origin.content))
            if origin.is_last:
                self._base.execute("REPLACE INTO files VALUES (?, ?, ?)", (name, *origin.state))

    def has_file(self, name: str, state: State) -> bool:
        query = "SELECT size, written FROM files WHERE name = ?"
        return self._base.execute(query, (os.fsencode(name),)).fetchone() == state

    def has_page(self, origin: Origin) -> bool:
        query = "SELECT content FROM pages WHERE name = ? AND page = ?"
        found = self._base.execute(query, (os.fsencode(origin.name), origin.page)).fetchone()
        return found == (origin.content,)

    def close(self) -> None:
        self._base.close()
