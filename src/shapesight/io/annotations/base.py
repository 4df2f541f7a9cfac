"""What annotations say about pictures, and the checks that every format goes through."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Bools, Floats
from shapesight.io.pictures import PICTURE_SUFFIXES, open_pictures

CORNERS = "x0", "y0", "x1", "y1"

Size = tuple[int, int]
"""Width and height."""

UNREADABLE = 0, 0
"""The size of a picture that may be annotated but cannot be read. Its annotations are passed over."""

_IGNORED_CLASSES = "ignore", "ignored", "dontcare"
_OVERHANG = 2  # Pixels by which a box may pass the edge, as rounding and 1-based tools make it.


@dataclass(frozen=True, eq=False)
class Annotations:
    """The annotated objects of one picture.

    Attributes
    ----------
    boxes : (n, 4)
        ``x0, y0, x1, y1`` in pixels. A point is a box of no size.
    names : (n,) of str, or None if the annotations have no classes
    ignore : (m, 4)
        Boxes in which a find is neither right nor wrong.
    listed
        False if the annotations never mention the picture, which by their convention means no objects.
    outlines
        Each object's rings, if any object has some. One that was given as a box or a point has none.
    complete
        False if only some objects are marked, so that the rest of the picture is unknown.
    """

    boxes: Floats
    names: Array | None = None
    ignore: Floats = field(default_factory=lambda: np.empty((0, 4)))
    listed: bool = True
    outlines: Outlines | None = None
    complete: bool = True

    @property
    def is_point(self) -> Bools:
        return np.logical_and.reduce(self.boxes[:, :2] == self.boxes[:, 2:], axis=1)

    def ignored(self, boxes: Floats) -> Bools:
        """Which of these (k, 4) boxes lie at least half inside one ignore box."""
        boxes = np.asarray(boxes, float).reshape(-1, 4)
        halves = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) / 2
        inside = np.zeros(len(boxes), bool)
        for region in self.ignore:
            sides = np.minimum(boxes[:, 2:], region[2:]) - np.maximum(boxes[:, :2], region[:2])
            inside |= (sides > 0).all(axis=1) & (sides.prod(axis=1) >= halves)
        return inside


def name_key(name: str) -> str:
    """What makes two names the same. Letter case does not count, except in single letters."""
    return name.casefold() if len(name) > 1 else name


class Catalogue:
    """The pictures that annotations may refer to. Sizes that are not given are read when needed."""

    def __init__(self, pictures: Iterable[Path] | Mapping[Path, Size]) -> None:
        self.paths = list(pictures)
        self._sizes = dict(pictures) if isinstance(pictures, Mapping) else {}
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._claims: dict[Path, tuple[str, ...]] = {}
        self._found: dict[str, Path] = {}
        for path in self.paths:
            whole = _parts(str(Path(path).absolute()))
            for parts in {whole, _without_suffix(whole)}:
                for start in range(len(parts)):
                    self._by_ending[parts[start:]].append(path)

    def size(self, picture: Path) -> Size:
        if picture not in self._sizes:
            first = next(open_pictures(picture))
            self._sizes[picture] = first.width, first.height
        return self._sizes[picture]

    def candidates(self, name: str) -> list[Path]:
        """The pictures whose paths end most like ``name``. Its suffix may be missing or another."""
        whole = _parts(name)
        for start in range(len(whole)):
            for parts in whole, _without_suffix(whole):
                if found := self._by_ending.get(parts[start:]):
                    exact = [path for path in found if Path(path).name == Path(name).name]
                    return exact or found
        return []

    def find(self, name: str, where: str) -> Path:
        """The one picture meant by ``name``, which stands at ``where``."""
        if name in self._found:
            return self._found[name]
        if not name:
            raise InputError(f"{where}: names no picture")
        found = self.candidates(name)
        if not found:
            raise InputError(f"{where}: picture {name!r} is not among the {len(self.paths):,} given")
        if len(found) > 1:
            raise InputError(f"{where}: {name!r} could be {found[0]} or {found[1]}; give more of its path")
        folders = _parts(name)[-2::-1]
        claimed = self._claims.setdefault(found[0], folders)
        if any(a != b for a, b in zip(claimed, folders, strict=False)):
            raise InputError(f"{where}: {name!r} and a name in another folder would both be {found[0]}")
        return self._found.setdefault(name, found[0])

    def check_size(self, picture: Path, stated: Sequence[float], where: str) -> None:
        """Refuse annotations that were made on a picture of another width and height."""
        size = self.size(picture)
        if size not in (tuple(stated), UNREADABLE):
            turned = "; was it annotated before its EXIF rotation?" if tuple(stated) == size[::-1] else ""
            raise InputError(
                f"{where}: is for {stated[0]:g} x {stated[1]:g} pixels,"
                f" but {picture} has {size[0]} x {size[1]}{turned}"
            )


def _parts(name: str) -> tuple[str, ...]:
    parts = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _without_suffix(parts: tuple[str, ...]) -> tuple[str, ...]:
    if parts and Path(parts[-1]).suffix in PICTURE_SUFFIXES:
        return *parts[:-1], Path(parts[-1]).stem
    return parts


class Boxes:
    """Gathers the boxes of any format, checking each against its picture."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._spellings: dict[str, str] = {}
        self._objects: dict[tuple[Path, int], list[tuple[Sequence[float], str]]] = defaultdict(list)
        self._ignore: dict[tuple[Path, int], list[Sequence[float]]] = defaultdict(list)

    def mention(self, picture: Path, page: int = 0) -> None:
        """The page is annotated, if only as empty."""
        self._objects.setdefault((picture, page), [])

    def add(
        self, where: str, page: tuple[Path, int], box: Sequence[float], name: str, ignore: bool = False
    ) -> None:
        """Add the box that stands at ``where`` to a page of a picture. ``name`` may be empty."""
        x0, y0, x1, y1 = map(float, box)
        width, height = self.catalogue.size(page[0])
        if (width, height) == UNREADABLE:
            return
        clipped = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
        shown = f"{where}: the box ({x0:g}, {y0:g}, {x1:g}, {y1:g})"
        if not (x0 < x1 and y0 < y1):
            raise InputError(f"{shown} is empty: it needs x0 < x1 and y0 < y1")
        if (
            max(-x0, -y0, x1 - width, y1 - height) > _OVERHANG
            or x0 >= width
            or y0 >= height
            or min(x1, y1) <= 0
        ):
            raise InputError(f"{shown} lies outside {page[0]}, which is {width} x {height}")
        self.mention(*page)
        if ignore or name.casefold().strip("_") in _IGNORED_CLASSES:
            self._ignore[page].append(clipped)
        else:
            self._objects[page].append((clipped, self._spellings.setdefault(name_key(name), name)))

    def truths(self, *, complete: bool) -> dict[tuple[Path, int], Annotations]:
        """With ``complete``, a picture that was not mentioned has no objects; else it is left out."""
        named = any(name for objects in self._objects.values() for _, name in objects)
        unlisted = [(path, 0) for path in self.catalogue.paths] if complete else []
        truths = {}
        for page in dict.fromkeys([*unlisted, *self._objects]):
            objects = self._objects.get(page, [])
            truths[page] = Annotations(
                np.array([box for box, _ in objects], float).reshape(-1, 4),
                np.array([name or "object" for _, name in objects], object) if named else None,
                np.array(self._ignore.get(page, []), float).reshape(-1, 4),
                listed=page in self._objects,
            )
        return truths
