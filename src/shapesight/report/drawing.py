"""Outlines, lines and marks over pictures, shown as plain SVG or in the zoomable viewer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array, Bools, Box, Floats, Ints
from shapesight.report.backdrop import Backdrop
from shapesight.report.paths import path_data, thin

# Middle tones, which show on a white page and on a dark picture. Red is kept for what is wrong.
PALETTE = ("#2f9bff", "#17c49b", "#f5a623", "#b07cff", "#9ccc2e", "#4fd6f0", "#c79a62", "#6f7dff", "#f08fe0")
BLUE, GREEN, AMBER = PALETTE[:3]
RED, GREY = "#f43f4f", "#98a2b3"


def distinct_colours(count: int) -> list[str]:
    """So many colours. After the palette, each is the middle tone farthest from red, grey and all before it.

    >>> len(set(distinct_colours(500)))
    500
    """
    colours = list(PALETTE[:count])
    if count <= len(PALETTE):
        return colours
    grid = 17 * np.indices((16, 16, 16)).reshape(3, -1).T
    grid = grid[np.abs(grid @ [0.3, 0.59, 0.11] - 150) < 60]

    def distances(colour: str) -> Floats:
        return (grid - np.array(list(bytes.fromhex(colour[1:])))) ** 2 @ np.array([2.0, 4.0, 3.0])

    nearest = np.min([distances(colour) for colour in (*PALETTE, RED, GREY)], axis=0)
    while len(colours) < count:
        colours.append("#" + bytes(grid[nearest.argmax()].tolist()).hex())
        nearest = np.minimum(nearest, distances(colours[-1]))
    return colours


def name_colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, in alphabetical order. ``unknown`` is grey."""
    known = sorted(set(names) - {"unknown"})
    return dict(zip(known, distinct_colours(len(known)), strict=True)) | {"unknown": GREY}


class Pen(NamedTuple):
    """How a figure is drawn. ``fill`` is an opacity; ``width`` is in screen pixels at any zoom."""

    colour: str = BLUE
    fill: float = 0.0
    width: float = 1.5
    dashed: bool = False


def stands_out(columns: Mapping[str, Array], count: int) -> Bools:
    """Which of so many objects are odd, or did not pass."""
    return columns.get("odd", np.zeros(count, bool)) | ~columns.get("passed", np.ones(count, bool))


def object_pens(columns: Mapping[str, Array], count: int, colours: Mapping[str, str]) -> list[Pen]:
    """A pen for each of so many objects: red if it is odd or did not pass, or else of its name's colour."""
    names, odd = columns.get("name", [""] * count), stands_out(columns, count)
    pens = {name: Pen(colours.get(name, BLUE)) for name in set(names)}
    return [Pen(RED, 0.12, 2.5) if flagged else pens[name] for name, flagged in zip(names, odd, strict=True)]


class Tag(NamedTuple):
    """What a figure says: a ``label`` beside it and a ``tip`` under the pointer.

    Figures, table rows and cards with one ``key`` are selected together.
    """

    key: str = ""
    label: str = ""
    tip: str = ""


class Figure(NamedTuple):
    path: str
    box: list[int]
    pen: Pen
    tag: Tag


Pens = Pen | Sequence[Pen]
Tags = Iterable[Tag] | None


class Drawing:
    """Figures over pictures, in the pictures' coordinates or any others with y running down.

    Each ``add_`` method takes one pen or a pen for each figure, and returns the drawing.

    Parameters
    ----------
    box : x0, y0, x1, y1
        The part to show.
    title : str
        Names the drawing in a viewer that holds several, and for screen readers.
    key : str
        Selecting this key turns a viewer to the drawing.

    Attributes
    ----------
    legend
        Texts and their colours, which a viewer shows under this drawing.
    """

    def __init__(self, box: ArrayLike, title: str = "", key: str = "") -> None:
        x0, y0, x1, y1 = np.asarray(box, float).tolist()
        self.title, self.key = title, key
        self.backdrops: list[Backdrop] = []
        self.figures: list[Figure] = []
        self.legend: Mapping[str, str] = {}
        # Paths hold whole multiples of this unit from the corner: that is short, and exact in float32.
        self.origin = np.array([x0, y0])
        self.unit = min(0.1, (max(x1 - x0, y1 - y0) or 1) / 1000)
        self.size = max(1, round((x1 - x0) / self.unit)), max(1, round((y1 - y0) / self.unit))

    @classmethod
    def over(cls, backdrop: Backdrop, title: str = "") -> Self:
        """A drawing that shows the whole of a backdrop."""
        return cls(backdrop.box, title).add_backdrop(backdrop)

    @classmethod
    def around(cls, points: Floats, title: str = "") -> Self:
        """A square drawing with room for these points."""
        return cls(square_around(points), title)

    @property
    def pixel_box(self) -> Box:
        """The whole pixels that the drawing covers: the box for its chip."""
        (x0, y0), (x1, y1) = self.origin, self.origin + self.unit * np.array(self.size)
        return math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)

    def add_backdrop(self, backdrop: Backdrop) -> Self:
        self.backdrops.append(backdrop)
        return self

    def add_outlines(self, outlines: Outlines, pens: Pens, tags: Tags = None) -> Self:
        """A figure for each object, with its holes and pieces."""
        return self._add(outlines.rings, outlines.offsets, True, pens, tags)

    def add_lines(self, lines: Sequence[Floats] | Ragged, pens: Pens, tags: Tags = None) -> Self:
        """An open line through each (n, 2) array of points."""
        if not isinstance(lines, Ragged):
            lines = Ragged(np.concatenate([np.empty((0, 2)), *lines]), offsets_of([len(x) for x in lines]))
        return self._add(lines, np.arange(len(lines) + 1), False, pens, tags)

    def add_boxes(self, boxes: ArrayLike, pens: Pens, tags: Tags = None) -> Self:
        """A rectangle for each ``x0, y0, x1, y1``."""
        corners = np.reshape(boxes, (-1, 4))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        return self._add_stack(corners, True, pens, tags)

    def add_circles(self, centres: ArrayLike, radii: ArrayLike, pens: Pens, tags: Tags = None) -> Self:
        """Circles that grow with the zoom, as round a defect."""
        turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
        ring = np.stack([np.cos(turns), np.sin(turns)], axis=1)
        points = np.reshape(centres, (-1, 1, 2)) + np.reshape(radii, (-1, 1, 1)) * ring
        return self._add_stack(points, True, pens, tags)

    def add_dots(self, points: ArrayLike, pens: Pens, tags: Tags = None) -> Self:
        """Dots as wide as their pen at any zoom."""
        return self._add_stack(np.reshape(points, (-1, 1, 2)), False, pens, tags)

    def placed_backdrops(self) -> list[tuple[str, list[int]]]:
        """Each backdrop's address and its ``x, y, width, height`` among the paths."""
        corners = self._place(np.reshape([backdrop.box for backdrop in self.backdrops], (-1, 2, 2)))
        corners[:, 1] -= corners[:, 0]
        uris = [backdrop.uri for backdrop in self.backdrops]
        return list(zip(uris, corners.reshape(-1, 4).tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        """What the viewer's script reads."""
        pens = {pen: place for place, pen in enumerate(dict.fromkeys(each.pen for each in self.figures))}
        return {
            "title": self.title,
            "key": self.key,
            "size": self.size,
            "backdrops": self.placed_backdrops(),
            "legend": list(self.legend.items()),
            "pens": [pen._asdict() for pen in pens],
            "figures": [[path, pens[pen], *map(str, tag)] for path, _, pen, tag in self.figures],
        }

    def _place(self, points: Floats) -> Ints:
        return np.rint((points - self.origin) / self.unit).astype(np.int64)

    def _add_stack(self, points: Floats, closed: bool, pens: Pens, tags: Tags) -> Self:
        rows = np.arange(len(points) + 1)
        return self._add(Ragged(points.reshape(-1, 2), rows * points.shape[1]), rows, closed, pens, tags)

    def _add(self, lines: Ragged, groups: Ints, closed: bool, pens: Pens, tags: Tags) -> Self:
        """Add a figure for each group of lines. A group without points adds none."""
        lines = thin(lines, self.unit)
        lines = Ragged(self._place(lines.values), lines.offsets)
        paths, bounds = path_data(lines, closed), lines.offsets[groups]
        starts = bounds[:-1][np.diff(bounds) > 0]
        corners = [limit.reduceat(lines.values, starts) for limit in (np.minimum, np.maximum)]
        boxes = iter(np.hstack(corners).tolist())
        each_pen = repeat(pens) if isinstance(pens, Pen) else pens
        each_tag = repeat(Tag()) if tags is None else tags
        for (first, last), pen, tag in zip(pairwise(groups.tolist()), each_pen, each_tag, strict=False):
            if path := "".join(paths[first:last]):
                self.figures.append(Figure(path, next(boxes), pen, tag))
        return self


def square_around(points: Floats) -> Floats:
    """``x0, y0, x1, y1`` of a square that holds the points with a margin."""
    low, high = points.min(axis=0), points.max(axis=0)
    reach = 0.62 * (high - low).max()
    return np.concatenate([(low + high) / 2 - reach, (low + high) / 2 + reach])
