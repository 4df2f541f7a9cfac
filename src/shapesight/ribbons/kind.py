"""A taught kind of ribbon, and the masks that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Bools, Floats
from shapesight.filters.smoothing import smooth
from shapesight.learn.logistic import sigmoid
from shapesight.learn.trees import BoostedTrees
from shapesight.ribbons.features import FEATURE_COUNTS, PixelFeatures
from shapesight.ribbons.tiles import Tile, halve_picture, read_planes, tiles

MOST_HALVINGS = 5
FEATURE_HALVINGS = 2
"""The halvings that a ``PixelFeatures`` makes itself. Any more are made of the whole picture, first."""

_SIDE, _MARGIN = 512, 64  # In a scene's pixels.
_SHARE_OF_PEAK = 0.4
_LEAST_MASS = 10.0  # The sum of the probabilities in a piece that is kept.


@dataclass(frozen=True, eq=False, repr=False)
class RibbonKind:
    """A kind of ribbon, learnt from masks.

    Attributes
    ----------
    name
        What the ribbons are called in tables and in complexes.
    stages
        Trees that each read the probabilities given by the stage before.
    cutoff
        The least probability of a pixel on a ribbon.
    halvings
        How often a picture is halved to make these ribbons a few pixels wide.
    channels
        The channels that a picture must have; with 1, any picture is taken as grey.
    expected_f1
        The pixel F1, within two pixels, on teaching pictures that the trees had not seen.
    """

    name: str
    stages: tuple[BoostedTrees, ...]
    cutoff: float
    halvings: int
    channels: int
    expected_f1: float

    def __repr__(self) -> str:
        return f"<RibbonKind {self.name!r}: expected F1 {self.expected_f1:.2f}>"

    def mask(self, picture: Picture) -> Bools:
        """The pixels of a picture that lie on ribbons of this kind."""
        if self.channels not in (1, picture.channels):
            raise InputError(
                f"{picture.name or 'the picture'}: the model needs {self.channels} channels, as it was "
                f"taught, and this has {picture.channels}; teach another on pictures like this one"
            )
        mask = np.zeros((picture.height, picture.width), bool)
        halvings, zoom = min(self.halvings, FEATURE_HALVINGS), 2**self.halvings
        source = halve_picture(picture, self.halvings - halvings)
        spread = zoom >> halvings

        def judge(tile: Tile) -> None:
            pixels, probabilities = (
                PixelFeatures.of(as_taught(read_planes(source, tile.window), self.channels), halvings),
                None,
            )
            for trees in self.stages:
                probabilities = next_probabilities(trees, pixels, probabilities)
            assert probabilities is not None
            full = Tile(
                *(picture.clip(np.multiply(box, spread).tolist()) for box in (tile.core, tile.window))
            )
            mask[full.place()] = decide(probabilities, self.cutoff, zoom)[full.inner]

        list(imap(judge, tiles(source, _SIDE << halvings, _MARGIN << halvings)))
        return mask

    def to_arrays(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "stages": [trees.to_arrays() for trees in self.stages],
            "cutoff": self.cutoff,
            "halvings": self.halvings,
            "channels": self.channels,
            "expected_f1": self.expected_f1,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        kinds = {
            "name": str,
            "stages": list,
            "cutoff": float,
            "halvings": int,
            "channels": int,
            "expected_f1": float,
        }
        for key, kind in kinds.items():
            if not isinstance(arrays.get(key), kind):
                raise InputError(f"{key} must be of type {kind.__name__}")
        stages = tuple(map(BoostedTrees.from_arrays, arrays["stages"]))
        model = replace(cls(*(arrays[key] for key in kinds)), stages=stages)
        if not (0 < model.cutoff < 1 and 0 <= model.halvings <= MOST_HALVINGS and model.channels > 0):
            raise InputError("the cutoff, the halvings or the channels are out of range")
        shapes = [(trees.feature_count, len(trees.baseline)) for trees in stages]
        if shapes != [(FEATURE_COUNTS[0], 1)] + [(FEATURE_COUNTS[1], 1)] * (len(stages) - 1):
            raise InputError("its trees are not for the features of ribbons")
        return model


def as_taught(planes: Floats, channels: int) -> Floats:
    """The planes of a window, made grey for a model of one channel."""
    return planes.mean(axis=0, keepdims=True) if channels == 1 else planes


def next_probabilities(trees: BoostedTrees, pixels: PixelFeatures, probabilities: Floats | None) -> Floats:
    """Each pixel's probability of lying on a ribbon after one more stage."""
    places, result = pixels.places(probabilities), np.zeros(pixels.valid.shape, np.float32)
    logits = np.concatenate([np.empty(0), *map(trees.logits, pixels.features(probabilities, places))])
    result.flat[places] = sigmoid(logits)
    return result


def decide(probabilities: Floats, cutoff: float, zoom: int) -> Bools:
    """The mask for a map of probabilities, at ``zoom`` times its size.

    A ribbon reaches out to a share of its own peak, so that a sure one is no wider than a doubtful one.
    """
    from scipy import ndimage

    probabilities = smooth(probabilities, 0.7)
    excess = probabilities - np.maximum(cutoff, _SHARE_OF_PEAK * ndimage.maximum_filter(probabilities, 7))
    pieces, _ = ndimage.label(excess > 0, np.ones((3, 3)))
    slight = np.bincount(pieces.ravel(), probabilities.ravel()) < _LEAST_MASS
    excess[slight[pieces] & (pieces > 0)] = 0
    size = zoom * probabilities.shape[1], zoom * probabilities.shape[0]
    return np.asarray(Image.fromarray(excess).resize(size, Image.Resampling.BILINEAR)) > 0
