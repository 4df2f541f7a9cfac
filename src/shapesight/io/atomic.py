"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from shapesight.core.errors import ShapesightError
from shapesight.io.guards import PathLike


class WriteError(ShapesightError):
    """An output that could not be written, as on a full disk. Any earlier file of that name is intact."""


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A hidden path to write to. It replaces ``path`` if the block ends well, and is removed if not.

    Missing folders are made. The hidden path keeps the suffix, for writers that go by it.
    """
    target = Path(path)
    draft = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        if error.filename is not None and not _concerns(Path(os.fsdecode(error.filename)), draft):
            raise
        raise WriteError(f"{target}: cannot be written: {(error.strerror or str(error)).lower()}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _concerns(failed: Path, draft: Path) -> bool:
    """Whether a failure inside the block is about this output, and not about some other file."""
    return draft.absolute().is_relative_to(failed.absolute())


def write_bytes(path: PathLike, data: bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(data)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8."""
    write_bytes(path, text.encode(errors="backslashreplace"))


class Change(NamedTuple):
    """``target`` becomes the file ``new``, or is removed for None. What it was goes to ``backup``."""

    target: Path
    new: Path | None
    backup: Path


def change_together(changes: Sequence[Change]) -> None:
    """Make all the changes or none. A file that is replaced is never missing meanwhile.

    Raises WriteError if one cannot be made, as when Excel holds a table open on Windows.
    """
    begun: list[Change] = []
    try:
        for change in changes:
            begun.append(change)
            _make(change)
    except BaseException as error:
        for change in reversed(begun):
            with suppress(OSError):
                _undo(change)
        if not isinstance(error, OSError):
            raise
        raise WriteError(
            f"{begun[-1].target}: cannot be replaced ({(error.strerror or str(error)).lower()}), so "
            "no output was changed. If it is open in another program, close it and run the same command again"
        ) from error


def _make(change: Change) -> None:
    target, new, backup = change
    for folder in target.parent, backup.parent:
        folder.mkdir(parents=True, exist_ok=True)
    if new is None:
        target.replace(backup)
        return
    if target.exists():
        try:
            backup.hardlink_to(target)
        except OSError:  # Memory sticks and some network drives have no links.
            shutil.copy2(target, backup)
    new.replace(target)


def _undo(change: Change) -> None:
    target, new, backup = change
    if new is not None and new.exists():
        return
    if backup.exists():
        backup.replace(target)
    elif new is not None:
        target.unlink()
