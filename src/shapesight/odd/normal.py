"""Known good examples, against which other objects and photos are judged."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats, Ints
from shapesight.core.units import PIXELS
from shapesight.odd.attribution import by_picture, pair_with_parts, share_out
from shapesight.odd.bank import MemoryBank
from shapesight.odd.crop import box_of
from shapesight.odd.description import Description, describe_shapes
from shapesight.odd.embedding import has_network
from shapesight.odd.examples import Example, Examples, FoundParts
from shapesight.odd.inspection import MISSING, Inspection
from shapesight.odd.inspector import PartInspector
from shapesight.odd.kinds import FEWEST, nearest_signatures, signatures
from shapesight.odd.photo import Photo
from shapesight.odd.reference import CUES, ReferenceModel
from shapesight.odd.segmentation import frame_shape
from shapesight.odd.traits import SIZES

FALSE_ALARMS = 0.02
"""The share of good parts that may be flagged, unless the user says."""

_FORMAT_1_ALARMS = 0.04
_LARGEST_PHOTO = 1 << 26  # A larger picture is a scene, and is never read whole.
_ARRANGEMENT = 0.25  # The share of the false alarms for a photo as a whole, beside its parts.
_MISSING = 2.0  # The oddness of a photo with a part too few.

_learning = threading.RLock()


class Normal:
    """Good examples of one kind of part or surface, or of several.

    Photos are compared by look, and where the parts have a clear outline by that and by size too, so take
    them with the camera and at the distance used for the objects. Silhouettes and outlines say nothing of
    size or grey values.
    """

    def __init__(self, examples: Examples, false_alarms: float = FALSE_ALARMS) -> None:
        self.examples, self.false_alarms = examples, false_alarms
        crops = examples.crops
        self.photographed = bool(examples.photos) or bool(len(crops[0].pixels))
        self._groups = examples.kinds
        if crops:
            description = describe_shapes([crops[row].shape for row in np.concatenate(self._groups)])
            self._signatures = signatures(replace(description, free_size=not self.photographed))
            self._kinds = np.repeat(np.arange(len(self._groups)), [len(rows) for rows in self._groups])
        self._inspectors: list[PartInspector] | None = None
        self._photo_bank: MemoryBank | None = None

    @classmethod
    def from_shapes(cls, shapes: Sequence[Shape], false_alarms: float = FALSE_ALARMS) -> Self:
        """Learn from a photographed shape or more, or from at least three silhouettes."""

        def example(rows: list[int]) -> Example:
            picture = shapes[rows[0]].picture
            if picture is not None and len(rows) == 1 and _fits_whole(picture):
                return Example.of_picture(picture)
            return Example.of_shapes([shapes[row] for row in rows])

        return cls(Examples.gather(list(imap(example, by_picture(shapes)))), false_alarms)

    def __len__(self) -> int:
        return len(self.examples.crops or self.examples.photos)

    @property
    def notes(self) -> list[str]:
        """What a user should know before trusting the flags."""
        notes, needed = [], math.ceil(1 / self.false_alarms) - 1
        fewest = min(map(len, self._groups), default=len(self))
        if self.photographed and fewest < needed:
            count = f"{fewest} good example{'s' * (fewest > 1)}" + " of a kind" * (len(self._groups) > 1)
            trust = (
                "so go by the order of oddness, not by the flags" if fewest < 5 else "so it is an estimate"
            )
            rate = f"{100 * self.false_alarms:g} %"
            notes.append(
                f"With {count}, a false-alarm rate of {rate} cannot be promised, {trust}. It takes {needed}."
            )
        return notes + self.weight_notes

    @property
    def weight_notes(self) -> list[str]:
        notes = []
        if self.embedded and not has_network():
            notes.append(
                "The pretrained weights are missing, so photos were compared by outline, edges and colour "
                "alone, which finds fewer defects. See `shapesight weights`."
            )
        return notes

    @property
    def embedded(self) -> bool:
        """Whether photos are compared by their embeddings."""
        return bool(self.examples.photos) or self.examples.crops[0].photo is not None

    def learn(self) -> Self:
        """Do the slow part now, on every core, and not on the one thread that first needs it."""
        if self.examples.crops:
            self._parts()
        if not self.examples.crops or self.examples.count not in (0, 1):
            self._photos()
        return self

    def example_photo(self, number: int) -> Array | None:
        """The good example that an inspection found nearest."""
        photos = [*(crop.photo for crop in self.examples.crops), *self.examples.photos]
        photo = photos[number] if number >= 0 else None
        return None if photo is None else photo.rgb

    def check(self, shape: Shape) -> None:
        """Raise InputError for a shape that cannot be compared with these examples."""
        if shape.picture is None and not self.examples.crops:
            raise InputError(
                f"{shape.source or 'a shape'}: is no photo, and the good examples have no outline"
            )

    def describe_photo(self, picture: Picture) -> Description:
        """A row for each part in a photo, or one for the photo as a whole. Sizes are in pixels."""
        found = self.examples.find_parts(picture)
        rows = [self._inspect_parts(describe_shapes(found.parts), found.parts)] if found.usable else []
        if not found.usable or self.examples.count > 1:  # Sound parts may still be in the wrong places.
            rows.append(self._describe_whole(picture, found))
        return Description.concat(rows)

    def inspect(
        self, description: Description, shapes: Sequence[Shape], picture: Picture | None = None
    ) -> Description:
        """The description with each object's inspection. ``picture`` is the one that they all lie on.

        Objects take the outlines that ``describe_photo`` finds, so the verdict on a photo is the same
        whichever detector found its objects.
        """
        if picture is not None and not shapes and self.examples.photos and _fits_whole(picture):
            return replace(description, photos=(self.describe_photo(picture),))
        groups = by_picture(shapes)

        def inspect_group(rows: list[int]) -> Description:
            return self._inspect_objects(description.take(np.array(rows)), [shapes[row] for row in rows])

        if not groups:
            return description
        if not self.embedded:
            return self._inspect_parts(description, shapes)
        return Description.concat(list(imap(inspect_group, groups))).take(np.argsort(np.concatenate(groups)))

    def match(self, description: Description) -> tuple[list[Ints], list[ReferenceModel]]:
        """The whole objects that are nearest to each kind, and that kind at the objects' scale."""
        rows = np.flatnonzero(~description.rows["cut"])
        if not self.examples.crops:
            return [], []
        kinds = self._sort(description)[rows]
        groups, references = [], []
        for kind in np.unique(kinds):
            members, reference = rows[kinds == kind], self._parts()[kind].reference
            values = reference.values.copy()
            for name, power in SIZES.items():
                sizes = values[:, CUES.index(name)]
                if self.photographed:
                    sizes += power * np.log(np.median(description.pixel_sizes[members]))
                else:  # Drawings have no scale, so size is judged among the objects themselves.
                    sizes[:] = np.quantile(
                        description.trait(name)[members], np.linspace(0.05, 0.95, len(sizes))
                    )
            free_size = description.free_size and not self.photographed
            trusted = self.examples.plain and len(values) >= FEWEST
            groups.append(members)
            references.append(
                replace(
                    reference,
                    values=values,
                    free_size=free_size,
                    vouched=True,
                    photographed=self.photographed,
                    trusted=trusted,
                )
            )
        return groups, references

    def to_arrays(self) -> dict[str, Any]:
        """The examples themselves, from which all else is learned again."""
        return self.examples.to_arrays() | {"false_alarms": self.false_alarms}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        examples, rate = Examples.from_arrays(stored), stored.get("false_alarms", _FORMAT_1_ALARMS)
        if not (isinstance(rate, float) and 0 < rate <= 0.5):
            raise InputError(f"the good examples are damaged: their false-alarm rate is {rate!r}")
        return cls(examples, rate)

    def _inspect_objects(self, description: Description, shapes: list[Shape]) -> Description:
        """The objects of one picture, or one silhouette."""
        picture, examples = shapes[0].picture, self.examples
        self.check(shapes[0])
        if picture is None:
            return self._inspect_parts(description, shapes)
        if not examples.crops and ((len(shapes) > 1 and self._dwarfs(picture)) or not _fits_whole(picture)):
            # The good photos are close crops, so each object is cropped likewise.
            photos = (Photo.of(picture, box_of(shape, 0.1)) for shape in shapes)
            return description.as_inspected(
                list(imap(lambda photo: self._photos().inspect(photo.whole()), photos)), outlined=False
            )
        found = examples.find_parts(picture) if _fits_whole(picture) else FoundParts([], True, False)
        if not found.usable and examples.photos and (not examples.crops or len(shapes) == 1):
            return description.as_inspected(
                share_out(self._inspect_whole(picture, found), shapes), outlined=False
            )
        description, paired = pair_with_parts(description, shapes, found.parts, examples.part_area)
        description = self._inspect_parts(description, paired)
        if found.parts and not any(paired):  # The detector found only specks.
            return replace(description, photos=(self.describe_photo(picture),))
        if examples.photos and (found.lacking or (found.parts and examples.count > 1)):
            return replace(description, photos=(self._describe_whole(picture, found),))
        return description

    def _inspect_parts(self, description: Description, shapes: Sequence[Shape | None]) -> Description:
        kinds, inspectors = self._sort(description), self._parts()
        present = [shape for shape in shapes if shape is not None and self.embedded]
        boxes: Floats = np.reshape([box_of(shape, 0.2) for shape in present], (-1, 4))

        def inspect_one(row: int) -> Inspection | None:
            if (shape := shapes[row]) is None:
                return None
            box = np.array(box_of(shape, 0.2))
            near = np.flatnonzero(((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(axis=1))
            return inspectors[kinds[row]].inspect(shape, description.row(row), [present[at] for at in near])

        return description.as_inspected(list(imap(inspect_one, range(len(shapes)))))

    def _describe_whole(self, picture: Picture, found: FoundParts) -> Description:
        inspection = self._inspect_whole(picture, found)
        return describe_shapes([frame_shape(picture)]).as_inspected([inspection], outlined=False)

    def _inspect_whole(self, picture: Picture, found: FoundParts) -> Inspection:
        if not self.examples.photos:
            raise InputError(
                f"{picture.name or 'the picture'}: no part like the good examples was found in it"
            )
        inspection = self._photos().inspect(Photo.of(picture).whole())
        if found.lacking:
            return replace(inspection, oddness=max(inspection.oddness, _MISSING), fault=MISSING)
        return inspection

    def _dwarfs(self, picture: Picture) -> bool:
        largest = max(photo.size.real * photo.size.imag for photo in self.examples.photos)
        return picture.width * picture.height > 4 * largest

    def _parts(self) -> list[PartInspector]:
        with _learning:
            if self._inspectors is None:
                crops = self.examples.crops
                bad = [(name, each.crops[0]) for name, each in self.examples.defects if len(each.crops) == 1]
                kinds = self._sort(describe_shapes([crop.shape for _, crop in bad])).tolist() if bad else []
                self._inspectors = [
                    PartInspector(
                        [crops[row] for row in rows],
                        rows.tolist(),
                        self.false_alarms / max(self.examples.count, 1),
                        [each for each, own in zip(bad, kinds, strict=True) if own == kind],
                    )
                    for kind, rows in enumerate(self._groups)
                ]
            return self._inspectors

    def _photos(self) -> MemoryBank:
        with _learning:
            if self._photo_bank is None:
                photos, first = self.examples.photos, len(self.examples.crops)
                bad = [(name, each.photo.whole()) for name, each in self.examples.defects if each.photo]
                views, numbers = [photo.whole() for photo in photos], range(first, first + len(photos))
                share = _ARRANGEMENT if self.examples.count > 1 else 1
                self._photo_bank = MemoryBank(views, numbers, self.false_alarms * share, bad)
            return self._photo_bank

    def _sort(self, description: Description) -> Ints:
        """The kind of each object."""
        if len(self._groups) < 2 or not len(description):
            return np.zeros(len(description), np.int64)
        in_pixels = description.scaled(1 / float(np.median(description.pixel_sizes)), PIXELS)
        in_pixels = replace(in_pixels, free_size=not self.photographed)
        return self._kinds[nearest_signatures(in_pixels, np.arange(len(description)), self._signatures)]


def _fits_whole(picture: Picture) -> bool:
    return picture.width * picture.height <= _LARGEST_PHOTO
