"""What annotations say about pictures."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import rasterise
from shapesight.core.types import Array, Bools, Floats

CORNERS = "x0", "y0", "x1", "y1"

Size = tuple[int, int]
"""Width and height."""

Page = tuple[Path, int]
"""A picture's file, and its page from 0."""

UNREADABLE = 0, 0
"""The size of a picture that may be annotated but cannot be read. Its annotations are passed over."""

COUNTER_EXAMPLE = "not"
"""The class of a mark that shows what is not wanted."""

UNNAMED = "object"
"""The name of an object without a class, among others that have one."""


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

    @property
    def is_counter_example(self) -> Bools:
        return np.zeros(len(self.boxes), bool) if self.names is None else self.names == COUNTER_EXAMPLE

    @property
    def has_classes(self) -> bool:
        """Whether any object has a name, beyond being an example or a counter-example."""
        return self.names is not None and bool(set(self.names) - {UNNAMED, COUNTER_EXAMPLE})

    def runs(self) -> Ragged:
        """The pixels of each object; see ``core.runs``. One without an outline has none."""
        return rasterise(self.outlines or Outlines.from_rings([[]] * len(self.boxes)))

    def take(self, rows: Array) -> "Annotations":
        """Some of the objects, by a mask or by their rows."""
        rows = np.arange(len(self.boxes))[rows]
        names = None if self.names is None else self.names[rows]
        outlines = None if self.outlines is None else self.outlines.take(rows)
        return replace(self, boxes=self.boxes[rows], names=names, outlines=outlines)

    def scaled(self, factor: float) -> "Annotations":
        """The same objects on a resized picture."""
        outlines = self.outlines and self.outlines.with_points(self.outlines.rings.values * factor)
        return replace(self, boxes=self.boxes * factor, ignore=self.ignore * factor, outlines=outlines)

    def ignored(self, boxes: Floats) -> Bools:
        """Which of these (k, 4) boxes lie at least half inside one ignore box."""
        boxes = np.asarray(boxes, float).reshape(-1, 4)
        halves = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) / 2
        inside = np.zeros(len(boxes), bool)
        for region in self.ignore:
            sides = np.minimum(boxes[:, 2:], region[2:]) - np.maximum(boxes[:, :2], region[:2])
            inside |= (sides > 0).all(axis=1) & (sides.prod(axis=1) >= halves)
        return inside


class AnnotatedPages(dict[Page, Annotations]):
    """The annotations of each page, with ``remarks`` on what was left out of them, as sentences."""

    remarks: tuple[str, ...] = ()


def name_key(name: str) -> str:
    """What makes two names the same. Letter case does not count, except in single letters."""
    name = unicodedata.normalize("NFKC", name)
    return name.casefold() if len(name) > 1 else name


class Spellings:
    """Gives each class the spelling that it first had."""

    def __init__(self) -> None:
        self._first = {COUNTER_EXAMPLE: COUNTER_EXAMPLE, "": UNNAMED}

    def names(self, written: list[str]) -> Array:
        return np.array([self._first.setdefault(name_key(name), name) for name in written], object)
