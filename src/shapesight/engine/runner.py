"""The one way to work through many files: in order, on threads, processes or Dask, and resumably.

A bad file costs only itself. Small pictures are a task each, and a large one is shared out in tiles.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper, imap, worker_count, workers
from shapesight.engine.cache import Entry, Page, ResultCache
from shapesight.engine.cluster import connect
from shapesight.engine.processes import process_map
from shapesight.engine.progress import Failure, Progress, StrictProgress, as_failure
from shapesight.engine.resources import Resources
from shapesight.io.outputs import Outputs
from shapesight.io.pictures import open_pictures

__all__ = ["Context", "Page", "Resources", "Runner", "open_runner", "run_into"]

Result = TypeVar("Result")

Read = Callable[[Path], Iterator[Picture]]
"""Opens a file's pages."""

_LARGE_PIXELS = 1 << 26


@dataclass(frozen=True)
class Context:
    """What the runner lends a job for one picture.

    Attributes
    ----------
    keep
        Takes a part of the result as soon as it is made, and the row of the picture that the work has
        reached. The parts come back as ``Page.parts``, so that a large picture's need not fit in memory.
    mapper, tile
        Spreads the picture's tiles over the workers; the side of a tile.
    """

    keep: Callable[[Any, float], None]
    mapper: Mapper = imap
    tile: int = Resources.tile


Work = Callable[[Picture, Context], Result]


class Runner:
    """Runs a job's function over files. With no ``progress``, the first failure is raised.

    Attributes
    ----------
    resumed
        The number of files so far that an earlier run had finished.
    done, failed
        The files so far that gave a result, and those that gave a failure. A stack may be both.
    """

    def __init__(
        self,
        progress: Progress | None = None,
        *,
        cluster: Mapper | None = None,
        tile: int = Resources.tile,
        cache: ResultCache | None = None,
    ) -> None:
        self.progress, self.resumed = progress or StrictProgress(), 0
        self.done, self.failed = set[str](), set[str]()
        self._cluster, self._mapper, self._tile, self._cache = cluster, cluster or imap, tile, cache
        # A cluster's workers started in another folder.
        self._root = Path() if cluster is None else Path.cwd()

    def map(
        self, label: str, function: Callable[[Path], Result], paths: Sequence[Path]
    ) -> Iterator[tuple[Path, Result]]:
        """Yield ``path, function(path)`` in order, for the files that do not fail."""
        task = partial(_call_on_file, function, self._root)
        entries = list(map(self._entry, paths))
        fresh = [entry.count() is None for entry in entries]
        results = self._mapper(task, [path for path, is_new in zip(paths, fresh, strict=True) if is_new])
        self.progress.begin(label, len(paths))
        with _closing(results):
            for path, entry, is_new in zip(paths, entries, fresh, strict=True):
                page: Any = None if is_new else entry.load(path, 0)
                self.resumed += page is not None
                page = page or _finished(entry, next(results) if is_new else task(path))
                self.progress.advance()
                if not self._reported(page).error:
                    yield path, page.result

    def pages(
        self, label: str, work: Work[Result], paths: Sequence[Path], read: Read = open_pictures
    ) -> Iterator[Page[Result]]:
        """Yield every page of every file in order, the failed ones too. ``work`` and ``read`` must pickle."""
        entries = {path: self._entry(path) for path in paths}
        counts = {path: entry.count() for path, entry in entries.items()}
        todo = [path for path in entries if counts[path] is None]
        results = self._small_files(work, read, [(path, entries[path]) for path in todo])
        self.progress.begin(label, len(entries))
        with _closing(results):
            for index, (path, entry) in enumerate(entries.items()):
                count = counts[path]
                if count is None and (page := next(results, None)) is not None:
                    yield self._reported(page)
                elif (start := (yield from self._resumed(path, entry, count or 0))) == count:
                    self.resumed += 1
                else:
                    yield from self._file(f"{label} {path.name}", work, read, path, entry, start)
                    self.progress.begin(label, len(entries))  # The file had a bar of its own.
                    self.progress.advance(index)
                self.progress.advance()

    def page(self, work: Work[Result], picture: Picture) -> Page[Result]:
        """Do a picture that is already in memory. A failure is raised."""
        return _run_in_memory(work, self._tile, self._mapper, picture)

    def pictures(self, work: Work[Result], pictures: Sequence[Picture]) -> Iterator[Page[Result]]:
        """Like ``page`` for each of them, a task each if there are several."""
        if len(pictures) == 1:
            return iter([self.page(work, pictures[0])])
        return self._mapper(partial(_run_in_memory, work, self._tile, imap), pictures)

    def _entry(self, path: Path) -> Entry:
        return Entry() if self._cache is None else self._cache.entry(path)

    def _reported(self, page: Page[Result]) -> Page[Result]:
        if page.error:
            self.failed.add(str(page.path))
            self.progress.fail(Failure(str(page.path), page.error))
        else:
            self.done.add(str(page.path))
        return page

    def _small_files(
        self, work: Work[Result], read: Read, files: list[tuple[Path, Entry]]
    ) -> Iterator[Page[Result] | None]:
        """A task for each file, reading included. Large pictures and stacks give None."""
        task = partial(_run_if_small, work, read, self._tile, self._root)
        if self._cluster is None:
            if len(files) >= max(2, worker_count()):
                yield from process_map(task, files)
        elif len(files) >= 2:  # A cluster's workers need not see the output folder.
            pages = self._cluster(task, [(path, Entry()) for path, _ in files])
            for (_, entry), page in zip(files, pages, strict=True):
                yield page and _finished(entry, page)

    def _resumed(self, path: Path, entry: Entry, count: int) -> Generator[Page[Any], None, int]:
        """Yield the cached pages up to the first that is damaged, and return their number."""
        for number in range(count):
            if (page := entry.load(path, number)) is None:
                return number
            yield self._reported(page)
        return count

    def _file(
        self, label: str, work: Work[Result], read: Read, path: Path, entry: Entry, start: int
    ) -> Iterator[Page[Result]]:
        """The pages from ``start`` on: a task for each small one, and for each tile of a large one."""
        waiting: deque[Page[Result]] = deque()  # The cached pages, and a failure to read on.
        count, failed = start, False

        def unfinished() -> Iterator[Picture]:
            nonlocal count
            try:
                for picture in read(path):
                    if picture.page >= start:
                        count = picture.page + 1
                        if (page := entry.load(path, picture.page)) is None:
                            yield picture
                        else:
                            waiting.append(page)
            except Exception as error:
                waiting.append(Page(path, count, error=as_failure(error, str(path)).message))

        def in_order() -> Iterator[Page[Result]]:
            for page in self._pictures(label, work, path, entry, unfinished()):
                while waiting and waiting[0].number < page.number:
                    yield waiting.popleft()
                yield page
            yield from waiting

        self.progress.begin(label)
        for page in in_order():
            failed |= bool(page.error)
            yield self._reported(page)
        if not failed:
            entry.finish(count)

    def _pictures(
        self, label: str, work: Work[Result], path: Path, entry: Entry, pictures: Iterable[Picture]
    ) -> Iterator[Page[Result]]:
        pages: Iterator[Page[Result]]
        for large, group in groupby(pictures, _is_large):
            if large:
                pages = (self._large_page(label, work, path, entry, picture) for picture in group)
            else:
                pages = self._mapper(partial(_run_page, work, self._tile, path, Entry()), group)
            yield from (page if page.error else entry.save(page) for page in pages)

    def _large_page(
        self, label: str, work: Work[Result], path: Path, entry: Entry, picture: Picture
    ) -> Page[Result]:
        reached = 0.0

        def watch(row: float) -> None:
            nonlocal reached
            self.progress.advance(max(row - reached, 0))
            reached = max(row, reached)

        self.progress.begin(label, picture.height)
        return _run_page(work, self._tile, path, entry, picture, self._mapper, watch)


@contextmanager
def open_runner(
    progress: Progress | None = None, resources: Resources | None = None, cache: ResultCache | None = None
) -> Iterator[Runner]:
    """A runner on the cores or the cluster that ``resources`` name."""
    resources = resources or Resources()
    with workers(resources.workers), connect(resources.scheduler) as cluster:
        yield Runner(progress, cluster=cluster, tile=resources.tile, cache=cache)


@contextmanager
def run_into(
    outputs: AbstractContextManager[Outputs],
    progress: Progress | None = None,
    resources: Resources | None = None,
    *,
    key: Any = None,
    file_key: Callable[[Path], Any] | None = None,
) -> Iterator[tuple[Runner, Outputs]]:
    """A runner and the outputs of its job, which appear when the block ends.

    Failures never replace good results; see ``Outputs.conclude``. With a ``key`` the run resumes; see
    ``ResultCache``.
    """
    progress = progress or Progress()
    earlier = len(progress.failures)
    with outputs as out:
        cache = None if key is None else ResultCache(out.cache, key, file_key)
        with open_runner(progress, resources, cache) as runner:
            yield runner, out
        out.conclude(runner.done, runner.failed | {each.path for each in progress.failures[earlier:]})
        if cache is not None and out.previous is None:
            cache.prune()
    if out.previous is not None:
        progress.note(f"Some inputs failed that were done before. The earlier results are in {out.previous}")


def _closing(results: Any) -> AbstractContextManager[Any]:
    """Stops the workers when the consumer stops. Every mapper gives a generator."""
    return closing(results)


def _is_large(picture: Picture) -> bool:
    return not isinstance(picture.pixels, np.ndarray) or picture.width * picture.height > _LARGE_PIXELS


def _finished(entry: Entry, page: Page[Result]) -> Page[Result]:
    """Save a file's only page."""
    if not page.error:
        page = entry.save(page)
        entry.finish(1)
    return page


def _call_on_file(function: Callable[[Path], Result], root: Path, path: Path) -> Page[Result]:
    try:
        return Page(path, 0, function(root / path))
    except Exception as error:
        message = as_failure(error, str(root / path)).message
        return Page(path, 0, error=message.replace(str(root / path), str(path)))


def _only_small_page(read: Read, path: Path) -> Picture | None:
    pictures = read(path)
    if (picture := next(pictures, None)) is None:
        raise InputError(f"{path}: holds no picture")
    try:
        return None if _is_large(picture) or next(pictures, None) is not None else picture
    except InputError:  # A stack that is damaged further on; its first page is still good.
        return None


def _run_if_small(
    work: Work[Result], read: Read, tile: int, root: Path, file: tuple[Path, Entry]
) -> Page[Result] | None:
    path, entry = file
    opened: Any = _call_on_file(partial(_only_small_page, read), root, path)
    if opened.result is None:
        return opened if opened.error else None
    return _finished(entry, _run_page(work, tile, path, entry, replace(opened.result, name=str(path))))


def _run_in_memory(work: Work[Result], tile: int, mapper: Mapper, picture: Picture) -> Page[Result]:
    parts: list[Any] = []
    result = work(picture, Context(lambda part, _: parts.append(part), mapper, tile))
    return Page(Path(picture.name), picture.page, result, parts)


def _run_page(
    work: Work[Result],
    tile: int,
    path: Path,
    entry: Entry,
    picture: Picture,
    mapper: Mapper = imap,
    watch: Callable[[float], None] | None = None,
) -> Page[Result]:
    parts = entry.new_parts(picture.page)

    def keep(part: Any, row: float) -> None:
        parts.append(part)
        if watch is not None:
            watch(row)

    try:
        return Page(path, picture.page, work(picture, Context(keep, mapper, tile)), parts)
    except Exception as error:
        return Page(path, picture.page, error=as_failure(error, str(path)).message)
