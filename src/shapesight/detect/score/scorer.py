"""What a scorer does, and the default one: trees fitted to drawn scenes by ``training/fit.py``."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.detect.candidates import Candidates
from shapesight.detect.detector import HALFWAY
from shapesight.detect.image.planes import with_colour
from shapesight.detect.overlaps import Overlaps, find_overlaps, suppress_overlaps
from shapesight.detect.propose.proposers import SOURCES
from shapesight.detect.propose.pyramid import Pyramid, PyramidTile
from shapesight.detect.score.context import CARRIED, context_features
from shapesight.detect.score.features import FullFeatures, as_rows, cheap_features, full_features, prominence
from shapesight.detect.score.high_contrast import (
    is_high_contrast,
    with_missed_components,
)
from shapesight.detect.score.shadows import without_shadows
from shapesight.learn.logistic import sigmoid
from shapesight.learn.trees import BoostedTrees
from shapesight.learn.unet import UNet

FITTED = Path(__file__).with_name("default_scorer.npz")
GATE, WORTH_KEEPING = 0.007, 0.03
_CUT = 0.55
_TREE_SETS = "gate", "first", "exact", "real"


class Scorer(Protocol):
    """Decides which candidates are objects."""

    @property
    def names(self) -> tuple[str, ...]:
        """The names that it gives, if any."""

    @property
    def height(self) -> float:
        """Where outlines run, from the background's level, 0, to the object's, 1. At 0 they do not move."""

    def levels(self, pyramid: Pyramid) -> Iterable[int]:
        """The levels to search, the coarsest first."""

    def score_tile(self, tile: PyramidTile) -> Candidates:
        """A tile's likely candidates, in the coordinates of their level."""

    def choose(self, candidates: Candidates, cut: float | None = None) -> Candidates:
        """The objects among a picture's likely candidates, each with its ``score``.

        ``cut`` is the least score, if not the scorer's own.
        """


@dataclass(frozen=True, eq=False)
class DefaultScorer:
    """Says how likely each candidate is to be one whole object.

    Attributes
    ----------
    network
        Points each pixel to the middle of its object.
    gate, first
        Trees for the cheap features of every proposal, and for the full features of those that pass.
    exact, real
        Trees that rescore each among the picture's others: whether its outline is just right,
        which is its ``mask_score`` and orders non-maximum suppression; and whether it is an object at
        all, which is its ``score``.
    """

    network: UNet
    gate: BoostedTrees
    first: BoostedTrees
    exact: BoostedTrees
    real: BoostedTrees
    names: tuple[str, ...] = ()
    height: float = HALFWAY

    def score_tile(self, tile: PyramidTile) -> Candidates:
        maps = tile.maps(self.network)
        candidates = tile.gather(maps, range(len(SOURCES)))
        candidates = candidates.take(predict(self.gate, as_rows(cheap_features(maps, candidates))) > GATE)
        full = full_features(maps, candidates)
        likely = with_context_columns(candidates, full, predict(self.first, as_rows(full.features)))
        likely = likely.with_columns(
            high_contrast=is_high_contrast(full.features),
            inside=full.inside,
            outside=full.outside,
            prominence=prominence(maps, full),
            rectangle=full.features["rectangle"],
        )
        return likely.take((likely["probability"] > WORTH_KEEPING) | likely["high_contrast"]).moved(
            *tile.window[:2]
        )

    def levels(self, pyramid: Pyramid) -> Iterable[int]:
        return pyramid.levels

    def choose(self, candidates: Candidates, cut: float | None = None) -> Candidates:
        marked = self.marked(candidates, cut)
        return marked.take(marked["chosen"])

    def marked(self, candidates: Candidates, cut: float | None = None) -> Candidates:
        """All the candidates rescored, and any pieces of missed components; ``chosen`` marks the objects."""
        overlaps = find_overlaps(candidates)
        scored = self.rescore(candidates, overlaps)
        chosen = suppress_overlaps(
            scored["mask_score"], overlaps, scored["score"] >= (_CUT if cut is None else cut)
        )
        return with_missed_components(scored.with_columns(chosen=without_shadows(scored, overlaps, chosen)))

    def rescore(self, candidates: Candidates, overlaps: Overlaps) -> Candidates:
        """Add the final ``score`` and ``mask_score``, from 0 to 1, to all the candidates of a picture."""
        if not len(candidates):
            return candidates.with_columns(
                score=candidates["probability"], mask_score=candidates["probability"]
            )
        rows = as_rows(context_features(candidates, overlaps, candidates["probability"]))
        return candidates.with_columns(score=predict(self.real, rows), mask_score=predict(self.exact, rows))

    def to_arrays(self) -> dict[str, Any]:
        parts: tuple[UNet | BoostedTrees, ...] = self.network, self.gate, self.first, self.exact, self.real
        return {
            f"{name}.{key}": each
            for name, part in zip(("network", *_TREE_SETS), parts, strict=True)
            for key, each in part.to_arrays().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        def part(name: str) -> dict[str, Any]:
            return {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(name + ".")}

        gate, first, exact, real = (BoostedTrees.from_arrays(part(name)) for name in _TREE_SETS)
        return cls(UNet.from_arrays(part("network")), gate, first, exact, real)


@cache
def default_scorer() -> DefaultScorer:
    with np.load(FITTED) as file:
        return DefaultScorer.from_arrays(
            {name: each if each.ndim else each.item() for name, each in file.items()}
        )


def predict(trees: BoostedTrees, rows: Array) -> Floats:
    return sigmoid(trees.logits(rows))


def with_context_columns(candidates: Candidates, full: FullFeatures, probability: Floats) -> Candidates:
    """The candidates with the columns that rescoring in context reads."""
    carried = as_rows({name: full.features[name] for name in CARRIED})
    thickness = full.features["thickness"] * 2.0 ** candidates["level"]
    return candidates.with_columns(
        probability=probability, thickness=thickness, carried=carried, direction=with_colour(full.direction)
    )
