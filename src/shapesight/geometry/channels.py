"""The columns that need all of a picture's objects at once: local background, rings and spots."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, paint
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.core.units import Length, parse_length
from shapesight.geometry.intensity import INTENSITY, channel_stems
from shapesight.geometry.spots import THRESHOLD, Spots, find_spots, medians

GAP, DEPTH = 3, 8
"""The local background lies beyond the object's glow, or its ring, and is this many pixels deep."""

MAX_RING = 500

_TILE = 1024
_SPOT_MARGIN = 24

Columns = dict[str, Array]


@dataclass(frozen=True)
class ChannelOptions:
    """The channel whose spots are counted, their least signal-to-noise ratio, and the width of a ring."""

    spots: int | str | None = None
    spot_threshold: float = THRESHOLD
    ring: Length | None = None

    @classmethod
    def of(
        cls,
        *,
        spots: int | str | None = None,
        spot_threshold: float | None = None,
        ring: str | float | None = None,
    ) -> Self:
        """From a scan's options. Raises UsageError."""
        if spot_threshold is not None and spots is None:
            raise UsageError("a spot threshold is given, but no channel for the spots")
        if spot_threshold is not None and not 0 < spot_threshold < math.inf:
            raise UsageError(f"the spot threshold must be positive; got {spot_threshold}")
        return cls(
            spots, spot_threshold or THRESHOLD, None if ring is None else parse_length(ring, "the ring")
        )

    def applies_to(self, picture: Picture) -> bool:
        """Whether there is anything to measure. Stains, but not colours or maps, always get a background."""
        has_stains = (
            not picture.is_colour and channel_stems(picture) != (INTENSITY,) and picture.georef is None
        )
        return has_stains or self.spots is not None or self.ring is not None

    def measure(
        self, runs: Ragged, ids: Ints, picture: Picture, scale: Scale
    ) -> tuple[Columns, Columns | None]:
        """The columns for all the picture's objects, and those of ``spots.csv`` if spots are counted."""
        ring, stems = scale.in_pixels(self.ring, picture) or 0, channel_stems(picture)
        if self.ring and not 1 <= ring <= MAX_RING:
            raise InputError(
                f"{picture.name or 'the picture'}: a ring of {self.ring} is {ring:.3g} px wide; "
                f"it must be from 1 to {MAX_RING} px"
            )
        channel, bounds = (
            picture.channel_index(self.spots),
            boxes(runs) if len(runs) else np.empty((0, 4), int),
        )
        diameters = np.sqrt(4 / np.pi * areas(runs))
        # Twice the reach, so that every object that could claim one of the pixels is seen.
        margin = max(2 * math.ceil(max(ring, GAP) + DEPTH), _SPOT_MARGIN)

        def tile(rows: Ints) -> tuple[Ints, Floats, Spots]:
            box = picture.clip(
                (*bounds[rows, :2].min(axis=0) - margin, *bounds[rows, 2:].max(axis=0) + margin)
            )
            near = np.flatnonzero(((bounds[:, :2] < box[2:]) & (bounds[:, 2:] > box[:2])).all(axis=1))
            labels, (values, valid) = paint(runs.take(near), box), picture.window(box)
            valid = np.ones(labels.shape, bool) if valid is None else valid
            levels = _surroundings(labels, len(near), values, valid, ring)[..., np.searchsorted(near, rows)]
            spots = Spots.none()
            if self.spots is not None:
                plane = values.mean(axis=2) if channel is None else values[..., channel]
                spots = find_spots(plane, valid, labels, diameters[near], self.spot_threshold).moved(
                    box, near
                )
            return rows, levels, spots.take(np.isin(spots.owners, rows))

        levels, parts = np.full((2, len(stems), len(runs)), np.nan), [Spots.none()]
        for rows, own, spots in imap(tile, _tiles(bounds)):
            levels[..., rows] = own
            parts.append(spots)
        columns: Columns = {}
        for stem, background, around in zip(stems, *levels, strict=True):
            columns.update({f"{stem}_background": background} | ({f"{stem}_ring": around} if ring else {}))
        if self.spots is None:
            return columns, None
        spots = Spots(*map(np.concatenate, zip(*parts, strict=True)))
        columns["spots"] = np.bincount(spots.owners, minlength=len(runs))
        return columns, _spot_table(spots, ids, picture, scale)


def _tiles(bounds: Ints) -> Iterator[Ints]:
    """The rows of the objects that begin in each tile."""
    keys = (bounds[:, 1].astype(np.int64) // _TILE << 32) + bounds[:, 0] // _TILE
    order = keys.argsort(kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else []


def _surroundings(labels: Ints, count: int, values: Array, valid: Bools, ring: float) -> Floats:
    """(2, channels, objects): the median of the local background, and the mean of the ring.

    A pixel between objects belongs to the nearest one, and a pixel of another object to none.
    """
    from scipy import ndimage

    distances, nearest = ndimage.distance_transform_edt(labels == 0, return_indices=True)
    owners, start = labels[*nearest] - 1, max(ring, GAP)
    far, close = (valid & (distances > a) & (distances <= b) for a, b in ((start, start + DEPTH), (0, ring)))
    sizes = np.bincount(owners[close], minlength=count)
    backgrounds = [medians(plane, owners[far], count) for plane in values[far].T]
    sums = [np.bincount(owners[close], plane, count) for plane in values[close].T]
    return np.array([backgrounds, sums / np.where(sizes, sizes, np.nan)])


def _spot_table(spots: Spots, ids: Ints, picture: Picture, scale: Scale) -> Columns:
    spots, count = spots.take(np.lexsort((spots.x, spots.y, spots.owners))), len(spots.x)
    return {
        "image": np.full(count, picture.name, object),
        "page": np.full(count, picture.page),
        "id": np.arange(1, count + 1),
        "object": ids[spots.owners],
        "x": spots.x,
        "y": spots.y,
        "unit": np.full(count, scale.unit, object),
        "diameter": spots.diameters * scale.side(picture),
        "intensity_max": spots.peaks,
        "amplitude": spots.amplitudes,
        "signal_to_noise": spots.ratios,
    }
