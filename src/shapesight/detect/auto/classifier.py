"""What fully annotated pictures teach: the box head, and a linear judge of every candidate's cues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.auto.examples import Examples, likeness, objectness
from shapesight.detect.auto.head import BoxHead, elected, masks_in, vote_cues
from shapesight.detect.auto.pool import Pool
from shapesight.detect.auto.search import Search
from shapesight.detect.auto.unguided import unguided
from shapesight.io.annotations.base import UNNAMED

_SIZE_STEPS = np.arange(-2, 2.1, 0.4)
_FEATURES = 166


class Blend(NamedTuple):
    """The weights of three logits, and a constant.

    The logits are the classifier's, the likeness to its surest finds in the same picture, and those of
    no teaching at all. The last two carry over to pictures unlike the annotated ones.
    """

    taught: float = 0.45
    alike: float = 0.4
    untaught: float = 0.15
    shift: float = 0.3


@dataclass(frozen=True, eq=False)
class Classifier:
    """Finds and names the kinds of object that it was taught.

    Attributes
    ----------
    size
        The side of the usual object's box, in the picture's pixels.
    weights, naming
        Of the ``features``: for being an object, and for each of ``names``.
    """

    head: BoxHead
    size: float
    weights: Floats
    naming: Floats
    names: tuple[str, ...]
    blend: Blend = field(default_factory=Blend)

    def judged(self, search: Search, extra: Sequence[Ragged]) -> tuple[Pool, tuple[Floats, Array]]:
        """The pool, which ends with the ``extra`` masks; and each candidate's logit and name."""
        pool, rows = features(search, self.head, self.size, extra)
        logits = opinions(pool, rows @ self.weights + prior(pool)) @ self.blend
        return pool, (logits, self.named(rows))

    def named(self, rows: Floats) -> Array:
        return np.array(self.names or [UNNAMED], object)[(rows @ self.naming).argmax(axis=1)]

    @property
    def is_sound(self) -> bool:
        """Whether its arrays have the shapes that ``judged`` needs."""
        shapes = self.weights.shape == (_FEATURES,) and self.naming.shape == (
            _FEATURES,
            max(len(self.names), 1),
        )
        return shapes and 0 < self.size < 1e9 and self.head.is_sound

    def to_arrays(self) -> dict[str, Any]:
        return {
            "head": self.head.to_arrays(),
            "size": self.size,
            "weights": self.weights,
            "naming": self.naming,
            "names": self.names,
            "blend": list(self.blend),
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        weights, naming = (np.asarray(stored[key], np.float32) for key in ("weights", "naming"))
        names, blend = tuple(map(str, stored["names"])), Blend(*map(float, stored["blend"]))
        return cls(BoxHead.from_arrays(stored["head"]), float(stored["size"]), weights, naming, names, blend)


def features(
    search: Search, head: BoxHead, size: float, extra: Sequence[Ragged] = (), folds: Ints | None = None
) -> tuple[Pool, Floats]:
    """The pool with the head's proposals, and a row for each candidate.

    The scale of a feature sets how freely the ridge lets its weight grow.
    """
    view = search.view
    assert view is not None
    votes = head.votes(view, folds)
    boxes, support = elected(view, votes)
    pool = search.pool(Ragged.concat([masks_in(view, boxes), *extra]))
    names = "quality stability agreement classic classic_mask classic_iou prompted own elongation brightness"
    weighty = "confidence contrast distinctness solidity circularity red blue"
    columns = [
        head.coarse(pool["embedding"] * pool["distinctness"][:, None]) * 0.2,
        1.5 * np.column_stack([pool[name] for name in names.split()]),
        3 * np.column_stack([pool[name] for name in weighty.split()]),
        np.column_stack(
            [pool["hollowness"] > 0, pool["border"] > 0, pool["own"] == 1, pool["elongation"] ** 2 / 2]
        ),
        0.6 * np.exp(-((((pool["size"] - np.log(size))[:, None] - _SIZE_STEPS) / 0.35) ** 2) / 2),
        3 * vote_cues(pool, view, votes, boxes, support),
        np.full((len(pool), 1), 5),
    ]
    return pool, np.hstack(columns, dtype=np.float32, casting="unsafe")


def prior(pool: Pool) -> Floats:
    """What the weights correct."""
    return 0.5 * (objectness(pool) - 4)


def opinions(pool: Pool, taught: Floats) -> Floats:
    """The (n, 4) columns that a ``Blend`` weighs."""
    found = pool.selected(taught, -1)
    surest = found[np.argsort(-taught[found], kind="stable")][: max(3, len(found) // 2)]
    alike = likeness(pool, Examples.of(pool, surest), lenience=0.05) if len(surest) else taught
    return np.column_stack(
        [_softened(taught), alike.clip(-6, 6), unguided(pool)[0].clip(-4, 4), np.ones(len(pool))]
    )


def _softened(logits: Floats) -> Floats:
    """A few pictures do not warrant so sure a no that nothing else could outweigh it."""
    return np.where(logits < 0, 5 * np.tanh(logits / 5), logits)
