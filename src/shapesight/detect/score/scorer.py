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
from shapesight.detect.overlaps import Overlaps, find_overlaps, select
from shapesight.detect.propose.proposers import SOURCES
from shapesight.detect.propose.pyramid import Pyramid, PyramidTile
from shapesight.detect.score.context import CARRIED, context_features
from shapesight.detect.score.features import Reading, as_rows, glance, read_candidates
from shapesight.detect.score.high_contrast import completed, is_evident, may_be_evident
from shapesight.learn.logistic import sigmoid
from shapesight.learn.trees import BoostedTrees
from shapesight.learn.unet import UNet

FITTED = Path(__file__).with_name("default_scorer.npz")
GATE, WORTH_KEEPING = 0.007, 0.03
_CUT = 0.55
_FORESTS = "gate", "first", "exact", "real"


class Scorer(Protocol):
    """Decides which candidates are objects."""

    @property
    def names(self) -> tuple[str, ...]:
        """The names that it gives, if any."""

    @property
    def height(self) -> float:
        """Where outlines run, from the ground's level, 0, to the object's, 1. At 0 they stay as proposed."""

    def levels(self, pyramid: Pyramid) -> Iterable[int]:
        """The levels to search, the coarsest first."""

    def look(self, patch: PyramidTile) -> Candidates:
        """A cell's likely candidates, in the coordinates of their level."""

    def choose(self, candidates: Candidates) -> Candidates:
        """The objects among all the likely candidates of a picture, each with its ``score``."""


@dataclass(frozen=True, eq=False)
class DefaultScorer:
    """Says how likely each candidate is to be one whole object.

    Attributes
    ----------
    network
        Points each pixel to the middle of its object.
    gate, first
        Trees for a glance at every proposal, and for a close look at those that pass.
    exact, real
        Trees for a second look at each among the picture's others: whether its outline is just right,
        which ranks it among its rivals; and whether it is an object at all, which is its score.
    """

    network: UNet
    gate: BoostedTrees
    first: BoostedTrees
    exact: BoostedTrees
    real: BoostedTrees
    names: tuple[str, ...] = ()
    height: float = HALFWAY

    def look(self, patch: PyramidTile) -> Candidates:
        view = patch.view(self.network)
        candidates = patch.gather(view, range(len(SOURCES)))
        glanced = glance(view, candidates)
        candidates = candidates.take((chances(self.gate, as_rows(glanced)) > GATE) | may_be_evident(glanced))
        reading = read_candidates(view, candidates)
        likely = summarised(candidates, reading, chances(self.first, as_rows(reading.features)))
        likely = likely.with_columns(
            evident=is_evident(reading.features), inside=reading.inside, outside=reading.outside
        )
        return likely.take((likely["chance"] > WORTH_KEEPING) | likely["evident"]).moved(*patch.window[:2])

    def levels(self, pyramid: Pyramid) -> Iterable[int]:
        return pyramid.levels

    def choose(self, candidates: Candidates) -> Candidates:
        overlaps = find_overlaps(candidates)
        scored = self.conclude(candidates, overlaps)
        chosen = scored.take(select(scored["rank"], overlaps, scored["score"] >= _CUT))
        return completed(chosen, scored.take(scored["evident"]))

    def conclude(self, candidates: Candidates, overlaps: Overlaps) -> Candidates:
        """Add the final ``score`` and ``rank``, from 0 to 1, to all the candidates of a picture."""
        if not len(candidates):
            return candidates.with_columns(score=candidates["chance"], rank=candidates["chance"])
        rows = as_rows(context_features(candidates, overlaps, candidates["chance"]))
        return candidates.with_columns(score=chances(self.real, rows), rank=chances(self.exact, rows))

    def to_arrays(self) -> dict[str, Any]:
        parts: tuple[UNet | BoostedTrees, ...] = self.network, self.gate, self.first, self.exact, self.real
        return {
            f"{name}.{key}": each
            for name, part in zip(("network", *_FORESTS), parts, strict=True)
            for key, each in part.to_arrays().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        def part(name: str) -> dict[str, Any]:
            return {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(name + ".")}

        gate, first, exact, real = (BoostedTrees.from_arrays(part(name)) for name in _FORESTS)
        return cls(UNet.from_arrays(part("network")), gate, first, exact, real)


@cache
def default_scorer() -> DefaultScorer:
    with np.load(FITTED) as file:
        return DefaultScorer.from_arrays(
            {name: each if each.ndim else each.item() for name, each in file.items()}
        )


def chances(forest: BoostedTrees, rows: Array) -> Floats:
    return sigmoid(forest.log_odds(rows))


def summarised(candidates: Candidates, reading: Reading, chance: Floats) -> Candidates:
    """The candidates with what the second look needs of the first."""
    carried = as_rows({name: reading.features[name] for name in CARRIED})
    thickness = reading.features["thickness"] * 2.0 ** candidates["level"]
    return candidates.with_columns(
        chance=chance, thickness=thickness, carried=carried, direction=with_colour(reading.direction)
    )
