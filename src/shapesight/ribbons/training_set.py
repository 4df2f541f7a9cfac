"""What teaching learns from: windows of the user's pictures, and altered copies of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import Item, imap
from shapesight.core.types import Array, Bools, Floats
from shapesight.detect.image.usable import usable_area
from shapesight.ribbons.kind import FEATURE_HALVINGS, MOST_HALVINGS, as_taught
from shapesight.ribbons.network import area_and_length
from shapesight.ribbons.tiles import halve, halve_picture, read_planes, tiles

FOLDS = 3

_WIDEST = 8.0  # Pictures are halved until the mean ribbon is no wider.
_PIXELS = 1_600_000  # Of all the scenes together, which bounds the time and the memory of teaching.
_MOST_PICTURES, _MOST_COPIES = 48, 4
_SIDE = 320
_LEAST_MARKED, _MOST_COVER = 50, 0.7
_OCTAVES = 0.4  # By which a copy may be larger or smaller.

Reader = Callable[[], tuple[Picture, Bools]]


@dataclass(frozen=True, eq=False)
class TrainingCrop:
    """A window as ``read_planes`` gives it, its mask, and the fold that it belongs to."""

    planes: Floats
    mask: Bools
    fold: int = 0
    original: bool = True


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Training crops, with the ``halvings`` and the ``channels`` of the kind that they will teach."""

    halvings: int
    channels: int
    crops: Sequence[TrainingCrop] = ()

    @property
    def feature_halvings(self) -> int:
        return min(self.halvings, FEATURE_HALVINGS)

    @property
    def early_halvings(self) -> int:
        """How often the training crops have been halved already."""
        return self.halvings - self.feature_halvings


def plan_training_set(readers: Sequence[Reader]) -> TrainingSet:
    """Choose the crops. Each reader gives a picture and its mask, so that only a few are held at once."""
    readers = _spread(readers, _MOST_PICTURES)
    training_set = _measure_masks(readers)
    room = _PIXELS * 4**training_set.feature_halvings
    # Half the room is kept for copies. Few pictures are cut up, to make folds of their parts.
    share, whole = room // 2 // len(readers), len(readers) >= FOLDS
    groups = list(imap(lambda reader: _windows(*reader(), training_set, share, whole), readers))
    if not whole:
        groups = [[crop] for group in groups for crop in group]
    groups.sort(key=lambda group: -sum(np.count_nonzero(crop.mask) for crop in group))
    crops = [replace(crop, fold=place % FOLDS) for place, group in enumerate(groups) for crop in group]
    copies = min(_MOST_COPIES, room // sum(crop.mask.size for crop in crops) - 1)
    rng = np.random.default_rng(0)
    tints = [_tint(crop) for crop in crops]
    altered = [
        _alter(crop, (tints[rng.integers(len(tints))] / tint) ** rng.uniform(0, 1.5), rng.uniform(-1, 1))
        for _ in range(copies)
        for crop, tint in zip(crops, tints, strict=True)
    ]
    return replace(training_set, crops=crops + altered)


def _measure_masks(readers: Sequence[Reader]) -> TrainingSet:
    def facts(reader: Reader) -> list[float]:
        picture, mask = reader()
        return [picture.channels, mask.size, *area_and_length(mask)]

    channels, sizes, areas, lengths = np.reshape(list(imap(facts, readers)), (-1, 4)).T
    if areas.sum() < _LEAST_MARKED:
        raise InputError(
            f"the masks mark {areas.sum():.0f} pixels, too few to learn from; ribbons must be non-zero"
        )
    if (cover := areas.sum() / sizes.sum()) > _MOST_COVER:
        raise InputError(
            f"the masks mark {cover:.0%} of the pictures; ribbons must be non-zero and the background zero"
        )
    halvings = np.ceil(np.log2(areas.sum() / max(lengths.sum(), 1) / _WIDEST)).clip(0, MOST_HALVINGS)
    return TrainingSet(int(halvings), int(channels[0]) if np.ptp(channels) == 0 else 1)


def _windows(
    picture: Picture, mask: Bools, training_set: TrainingSet, pixels: int, whole: bool
) -> list[TrainingCrop]:
    """Windows of about so many ``pixels`` in all. A quarter have no ribbon, if there are such."""
    picture, mask = (
        halve_picture(usable_area(picture), training_set.early_halvings),
        halve(mask, training_set.early_halvings) >= 0.5,
    )
    longest = max(mask.shape)
    side = longest if mask.size <= pixels else min(_SIDE << training_set.feature_halvings, int(pixels**0.5))
    grid = tiles(picture, side if whole else min(side, longest // FOLDS + 2), 0)
    marked, blank = ([tile for tile in grid if mask[tile.place()].any() == state] for state in (True, False))
    count = max(1, pixels * len(grid) // mask.size)
    chosen = _spread(marked, count - min(len(blank), count // 4))
    return [
        TrainingCrop(
            as_taught(read_planes(picture, tile.core), training_set.channels), mask[tile.place()].copy()
        )
        for tile in chosen + _spread(blank, count - len(chosen))
    ]


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    count = min(most, len(items))
    return [items[(2 * place + 1) * len(items) // (2 * count)] for place in range(count)]


def _tint(crop: TrainingCrop) -> Floats:
    """The colour of a training crop's ribbons, or else of the whole of it, whatever its brightness."""
    colour = np.nansum(np.abs(crop.planes[:, crop.mask | ~crop.mask.any()]), axis=1, dtype=float)
    return colour / colour.mean() if colour.all() else np.ones_like(colour)


def _alter(crop: TrainingCrop, gains: Floats, growth: float) -> TrainingCrop:
    """A copy at another size, tinted towards another crop, so that trees cannot tell pictures by colour."""
    size = [max(1, round(side * 2 ** (_OCTAVES * growth))) for side in crop.mask.shape[::-1]]

    def resized(plane: Array) -> Array:
        return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.LANCZOS))

    planes = np.array([resized(gain * plane) for gain, plane in zip(gains, crop.planes, strict=True)])
    return TrainingCrop(planes, resized(crop.mask) > 0.5, crop.fold, original=False)
