"""The typical look and traits of each name, in units of how much its examples vary."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.types import Floats, Ints
from shapesight.name.appearance import GROUPS, SPREADS, TRAITS
from shapesight.name.features import Features

LOOK_CUES = "look", "look of the nearest"
CUES = *LOOK_CUES, *TRAITS

_SHRINKAGE = 0.5  # Ways of varying that are weaker than this share of an example's own are left as they are.
_PRIOR_EXAMPLES = 3  # The usual spreads count as much as so many examples.
_LEAST_SPREAD = 0.15  # Of the usual one: crops of one photo agree far better than two photos do.
_TAILS = 4  # Student's t: under another light or scale all names are far, and about equally so.
_TINY = 1e-4


@dataclass(frozen=True, eq=False)
class Whitening:
    """Damps the directions in which examples of one name differ: light, background, side.

    This is Fisher's discriminant with a shrunk covariance.
    """

    directions: Floats
    damping: Floats

    @classmethod
    def fit(cls, residuals: Floats, freedom: int) -> Self:
        if not freedom:
            return cls(residuals[:0], np.empty(0, np.float32))
        _, singular, directions = np.linalg.svd(residuals, full_matrices=False)
        floor = _SHRINKAGE * (singular**2).sum() / freedom + _TINY
        return cls(directions, 1 - np.sqrt(floor / (floor + singular**2)))

    def __call__(self, vectors: Floats) -> Floats:
        vectors = vectors.astype(np.float32)
        return vectors - (vectors @ self.directions.T * self.damping) @ self.directions


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Fitted to photographed examples that are sorted by name, with at least one of each.

    Attributes
    ----------
    starts : (names,)
        The first example of each name.
    traits : (names, traits)
    spreads : (traits,)
    looks : (examples + names, length), optional
        Whitened: each example, then each name's mean.
    """

    starts: Ints
    traits: Floats
    spreads: Floats
    whitening: Whitening | None
    looks: Floats | None

    @classmethod
    def fit(cls, examples: Features, labels: Ints) -> Self:
        assert examples.traits is not None
        starts, sizes = np.unique(labels, return_index=True, return_counts=True)[1:]
        counts = np.add.reduceat(np.isfinite(examples.traits), starts, dtype=int)
        means = np.add.reduceat(np.nan_to_num(examples.traits), starts) / np.where(counts, counts, np.nan)
        # The mean absolute deviation, which one bad outline does not blow up.
        deviations = (
            abs(examples.traits - means[labels]) * np.sqrt((counts - 1).clip(0) / counts.clip(1))[labels]
        )
        total, freedom = np.sqrt(np.pi / 2) * np.nansum(deviations, axis=0), (counts - 1).clip(0).sum(axis=0)
        spreads = (total + _PRIOR_EXAMPLES * SPREADS) / (freedom + _PRIOR_EXAMPLES)
        spreads = np.hypot(spreads, _LEAST_SPREAD * SPREADS) * np.sqrt(1 + len(starts) / len(labels))
        if examples.embeddings is None:
            return cls(starts, means, spreads, None, None)
        looks = examples.embeddings.astype(np.float32)
        centres = np.add.reduceat(looks, starts) / sizes[:, None].astype(np.float32)
        whitening = Whitening.fit(looks - centres[labels], len(labels) - len(starts))
        return cls(starts, means, spreads, whitening, whitening(np.concatenate([looks, centres])))

    def levels(self, objects: Features) -> tuple[Floats, Floats | None]:
        """Each object's (n, names, ``CUES``) levels, and its (n, examples) squared gaps in look."""
        assert objects.traits is not None
        levels = np.zeros((len(objects), len(self.starts), len(CUES)))
        levels[..., len(LOOK_CUES) :] = (
            trait_costs(objects.traits[:, None] - self.traits, self.spreads) @ GROUPS
        )
        if self.whitening is None or self.looks is None or objects.embeddings is None:
            return levels, None
        gaps = squared_gaps(self.whitening(objects.embeddings), self.looks)
        to_examples, to_means = np.split(gaps, [-len(self.starts)], axis=1)
        levels[..., 0] = np.log1p(to_means / _TINY)
        levels[..., 1] = np.log1p(np.minimum.reduceat(to_examples, self.starts, axis=1) / _TINY)
        return levels, to_examples


def trait_costs(differences: Floats, spreads: Floats) -> Floats:
    """Negative log-likelihoods of (n, names, ...) differences. An unknown one costs the mean of the rest."""
    costs = (_TAILS + 1) / 2 * np.log1p((differences / spreads) ** 2 / _TAILS)
    known = np.isfinite(costs)
    usual = np.nansum(costs, axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)
    return np.where(known, costs, usual)


def squared_gaps(first: Floats, second: Floats) -> Floats:
    """Between every row of one and every row of the other."""
    first, second = np.asarray(first, np.float32), np.asarray(second, np.float32)
    return ((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T).clip(0)
