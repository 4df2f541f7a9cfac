"""Which group each picture belongs to, such as treated or control."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from shapesight.core.errors import UsageError
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input

_ALIASES = "condition", "treatment", "sample", "batch", "lot"


def groups_of(entries: Sequence[Input], table: PathLike | None = None) -> dict[Path, str]:
    """Each input's group: from a table of ``image, group``, or else its sub-folder.

    Pictures that all lie in one folder have the empty group. Raises UsageError if the table misses one.
    """
    paths = [entry.path for entry in entries]
    if table is None:
        return _folders(paths)
    from shapesight.calibrate.by_picture import read_picture_values

    spellings: dict[str, str] = {}
    values = read_picture_values(table, "group", _ALIASES, lambda rows, at: rows.cells["group"][at].strip())
    groups = values.match(paths)
    missing = [path for path in paths if path not in groups]
    if missing:
        others = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise UsageError(f"{table}: gives no group for {missing[0]}{others}")
    return {path: spellings.setdefault(groups[path].casefold(), groups[path]) for path in paths}


def _folders(paths: Sequence[Path]) -> dict[Path, str]:
    """The folders below the one that holds them all, which is itself called ``.``."""
    folders = {path: Path(os.path.normpath(path.absolute())).parent.parts for path in paths}
    if len(set(folders.values())) < 2:
        return dict.fromkeys(paths, "")
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders.values(), strict=False))))
    return {path: "/".join(parts[shared:]) or "." for path, parts in folders.items()}
