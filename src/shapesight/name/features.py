"""All that naming needs of some objects, without their pictures, so that any number fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.scale import Scale
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.core.units import PIXELS
from shapesight.geometry.pose import as_points, standard_poses
from shapesight.match.distance import outlines_of
from shapesight.name import appearance
from shapesight.name.crops import SIDE, fills_frame, is_shaded, posed_crop
from shapesight.name.tones import size_and_tone
from shapesight.pretrained.weights import DINOV2, available, locate

Items = Objects | Sequence[Shape]
Item = TypeVar("Item")

NO_WEIGHTS = (
    "The pretrained weights are missing, so photos are told apart by outline, size and colour, without "
    "their look. `shapesight weights` fetches them."
)

_SAMPLE = 12


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each object. What was not asked for is None.

    Attributes
    ----------
    tones : (n, 5)
        See ``tones.size_and_tone``.
    pixel_sizes : (n,)
        In millimetres; NaN without a scale.
    traits : (n, traits)
        See ``appearance.TRAITS``. NaN where there is no photo, and in the geometry of a mere frame.
    embeddings : (n, length) float16
    crops : (n, side, side, 4) uint8
    """

    outlines: Outlines
    tones: Floats
    pixel_sizes: Floats
    traits: Floats | None = None
    embeddings: Floats | None = None
    crops: Array | None = None

    @classmethod
    def of_outlines(cls, outlines: Outlines) -> Self:
        return cls(outlines, size_and_tone(outlines), np.full(len(outlines), np.nan))

    @classmethod
    def concat(cls, parts: Sequence["Features"]) -> Self:
        """Join one or more, all made by one ``Extractor``."""
        columns = {key: [getattr(part, key) for part in parts] for key in parts[0]._arrays()}
        joined = {key: np.concatenate(column) for key, column in columns.items()}
        return cls(Outlines.concat([part.outlines for part in parts]), **joined)

    def __len__(self) -> int:
        return len(self.outlines)

    @property
    def photographed(self) -> Bools:
        return np.zeros(len(self), bool) if self.traits is None else np.isfinite(self.traits[:, -1])

    @property
    def frames(self) -> Bools:
        """Which photos have no outline but their frame."""
        return self.photographed & (self.traits is None or np.isnan(self.traits[:, appearance.ELONGATION]))

    def take(self, rows: Ints) -> "Features":
        return Features(self.outlines.take(rows), **{key: each[rows] for key, each in self._arrays().items()})

    def resized(self, factors: Floats | float) -> Self:
        """With the sizes multiplied. NaN makes them unknown."""
        tones, logs = self.tones.copy(), np.log(np.broadcast_to(factors, len(self)))
        tones[:, 0] += logs
        if self.traits is None:
            return replace(self, tones=tones)
        traits = self.traits.copy()
        traits[:, appearance.SIZE] += logs[:, None]
        return replace(self, tones=tones, traits=traits)

    def _arrays(self) -> dict[str, Any]:
        return {key.name: each for key in fields(self)[1:] if (each := getattr(self, key.name)) is not None}


@dataclass(frozen=True)
class Extractor:
    """Makes ``Features``.

    Attributes
    ----------
    tones
        Whether to measure grey values. Photos always are.
    photos
        Whether to crop the objects and measure their traits.
    views
        How many views of each crop to embed, from 0 to 4.
    """

    tones: bool = True
    photos: bool = False
    views: int = 0
    upright: bool = False
    keep_crops: bool = False

    @classmethod
    def suiting(cls, sample: Sequence[Shape], views: int, upright: bool) -> Self:
        """For a collection: by look if a third of its ``sample`` are photos, and the weights are there."""
        crops = [posed_crop(each.outlines, each.picture, True) for each in sample if each.picture is not None]
        if not crops or 3 * sum(map(is_shaded, crops)) < len(sample):
            return cls()
        return cls(photos=True, views=(1 if upright else views) * available(DINOV2), upright=upright)

    def __call__(self, items: Items) -> Features:
        outlines = outlines_of(items)
        tones = size_and_tone(outlines, items if self.tones or self.photos else ())
        features = Features(outlines, tones, _pixel_sizes(items, outlines))
        if not self.photos:
            return features
        if isinstance(items, Objects):
            pictures = [items.picture] * len(items)
        else:
            pictures = [shape.picture or shape.original for shape in items]
        return self._with_appearance(features, pictures)

    def _with_appearance(self, features: Features, pictures: Sequence[Picture | None]) -> Features:
        count, outlines = len(features), features.outlines
        traits = np.full((count, len(appearance.SPREADS)), np.nan)
        embeddings = np.zeros((count, appearance.EMBEDDING_LENGTH), np.float16) if self.views else None
        crops = np.zeros((count, SIDE, SIDE, 4), np.uint8) if self.keep_crops else None
        geometry = appearance.geometric_traits(outlines)

        def describe(row: int) -> None:
            outline, picture = outlines.part(row, row + 1), pictures[row]
            if picture is None or not is_shaded(crop := posed_crop(outline, picture, self.upright)):
                return
            traits[row] = np.r_[geometry[row], appearance.colour_traits(crop)]
            if fills_frame(outline, picture):
                traits[row, appearance.GEOMETRY] = np.nan
            if picture.pixels.dtype != np.uint8:  # The crop was stretched over its own range.
                traits[row, appearance.COLOUR.start] = features.tones[row, 1] + np.log(255)
            if embeddings is not None:
                embeddings[row] = appearance.embed_crop(crop, self.views)
            if crops is not None:
                crops[row] = crop

        list(imap(describe, range(count)))
        return replace(features, traits=traits, embeddings=embeddings, crops=crops)


def sample_of(items: Sequence[Item]) -> list[Item]:
    """A few from all over a collection: enough to tell whether it is one of photos."""
    return [items[row] for row in np.linspace(0, len(items) - 1, min(len(items), _SAMPLE)).astype(int)]


def embeddings(items: Items, *, upright: bool = False) -> Floats:
    """The look of each object in a photo, as a vector for any classifier or clustering.

    Parameters
    ----------
    items : sequence of Shape, or Objects
    upright : bool, default False
        Let the vector change with the object's rotation and mirroring.

    Returns
    -------
    embeddings : (n, 768) float32 array
        Unit vectors from DINOv2. A silhouette or an outline has no look, and gets NaN.

    Raises
    ------
    WeightsMissing
    """
    locate(DINOV2)
    features = Extractor(photos=True, views=1 if upright else 4, upright=upright)(items)
    return np.where(features.photographed[:, None], np.asarray(features.embeddings, np.float32), np.nan)


def _pixel_sizes(items: Items, outlines: Outlines) -> Floats:
    if isinstance(items, Objects):
        return _sides(items.scale, outlines)
    pictures = (shape.picture or shape.original for shape in items)
    sides = np.full(len(outlines), np.nan)
    for row, picture in enumerate(pictures):
        if picture is not None and (scale := Scale.of(picture)).unit != PIXELS:
            sides[row] = _sides(scale, outlines.part(row, row + 1))[0]
    return sides


def _sides(scale: Scale, outlines: Outlines) -> Floats:
    steps = scale.to("mm").at(as_points(standard_poses(outlines, upright=True).centres))
    return np.full(len(outlines), np.nan if steps is None else np.sqrt(abs(np.linalg.det(steps))))
