"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
