"""Finished pictures on disk, so that memory stays small and a killed run goes on where it stopped.

Each input has a folder, named by a digest of the file's state and the settings. In it each page has
an archive for each block and then, once they are all written, one for itself.
"""

import hashlib
import json
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array
from shapesight.io.archive import read_archive, write_archive
from shapesight.io.atomic import write_text
from shapesight.odd.description import Description
from shapesight.pipelines.scan.stages import Block, PictureRow, Scanned
from shapesight.pipelines.settings import ScanSettings

_SIDECARS = ".aux.xml", ".msk"  # GDAL reads these with a GeoTIFF.


class ResultCache:
    """Where a scan puts the pictures that it has done. This one leaves them in memory, for one run."""

    def file(self, path: Path) -> list[Scanned] | None:
        """All the pages of a file, if an earlier run finished it."""
        return None

    def page(self, path: Path, page: int) -> Scanned | None:
        return None

    def keep(self, path: Path, page: int, blocks: Iterable[Block]) -> Iterable[Block]:
        """Take a page's blocks as they come."""
        return list(blocks)

    def finish_page(self, path: Path, scanned: Scanned) -> Scanned:
        return scanned

    def finish_file(self, path: Path, pages: int) -> None:
        pass


class DiskResultCache(ResultCache):
    """A shelf in ``folder``, for these input files as they are now and these settings."""

    def __init__(self, folder: Path, paths: Sequence[Path], settings: ScanSettings) -> None:
        self._folder, fingerprint = folder, _fingerprint(settings)
        self._places = {
            path: folder / _digest(fingerprint, [_state(f"{path}{end}") for end in ("", *_SIDECARS)])
            for path in paths
        }

    def file(self, path: Path) -> list[Scanned] | None:
        try:
            pages = [self.page(path, page) for page in range(int((self._places[path] / "pages").read_text()))]
        except (OSError, ValueError):
            return None
        return None if None in pages else list(filter(None, pages))

    def page(self, path: Path, page: int) -> Scanned | None:
        try:
            saved = read_archive(self._places[path] / f"{page}.zip")
        except InputError:
            return None
        blocks = _Blocks(self._places[path], page, saved["blocks"])
        if not all(map(zipfile.is_zipfile, blocks.paths)):  # A power cut can leave them empty.
            return None
        return Scanned(PictureRow(**saved["row"]), saved["columns"], blocks, saved["neighbours"])

    def keep(self, path: Path, page: int, blocks: Iterable[Block]) -> "_Blocks":
        kept = _Blocks(self._places[path], page)
        for block in blocks:
            kept.append(block)
        return kept

    def finish_page(self, path: Path, scanned: Scanned) -> Scanned:
        page, blocks = scanned.row.page, scanned.blocks
        blocks = blocks if isinstance(blocks, _Blocks) else self.keep(path, page, blocks)
        saved = {**vars(scanned), "row": vars(scanned.row), "blocks": blocks.count}
        write_archive(self._places[path] / f"{page}.zip", saved, compress=False)
        return replace(scanned, blocks=blocks)

    def finish_file(self, path: Path, pages: int) -> None:
        write_text(self._places[path] / "pages", str(pages))

    def prune(self) -> None:
        """Remove the work on other files, or under other settings."""
        for place in set(self._folder.glob("*")) - set(self._places.values()):
            shutil.rmtree(place, ignore_errors=True)


@dataclass(eq=False)
class _Blocks:
    """The blocks of one page, read anew each time that they are gone through."""

    place: Path
    page: int
    count: int = 0

    @property
    def paths(self) -> list[Path]:
        return list(map(self._path, range(self.count)))

    def append(self, block: Block) -> None:
        write_archive(self._path(self.count), _pack(block), compress=False)
        self.count += 1

    def __iter__(self) -> Iterator[Block]:
        for path in self.paths:
            try:
                saved = read_archive(path, "work file")
            except InputError as error:
                path.unlink(missing_ok=True)
                raise InputError(f"{error}; run the same command again to redo it") from error
            yield _unpack(saved)

    def _path(self, index: int) -> Path:
        return self.place / f"{self.page}-{index}.zip"


def _pack(block: Block) -> dict[str, Any]:
    objects, rings = block.objects, block.objects.outlines.rings
    return {
        "runs": vars(objects.runs),
        "rings": vars(rings),
        "offsets": objects.outlines.offsets,
        "subpixel": objects.subpixel,
        "columns": _pack_columns(objects.columns),
        "description": block.description.to_arrays(),
    }


def _unpack(saved: Mapping[str, Any]) -> Block:
    outlines = Outlines(Ragged(**saved["rings"]), saved["offsets"])
    objects = Objects(
        Ragged(**saved["runs"]), outlines, _unpack_columns(**saved["columns"]), saved["subpixel"]
    )
    return Block(objects, Description.from_arrays(saved["description"]))


def _pack_columns(columns: Mapping[str, Array]) -> dict[str, Any]:
    """Stack the columns of each type, and number the texts: an archive's members and JSON are slow."""
    texts, stacks = {}, dict[str, dict[str, Array]]()
    for name, column in columns.items():
        if column.dtype == object:
            codes = {text: code for code, text in enumerate(dict.fromkeys(column))}
            texts[name], column = list(codes), np.fromiter(map(codes.get, column), np.int64, len(column))
        stacks.setdefault(column.dtype.str, {})[name] = column
    packed = [(list(stack), np.stack(list(stack.values()))) for stack in stacks.values()]
    return {"order": list(columns), "texts": texts, "stacks": packed}


def _unpack_columns(order: list[str], texts: dict[str, list[str]], stacks: list[Any]) -> dict[str, Array]:
    columns = {name: column for names, stack in stacks for name, column in zip(names, stack, strict=True)}
    columns.update({name: np.array(values, object)[columns[name]] for name, values in texts.items()})
    return {name: columns[name] for name in order}


def _fingerprint(settings: ScanSettings) -> str:
    """Changes with the settings, with the files that they name, and with shapesight itself."""
    # A model in memory has no state to compare, so no later run may match this one.
    chance = secrets.token_hex() if settings.in_memory else ""
    return _digest(settings.to_json(), list(map(_state, settings.files)), _code(), chance)


@cache
def _code() -> list[list[str | int]]:
    return list(map(_state, sorted(Path(__file__).parents[1].rglob("*.py"))))


def _state(path: str | Path) -> list[str | int]:
    """Copying tools keep the time of the last write, but cannot keep that of the last change."""
    try:
        stat = Path(path).stat()
    except OSError:
        return [str(path)]
    return [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
