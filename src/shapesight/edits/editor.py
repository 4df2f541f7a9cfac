"""Making edits. Each is one step, which is saved before its method returns and can be undone."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Ints
from shapesight.edits import shapes
from shapesight.edits.file import CHOICES, FILE_NAME, Edits
from shapesight.edits.items import Edit, Item, Kind, item_to_json
from shapesight.edits.journal import Journal, Step
from shapesight.edits.picture import EDITED
from shapesight.io.annotations.base import COUNTER_EXAMPLE, UNNAMED, name_key
from shapesight.io.guards import PathLike
from shapesight.io.polygons import surfaces, to_polygons

Rows = Sequence[int] | Ints

_RESERVED = (
    COUNTER_EXAMPLE,
    "ignore",
    "ignored",
    "dontcare",
    "unknown",
)  # Files of marks give these a meaning.
_LONGEST_NAME = 100


class Editor:
    """Changes the edits of an output folder, and calls ``on_step`` after each change."""

    def __init__(self, folder: PathLike, on_step: Callable[[], None] = lambda: None) -> None:
        self.journal = Journal(Path(folder, FILE_NAME), on_step)
        self._edits = Edits(Path(folder), self.journal.items)

    @property
    def edits(self) -> Edits:
        """As they are now."""
        if self._edits.items is not self.journal.items:
            self._edits = Edits(self._edits.folder, self.journal.items)
        return self._edits

    def on(self, objects: Objects, *, teach: bool = True) -> "PictureEditor":
        """Make one correction to a picture's objects as they stand, earlier edits applied.

        Only with ``teach`` does it make examples and counter-examples.
        """
        return PictureEditor(self, objects, teach)

    def undo(self) -> Step | None:
        """Take back the last step, if there is one."""
        return self.journal.undo()

    def redo(self) -> Step | None:
        return self.journal.redo()

    def set_min_score(self, min_score: float | None) -> None:
        """The least score of an object; None for the detector's own."""
        if min_score is not None and not 0 < min_score < 1:
            raise UsageError(f"the least score must lie between 0 and 1, got {min_score}")
        self.journal.record("more or fewer", "", {CHOICES: replace(self.edits.choices, min_score=min_score)})

    def keep_seen(self, seen: Iterable[Objects]) -> None:
        """Have scans use these pictures' objects as they are, and search every other picture anew.

        Each has its ``picture``, and its edits applied. Nothing is saved if that changes nothing.
        """
        edits, changes = self.edits, dict[str, Item | None]()
        for objects in seen:
            assert objects.picture is not None
            path, page, finds = objects.picture.name, objects.picture.page, objects[~objects.flagged(EDITED)]
            key = edits.keys(path).get(page) or _new_key()
            if key not in edits.records and len(finds):
                changes[key] = edits.new_record(path, page)
            for row, (name, score) in enumerate(zip(finds["name"], finds["score"].tolist(), strict=True)):
                rings = tuple(ring.round(2) for ring in finds.outlines[row])
                changes[_new_key()] = Edit(
                    "seen",
                    key,
                    rings,
                    "" if name == UNNAMED and not edits.choices.classes else name,
                    score=round(score, 4),
                )
        old = {
            key: item for key, item in edits.items.items() if isinstance(item, Edit) and item.kind == "seen"
        }
        if [item_to_json(item) for item in changes.values() if item] != list(map(item_to_json, old.values())):
            self.journal.record("keep what was seen", "", dict.fromkeys(old) | changes)

    def add_class(self, name: str) -> None:
        """Objects that were fixed before there was any class are given one of their own, ``object``."""
        has_objects = any(
            isinstance(each, Edit) and each.kind == "object" for each in self.edits.items.values()
        )
        classes = self.edits.choices.classes or (UNNAMED,) * has_objects
        classes = (*classes, _checked(name, classes))
        self._set_classes("add a class", classes, "", classes[0])

    def rename_class(self, old: str, new: str) -> None:
        classes = self.edits.choices.classes or (UNNAMED,)
        if old not in classes:
            raise UsageError(f"There is no class called {old!r}.")
        new = _checked(new, [each for each in classes if each != old])
        renamed = tuple(new if each == old else each for each in classes)
        self._set_classes("rename a class", renamed, old if self.edits.choices.classes else "", new)

    def remove_class(self, name: str) -> None:
        """Its objects join the first class that is left."""
        classes = tuple(each for each in self.edits.choices.classes if each != name)
        self._set_classes("remove a class", classes, name, classes[0] if classes else "")

    def _set_classes(self, action: str, classes: tuple[str, ...], old: str, new: str) -> None:
        changes: dict[str, Item | None] = {
            key: replace(item, name=new)
            for key, item in self.edits.items.items()
            if isinstance(item, Edit) and item.kind == "object" and item.name == old
        }
        self.journal.record(action, "", changes | {CHOICES: replace(self.edits.choices, classes=classes)})


class PictureEditor:
    """One correction to one picture; made by ``Editor.on``.

    ``rows`` are places in its objects, and strokes are ``x, y`` points in pixels. A correction that
    cannot be made raises UsageError, and saves nothing.
    """

    def __init__(self, editor: Editor, objects: Objects, teach: bool) -> None:
        if objects.picture is None or not Path(objects.picture.name).is_file():
            raise UsageError("only objects that were found in one picture's file can be edited")
        self._journal, self._edits, self._objects, self._teach = editor.journal, editor.edits, objects, teach
        path, page, self._frame = objects.picture.name, objects.picture.page, objects.picture.box
        key = self._edits.keys(path).get(page)
        self._key = key or _new_key()
        self._record = self._edits.records[key] if key else self._edits.new_record(path, page)
        self._own = self._edits.under(key)
        self._owners = self._own.owners(objects)
        self._changes: dict[str, Item | None] = {} if key else {self._key: self._record}

    def add(self, polygon: shapely.Geometry, name: str = "") -> None:
        """Add an object, in place of any that it mostly covers or lies in."""
        polygons = np.array([polygon], object)
        self._replace(shapes.overlapping(self._objects.outlines, polygons))
        self._fix(polygon, name)
        self._save("add")

    def add_outlined(self, found: Objects, name: str = "") -> None:
        """Add the object that a detector outlined. It gives way to neighbours that the user has fixed."""
        if not len(found):
            raise UsageError("No object could be outlined there. Drag a box round it, or draw it.")
        polygon, fixed = to_polygons(found[:1].outlines)[0], self._own.polygons("object")
        neighbours = fixed[~shapely.contains(fixed, polygon.representative_point())]
        self.add(polygon - shapely.union_all(neighbours), name)

    def accept(self, rows: Rows, *, name: str | None = None, odd: bool | None = None) -> None:
        """Fix objects as they are, perhaps with another name, or an answer to whether they are odd."""
        self._accept(_some(rows), name, odd)
        self._save("name" if name else {None: "accept", True: "mark as odd", False: "mark as not odd"}[odd])

    def remove(self, rows: Rows, *, wrong: bool = False) -> None:
        """Delete objects. If they are ``wrong``, they become counter-examples."""
        self._replace(_some(rows), counter_examples=wrong and self._teach, always=True)
        self._save("mark as wrong" if wrong else "delete")

    def remove_within(self, lasso: ArrayLike) -> None:
        """Delete the objects whose centres a stroke goes round."""
        inside = shapely.contains_xy(shapes.enclosed(lasso), self._objects["x"], self._objects["y"])
        self.remove(_some(np.flatnonzero(inside), "There is no object inside that loop."))

    def reject(self, found: Objects) -> None:
        """Make a counter-example of something that is not among the objects."""
        if not len(found):
            raise UsageError("There is no object there.")
        self._put("removed", to_polygons(found[:1].outlines)[0], teaches=self._teach)
        self._save("mark as wrong")

    def split(self, stroke: ArrayLike) -> None:
        """Cut every object that a stroke crosses from side to side."""
        rows = self.crossed(stroke)
        cuts = zip(rows, (shapes.pieces_of(each, stroke) for each in self._polygons(rows)), strict=True)
        pieces = {row: parts for row, parts in cuts if len(parts) > 1}
        self._replace(_some(list(pieces), "Draw the cut right across an object, from one side to the other."))
        for row, parts in pieces.items():
            for part in parts:
                self._fix(part, self._name(row))
        self._save("split")

    def merge(self, rows: Rows) -> None:
        """Make one object of several. It takes the name of the largest."""
        if len(set(rows)) < 2:
            raise UsageError("Merging needs two or more objects. Draw a line through them.")
        polygons = self._polygons(rows)
        self._replace(rows)
        self._fix(shapes.joined(polygons), self._name(rows[int(shapely.area(polygons).argmax())]))
        self._save("merge")

    def redraw(self, stroke: ArrayLike) -> None:
        """Replace a stretch of the outline that a stroke starts and ends at."""
        ends = shapely.points(shapes.as_points(stroke, 2)[[0, -1]])
        reach = max(3.0, shapely.distance(*ends) / 2)
        rows = shapes.touching(self._objects.outlines, shapely.union_all(shapely.buffer(ends, reach)))
        polygons = self._polygons(_some(rows, "Start and end the stroke on the outline of one object."))
        nearest = int(shapely.distance(shapely.boundary(polygons)[:, None], ends).sum(axis=1).argmin())
        self._replace(rows[[nearest]])
        self._fix(shapes.with_new_edge(polygons[nearest], stroke), self._name(rows[nearest]))
        self._save("redraw")

    def set_complete(self, complete: bool = True) -> None:
        """Fix every object, and let no other appear; or let the detector add to the picture again."""
        if complete:
            self._accept([row for row in range(len(self._objects)) if row not in self._owners], None, None)
        self._changes[self._key] = replace(self._record, complete=complete)
        self._save("mark as done" if complete else "reopen")

    def add_region(self, points: ArrayLike, *, include: bool, everywhere: bool = False) -> None:
        """Count only inside a stroke and any others like it, or else leave its inside out."""
        polygon = self._on_picture(shapes.enclosed(points))
        item = Edit.of("include" if include else "exclude", "" if everywhere else self._key, polygon)
        self._changes[_new_key()] = item
        self._save("add a region")

    def clear_regions(self) -> None:
        self._changes |= dict.fromkeys([*self._own.of_kind("include"), *self._own.of_kind("exclude")])
        self._save("clear the regions")

    def set_scale(self, pixel_size: str, *, everywhere: bool = False, reference: Rows = ()) -> None:
        """Set a pixel's size, such as ``"0.25mm"``. The ``reference`` is no longer counted."""
        Scale.parse(pixel_size)
        self._replace(reference, always=True)
        self._changes[self._key] = replace(self._record, pixel_size=None if everywhere else pixel_size)
        if everywhere:
            self._changes[CHOICES] = replace(self._edits.choices, pixel_size=pixel_size)
        self._save("set the scale")

    def clear_scale(self) -> None:
        """Drop this picture's own scale or, if it has none, the one for all pictures."""
        if self._record.pixel_size:
            self._changes[self._key] = replace(self._record, pixel_size=None)
        else:
            self._changes[CHOICES] = replace(self._edits.choices, pixel_size=None)
        self._save("clear the scale")

    def crossed(self, stroke: ArrayLike) -> Ints:
        """The rows that a stroke passes through."""
        return shapes.touching(self._objects.outlines, shapely.LineString(shapes.as_points(stroke, 2)))

    def _polygons(self, rows: Rows) -> Array:
        outlines = self._objects.outlines.take(np.asarray(rows, np.int64))
        return to_polygons(outlines) if len(rows) else np.empty(0, object)

    def _name(self, row: int) -> str:
        name = self._objects["name"][row] if "name" in self._objects.columns else ""
        if classes := self._edits.choices.classes:
            return name or classes[0] * self._teach
        return "" if name == UNNAMED else name

    def _accept(self, rows: Rows, name: str | None, odd: bool | None) -> None:
        teaches = self._teach and not odd
        for row, polygon in zip(rows, self._polygons(rows), strict=True):
            if key := self._owners.get(row):
                item = self._own.items[key]
                self._changes[key] = replace(
                    item,
                    name=item.name if name is None else name,
                    teaches=item.teaches or teaches,
                    odd=item.odd if odd is None else odd,
                )
            else:
                named = self._name(row) if name is None else name
                self._put("object", polygon, name=named, teaches=teaches, odd=odd)

    def _replace(self, rows: Rows, *, counter_examples: bool = False, always: bool = False) -> None:
        """Take objects away. A find leaves a trace, so that it never comes back; with ``always``, all do."""
        for row, polygon in zip(rows, self._polygons(rows), strict=True):
            if row in self._owners:
                self._changes[self._owners[row]] = None
            if always or row not in self._owners:
                self._put("removed", polygon, teaches=counter_examples)

    def _fix(self, polygon: shapely.Geometry, name: str) -> None:
        polygon = self._on_picture(polygon)
        # The user has changed their mind about a counter-example in the same place.
        wrong = {key: item for key, item in self._own.of_kind("removed").items() if item.teaches}
        outlines = Outlines.from_rings([item.rings for item in wrong.values()])
        for row in shapes.matching(outlines, np.array([polygon], object)):
            self._changes[list(wrong)[row]] = None
        self._put("object", polygon, name=name, teaches=self._teach)

    def _on_picture(self, polygon: shapely.Geometry) -> shapely.Geometry:
        parts = shapely.get_parts(surfaces(polygon & shapely.box(*self._frame)))
        parts = parts[shapely.area(parts) >= shapes.LEAST_AREA]
        if not len(parts):
            raise UsageError("That outline is too small, or lies outside the picture.")
        return surfaces(parts)

    def _put(self, kind: Kind, polygon: shapely.Geometry, **details: Any) -> None:
        self._changes[_new_key()] = Edit.of(kind, self._key, polygon, **details)

    def _save(self, action: str) -> None:
        self._journal.record(action, self._key, self._changes)


def _new_key() -> str:
    return secrets.token_hex(6)


def _some(rows: Rows, message: str = "Choose an object first.") -> Rows:
    if not len(rows):
        raise UsageError(message)
    return rows


def _checked(name: str, others: Sequence[str]) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"A class needs a name of at most {_LONGEST_NAME} letters.")
    if name.casefold().strip("_") in _RESERVED:
        raise UsageError(f"A class cannot be called {name!r}, which has a meaning of its own.")
    if name_key(name) in map(name_key, others):
        raise UsageError(f"There is already a class called {name!r}.")
    return name
