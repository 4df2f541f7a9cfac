"""The edits of an output folder, and the pictures that they belong to."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from shapesight.core.scale import Scale
from shapesight.edits.items import Choices, Edit, Item, PictureRecord, item_to_json
from shapesight.edits.journal import Journal
from shapesight.edits.picture import PictureEdits
from shapesight.io.guards import PathLike
from shapesight.io.outputs import checksum

FILE_NAME = "edits.jsonl"
CHOICES = "choices"
"""The key of the one ``Choices``."""


def read_edits(folder: PathLike) -> "Edits":
    """The edits that are saved in an output folder; none if it has no ``edits.jsonl``.

    Raises InputError if that file is damaged, or from a newer release.
    """
    return Edits(Path(folder), Journal(Path(folder, FILE_NAME)).items)


class Edits:
    """The edits of one moment. It is false if there are none, and it pickles.

    Edits belong to a file's content. They follow a file that was moved, and not one that was changed.
    """

    def __init__(self, folder: Path, items: Mapping[str, Item]) -> None:
        self.folder, self.items = folder.resolve(), items
        choices = items.get(CHOICES)
        self.choices = choices if isinstance(choices, Choices) else Choices()
        self.records = {key: item for key, item in items.items() if isinstance(item, PictureRecord)}
        self._sizes = {record.bytes for record in self.records.values()}
        self._by_picture: dict[str, dict[str, Edit]] = defaultdict(dict)
        for key, item in items.items():
            if isinstance(item, Edit):
                self._by_picture[item.picture][key] = item

    def __bool__(self) -> bool:
        return bool(self.items)

    def of(self, path: PathLike, page: int = 0) -> PictureEdits:
        """All that applies to a page of a file."""
        return self.under(self.keys(path).get(page))

    def under(self, key: str | None) -> PictureEdits:
        """All that applies to the picture whose record has this key, or to one that has no record."""
        record = self.records.get(key or "")
        pixel_size = (record and record.pixel_size) or self.choices.pixel_size
        items = {**self._by_picture.get("", {}), **(self._by_picture.get(key, {}) if key else {})}
        scale = Scale.parse(pixel_size) if pixel_size else None
        return PictureEdits(items, scale, bool(record and record.complete))

    def keys(self, path: PathLike) -> dict[int, str]:
        """The key of the record of each edited page of a file."""
        if not self.records or _size(Path(path)) not in self._sizes:
            return {}
        same = {key: record for key, record in self.records.items() if _holds(Path(path), record)}
        image = relative_path(path, self.folder) if same else ""
        moved = {
            record.page: key
            for key, record in same.items()
            if not _holds(self.folder / record.image, record)  # A copy does not take the original's edits.
        }
        return moved | {record.page: key for key, record in same.items() if record.image == image}

    def new_record(self, path: PathLike, page: int) -> PictureRecord:
        stat = Path(path).stat()
        return PictureRecord(relative_path(path, self.folder), page, stat.st_size, _sha256(Path(path), stat))

    def digest(self, path: PathLike) -> str:
        """Changes whenever the edits would change a file's rows. Empty if none applies."""
        keys = sorted(self.keys(path).values())
        items: list[Item] = [self.records[key] for key in keys]
        items += [item for key in ("", *keys) for item in self._by_picture.get(key, {}).values()]
        if not items and not self.choices.pixel_size:
            return ""
        text = json.dumps([self.choices.pixel_size, *map(item_to_json, items)])
        return hashlib.sha256(text.encode()).hexdigest()

    def set_aside(self, paths: Iterable[PathLike]) -> list[str]:
        """A sentence for each of these files that has changed since it was edited."""
        by_image = defaultdict(list)
        for record in self.records.values():
            by_image[record.image].append(record)
        return [
            f"{path} has changed since it was edited, so those edits are not used. "
            f"They are kept in {FILE_NAME}, and apply again if the earlier file is put back."
            for path in (paths if by_image else ())
            if not all(
                _holds(Path(path), record) for record in by_image.get(relative_path(path, self.folder), ())
            )
        ]


def relative_path(path: PathLike, folder: Path) -> str:
    """The way from a folder to a file, with forward slashes."""
    whole = Path(path).parent.resolve() / Path(path).name
    with suppress(ValueError):  # On Windows no path leads to another drive.
        whole = Path(os.path.relpath(whole, folder.resolve()))
    return whole.as_posix()


def _holds(path: Path, record: PictureRecord) -> bool:
    """Whether a file is there, with the content of the record."""
    with suppress(OSError):
        return _size(path) == record.bytes and _sha256(path, path.stat()) == record.sha256
    return False


def _size(path: Path) -> int | None:
    with suppress(OSError, ValueError):
        return path.stat().st_size if path.is_file() else None
    return None


def _sha256(path: Path, stat: os.stat_result) -> str:
    return _checksum(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=4096)
def _checksum(path: Path, *_state: int) -> str:
    return checksum(path)
