"""Template matching: the registered pixels of one kind's good ones, and the worst spot on another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats
from shapesight.geometry.pose import as_points
from shapesight.odd.crop import Crop
from shapesight.odd.description import Description
from shapesight.odd.inspection import SPOT, Inspection, frame_of
from shapesight.odd.kinds import FEWEST
from shapesight.odd.patches import SIDE, STEP, PatchBank
from shapesight.odd.pose import Pose
from shapesight.odd.registration import Grid, Target, edge_maps

_PHOTO_NOISE, _SILHOUETTE_NOISE = 0.002, 0.01
_COARSEST = 1.5  # An object in pixels this much coarser than the good ones' cannot look like them.
_ROUNDS = 3
_RIGID = 0.8  # Parts that correlate less with their median differ too much to be compared pixel by pixel.


@dataclass(frozen=True, eq=False)
class _Prepared:
    """A crop's layers, their edges, and the poses in it that the outline allows."""

    layers: Floats
    edges: list[Floats]
    poses: list[Pose]


@dataclass(frozen=True, eq=False)
class Registered:
    """A crop laid on the template's grid. ``pose`` takes the grid to the picture."""

    chip: Floats
    pose: Pose

    @property
    def mirrored(self) -> bool:
        return bool((self.pose.down / self.pose.across).imag < 0)


class PixelTemplate:
    """Learned from the good ones' crops, their description and their median ring.

    If embeddings are ``also`` compared, pixels are compared only where the parts are rigid.

    Attributes
    ----------
    poses
        Of each good one, from the grid to its picture.
    usual
        The median ring on the grid.
    either_hand, rigid
        Whether the good ones lie on both faces, and whether they are alike pixel by pixel.
    spare_share
        The share of the false alarms that this leaves to the embeddings.
    """

    def __init__(
        self, crops: Sequence[Crop], description: Description, ring: Array, false_alarms: float, also: bool
    ) -> None:
        radii, rows = description.rows["outer"]["radius"], range(len(crops))
        self._channels = min(len(crop.pixels) for crop in crops)
        self._grid = grid = Grid.over(ring, float(np.median([crop.step for crop in crops] / radii)))
        prepared = list(imap(lambda row: self._prepare(crops[row], description.row(row)), rows))
        # Where the outline leaves the angle open, a mean would have no marks to go by.
        poses = [each.poses[0] for each in (prepared if len(grid.symmetries) == 1 else prepared[:1])]
        for _ in range(_ROUNDS):
            self._target = Target(grid.size, [each.edges for each in prepared[: len(poses)]], poses)
            poses = list(imap(lambda each: self._target.register(each.edges, each.poses), prepared))
        good = list(map(self._laid, crops, prepared, poses))
        self.photographed, self.poses = self._channels > 0, [each.pose for each in good]
        self.usual, self.either_hand = grid.pose.undo(ring), any(each.mirrored for each in good)

        chips = np.array([each.chip for each in good])
        self._median, self._bank, self.spare_share = np.median(chips, axis=0), None, 1.0
        self.rigid = _likeness(chips) > _RIGID
        if len(chips) >= FEWEST and (self.rigid or not also):
            noise, self.spare_share = _PHOTO_NOISE if self._channels else _SILHOUETTE_NOISE, 0.5 * also
            self._bank = PatchBank(chips, noise, false_alarms * (1 - self.spare_share))

    def register(self, crop: Crop, one: Description) -> Registered | None:
        """None if the crop is too coarse to be compared."""
        prepared = self._prepare(crop, one)
        if abs(prepared.poses[0].across) * _COARSEST < 1 and crop.photo is None:
            return None
        return self._laid(crop, prepared, self._target.register(prepared.edges, prepared.poses))

    def inspect(self, registered: Registered, cutting: Picture | None) -> Inspection | None:
        """The worst patch, away from the border of a picture that is ``cutting`` the part."""
        if self._bank is None:
            return None
        heat, on_picture = (
            self._bank.heat(registered.chip),
            registered.pose.moved(1, -complex(*self._grid.size) / 2),
        )
        cells = on_picture.moved(STEP, (SIDE - STEP) / 2 * (1 + 1j))
        if cutting is not None:
            heat[cells.clearance(heat.shape, cutting.box) < 2 * SIDE / STEP] = 0

        top, left = STEP * np.array(np.unravel_index(heat.argmax(), heat.shape))
        difference = (registered.chip - self._median)[:, top : top + SIDE, left : left + SIDE].mean(axis=0)
        weights = difference**2 + 1e-12
        y, x = (np.average(axis, weights=weights) + 0.5 for axis in np.indices(weights.shape))
        return Inspection(
            float(self._bank.limit.rate(heat.max() * self._bank.limit.value)),
            SPOT,
            heat.astype(np.float16),
            frame_of(cells),
            as_points(np.array([on_picture(complex(left + x, top + y))]))[0],
            float(np.average(np.sign(difference), weights=weights)) * self.photographed,
            self._bank.oddness,
        )

    def _prepare(self, crop: Crop, one: Description) -> _Prepared:
        layers, shrink = crop.layers(self._channels), 1 / crop.step
        poses = [pose.rescaled(shrink, -shrink * crop.corner) for pose in self._grid.first_poses(one)]
        return _Prepared(layers, edge_maps(layers), poses)

    def _laid(self, crop: Crop, prepared: _Prepared, pose: Pose) -> Registered:
        chip = np.array([pose.sample(layer, self._grid.size) for layer in prepared.layers])
        return Registered(chip, pose.rescaled(crop.step, crop.corner))


def _likeness(chips: Floats) -> float:
    """How well a typical chip correlates with the one that is most like it."""
    flat = chips.reshape(len(chips), -1)
    flat = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-12)
    return float(np.median((flat @ flat.T - 2 * np.eye(len(flat))).max(axis=1)))
