"""Sharing a batch among workers: small pictures whole, large ones tile by tile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper, imap, worker_count
from shapesight.engine.batch import Batch, Failure, attempt
from shapesight.engine.processes import process_map
from shapesight.io.pictures import open_pictures
from shapesight.io.reader import Reader
from shapesight.pipelines.scan.cache import ResultCache
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.stages import Block, Keep, Scanned, scan_picture

_LARGE_PIXELS = 1 << 26


@dataclass(frozen=True, eq=False)
class Schedule:
    """One run's way of getting its files scanned."""

    job: Job
    mapper: Mapper
    tile: int
    reader: Reader
    shelf: ResultCache
    batch: Batch

    def scan(self, paths: Sequence[Path]) -> tuple[dict[Path, list[Scanned]], int]:
        """The pages of every file, failed ones too, and how many files an earlier run had finished."""
        done = {path: pages for path in paths if (pages := self.shelf.file(path)) is not None}
        resumed, todo = len(done), [path for path in paths if path not in done]
        if len(todo) >= max(2, worker_count() if self.mapper is imap else 0):
            done.update(self._scan_small_files(todo))
        done.update(
            {path: self._settle(path, attempt(self._scan_file, path)) for path in todo if path not in done}
        )
        return {path: done[path] for path in paths}, resumed

    def _scan_small_files(self, paths: Sequence[Path]) -> Iterator[tuple[Path, list[Scanned]]]:
        """A task for each file, reading included. Large pictures and stacks are passed over."""
        mapper: Mapper
        if self.mapper is imap:
            mapper, root, shelf = process_map, Path(), self.shelf
        else:  # A cluster's workers started in another folder, and need not see the output folder.
            mapper, root, shelf = self.mapper, Path.cwd(), ResultCache()
        task = partial(attempt, partial(_scan_if_small, self.job, self.tile, root, shelf))
        self.batch.begin("Scanning", len(paths))
        for path, result in zip(paths, mapper(task, paths), strict=True):
            self.batch.advance()
            if isinstance(result, Scanned):
                result = [self._shelved(path, result)]
            if result is not None:
                yield path, self._settle(path, result)

    def _scan_file(self, path: Path) -> list[Scanned]:
        """A task for each tile of a large page, and for each small page."""
        pages: list[Scanned] = []

        def unfinished() -> Iterator[Picture]:
            for picture in self.reader.pages(path):
                if (page := self.shelf.page(path, picture.page)) is None:
                    yield picture
                else:
                    pages.append(page)

        self.batch.begin(f"Scanning {path.name}")
        for large, pictures in groupby(unfinished(), _is_large):
            if large:
                pages.extend(self._shelved(path, self._scan_large_page(path, each)) for each in pictures)
            else:
                scanned = self.mapper(partial(_scan_page, self.job, self.tile), pictures)
                pages.extend(self._shelved(path, page) for page in scanned)
        return sorted(pages, key=lambda page: page.row.page)

    def _scan_large_page(self, path: Path, picture: Picture) -> Scanned:
        def keep(blocks: Iterable[Block]) -> Iterable[Block]:
            return self.shelf.keep(path, picture.page, self._watched(blocks))

        self.batch.begin(f"Scanning {path.name}", picture.height)
        return _scan_page(self.job, self.tile, picture, mapper=self.mapper, keep=keep)

    def _watched(self, blocks: Iterable[Block]) -> Iterator[Block]:
        reached = 0.0
        for block in blocks:
            row = block.objects["y0"].max(initial=reached)
            self.batch.advance(row - reached)
            reached = row
            yield block

    def _shelved(self, path: Path, page: Scanned) -> Scanned:
        if not page.row.error:
            return self.shelf.finish_page(path, page)
        self.batch.fail(Failure(str(path), page.row.error))
        return page

    def _settle(self, path: Path, pages: list[Scanned] | Failure) -> list[Scanned]:
        if isinstance(pages, Failure):
            self.batch.fail(pages)
            return [Scanned.failed(pages.path, 0, pages.message)]
        if not any(page.row.error for page in pages):
            self.shelf.finish_file(path, len(pages))
        return pages


def _is_large(picture: Picture) -> bool:
    return not isinstance(picture.pixels, np.ndarray) or picture.width * picture.height > _LARGE_PIXELS


def _scan_if_small(job: Job, tile: int, root: Path, shelf: ResultCache, path: Path) -> Scanned | None:
    try:
        pictures = open_pictures(root / path, labels=job.finding.labels)
        picture = next(pictures)
        if _is_large(picture) or next(pictures, None) is not None:
            return None
    except InputError as error:
        raise InputError(str(error).replace(str(root / path), str(path))) from error
    return _scan_page(job, tile, replace(picture, name=str(path)), keep=partial(shelf.keep, path, 0))


def _scan_page(job: Job, tile: int, picture: Picture, mapper: Mapper = imap, keep: Keep = list) -> Scanned:
    result = attempt(lambda _: scan_picture(picture, job, mapper, tile, keep), picture.name)
    if isinstance(result, Failure):
        return Scanned.failed(picture.name, picture.page, result.message)
    return result
