"""Finished pages on disk, so that memory stays small and a killed run goes on where it stopped.

Each input has a folder, named by a digest of the file's state, the job's key and shapesight's own files. In
it each page has a record for each of its parts and then, once they are all written, one for itself.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from shapesight.core.errors import InputError
from shapesight.core.version import VERSION
from shapesight.engine.records import is_whole, read_record, write_record
from shapesight.io.atomic import write_text
from shapesight.io.pictures import companions

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Page(Generic[Result]):
    """What a job made of one page of a file.

    Attributes
    ----------
    result
        What the job returned, or None if it failed.
    parts
        What it kept on the way, in memory or on disk.
    error
        Why the page failed, or why the file could not be read from this page on.
    """

    path: Path
    number: int
    result: Result | None = None
    parts: Iterable[Any] = ()
    error: str = ""


class Entry:
    """Where the pages of one file are kept. This one leaves them in memory, for one run."""

    def count(self) -> int | None:
        """The number of pages, if an earlier run finished them all."""
        return None

    def load(self, path: Path, number: int) -> Page[Any] | None:
        return None

    def new_parts(self, number: int) -> "list[Any] | _Parts":
        return []

    def save(self, page: Page[Result]) -> Page[Result]:
        return page

    def finish(self, count: int) -> None:
        pass


class ResultCache:
    """The entries in ``folder`` for the input files as they are now.

    ``key`` is whatever decides every result, and ``file_key`` gives whatever else decides one file's.
    Both are JSON values.
    """

    def __init__(self, folder: Path, key: Any, file_key: Callable[[Path], Any] | None = None) -> None:
        self._folder, self._key, self._file_key = folder, digest(key, _program()), file_key
        self._used: set[str] = set()

    def entry(self, path: Path) -> Entry:
        states = list(map(file_state, [path, *companions(path)]))
        name = digest(self._key, states, self._file_key and self._file_key(path))
        self._used.add(name)
        return _DiskEntry(self._folder / name)

    def prune(self) -> None:
        """Remove the work on other files, or under other settings."""
        for place in self._folder.glob("*"):
            if place.name not in self._used:
                shutil.rmtree(place, ignore_errors=True)


def file_state(path: str | Path) -> list[str | int]:
    """Copying tools keep the time of the last write, but cannot keep that of the last change."""
    try:
        stat = Path(path).stat()
    except OSError:
        return [str(path)]
    return [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


@cache
def _program() -> str:
    """Changes with the version, the code and the bundled weights."""
    files = []
    for folder, children, names in os.walk(Path(__file__).parents[1]):
        children[:] = [child for child in children if child != "__pycache__"]
        files += [f"{folder}{os.sep}{name}" for name in names]
    return digest(VERSION, list(map(file_state, sorted(files))))


@dataclass(frozen=True)
class _DiskEntry(Entry):
    folder: Path

    def count(self) -> int | None:
        try:
            return int((self.folder / "pages").read_text())
        except (OSError, ValueError):
            return None

    def load(self, path: Path, number: int) -> Page[Any] | None:
        try:
            result, count = read_record(self.folder / f"{number}.record")
        except InputError:
            return None
        parts = _Parts(self.folder, number, count)
        if not all(map(is_whole, parts.paths())):
            return None
        return Page(path, number, result, parts)

    def new_parts(self, number: int) -> "_Parts":
        return _Parts(self.folder, number)

    def save(self, page: Page[Result]) -> Page[Result]:
        if isinstance(page.parts, _Parts):
            parts = page.parts
        else:
            parts = self.new_parts(page.number)
            for part in page.parts:
                parts.append(part)
        write_record(self.folder / f"{page.number}.record", (page.result, parts.count))
        return replace(page, parts=parts)

    def finish(self, count: int) -> None:
        write_text(self.folder / "pages", str(count))


@dataclass(eq=False)
class _Parts:
    """The parts of one page, read anew each time that they are gone through."""

    folder: Path
    page: int
    count: int = 0

    def paths(self) -> Iterator[Path]:
        return map(self._path, range(self.count))

    def append(self, part: Any) -> None:
        write_record(self._path(self.count), part)
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        for path in self.paths():
            try:
                part = read_record(path)
            except InputError as error:
                path.unlink(missing_ok=True)
                raise InputError(f"{error}; run the same command again to redo it") from error
            yield part

    def _path(self, index: int) -> Path:
        return self.folder / f"{self.page}-{index}.record"
