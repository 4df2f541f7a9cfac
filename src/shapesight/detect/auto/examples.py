"""Scoring candidates by how like some examples they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.auto.pool import Pool
from shapesight.detect.auto.views import cosines, unit

# For each of ``TRAITS``: how far beyond the examples' own spread it may lie, and the logits lost for each
# unit below and above that. What is smaller is often a part, and what is less solid a clump.
_TOLERANCE = np.array([0.25, 0.2, 0.04, 0.1, 0.1, 0.1, 0.03, 0.03], np.float32)
_BELOW = np.array([5, 1.5, 5, 2, 5, 3, 10, 10], np.float32)
_ABOVE = np.array([1, 1.5, 5, 2, 5, 3, 10, 10], np.float32)
_NEARNESS = np.array([0.25, 0.3, 1, 0.5, 1, 0.5, 1.5, 1.5], np.float32)
_EXACT = np.array(
    [1, 5, 12, 16, 16, 2, 2, 2], np.float32
)  # The shapes of a plain picture count this much more.


@dataclass(frozen=True, eq=False)
class Examples:
    """Marked objects, as a pool describes them. A counter-example has the name ``not``."""

    embeddings: Floats
    traits: Floats
    objectness: Floats
    names: Array

    @classmethod
    def of(cls, pool: Pool, rows: Ints, names: Array | None = None) -> Self:
        names = np.full(len(rows), "", object) if names is None else names
        return cls(pool["embedding"][rows], pool.traits[rows], objectness(pool)[rows], names)

    @classmethod
    def concat(cls, parts: Sequence["Examples"]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: Array) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def to_arrays(self) -> dict[str, Any]:
        return {
            "embeddings": self.embeddings.astype(np.float16),
            "traits": self.traits,
            "objectness": self.objectness,
            "names": self.names,
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        embeddings, traits, clear = (
            np.asarray(stored[key], np.float32) for key in ("embeddings", "traits", "objectness")
        )
        return cls(embeddings, traits, clear, np.array([str(name) for name in stored["names"]], object))


def objectness(pool: Pool) -> Floats:
    """How much each mask looks like one whole thing, of whatever kind: about 4 for a clear one."""
    classic = pool["classic"] + pool["classic_mask"]
    cues = 3 * pool["confidence"] + 0.5 * pool["agreement"] + classic + 2 * pool["contrast"]
    return (cues + 0.2 * pool["own"]).astype(np.float32)


def likeness(
    pool: Pool,
    examples: Examples,
    weights: Floats | None = None,
    *,
    lenience: float = 0,
    foreign: bool = False,
) -> Floats:
    """The logit that each candidate is one whole object of the examples' kind.

    It must look like them, about as much as they look like each other; and be as clear a thing as they
    are, of about their size, shape and colour. ``foreign`` examples, from other pictures, say less.
    """
    weights = np.ones(len(examples)) if weights is None else weights
    weights = (weights / weights.sum()).astype(np.float32)
    look = _look(pool, examples, weights, lenience + 0.1 * foreign)
    exact = _EXACT if pool.plain else np.float32(1)
    usual = weights @ examples.traits
    spread = np.sqrt(weights @ (examples.traits - usual) ** 2) + _TOLERANCE / np.sqrt(exact)
    gaps = pool.traits - usual
    misfit = (-gaps - spread).clip(0) @ (_BELOW * exact) + (gaps - spread).clip(0) @ (_ABOVE * exact)
    misfit *= 0.5 if foreign and not pool.plain else 1
    bar = 0.6 * (weights @ examples.objectness) - 0.4
    clarity = 3 if pool.plain else objectness(pool) - bar
    return both(look, clarity - misfit + 0.2 * look.clip(-4, 4))


def _look(pool: Pool, examples: Examples, weights: Floats, lenience: float) -> Floats:
    """The logit that each candidate is as like the examples' mean as they are like each other."""
    seen = examples.embeddings.any(axis=1)
    if not seen.any() or not pool["embedding"][:1].any():
        return np.full(len(pool), 4, np.float32)
    weights = weights[seen] / weights[seen].sum()
    mean, own_share = weights @ examples.embeddings[seen], weights @ weights
    mutual = (mean @ mean - own_share) / (1 - own_share) if len(weights) > 1 else 0.7
    return 12 * (pool["embedding"] @ unit(mean) - 0.8 * mutual + 0.05 + lenience)


def both(a: Floats, b: Floats) -> Floats:
    """The logit that two independent things both hold."""
    logarithm = np.minimum(-np.logaddexp(0, -a) - np.logaddexp(0, -b), -1e-5)
    return logarithm - np.log(-np.expm1(logarithm))


def nearness(pool: Pool, examples: Examples) -> Floats:
    """How near each candidate is to its nearest example in look, size, shape and colour; 1 is the same."""
    from scipy.spatial.distance import cdist

    scales = _NEARNESS * (_EXACT if pool.plain else 1)
    gaps = cdist(pool.traits * scales, examples.traits * scales, "cityblock")
    return (cosines(pool["embedding"], examples.embeddings) - gaps).max(axis=1, initial=-np.inf)
