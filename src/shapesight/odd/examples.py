"""What is kept of good and bad examples: crops of their parts, and reduced photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.shape import Shape
from shapesight.core.types import Ints
from shapesight.odd.crop import Crop, area_of
from shapesight.odd.description import describe_shapes
from shapesight.odd.kinds import FEWEST, group_rows, sample_items, sample_of
from shapesight.odd.photo import Photo
from shapesight.odd.segmentation import Segmentation

MOST_OF_A_KIND = 100
"""Good examples kept of each kind. Learning takes time in the square of their number."""
MOST_EXAMPLES = 2000
"""Good examples looked at, in all."""

_SPARE_PHOTOS = 24  # Kept beside the parts, for a photo in which none is found.
_MOST = 0.8  # The share of the photos that must be clear, and of the parts that must be alike.
_PLAUSIBLE = 3.0  # A piece that is this many times a good part's area is something else.
_BLANK = 0.2  # A photo with this share of the good ones' contrast shows nothing.
_ALIKE = 1.5  # In area, against the median of a part's kind.


@dataclass(frozen=True, eq=False)
class Example:
    """One file: its parts if it has any, and unless it is a silhouette the whole photo.

    Attributes
    ----------
    clear, plain
        See ``Segmentation``.
    """

    crops: list[Crop]
    photo: Photo | None = None
    clear: bool = True
    plain: bool = True

    @classmethod
    def of_picture(cls, picture: Picture, area: float | None = None) -> Self:
        """``area`` is a sound part's, and is given for a damaged one, which may lie in fragments."""
        found, photo = Segmentation.of(picture), Photo.of(picture)
        clear = area is not None or found.is_clear(photo)
        parts = found.whole_parts() if area is None else found.parts(area) if area else []
        if not (clear or (found.plain and len(parts) >= FEWEST)):
            parts = []
        others = found.solid_pieces() if len(parts) > 1 else []
        crops = [Crop.of(part, others, photo=True) for part in sample_items(parts, MOST_OF_A_KIND)]
        # Many things on an untidy background may be a pattern, and what lies between them matters too.
        return cls(crops, photo, clear and (found.plain or len(parts) == 1), found.plain)

    @classmethod
    def of_shapes(cls, shapes: Sequence[Shape]) -> Self:
        """Shapes that are already outlined: the objects of one picture, or a silhouette."""
        return cls([Crop.of(shape, shapes, photo=True) for shape in sample_items(shapes, MOST_EXAMPLES)])


class FoundParts(NamedTuple):
    """A photo's parts; whether it can be judged by them; and whether it holds fewer than the good ones."""

    parts: list[Shape]
    usable: bool
    lacking: bool


@dataclass(frozen=True, eq=False)
class Examples:
    """The examples from which a ``Normal`` learns.

    Attributes
    ----------
    crops
        The good parts. There are none if the photos show surfaces, scenes or parts with no clear outline.
    photos
        Whole good photos.
    count
        The number of parts in every photo; 0 if it varies, and -1 if some of them cannot be told apart.
    plain
        Whether the outlines can be trusted by themselves.
    defects
        Known bad examples, each with its name.
    """

    crops: list[Crop]
    photos: list[Photo]
    count: int = 0
    plain: bool = True
    defects: tuple[tuple[str, Example], ...] = ()

    @classmethod
    def gather(cls, examples: Sequence[Example]) -> Self:
        crops = sample_items([crop for each in examples for crop in each.crops], MOST_EXAMPLES)
        photos = [each.photo for each in examples if each.photo is not None]
        kinds = {bool(len(crop.pixels)): crop.shape.source or "another" for crop in crops}
        kinds |= {True: "the photos"} if photos else {}
        if len(kinds) > 1:
            raise InputError(
                f"the good examples must be all silhouettes or all photos; {kinds[False]} is a silhouette"
            )
        if len(crops) < FEWEST and True not in kinds:
            raise InputError(
                f"needs a good photo, or at least {FEWEST} good examples as silhouettes; got {len(crops)}"
            )
        groups = _kinds_of(crops)
        if not photos:
            if not groups:
                raise InputError("the border cuts every good example")
            return cls(_chosen(crops, groups), [])
        if not crops:
            return cls([], sample_items(photos, MOST_OF_A_KIND))
        sizes = np.log([crop.area for crop in crops])
        groups = [rows[np.abs(sizes[rows] - np.median(sizes[rows])) < np.log(_ALIKE)] for rows in groups]
        alike, counts = sum(map(len, groups)), [len(each.crops) for each in examples if each.crops]
        separable = np.mean([each.clear for each in examples]) >= _MOST and alike >= 0.9 * len(crops)
        trays = alike >= max(FEWEST, len(crops) / 2) and np.median(counts) >= FEWEST
        if not alike or not (separable or (trays and len(counts) >= _MOST * len(examples))):
            return cls([], sample_items(photos, MOST_OF_A_KIND))
        usual = int(np.median(counts))
        # One tray says nothing of how many parts another should hold.
        steady = np.mean(np.equal(counts, usual)) >= _MOST and (usual == 1 or len(counts) >= FEWEST)
        return cls(
            _chosen(crops, groups),
            sample_items(photos, _SPARE_PHOTOS if separable else MOST_OF_A_KIND),
            usual * bool(steady) if separable else -1,
            bool(np.mean([each.plain for each in examples]) >= _MOST),
        )

    @cached_property
    def kinds(self) -> list[Ints]:
        """The crops of each kind of part."""
        return _kinds_of(self.crops)

    @cached_property
    def part_area(self) -> float:
        """The usual area of the smallest kind, in pixels; 0 if there are no parts."""
        return min(
            (float(np.median([self.crops[row].area for row in rows])) for rows in self.kinds), default=0
        )

    def find_parts(self, picture: Picture) -> FoundParts:
        """The parts in another photo, found as these were."""
        if Photo.of(picture).contrast < _BLANK * min((photo.contrast for photo in self.photos), default=0):
            return FoundParts([], False, True)
        if not self.crops:
            return FoundParts([], False, False)
        found = Segmentation.of(picture)
        parts = found.parts(self.part_area)[: 1 if self.count == 1 and not found.plain else None]
        plausible = bool(parts) and max(map(area_of, parts)) < _PLAUSIBLE * max(
            crop.area for crop in self.crops
        )
        expected = len(parts) == 1 if self.count < 0 else len(parts) >= self.count
        # Parts that touch are too few by their count, but not by their area.
        lacking = not expected and found.areas.sum() < (self.count - 0.5) * self.part_area
        return FoundParts(parts, plausible and expected, bool(lacking))

    def with_defects(self, defects: Sequence[tuple[str, Example]]) -> Self:
        return replace(self, defects=tuple(sample_items(defects, MOST_OF_A_KIND)))

    def to_arrays(self) -> dict[str, Any]:
        defects = [
            {"name": name, "photo": each.photo.to_arrays(), "examples": _stored(each.crops)}
            for name, each in self.defects
            if each.photo is not None
        ]
        stored = {"examples": _stored(self.crops), "photos": _stored(self.photos), "defects": defects}
        return stored | {"count": self.count, "plain": self.plain}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        """Format 1 stored ``examples`` alone, and without their photos."""
        crops, photos, defects = stored.get("examples"), stored.get("photos", []), stored.get("defects", [])
        if not all(
            isinstance(each, list) and len(each) <= MOST_EXAMPLES for each in (crops, photos, defects)
        ):
            raise InputError(f"the good examples are missing, or there are over {MOST_EXAMPLES:,}")
        try:
            crops, photos = [*map(Crop.from_arrays, crops or ())], [*map(Photo.from_arrays, photos)]
            if len({(bool(len(crop.pixels)), crop.photo is None) for crop in crops}) > 1 or not (
                crops or photos
            ):
                raise ValueError("there are none, or they are of several sorts")
            if not photos and int(stored.get("count", 0)) not in (0, 1):
                raise ValueError("the photos are missing")
            bad = tuple(
                (
                    str(each["name"]),
                    Example([*map(Crop.from_arrays, each["examples"])], Photo.from_arrays(each["photo"])),
                )
                for each in defects
            )
            return cls(list(crops), photos, int(stored.get("count", 0)), bool(stored.get("plain", True)), bad)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"a good example is damaged: {error}") from error


def _kinds_of(crops: Sequence[Crop]) -> list[Ints]:
    """The rows of each kind of part."""
    if not crops:
        return []
    description = describe_shapes([crop.shape for crop in crops])
    return group_rows(replace(description, free_size=not len(crops[0].pixels)), None)


def _chosen(crops: Sequence[Crop], groups: Sequence[Ints]) -> list[Crop]:
    return [crops[row] for rows in groups for row in sample_of(rows, MOST_OF_A_KIND)]


def _stored(items: Sequence[Crop] | Sequence[Photo]) -> list[dict[str, Any]]:
    return [each.to_arrays() for each in items]
