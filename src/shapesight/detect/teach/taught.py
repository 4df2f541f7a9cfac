"""The scorer that teaching makes: the default one, corrected by what the annotated pictures showed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.types import Array, Bools, Floats
from shapesight.detect.candidates import Candidates
from shapesight.detect.detector import HALFWAY
from shapesight.detect.overlaps import Overlaps, find_overlaps, suppress_overlaps
from shapesight.detect.propose.flow import mirror_averaged
from shapesight.detect.propose.maps import TileMaps
from shapesight.detect.propose.proposers import SOURCES
from shapesight.detect.propose.pyramid import Pyramid, PyramidTile
from shapesight.detect.score.features import as_rows, cheap_features, full_features
from shapesight.detect.score.scorer import WORTH_KEEPING, DefaultScorer, with_context_columns
from shapesight.detect.teach.appearance import appearance
from shapesight.learn.logistic import sigmoid
from shapesight.learn.mlp import MLPEnsemble
from shapesight.learn.trees import BoostedTrees

_SURE = 7.0  # Logits beyond this say no more.
_EVENLY = np.array([0.5, 0.5, 0.5])  # The constant allows for a probability that asks for an exact outline.


@dataclass(frozen=True, eq=False)
class Sieve:
    """Which candidates are worth their full features.

    Attributes
    ----------
    sources
        The places in ``SOURCES`` of the proposers that helped.
    sides
        The least and the greatest longer side of a box, in the picture's pixels.
    levels
        The finest and the coarsest level to search.
    gate, bars
        A candidate passes if the taught gate's logits reach the first bar, or the default's the second.
    """

    sources: tuple[int, ...]
    sides: tuple[float, float]
    levels: tuple[int, int]
    gate: BoostedTrees | None = None
    bars: tuple[float, float] = (0.0, 0.0)

    def gather(self, base: DefaultScorer, tile: PyramidTile, maps: TileMaps) -> Candidates:
        """The tile's candidates of a fit size, with the ``rows`` that the gate reads."""
        found = tile.gather(maps, self.sources)
        bounds = found.boxes()
        sides = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
        found = found.take((sides >= self.sides[0]) & (sides <= self.sides[1]))
        rows = as_rows(cheap_features(maps, found))
        offered = found["sources"][:, None] >> np.arange(len(SOURCES)) & 1
        return found.with_columns(
            rows=np.column_stack([rows, offered, base.gate.logits(rows)]).astype(np.float32)
        )

    def passes(self, rows: Floats) -> Bools:
        taught = self.gate is None or self.gate.logits(rows) >= self.bars[0]
        return taught | (rows[:, -1] >= self.bars[1])


def taught_maps(base: DefaultScorer, tile: PyramidTile) -> TileMaps:
    """A tile as a taught scorer sees it, in teaching and in a scan."""
    return tile.maps(mirror_averaged(base.network))


def with_full_features(base: DefaultScorer, maps: TileMaps, found: Candidates) -> Candidates:
    """Candidates with the ``rows`` that the networks read. The last feature is the default logits."""
    full = full_features(maps, found)
    own = as_rows(full.features)
    logits = base.first.logits(own)
    rows = np.column_stack([own, as_rows(appearance(maps, found, full)), logits])
    # Ratios have long tails, which a network would give all its attention to.
    rows[:, :-1] = np.arcsinh(np.nan_to_num(rows[:, :-1]))
    return with_context_columns(found, full, logits).with_columns(rows=rows)


def clipped_logits(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities / (1 - probabilities)).clip(-_SURE, _SURE)


def mixed(logits: Floats, weights: Floats) -> Floats:
    """The probability that weighted logits give. The last weight is a constant."""
    return sigmoid((logits * weights[:-1]).sum(axis=1) + weights[-1])


def first_logits(found: Candidates) -> Floats:
    """From a candidate's ``classes`` and ``rows``: what the networks and the default trees think of it."""
    return np.column_stack(
        [clipped_logits(1 - found["classes"][:, 0]), found["rows"][:, -1].clip(-_SURE, _SURE)]
    )


def likely(found: Candidates, weights: Floats) -> Candidates:
    """Those worth rescoring, with their ``probability``, and without their rows."""
    found = found.with_columns(probability=mixed(first_logits(found), weights).astype(np.float32))
    kept = {name: column for name, column in found.columns.items() if name != "rows"}
    return Candidates(found.runs, kept).take(found["probability"] > WORTH_KEEPING)


def nesting(a: Array, b: Array) -> Floats:
    """For pairs of boxes, the share of the smaller that lies in the other."""
    common = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(axis=1)
    return common / np.minimum(*((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (a, b)))


def voted_classes(found: Candidates, overlaps: Overlaps) -> Array:
    """Each candidate's class from 0, as voted by all the candidates for the same object."""
    votes, same = found["classes"][:, 1:].copy(), overlaps.iou > 0.5
    np.add.at(votes, overlaps.one[same], found["classes"][overlaps.other[same], 1:])
    return votes.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class TaughtScorer:
    """Finds and names the kinds of object that it was taught.

    Attributes
    ----------
    base
        The default scorer as it was at teaching, so that a model does not change with a new release.
    networks
        Class 0 is no object.
    weights
        For ``mixed``, of ``first_logits``.
    crowding
        The most that two objects' boxes may lie in each other; see ``nesting``.
    cut
        The least score of an object.
    height
        Where outlines run; see ``Scorer``.
    """

    base: DefaultScorer
    sieve: Sieve
    networks: MLPEnsemble
    weights: Floats
    names: tuple[str, ...]
    crowding: float = 1.0
    cut: float = 0.5
    height: float = HALFWAY

    def levels(self, pyramid: Pyramid) -> Iterable[int]:
        finest, coarsest = self.sieve.levels
        return [level for level in pyramid.levels if finest <= level <= coarsest] or pyramid.levels[:1]

    def score_tile(self, tile: PyramidTile) -> Candidates:
        maps = taught_maps(self.base, tile)
        found = self.sieve.gather(self.base, tile, maps)
        found = with_full_features(self.base, maps, found.take(self.sieve.passes(found["rows"])))
        found = found.with_columns(classes=self.networks.probabilities(found["rows"]))
        return likely(found, self.weights).moved(*tile.window[:2])

    def choose(self, candidates: Candidates, cut: float | None = None) -> Candidates:
        return self.choices(candidates, [self.cut if cut is None else cut])[0]

    def choices(self, candidates: Candidates, cuts: Iterable[float]) -> list[Candidates]:
        """What would be chosen at each of several cut-offs."""
        overlaps = find_overlaps(candidates)
        found, bounds = self._rescore(candidates, overlaps), candidates.boxes()
        barred = nesting(bounds[overlaps.one], bounds[overlaps.other]) > self.crowding
        return [
            found.take(suppress_overlaps(found["mask_score"], overlaps, found["score"] >= cut, barred))
            for cut in cuts
        ]

    def _rescore(self, candidates: Candidates, overlaps: Overlaps) -> Candidates:
        """A candidate's own probability, and the default trees' score for it in context, count alike."""
        again = self.base.rescore(candidates, overlaps)
        columns = {
            name: mixed(clipped_logits(np.column_stack([candidates["probability"], again[name]])), _EVENLY)
            for name in ("score", "mask_score")
        }
        if self.names:
            columns["name"] = np.array(self.names, object)[voted_classes(candidates, overlaps)]
        return candidates.with_columns(**columns)

    def to_arrays(self) -> dict[str, Any]:
        sieve = self.sieve
        return {
            "base": self.base.to_arrays(),
            "sieve": {
                "sources": sieve.sources,
                "sides": sieve.sides,
                "levels": sieve.levels,
                "gate": None if sieve.gate is None else sieve.gate.to_arrays(),
                "bars": sieve.bars,
            },
            "networks": self.networks.to_arrays(),
            "weights": self.weights,
            "names": self.names,
            "crowding": self.crowding,
            "cut": self.cut,
            "height": self.height,
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        kept = stored["sieve"]
        (least, most), (finest, coarsest), (own_bar, base_bar) = (
            kept[key] for key in ("sides", "levels", "bars")
        )
        sieve = Sieve(
            tuple(map(int, kept["sources"])),
            (float(least), float(most)),
            (int(finest), int(coarsest)),
            None if kept["gate"] is None else BoostedTrees.from_arrays(kept["gate"]),
            (float(own_bar), float(base_bar)),
        )
        weights = np.asarray(stored["weights"], np.float64)
        networks, names, cut = (
            MLPEnsemble.from_arrays(stored["networks"]),
            tuple(stored["names"]),
            stored["cut"],
        )
        checks = {
            "proposers": set(sieve.sources) <= set(range(len(SOURCES))),
            "weights": weights.shape == (3,) and np.isfinite(weights).all(),
            "names": all(isinstance(name, str) for name in names)
            and networks.class_count == max(len(names), 1) + 1,
            "cut-off and height": 0 <= cut <= 1 and 0 <= stored["height"] <= 1,
        }
        for part, sound in checks.items():
            if not sound:
                raise InputError(f"its {part} are not those of a scorer")
        base = DefaultScorer.from_arrays(stored["base"])
        return cls(
            base,
            sieve,
            networks,
            weights,
            names,
            float(stored["crowding"]),
            float(cut),
            float(stored["height"]),
        )
