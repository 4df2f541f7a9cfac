"""From the files and folders that a user names to a list of files."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shapesight.core.errors import InputError, UsageError
from shapesight.io.guards import PathLike
from shapesight.io.pictures import PICTURE_SUFFIXES

SHAPE_SUFFIXES = PICTURE_SUFFIXES | {".csv", ".tsv"}
_CLUTTER = "__MACOSX", "@eaDir"  # Left by Apple's zip and by file servers; they mimic the pictures' names.


@dataclass(frozen=True)
class Input:
    """One file to read.

    Attributes
    ----------
    path
        As given, or joined to the folder as given.
    stem
        Its path below the input folder, without the suffix. No two inputs of a run share one, even
        where letter case is ignored.
    """

    path: Path
    stem: Path

    def output(self, folder: PathLike, suffix: str) -> Path:
        """Where a file made for this input goes."""
        return Path(folder, f"{self.stem}{suffix}")


def natural_key(path: PathLike) -> list[tuple[list[int | str], str]]:
    """A sort key that puts ``a2`` before ``A10``."""
    return [
        ([int(run) if at % 2 else run for at, run in enumerate(re.split(r"(\d+)", part.casefold()))], part)
        for part in Path(path).parts
    ]


def find_inputs(
    sources: PathLike | Iterable[PathLike],
    *,
    suffixes: Collection[str] = PICTURE_SUFFIXES,
    skip: PathLike | None = None,
) -> list[Input]:
    """List the files named, and those in the folders named: in depth, in natural order, each once.

    Parameters
    ----------
    suffixes
        The endings, in lower case, that count inside a folder. A file named outright always counts.
    skip
        A file or folder to leave out, such as the output. Hidden ones are always left out.

    Raises
    ------
    UsageError
        If a source does not exist, or there is no file at all.
    """
    given = [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(path) for path in sources]
    skipped = set() if skip is None else {Path(skip).resolve()}
    found: dict[Path, tuple[Path, Path]] = {}
    for source in given:
        if not source.exists():
            raise UsageError(f"{source}: no such file or folder")
        root = source if source.is_dir() else source.parent
        for path in _walk(source, suffixes, skipped) if source.is_dir() else [source]:
            found.setdefault(_absolute(path), (path, path.relative_to(root)))
    if not found:
        kinds = "pictures" if suffixes == PICTURE_SUFFIXES else "files to read"
        raise UsageError(f"no {kinds} in {', '.join(map(str, given)) or 'an empty list'}")
    stems = _distinct_stems(list(found), [below for _, below in found.values()])
    return [Input(path, stem) for (path, _), stem in zip(found.values(), stems, strict=True)]


def _absolute(path: Path) -> Path:
    """Links are kept: two links to one picture are two inputs, each under its own name."""
    return Path(os.path.normpath(path.absolute()))


def _walk(folder: Path, suffixes: Collection[str], skipped: set[Path]) -> Iterator[Path]:
    real = folder.resolve()
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name))
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed: {str(error.strerror).lower()}") from error
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name in _CLUTTER:
            continue
        if entry.is_dir():
            if path.resolve() not in skipped | {real}:  # A link back up would never end.
                yield from _walk(path, suffixes, skipped | {real})
        elif path.suffix.lower() in suffixes and real / entry.name not in skipped:
            yield path


def _distinct_stems(paths: list[Path], below: list[Path]) -> list[Path]:
    """Lengthen stems that clash: by the folders that tell them apart, by the suffix, by a number."""

    def clashing(stems: list[Path]) -> list[bool]:
        counts = Counter(str(stem).casefold() for stem in stems)
        return [counts[str(stem).casefold()] > 1 for stem in stems]

    if any(clashing(below)) and len({path.anchor for path in paths}) == 1:
        common = os.path.commonpath(paths)
        below = [path.relative_to(common) for path in paths]
    stems = [path.with_suffix("") for path in below]
    stems = [full if clash else stem for stem, full, clash in zip(stems, below, clashing(stems), strict=True)]
    while any(clashes := clashing(stems)):
        stems = [Path(f"{stem}-{at + 1}") if clashes[at] else stem for at, stem in enumerate(stems)]
    return stems
