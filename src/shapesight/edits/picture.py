"""One picture's edits, laid over what a detector finds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
import shapely

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.runs import boxes, rasterise, reading_order
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Bools, Floats
from shapesight.edits.items import Edit, Kind
from shapesight.edits.shapes import matching, overlapping
from shapesight.geometry.table import locate
from shapesight.io.annotations.base import COUNTER_EXAMPLE, UNNAMED, Annotations

EDITED = "edited"
"""The flag of the rows that the user has fixed."""


@dataclass(frozen=True, eq=False)
class PictureEdits:
    """It is false if it changes nothing.

    Attributes
    ----------
    scale
        As the user set it by hand.
    complete
        Whether the user's objects are the only ones.
    """

    items: Mapping[str, Edit]
    scale: Scale | None = None
    complete: bool = False

    def __bool__(self) -> bool:
        return bool(self.items or self.scale or self.complete)

    def of_kind(self, kind: Kind) -> dict[str, Edit]:
        return {key: item for key, item in self.items.items() if item.kind == kind}

    def polygons(self, kind: Kind) -> Array:
        return np.array([item.polygon for item in self.of_kind(kind).values()], object)

    def apply(self, blocks: Iterable[Objects], picture: Picture) -> Iterator[Objects]:
        """A detector's blocks, from the top down, with the user's objects in place of what they replace.

        Finds that the user has seen stand in for all the detector's.
        """
        if self.of_kind("seen"):
            blocks = [self._as_objects("seen", next(iter(blocks)), picture)]
        fixed, last = None, 0
        for block, following in pairwise(chain(blocks, [None])):
            assert block is not None
            fixed = self.fixed(block, picture) if fixed is None else fixed
            below = np.inf if following is None else _tops(following).min() if len(following) else 0
            due = _tops(fixed) < below
            joined, fixed = Objects.concat([block[self.keeps(block)], fixed[due]]), fixed[~due]
            yield numbered(joined, last + 1)
            last += len(joined)

    def keeps(self, found: Objects) -> Bools:
        """Which finds stand: those that are not removed, replaced or outside the regions."""
        if self.complete:
            return np.zeros(len(found), bool)
        kept = self._in_regions(found)
        kept[overlapping(found.outlines, self.polygons("object"))] = False
        kept[matching(found.outlines, self.polygons("removed"))] = False
        return kept

    def fixed(self, like: Objects, picture: Picture) -> Objects:
        """The user's objects that lie in the regions, with the columns that a detector gave ``like``."""
        objects = self._as_objects("object", like, picture)
        return objects.with_flag(EDITED, np.ones(len(objects), bool))[self._in_regions(objects)]

    def owners(self, objects: Objects) -> dict[int, str]:
        """The key of the edit behind each row that is flagged ``edited``."""
        keys = {item.box.tobytes(): key for key, item in self.of_kind("object").items()}
        rows = np.flatnonzero(objects.flagged(EDITED)) if keys else np.empty(0, int)
        corners = objects.outlines.take(rows).boxes()
        owners = {row: keys.get(box.tobytes()) for row, box in zip(rows.tolist(), corners, strict=True)}
        return {row: key for row, key in owners.items() if key}

    def settle(self, objects: Objects) -> Objects:
        """Put the user's names, and answers about oddness, over those that were worked out."""
        wanted = [name for name in ("name", "odd", "odd_reason") if name in objects.columns]
        columns = {name: objects[name].copy() for name in wanted}
        for row, key in self.owners(objects).items():
            item = self.items[key]
            if item.name and "name" in columns:
                columns["name"][row] = item.name
            if item.odd is not None and "odd" in columns and item.odd != columns["odd"][row]:
                columns["odd"][row], columns["odd_reason"][row] = item.odd, "marked as odd by hand" * item.odd
        return objects.with_columns(columns)

    @property
    def teaching(self) -> list[tuple[str, str, bytes]]:
        """Equal for equal ``marks``, and empty if there are none."""
        return [
            (item.kind, item.name, item.rings[0].tobytes()) for item in self.items.values() if item.teaches
        ]

    def marks(self) -> Annotations:
        """The examples and counter-examples. One with holes is only a box, as COCO's polygons have none."""
        items = [item for item in self.items.values() if item.teaches]
        names = [COUNTER_EXAMPLE if item.kind == "removed" else item.name for item in items]
        named = np.array([name or UNNAMED for name in names], object) if any(names) else None
        outlines = Outlines.from_rings([item.rings if len(item.rings) == 1 else () for item in items])
        return Annotations(
            np.reshape([item.box for item in items], (-1, 4)), named, outlines=outlines, complete=False
        )

    def counted_area(self, picture: Picture) -> float | None:
        """The square pixels in which objects are counted, or None if there are no regions."""
        include, exclude = self.polygons("include"), self.polygons("exclude")
        if not len(include) and not len(exclude):
            return None
        area = shapely.box(*picture.box)
        area = area & shapely.union_all(include) if len(include) else area
        return float((area - shapely.union_all(exclude)).area)

    def _as_objects(self, kind: Kind, like: Objects, picture: Picture) -> Objects:
        items = list(self.of_kind(kind).values())
        if not items:
            return like[:0]
        outlines = Outlines.from_rings([item.rings for item in items])
        objects = replace(like, runs=rasterise(outlines), outlines=outlines, columns={})
        rows = np.flatnonzero(objects.runs.sizes)
        objects, count = objects[rows], len(rows)
        known = locate(objects) | {
            "image": np.full(count, picture.name, object),
            "page": np.full(count, picture.page),
            "score": np.array([items[row].score for row in rows], float),
            "name": np.array([items[row].name for row in rows], object),
        }
        columns = {name: known.get(name, _blank(column, count)) for name, column in like.columns.items()}
        return objects.with_columns(columns).with_flag(
            "border", (boxes(objects.runs) == picture.box).any(axis=1)
        )

    def _in_regions(self, objects: Objects) -> Bools:
        """An object is where its centre is."""

        def inside(polygons: Array) -> Bools:
            return shapely.contains_xy(shapely.union_all(polygons), objects["x"], objects["y"])

        include = self.polygons("include")
        return ~inside(self.polygons("exclude")) & (inside(include) if len(include) else True)


def numbered(objects: Objects, first: int = 1) -> Objects:
    """The objects in reading order, with ids that count from ``first``."""
    ordered = objects[reading_order(objects.runs)]
    return ordered.with_columns({"id": np.arange(first, first + len(objects))})


def _tops(objects: Objects) -> Floats:
    return objects.runs.values[objects.runs.offsets[:-1], 0]


def _blank(column: Array, count: int) -> Array:
    return np.full(count, {"O": "", "f": np.nan}.get(column.dtype.kind, 0), column.dtype)
