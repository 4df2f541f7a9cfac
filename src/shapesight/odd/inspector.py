"""All that is learned of one kind of good part: its outline, its registered pixels and its embeddings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.geometry.pose import as_complex
from shapesight.odd.bank import MemoryBank
from shapesight.odd.crop import Crop, area_of, neighbours_of
from shapesight.odd.description import Description, describe_shapes
from shapesight.odd.inspection import MIRRORED, Inspection
from shapesight.odd.photo import View, patch_size
from shapesight.odd.pose import Pose
from shapesight.odd.reference import ReferenceModel
from shapesight.odd.segmentation import WHOLE
from shapesight.odd.template import PixelTemplate

_MARGIN = 0.06  # Round the largest good one, as a share of its length.
_MIRRORED = 2.0  # The oddness of a part of the wrong hand.


class PartInspector:
    """Learned from the crops of one kind, their numbers among the good photos, and any bad examples."""

    def __init__(
        self,
        crops: Sequence[Crop],
        numbers: Sequence[int],
        false_alarms: float,
        defects: Sequence[tuple[str, Crop]] = (),
    ) -> None:
        description = replace(
            describe_shapes([crop.shape for crop in crops]), free_size=not len(crops[0].pixels)
        )
        self.reference = ReferenceModel.of(description, np.arange(len(crops)))
        self._least_area = WHOLE * min(crop.area for crop in crops)
        embedded = crops[0].photo is not None
        self._template = PixelTemplate(
            crops, description, self.reference.outline.ring, false_alarms, embedded
        )
        self._bank: MemoryBank | None = None
        if embedded:
            self._learn_embeddings(crops, numbers, false_alarms, defects)

    def inspect(self, shape: Shape, one: Description, others: Sequence[Shape] = ()) -> Inspection | None:
        """A shape's worst place, given its description, or None if its pixels cannot be compared."""
        cut, photo = one.rows["cut"][0], self._template.photographed
        # An object that only grazes the border is as large as a good one, and can still be posed.
        small = area_of(shape) < self._least_area
        if (photo and shape.picture is None) or (cut and (small or not photo)):
            return None
        crop = Crop.of(shape, others, photo=self._bank is not None)
        registered = self._template.register(crop, one)
        if registered is None:
            return None
        # Where an object was cut from its neighbour, the neighbour would be taken for a defect.
        found = (
            None if one.guessed.any() else self._template.inspect(registered, shape.picture if cut else None)
        )
        if self._bank is None:
            return found
        view = self._view(crop, registered.pose, neighbours_of(shape, others))
        if cut and shape.picture is not None:
            inside = view.pose.clearance(view.counted.shape, shape.picture.box) > 2
            view = replace(view, counted=view.counted & inside)
        embedded = self._bank.inspect(view)
        if found is None:
            found = embedded
        elif found.oddness <= embedded.oddness:
            # Where both see the same spot, the pixels say better where it is and what tone it has.
            same = found.oddness > 1 and np.hypot(*(found.place - embedded.place)) < 2 * self._patch
            found = replace(embedded, place=found.place, lighter=found.lighter) if same else embedded
        found = replace(found, nearest=embedded.nearest, defect=embedded.defect)
        if registered.mirrored and not self._template.either_hand:
            return replace(found, oddness=max(found.oddness, _MIRRORED), fault=MIRRORED)
        return found

    def _learn_embeddings(
        self,
        crops: Sequence[Crop],
        numbers: Sequence[int],
        false_alarms: float,
        defects: Sequence[tuple[str, Crop]],
    ) -> None:
        poses = self._template.poses
        points = [
            _rigid(pose).undo(as_complex(np.concatenate(crop.shape.rings)))
            for crop, pose in zip(crops, poses, strict=True)
        ]
        reach = np.quantile(
            [[np.abs(each.real).max(), np.abs(each.imag).max()] for each in points], 0.9, axis=0
        )
        size = 2 * complex(*(reach + 2 * _MARGIN * reach.max() + 3))
        self._patch = patch_size(size)
        self._size = int(np.ceil(size.real / self._patch)), int(np.ceil(size.imag / self._patch))
        scale = float(np.median([abs(pose.across) for pose in poses]))
        usual = self._template.usual * scale / self._patch + complex(*self._size) / 2
        self._usual = usual if self._template.rigid else None
        bad = []
        for name, crop in defects:
            if (registered := self._template.register(crop, describe_shapes([crop.shape]))) is not None:
                bad.append((name, self._view(crop, registered.pose)))
        views = list(imap(lambda row: self._view(crops[row], poses[row]), range(len(crops))))
        self._bank = MemoryBank(views, numbers, false_alarms * self._template.spare_share, bad)

    def _view(self, crop: Crop, pose: Pose, hidden: Sequence[Shape] = ()) -> View:
        assert crop.photo is not None
        corner = -self._patch * complex(*self._size) / 2
        return crop.photo.posed(
            _rigid(pose).moved(self._patch, corner), self._size, crop.shape, self._usual, hidden
        )


def _rigid(pose: Pose) -> Pose:
    """The same place and turn in the picture's own pixels, so that a part of another size looks it."""
    return pose.moved(1 / abs(pose.across))
