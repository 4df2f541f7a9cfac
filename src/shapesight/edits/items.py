"""The things that an edits file holds, and their stored form. ``docs/edits.md`` describes each key."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
import shapely

from shapesight.core.outlines import Outlines
from shapesight.core.scale import Scale
from shapesight.core.types import Floats
from shapesight.io.polygons import to_outlines, to_polygons

Kind = Literal["object", "removed", "seen", "include", "exclude"]

_FARTHEST = 1e7  # Pixels from the origin; no picture is that large.


@dataclass(frozen=True, eq=False)
class Edit:
    """An outline that the user has fixed, removed or only seen, or a region to count in or to leave out.

    Attributes
    ----------
    picture
        The key of its ``PictureRecord``. A region without one holds for every picture.
    teaches
        Whether it is an example or, if removed, a counter-example.
    odd
        The user's answer, if any, to whether the object is odd.
    """

    kind: Kind
    picture: str
    rings: tuple[Floats, ...]
    name: str = ""
    teaches: bool = False
    odd: bool | None = None
    score: float = 1.0

    @classmethod
    def of(cls, kind: Kind, picture: str, polygon: shapely.Geometry, **details: Any) -> Self:
        return cls(kind, picture, tuple(ring.round(2) for ring in to_outlines(polygon)[0]), **details)

    @cached_property
    def polygon(self) -> shapely.Geometry:
        return to_polygons(Outlines.from_rings([self.rings]))[0]

    @cached_property
    def box(self) -> Floats:
        points = np.concatenate(self.rings)
        return np.concatenate([points.min(axis=0), points.max(axis=0)])


@dataclass(frozen=True)
class PictureRecord:
    """A page of a file, as the file was when it was edited. ``image`` is its path from the output folder.

    A ``complete`` picture has the user's objects and no others.
    """

    image: str
    page: int
    bytes: int
    sha256: str
    pixel_size: str | None = None
    complete: bool = False


@dataclass(frozen=True)
class Choices:
    """What the user has chosen for all pictures."""

    classes: tuple[str, ...] = ()
    min_score: float | None = None
    pixel_size: str | None = None


Item = Edit | PictureRecord | Choices


def item_to_json(item: Item) -> dict[str, Any]:
    if isinstance(item, Choices):
        return {
            "kind": "choices",
            "classes": item.classes,
            "min_score": item.min_score,
            "pixel_size": item.pixel_size,
        }
    if isinstance(item, PictureRecord):
        place = {"image": item.image, "page": item.page, "bytes": item.bytes, "sha256": item.sha256}
        return {"kind": "picture", **place, "pixel_size": item.pixel_size, "complete": item.complete}
    details: dict[str, Any] = {"name": item.name, "teaches": item.teaches, "odd": item.odd}
    details |= {"score": item.score} if item.kind == "seen" else {}
    rings = [ring.ravel().tolist() for ring in item.rings]
    return {"kind": item.kind, "picture": item.picture, **details, "rings": rings}


def item_from_json(saved: dict[str, Any]) -> Item:
    """Raises ValueError, TypeError or KeyError for anything but an item."""

    def value(key: str, *kinds: type) -> Any:
        if type(saved[key]) not in kinds:
            raise ValueError(f"{key} cannot be {saved[key]!r}")
        return saved[key]

    kind, none = saved["kind"], type(None)
    if kind in ("choices", "picture") and value("pixel_size", str, none) is not None:
        Scale.parse(saved["pixel_size"])
    if kind == "choices":
        classes = tuple(map(str, value("classes", list)))
        return Choices(classes, value("min_score", float, int, none), saved["pixel_size"])
    if kind == "picture":
        place = value("image", str), value("page", int), value("bytes", int), value("sha256", str)
        return PictureRecord(*place, saved["pixel_size"], value("complete", bool))
    if kind not in get_args(Kind):
        raise ValueError(f"there is no kind {kind!r}")
    rings = tuple(np.array(ring, float).reshape(-1, 2) for ring in value("rings", list))
    if not rings or not all(len(ring) >= 3 and (np.abs(ring) < _FARTHEST).all() for ring in rings):
        raise ValueError("an outline needs rings of three or more points")
    details = value("name", str), value("teaches", bool), value("odd", bool, none)
    return Edit(
        kind, value("picture", str), rings, *details, value("score", float, int) if kind == "seen" else 1.0
    )
