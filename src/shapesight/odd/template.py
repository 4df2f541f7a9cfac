"""Template matching: the registered pixels of one kind's good ones, and the worst spot on another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats
from shapesight.geometry.pose import as_points
from shapesight.odd.crop import Crop
from shapesight.odd.description import Description
from shapesight.odd.patches import SIDE, STEP, PatchBank
from shapesight.odd.registration import Grid, Pose, Target, edge_maps

_PHOTO_NOISE, _SILHOUETTE_NOISE = 0.002, 0.01
_COARSEST = 1.5  # An object in pixels this much coarser than the good ones' cannot look like them.
_ROUNDS = 3


@dataclass(frozen=True)
class Spot:
    """An object's worst patch.

    Attributes
    ----------
    oddness
        Over the limit: above 1 is odd.
    place, width
        In the picture's pixels.
    lighter
        From -1 if it is darker than the good ones throughout, to 1 if lighter. NaN in a silhouette.
    """

    oddness: float
    place: complex
    width: float
    lighter: float


@dataclass(frozen=True, eq=False)
class _Registrable:
    """A crop's layers, their edges, and the poses in it that the outline allows."""

    layers: Floats
    edges: list[Floats]
    poses: list[Pose]


class PixelTemplate:
    """Learned from the good ones' crops, their description and their median ring.

    Attributes
    ----------
    oddness : (n,)
        Each good one's, when it is left out.
    """

    def __init__(self, crops: Sequence[Crop], description: Description, ring: Array) -> None:
        radii, rows = description.rows["outer"]["radius"], range(len(crops))
        self._channels = len(crops[0].pixels)
        self._least_radius = 0.98 * radii.min()
        self._grid = grid = Grid.over(ring, float(np.median([crop.step for crop in crops] / radii)))
        prepared = list(imap(lambda row: self._prepare(crops[row], description.row(row)), rows))
        # Where the outline leaves the angle open, a mean would have no marks to go by.
        poses = [each.poses[0] for each in (prepared if len(grid.symmetries) == 1 else prepared[:1])]
        for _ in range(_ROUNDS):
            self._target = Target(grid.size, [each.edges for each in prepared[: len(poses)]], poses)
            poses = list(imap(self._register, prepared))
        chips = np.array([self._chip(each, pose) for each, pose in zip(prepared, poses, strict=True)])
        self._median = np.median(chips, axis=0)
        self._bank = PatchBank(chips, _PHOTO_NOISE if self._channels else _SILHOUETTE_NOISE)
        self.oddness = self._bank.oddness

    def inspect(self, shape: Shape, one: Description) -> Spot | None:
        """The worst patch of a shape, given its description, or None if its appearance cannot be compared."""
        if not self._comparable(shape, one):
            return None
        crop = Crop.of(shape)
        each = self._prepare(crop, one)
        if abs(each.poses[0].across) * _COARSEST < 1:
            return None
        pose = self._register(each)
        chip = self._chip(each, pose)
        ratings = self._bank.rate(chip)
        on_picture = pose.moved(1, -complex(*self._grid.size) / 2).rescaled(crop.step, crop.corner)
        width = SIDE * abs(on_picture.across)
        if shape.picture is not None and one.rows["cut"][0]:
            y, x = STEP * np.indices(ratings.shape) + SIDE / 2
            centres = as_points(on_picture(x + 1j * y))
            clearance = np.minimum(centres, shape.picture.box[2:] - centres).min(axis=2)
            ratings[clearance < 2 * width] = 0

        top, left = STEP * np.array(np.unravel_index(ratings.argmax(), ratings.shape))
        difference = (chip - self._median)[:, top : top + SIDE, left : left + SIDE].mean(axis=0)
        weights = difference**2 + 1e-12
        y, x = (np.average(axis, weights=weights) + 0.5 for axis in np.indices(weights.shape))
        lighter = np.average(np.sign(difference), weights=weights) if self._channels else np.nan
        return Spot(ratings.max(), on_picture(complex(left + x, top + y)), width, lighter)

    def _comparable(self, shape: Shape, one: Description) -> bool:
        cut = one.rows["cut"][0]
        if not self._channels or shape.picture is None:
            return not (self._channels or cut)
        if shape.picture.channels != self._channels:
            raise InputError(
                f"{shape.source or 'the picture'}: has {shape.picture.channels} channel(s), and the good "
                f"examples have {self._channels}; take both with the same camera"
            )
        # An object that only grazes the border is as large as a good one, and can still be posed.
        return not cut or one.rows["outer"]["radius"][0] / one.pixel_sizes[0] >= self._least_radius

    def _prepare(self, crop: Crop, one: Description) -> _Registrable:
        layers = crop.layers(silhouette=not self._channels)
        shrink = 1 / crop.step
        poses = [pose.rescaled(shrink, -shrink * crop.corner) for pose in self._grid.first_poses(one)]
        return _Registrable(layers, edge_maps(layers), poses)

    def _register(self, each: _Registrable) -> Pose:
        return self._target.register(each.edges, each.poses)

    def _chip(self, each: _Registrable, pose: Pose) -> Floats:
        return np.array([pose.sample(layer, self._grid.size) for layer in each.layers])
