"""From the files and folders that a user names to a list of files."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shapesight.core.errors import UsageError
from shapesight.io.guards import PathLike
from shapesight.io.outputs import recorded_outputs
from shapesight.io.pictures import PICTURE_SUFFIXES, VIDEO_SUFFIXES, channel_files

SHAPE_SUFFIXES = PICTURE_SUFFIXES | {".csv", ".tsv"}
_TIFFS = ".tif", ".tiff", ".btf"
# Left by Apple's zip, by file servers and by Windows; what they hold mimics the pictures' names.
_CLUTTER = "__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "lost+found"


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

    In a folder, the outputs of earlier runs are left out. Of an OME set with a file for each channel, only
    the first file is listed, since the others are read with it.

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
    found: dict[Path, tuple[Path, Path]] = {}
    for source in given:
        if not source.exists():
            raise UsageError(f"{source}: no such file or folder")
        root = source if source.is_dir() else source.parent
        for path in folder_files(source, suffixes=suffixes, skip=skip) if source.is_dir() else [source]:
            found.setdefault(_absolute(path), (path, path.relative_to(root)))
    for path in _further_channels(found):
        del found[path]
    if not found:
        kinds = "pictures" if suffixes == PICTURE_SUFFIXES else "files to read"
        raise UsageError(f"no {kinds} in {', '.join(map(str, given)) or 'an empty list'}")
    stems = _distinct_stems(list(found), [below for _, below in found.values()])
    return [Input(path, stem) for (path, _), stem in zip(found.values(), stems, strict=True)]


def _absolute(path: Path) -> Path:
    """Links are kept: two links to one picture are two inputs, each under its own name."""
    return Path(os.path.normpath(path.absolute()))


def folder_files(
    folder: PathLike, *, suffixes: Collection[str] = PICTURE_SUFFIXES, skip: PathLike | None = None
) -> list[Path]:
    """The files that count in one folder, as for ``find_inputs``, without opening any.

    Videos among still pictures, as a phone leaves them, are left out.
    """
    root = Path(folder).resolve()
    skipped = {*root.parents} if skip is None else {*root.parents, Path(skip).resolve()}
    paths = list(_walk(Path(folder), suffixes, skipped, root))
    stills = PICTURE_SUFFIXES - VIDEO_SUFFIXES
    if any(path.suffix.lower() in stills for path in paths):
        return [path for path in paths if path.suffix.lower() not in VIDEO_SUFFIXES]
    return paths


def _walk(folder: Path, suffixes: Collection[str], skipped: set[Path], root: Path) -> Iterator[Path]:
    """Each folder is entered once, and is then added to ``skipped``, as are the outputs that it records."""
    real = folder.resolve()
    try:
        names = sorted(os.listdir(folder), key=natural_key)  # noqa: PTH208
    except OSError:
        yield folder  # It then fails by name, like a file that cannot be read, and the rest is done.
        return
    skipped |= {real, *recorded_outputs(real)}
    for name in names:
        if name.startswith(".") or name in _CLUTTER or real / name in skipped:
            continue
        path = folder / name
        mode = _mode(path)
        if stat.S_ISDIR(mode):
            target = path.resolve()
            # What a link leads to inside the input folder is found under its own name.
            if target not in skipped and not (path.is_symlink() and target.is_relative_to(root)):
                yield from _walk(path, suffixes, skipped, root)
        elif stat.S_ISREG(mode) and path.suffix.lower() in suffixes:
            yield path


def _mode(path: Path) -> int:
    """The kind of an entry. A broken link counts as a file, so that a picture that is lost is reported."""
    try:
        return path.stat().st_mode
    except OSError:
        return stat.S_IFREG


def _further_channels(paths: Collection[Path]) -> set[Path]:
    """The files of OME sets that only add channels to the pictures of other files in the list."""
    tiffs = {path: path.resolve() for path in paths if path.suffix.lower() in _TIFFS and path.is_file()}
    listed, further = set(tiffs.values()), set()
    for path, real in tiffs.items() if len(listed) > 1 else ():
        firsts = {next((file for file in files if file in listed), real) for files in channel_files(path)}
        if firsts and real not in firsts:
            further.add(path)
    return further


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
