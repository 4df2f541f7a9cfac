"""Named examples as they are stored. Crops are kept too, so that other weights can embed them again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.shape import Shape
from shapesight.core.types import Array
from shapesight.match.distance import outlines_of
from shapesight.name.appearance import EMBEDDING_LENGTH, SPREADS, embed_crop
from shapesight.name.crops import SIDE
from shapesight.name.features import Extractor, Features, sample_of
from shapesight.name.tones import STEPS
from shapesight.pretrained.weights import DINOV2, available

MAX_EXAMPLES = 20_000

_MOST_CROPS = 400
_VIEWS = 4
_ARRAYS: dict[str, tuple[type, tuple[int, ...]]] = {
    "tones": (np.float64, (len(STEPS),)),
    "pixel_sizes": (np.float64, ()),
    "traits": (np.float64, (len(SPREADS),)),
    "embeddings": (np.float16, (EMBEDDING_LENGTH,)),
    "crops": (np.uint8, (SIDE, SIDE, 4)),
}


@dataclass(frozen=True, eq=False)
class Examples:
    """Features, their names as an array of ``str``, and whether their crops were left upright."""

    features: Features
    names: Array
    upright_crops: bool = False

    def __post_init__(self) -> None:
        count = len(self.outlines)
        check_count(count)
        if self.names.shape != (count,) or not all(isinstance(name, str) and name for name in self.names):
            raise InputError(f"{count} examples need {count} names, each a text that is not empty")

    @property
    def outlines(self) -> Outlines:
        return self.features.outlines

    @classmethod
    def from_shapes(
        cls, shapes: Sequence[Shape], names: Sequence[str], upright: bool = False, look: bool = True
    ) -> Self:
        check_count(len(outlines_of(shapes)))
        extract = example_extractor(sample_of(shapes) if look else [], len(shapes), upright)
        return cls(extract(shapes), np.array([str(name) for name in names], object), upright)

    def to_arrays(self) -> dict[str, Any]:
        rings = self.outlines.rings
        stored = {"points": rings.values, "ring_offsets": rings.offsets, "offsets": self.outlines.offsets}
        arrays = {key: each for key in _ARRAYS if (each := getattr(self.features, key)) is not None}
        arrays["looks"] = arrays.pop("tones")
        if "traits" in arrays:
            arrays["upright_crops"] = self.upright_crops
        if "embeddings" in arrays:
            arrays["weights"] = DINOV2.sha256
        return {**stored, "names": self.names, **arrays}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        keys = "points", "ring_offsets", "offsets", "names"
        points, ring_offsets, offsets, names = (np.asarray(stored.get(key)) for key in keys)
        if points.dtype != np.float64 or points.shape[1:] != (2,) or not (abs(points) < 1e100).all():
            raise InputError("the examples' points are not pairs of finite numbers")
        if not (_divides(ring_offsets, len(points), 3) and _divides(offsets, len(ring_offsets) - 1, 1)):
            raise InputError("the examples' rings do not fit their points")
        outlines = outlines_of(Outlines(Ragged(points, ring_offsets), offsets))
        given = {"pixel_sizes": np.full(len(outlines), np.nan), **stored, "tones": stored.get("looks")}
        arrays = {key: np.asarray(given[key]) for key in _ARRAYS if key in given}
        for key, array in arrays.items():
            if (array.dtype, array.shape) != (_ARRAYS[key][0], (len(outlines), *_ARRAYS[key][1])):
                raise InputError(f"the examples' {key} do not fit their outlines")
        if not np.isfinite(arrays.get("embeddings", 0)).all() or (arrays["pixel_sizes"] <= 0).any():
            raise InputError("the examples' embeddings or pixel sizes are out of range")
        if stored.get("weights") != DINOV2.sha256:
            arrays.pop("embeddings", None)
        return cls(Features(outlines, **arrays), names.astype(object), stored.get("upright_crops") is True)

    def with_usable_look(self) -> Self:
        """Without embeddings if the weights are missing here; else with them, made anew if need be."""
        features, views = self.features, 1 if self.upright_crops else _VIEWS
        if not available(DINOV2):
            return replace(self, features=replace(features, embeddings=None))
        if features.embeddings is not None or features.crops is None:
            return self
        embeddings, rows = np.zeros((len(features), EMBEDDING_LENGTH), np.float16), features.photographed
        embeddings[rows] = list(imap(lambda crop: embed_crop(crop, views), features.crops[rows]))
        return replace(self, features=replace(features, embeddings=embeddings))


def example_extractor(sample: Sequence[Shape], count: int, upright: bool) -> Extractor:
    """For ``count`` examples, of which these are a ``sample``."""
    return replace(Extractor.suiting(sample, _VIEWS, upright), keep_crops=count <= _MOST_CROPS)


def check_count(count: int) -> None:
    if not 0 < count <= MAX_EXAMPLES:
        raise InputError(f"naming needs from 1 to {MAX_EXAMPLES:,} examples, got {count:,}")


def _divides(offsets: Array, total: int, least: int) -> bool:
    """Whether the offsets cut ``total`` items into rows of at least ``least``."""
    if offsets.dtype != np.int64 or offsets.ndim != 1 or len(offsets) < 2:
        return False
    return bool(offsets.min() == offsets[0] == 0 and offsets[-1] == total and np.diff(offsets).min() >= least)
