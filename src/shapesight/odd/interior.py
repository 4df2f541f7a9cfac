"""Comparing an object's looks with good ones, patch by patch.

Each patch is compared with the nearest patch that any good one has at about the same place, so a part
may be like one example here and like another there. What the good ones do when each is left out in
turn says how much difference is usual at each place, and sets the limit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.jit import fast_kernel
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats
from shapesight.filters.smoothing import smooth
from shapesight.measure.pose import as_points
from shapesight.odd.cutout import Cutout
from shapesight.odd.description import Description
from shapesight.odd.limits import spot_limit
from shapesight.odd.posing import CELL, Grid, Pose, Target, edge_maps

_PATCH = 3  # Cells along a patch's side.
_PLAY = 4  # Pixels by which a patch may be moved to find its match.
_STEADIEST = {False: 0.002, True: 0.01}  # The least deviation believed of photos, and of silhouettes.
_LEAST_LIMIT = 3.0
_COARSEST = 1.5  # An object in pixels this much coarser than the good ones' cannot look like them.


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
class _View:
    layers: Floats
    edges: list[Floats]
    poses: list[Pose]


class Interior:
    """The looks of the good ones of one kind.

    Attributes
    ----------
    oddness : (n,)
        Each good one's, when it is left out.
    """

    def __init__(self, cutouts: Sequence[Cutout], description: Description, ring: Array) -> None:
        channels = {len(cutout.pixels) for cutout in cutouts}
        self._channels = max(channels) if len(channels) == 1 else 0
        self._least_radius = 0.98 * description.rows["outer"]["radius"].min()
        pixel = np.median([cutout.step for cutout in cutouts] / description.rows["outer"]["radius"])
        self._grid = grid = Grid.over(ring, float(pixel))
        views = list(
            imap(lambda row: self._view(cutouts[row], description.take(np.array([row]))), range(len(cutouts)))
        )
        # Where the outline leaves the angle open, a mean would have no marks to go by.
        posed = [(view.edges, view.poses[0]) for view in (views if len(grid.symmetries) == 1 else views[:1])]
        for _ in range(3):
            self._target = Target(grid.size, posed)
            posed = list(imap(lambda view: (view.edges, self._register(view)), views))
        chips = np.array([self._chip(view, pose) for view, (_, pose) in zip(views, posed, strict=True)])
        self._bank = np.pad(chips, [(0, 0), (0, 0), (_PLAY, _PLAY), (_PLAY, _PLAY)])
        self._middle = np.median(chips, axis=0)

        gaps = np.array(list(imap(lambda row: self._distances(chips[row], row), range(len(chips)))))
        self._mean, self._deviation = self._usual(gaps)
        left_out = (self._usual(np.delete(gaps, row, axis=0)) for row in range(len(gaps)))
        worst = np.array(
            [((own - mean) / unit).max() for own, (mean, unit) in zip(gaps, left_out, strict=True)]
        )
        self._limit = max(spot_limit(worst.clip(1)), _LEAST_LIMIT)
        self.oddness = worst.clip(0) / self._limit

    def inspect(self, shape: Shape, one: Description) -> Spot | None:
        """The worst patch of a shape, given its description, or None if its looks cannot be compared."""
        cutout = Cutout.of(shape)
        if self._channels and len(cutout.pixels) not in (0, self._channels):
            raise InputError(
                f"{shape.source or 'the picture'}: has {len(cutout.pixels)} channel(s), and the good "
                f"examples have {self._channels}; take both with the same camera"
            )
        frame = shape.picture if one.rows["cut"][0] else None
        # An object that only grazes the border is as large as a good one, and can still be posed.
        grazes = self._channels and one.rows["outer"]["radius"][0] / one.pixel_sizes[0] >= self._least_radius
        if (one.rows["cut"][0] and not grazes) or len(cutout.pixels) < self._channels:
            return None
        view = self._view(cutout, one)
        if abs(view.poses[0].across) * _COARSEST < 1:
            return None
        pose = self._register(view)
        chip = self._chip(view, pose)
        ratings = (self._distances(chip, -1) - self._mean) / self._deviation

        def on_picture(z: Any) -> Any:
            return cutout.corner + cutout.step * pose(z - complex(*self._grid.size) / 2)

        side = CELL * _PATCH
        width = side * abs(pose.across) * cutout.step
        if frame is not None:
            y, x = CELL * np.indices(ratings.shape) + side / 2
            centres = as_points(on_picture(x + 1j * y))
            ratings[
                ((centres < 2 * width) | (centres > np.subtract(frame.box[2:], 2 * width))).any(axis=2)
            ] = 0
        worst = np.unravel_index(ratings.argmax(), ratings.shape)
        top, left = (CELL * int(index) for index in worst)
        difference = (chip - self._middle)[:, top : top + side, left : left + side].mean(axis=0)
        weights = difference**2 + 1e-12
        y, x = (np.average(axis, weights=weights) + 0.5 for axis in np.indices(weights.shape))
        lighter = np.average(np.sign(difference), weights=weights) if self._channels else np.nan
        return Spot(
            max(ratings[worst], 0) / self._limit, on_picture(complex(left + x, top + y)), width, lighter
        )

    def _view(self, cutout: Cutout, one: Description) -> _View:
        layers = cutout.layers(silhouette=not self._channels)
        poses = [pose.seen_from(cutout.corner, cutout.step) for pose in self._grid.first_poses(one)]
        return _View(layers, edge_maps(layers), poses)

    def _register(self, view: _View) -> Pose:
        return self._target.register(view.edges, view.poses)

    def _chip(self, view: _View, pose: Pose) -> Floats:
        return np.array([pose.sample(layer, self._grid.size) for layer in view.layers])

    def _distances(self, chip: Floats, left_out: int) -> Floats:
        """The root-mean-square difference of each patch from its best match."""
        width, height = self._grid.size
        least = np.full((height // CELL - _PATCH + 1, width), np.inf, np.float32)
        _nearest_patches(chip, self._bank, left_out, np.empty((height // CELL + 1, width), np.float32), least)
        return np.sqrt(least[:, : width // CELL - _PATCH + 1] / len(chip)) / (CELL * _PATCH)

    def _usual(self, gaps: Floats) -> tuple[Floats, Floats]:
        """The mean and the deviation of each patch's difference."""
        deviation = np.sqrt(smooth(gaps.var(axis=0, ddof=1), 1.0))
        # A place that happened to be steady among a few examples is not trusted to stay so.
        floor = np.quantile(deviation, 0.75) + _STEADIEST[not self._channels]
        return gaps.mean(axis=0), deviation + floor


@fast_kernel
def _nearest_patches(chip: Floats, bank: Floats, left_out: int, sums: Floats, least: Floats) -> None:
    """The least sum of squares of each patch, over the examples and the moves. Written for 4 by 3."""
    layers, height, width = chip.shape
    cells = sums[-1]
    for example in range(len(bank)):
        for move in range(0 if example == left_out else (2 * _PLAY + 1) ** 2):
            dy, dx = divmod(move, 2 * _PLAY + 1)
            for band in range(height // CELL):
                total = sums[band]
                for x in range(width):
                    total[x] = 0
                for layer in range(layers):
                    for y in range(CELL * band, CELL * band + CELL, 2):
                        a, b = chip[layer, y], bank[example, layer, y + dy, dx:]
                        c, d = chip[layer, y + 1], bank[example, layer, y + dy + 1, dx:]
                        for x in range(width):
                            total[x] += (a[x] - b[x]) * (a[x] - b[x]) + (c[x] - d[x]) * (c[x] - d[x])
                if band >= _PATCH - 1:
                    a, b, best = sums[band - 2], sums[band - 1], least[band - 2]
                    for x in range(width):
                        a[x] += b[x] + total[x]
                    for x in range(width // CELL):
                        cells[x] = a[4 * x] + a[4 * x + 1] + a[4 * x + 2] + a[4 * x + 3]
                    for x in range(width // CELL - 2):
                        patch = cells[x] + cells[x + 1] + cells[x + 2]
                        best[x] = patch if patch < best[x] else best[x]
