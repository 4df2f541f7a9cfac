"""What the reader of each format gives: an entry for each picture, and a mark for each object.

Shapely is imported only where a file has more than boxes and points.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapesight.core.errors import InputError, ShapesightError
from shapesight.core.ragged import Ragged, spans
from shapesight.core.runs import row_runs
from shapesight.core.tracing import pixel_edges
from shapesight.core.types import Array, Floats, Ints
from shapesight.io.annotations.base import Size

YES = "1", "1.0", "true", "yes", "y", "x"
NO = "", "0", "0.0", "false", "no", "n", "none"

_ELLIPSE_POINTS = 64


class Mark(NamedTuple):
    """One annotated object or region, in pixels.

    Attributes
    ----------
    where
        The file and the row or entry, for messages.
    outline
        A Shapely surface, if the file gives one.
    flaw
        Why it stands for no object, if it does not.
    """

    where: str
    name: str
    box: Sequence[float]
    outline: Any = None
    is_point: bool = False
    ignore: bool = False
    flaw: str = ""


class Entry(NamedTuple):
    """What a file says about one page of one picture.

    Attributes
    ----------
    names
        What the picture may be called, the most trusted first.
    marks
        Reads its objects, given the picture and its size. It is called only for a picture in use.
    size
        The width and height that the file states. Some tools write 0 for one that they do not know.
    """

    where: str
    file: Path
    names: tuple[str, ...]
    marks: Callable[[Path, Size], Iterable[Mark]]
    size: Sequence[Any] = ()
    page: int = 0


@contextmanager
def expecting(where: object, need: str) -> Iterator[None]:
    """Turn any failure to take a document apart into an InputError that says what is needed there."""
    try:
        yield
    except ShapesightError:
        raise
    except OSError as error:
        raise InputError(f"{where}: {(error.strerror or need).lower()}") from error
    except Exception as error:
        raise InputError(f"{where}: {need}") from error


def is_set(flag: object) -> bool:
    """A yes or no that a tool may have written as a number, a truth value or text."""
    return str(flag).strip().lower() not in NO


def point(where: str, name: str, xy: Any) -> Mark:
    x, y = _points(xy)[0].tolist()
    return Mark(where, name, (x, y, x, y), is_point=True)


def line(where: str, name: str) -> Mark:
    return Mark(where, name, (0, 0, 0, 0), flaw="a line outlines no object")


def rectangle(where: str, name: str, corners: Any, degrees: float = 0, pivot: Any = None) -> Mark:
    """The box round some points, turned clockwise about its centre or a ``pivot``. It is no outline."""
    x0, y0, x1, y1 = box = _bounds(corners)
    if degrees:
        pivot = ((x0 + x1) / 2, (y0 + y1) / 2) if pivot is None else pivot
        box = _bounds(_turned(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]), degrees, pivot))
    return Mark(where, name, box)


def ellipse(where: str, name: str, centre: Any, radii: Any, degrees: float = 0) -> Mark:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
    ring = _points(centre) + _points(radii) * np.column_stack([np.cos(angles), np.sin(angles)])
    return polygons(where, name, [_turned(ring, degrees, centre).round(6)])


def polygons(where: str, name: str, rings: Iterable[Any]) -> Mark:
    """One object of one or more pieces."""
    import shapely

    pieces = list(map(_points, rings))
    outline = _union([shapely.Polygon(piece) for piece in pieces if len(piece) > 2])
    return Mark(where, name, _bounds(np.concatenate(pieces)), outline)


def surface(where: str, name: str, geometry: Any) -> Mark:
    return Mark(where, name, geometry.bounds, _union([geometry]))


def bitmap(where: str, name: str, pixels: Array, left: float = 0, top: float = 0) -> Mark:
    return _from_runs(where, name, row_runs(pixels != 0)[0], (left, top), (0, 1))


def run_lengths(
    where: str, name: str, counts: Any, size: Size, corner: Any = (0, 0), *, by_columns: bool = False
) -> Mark:
    """A mask of this size, as the lengths of its stretches of background and object by turns."""
    ends, length = np.cumsum(np.array(counts, np.int64)), size[by_columns]
    if (np.diff(ends, prepend=0) < 0).any() or ends[-1] > size[0] * size[1]:
        raise InputError(f"{where}: its run lengths do not fit a mask of {size[0]} x {size[1]} pixels")
    places, repeats = np.unique(ends[: len(ends) // 2 * 2], return_counts=True)
    starts, stops = places[repeats % 2 == 1].reshape(-1, 2).T  # A stretch of no length joins its neighbours.
    first, crossed = starts // length, (stops - 1) // length - starts // length + 1
    rows = spans(first, crossed)
    starts, stops = (np.clip(np.repeat(each, crossed) - rows * length, 0, length) for each in (starts, stops))
    runs = np.column_stack([rows, starts, stops]).astype(np.int32)
    return _from_runs(where, name, runs, corner, (1, 0) if by_columns else (0, 1))


def grouped(marks: Sequence[tuple[Hashable, Mark]]) -> Iterator[Mark]:
    """Join the marks of one class and group into one object. A group of None is no group.

    Points in a group with anything larger are that object's key points, and are left out.
    """
    with_area = {group for group, mark in marks if group is not None and not (mark.is_point or mark.flaw)}
    objects: dict[Hashable, list[Mark]] = {}
    for number, (group, mark) in enumerate(marks):
        if not (mark.is_point or mark.flaw):
            objects.setdefault(number if group is None else (mark.name, group), []).append(mark)
        elif group not in with_area:
            objects[number] = [mark]
    for first, *others in objects.values():
        if others:
            outlines = [mark.outline for mark in (first, *others) if mark.outline is not None]
            box = _bounds([mark.box for mark in (first, *others)])
            first = first._replace(box=box, outline=_union(outlines) if outlines else None)
        yield first


def _from_runs(where: str, name: str, runs: Ints, corner: Any, axes: tuple[int, int]) -> Mark:
    from shapesight.io.polygons import to_polygons

    if not len(runs):
        return Mark(where, name, (0, 0, 0, 0), flaw="the mask is empty")
    edges = pixel_edges(Ragged.from_rows([runs]))
    (outline,) = to_polygons(edges.with_points(edges.rings.values[:, axes] + _points(corner)))
    return Mark(where, name, outline.bounds, outline)


def _union(parts: Sequence[Any]) -> Any:
    """One valid surface, or None if the parts have no area."""
    import shapely

    from shapesight.io.polygons import surfaces

    whole = surfaces(shapely.union_all(shapely.make_valid(np.array(parts, object))))
    return None if whole.is_empty else whole


def _turned(points: Floats, degrees: float, pivot: Any) -> Floats:
    cos, sin = np.cos(np.radians(float(degrees))), np.sin(np.radians(float(degrees)))
    return (points - _points(pivot)) @ np.array([[cos, sin], [-sin, cos]]) + _points(pivot)


def _points(numbers: Any) -> Floats:
    points = np.array(numbers, float).reshape(-1, 2)
    if not len(points) or not (np.abs(points) < 1e12).all():
        raise ValueError("no coordinates")
    return points


def _bounds(numbers: Any) -> list[float]:
    points = _points(numbers)
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]
