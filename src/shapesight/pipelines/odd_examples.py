"""Reading the good and the bad examples against which objects are judged."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.detect.single import silhouette_shape
from shapesight.engine.progress import Progress
from shapesight.engine.runner import Runner
from shapesight.io.guards import PathLike
from shapesight.io.inputs import SHAPE_SUFFIXES
from shapesight.io.pictures import PICTURE_SUFFIXES, as_picture
from shapesight.odd.examples import MOST_EXAMPLES, MOST_OF_A_KIND, Example, Examples
from shapesight.odd.kinds import sample_items
from shapesight.odd.normal import FALSE_ALARMS, Normal
from shapesight.odd.peers import MOST_PEERS, is_photo, peers_of
from shapesight.pipelines.shapes import MAX_PIXELS, read_shape, shape_paths

_GLANCE = 5  # Files that say whether a folder holds photos or silhouettes.
_MOST_PHOTOS = 400
_UNNAMED = "defect"


def read_normal(
    folder: PathLike,
    progress: Progress | None = None,
    *,
    false_alarms: float | str | None = None,
    defects: PathLike | None = None,
) -> Normal:
    """Learn from a folder of known good examples: photos of parts or surfaces, silhouettes, or outlines.

    A file that cannot be read raises InputError, or with a ``progress`` goes to its failures.

    Parameters
    ----------
    false_alarms
        The share of good photos that may be flagged, such as ``0.02`` (the default) or ``"2%"``.
    defects
        A folder of photos of known bad examples, with a sub-folder for each kind of defect.
    """
    rate, paths = parse_rate(false_alarms) or FALSE_ALARMS, shape_paths(folder)
    photos = _mostly_photos(paths)
    paths = sample_items(paths, _MOST_PHOTOS if photos else MOST_EXAMPLES)
    read = Runner(progress).map("Reading good examples", partial(_read_example, photos), paths)
    examples = [example for _, example in read]
    try:
        normal = Normal(Examples.gather(examples), rate)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    return normal if defects is None else _with_defects(normal, Path(defects), progress)


def choose_normal(
    normal: Normal | PathLike | None,
    stored: Normal | None = None,
    *,
    false_alarms: float | str | None = None,
    defects: PathLike | None = None,
    progress: Progress | None = None,
    learn: bool = True,
) -> Normal | None:
    """The good examples that a run uses: those given, or else the ``stored`` ones of its model.

    Their notes go to ``progress``. A caller that will only store them need not have them ``learn``.
    """
    rate = parse_rate(false_alarms)
    if isinstance(normal, str | os.PathLike):
        normal = read_normal(normal, progress)
    if (normal := stored if normal is None else normal) is None:
        if rate is not None or defects is not None:
            raise UsageError("a false-alarm rate and known defects need good examples; give --normal too")
        return None
    if rate not in (None, normal.false_alarms):
        normal = Normal(normal.examples, rate or FALSE_ALARMS)
    if defects is not None:
        normal = _with_defects(normal, Path(defects), progress)
    if progress is not None:
        progress.begin("Learning the good examples")
        for note in normal.notes:
            progress.note(note)
    return normal.learn() if learn else normal


def read_peers(paths: Sequence[Path], progress: Progress) -> Normal | None:
    """Some of the files as examples for all of them, if they are photos. Failures are told of later."""
    if not _mostly_photos(paths):
        return None
    read = Runner(Progress()).map("", partial(_read_example, True), sample_items(paths, MOST_PEERS))
    progress.begin("Learning what is usual")
    peers = peers_of([example for _, example in read if example.photo is not None], len(paths))
    for note in peers.weight_notes if peers is not None else ():
        progress.note(note)
    return peers


def parse_rate(text: float | str | None) -> float | None:
    """A share, from a number or a percentage.

    >>> parse_rate("2 %"), parse_rate(0.05)
    (0.02, 0.05)
    """
    if text is None:
        return None
    number = str(text).strip()
    with suppress(ValueError):
        rate = float(number.removesuffix("%").replace(",", ".")) / (100 if number.endswith("%") else 1)
        if 1e-6 <= rate < 0.5:
            return rate
    raise UsageError(
        f"the false-alarm rate must be above 0 and below a half, such as 2% or 0.02; got {text!r}"
    )


def open_picture(path: Path) -> Picture | None:
    """A file's picture, or None for a table of points."""
    if path.suffix.lower() in SHAPE_SUFFIXES - PICTURE_SUFFIXES:
        return None
    picture = as_picture(path)
    if picture.height * picture.width > MAX_PIXELS:
        raise InputError(f"{path}: one photo may have {MAX_PIXELS:,} pixels; use `scan` for a whole scene")
    return picture


def _mostly_photos(paths: Sequence[Path]) -> bool:
    def shows_photo(path: Path) -> bool | None:
        with suppress(InputError):
            return (picture := open_picture(path)) is not None and is_photo(picture)
        return None

    answers = list(imap(shows_photo, sample_items(paths, _GLANCE)))
    return answers.count(True) > answers.count(False)


def _read_example(among_photos: bool, path: Path) -> Example:
    """A photo of hard contrast can pass for a silhouette, but not among other photos."""
    picture = open_picture(path)
    if picture is None:
        return Example.of_shapes([read_shape(path)])
    shape = None if among_photos else silhouette_shape(picture)
    return Example.of_picture(picture) if shape is None or shape.picture else Example.of_shapes([shape])


def _with_defects(normal: Normal, folder: Path, progress: Progress | None) -> Normal:
    """Each bad example is named after its sub-folder."""
    if not normal.embedded:
        raise UsageError("known defects need good examples that are photos, from a folder or a newer model")

    def read(path: Path) -> Example:
        if (picture := open_picture(path)) is None:
            raise InputError(f"{path}: a bad example must be a photo")
        return Example.of_picture(picture, normal.examples.part_area)

    paths = sample_items(shape_paths(folder), MOST_OF_A_KIND)
    defects = [
        (path.relative_to(folder).parts[0] if folder in path.parents[1:] else _UNNAMED, example)
        for path, example in Runner(progress).map("Reading bad examples", read, paths)
    ]
    return Normal(normal.examples.with_defects(defects), normal.false_alarms)
