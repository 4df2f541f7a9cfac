"""Naming shapes by the nearest of some examples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.match.cues import CUES, WEIGHTS, Descriptors, fuse, hole_differences
from shapesight.match.distance import outlines_of
from shapesight.name import methods
from shapesight.name.correlating import Correlator
from shapesight.name.examples import Examples
from shapesight.name.fit import Limits, Rigid
from shapesight.name.looks import LOOKS, look_gaps, looks_of
from shapesight.name.search import SHORTLIST, Index
from shapesight.name.weights import learn_weights

UNKNOWN = "unknown"
"""What a scan calls an object that no example fits."""

DEFAULT_METHOD = "elastic"
_FITS: dict[str, methods.Method] = {"correlation": Correlator, **methods.METHODS}
METHODS = DEFAULT_METHOD, *_FITS

_RANKS = 3
_BLOCK = 64
_PHOTO_WEIGHT = 0.15  # Of size and of tone where the examples are photos: enough to settle a near tie.
_TWIN_WEIGHT = 0.6  # Where they alone tell two names apart.
_TWIN_DISTANCE, _TWIN_HOLES, _TWIN_MISFIT = 0.1, 0.15, 1.5


@dataclass(frozen=True, eq=False)
class Matches:
    """What a library makes of some shapes.

    Attributes
    ----------
    examples : (n, 3)
        The nearest example of the best name, of the second and of the third; -1 where there is none.
    distances : (n, 3)
        The default distance to each.
    misfits : (n,)
        At most 1 if the first fits.
    mirrored : (n,)
        Whether the shape is the first one's mirror image.
    """

    examples: Ints
    distances: Floats
    misfits: Floats
    mirrored: Bools


class Library:
    """Examples of each name, and what they teach about telling the names apart.

    Parameters
    ----------
    upright : bool, default False
        Allow only small rotations and no mirroring, as for characters.
    method : str, default "elastic"
        What picks the name; or ``correlation``, ``planes``, ``bubbles``, ``perceptron`` or ``slits``.
    shortlist : int, default 24
        How many examples each shape is matched with exactly.

    Examples
    --------
    >>> wedge, bar = [[0, 0], [9, 0], [0, 7]], [[0, 0], [9, 0], [9, 2], [0, 2]]
    >>> library = Library.from_shapes([Shape.from_outline(xy) for xy in (wedge, bar)], ["wedge", "bar"])
    >>> library.name([Shape.from_outline([[0, 0], [4, 0], [4, 20], [0, 20]])])["name"].tolist()
    ['bar']
    """

    def __init__(
        self,
        examples: Examples,
        upright: bool = False,
        method: str = DEFAULT_METHOD,
        shortlist: int = SHORTLIST,
    ) -> None:
        if method not in METHODS:
            raise UsageError(f"no naming method {method!r}; there are: {', '.join(METHODS)}")
        self.examples, self.upright, self.method = examples, upright, method
        labels = np.unique(examples.names, return_inverse=True)[1]
        self._costs = None if method == DEFAULT_METHOD else _FITS[method](examples.outlines, labels, upright)
        self._index = Index(
            Descriptors.of(examples.outlines, upright), examples.looks, labels, max(shortlist, 2)
        )
        self._rigid = Rigid.of(examples.outlines)
        self._has_tones = bool(np.isfinite(examples.looks).all())
        self._weights = np.r_[WEIGHTS, [_PHOTO_WEIGHT * self._has_tones] * len(LOOKS)]
        self._twins = np.zeros((len(self), len(LOOKS)), bool)
        self._limits = Limits.learn(np.empty(0), np.empty(0), labels[:0], labels.max() + 1)
        if len(self) > 1:
            self._learn()

    @classmethod
    def from_shapes(
        cls,
        shapes: Sequence[Shape],
        names: Sequence[str],
        upright: bool = False,
        method: str = DEFAULT_METHOD,
    ) -> Self:
        """A library of shapes, with a name for each."""
        return cls(Examples.from_shapes(shapes, names), upright, method)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def names(self) -> Array:
        """The name of each example."""
        return self.examples.names

    @property
    def weights(self) -> dict[str, float]:
        """How much each cue counts in choosing a name."""
        return dict(zip(CUES + LOOKS, self._weights.tolist(), strict=True))

    def as_upright(self) -> "Library":
        return Library(self.examples, True, self.method)

    def name(self, items: Objects | Sequence[Shape]) -> dict[str, Array]:
        """Name shapes, or the objects of a picture.

        Returns
        -------
        columns : dict of arrays
            ``name`` is the best even for a stranger; ``distance`` is to its nearest example; ``known``
            says whether that fits; ``runner_up`` is the next name, and ``mirrored`` marks a wrong hand.
        """
        outlines = outlines_of(items)
        return self.columns(self.match(outlines, looks_of(items, outlines, tones=self._has_tones)))

    def columns(self, matches: Matches) -> dict[str, Array]:
        """The columns of ``name`` from the result of ``match``."""
        names = np.append(self.names, "")[matches.examples]
        return {
            "name": names[:, 0],
            "distance": matches.distances[:, 0],
            "known": matches.misfits <= 1,
            "runner_up": names[:, 1],
            "mirrored": matches.mirrored,
        }

    def misfit(self, outlines: Outlines) -> Floats:
        """At most 1 for a shape that some example fits, and well above for two joined or for half of one."""
        return self.match(outlines, looks_of([], outlines)).misfits

    def match(
        self, outlines: Outlines, looks: Floats, progress: Callable[[int], None] | None = None
    ) -> Matches:
        """Find the best names' examples. ``progress`` is called with the size of each block that is done."""

        def block(start: int) -> tuple[Array, ...]:
            stop = min(start + _BLOCK, len(outlines))
            return self._match(outlines.part(start, stop), looks[start:stop])

        parts: list[tuple[Array, ...]] = [
            (np.empty((0, _RANKS), int), np.empty((0, _RANKS)), np.empty(0), np.empty(0, bool))
        ]
        for part in imap(block, range(0, len(outlines), _BLOCK)):
            parts.append(part)
            if progress:
                progress(len(part[0]))
        return Matches(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def to_arrays(self) -> dict[str, Any]:
        return {**self.examples.to_arrays(), "upright": self.upright, "method": self.method}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        upright, method = stored.get("upright"), stored.get("method")
        if not isinstance(upright, bool) or not isinstance(method, str):
            raise InputError("the examples lack their method, or whether they stand upright")
        return cls(Examples.from_arrays(stored), upright, method)

    def _learn(self) -> None:
        """Match each example with the others, for the weights, the limits and the twins."""
        index, rows = self._index, np.arange(len(self))
        parts = imap(lambda at: index.neighbours(rows[at : at + _BLOCK], self._weights), rows[::_BLOCK])
        examples, levels = (np.concatenate(part) for part in zip(*parts, strict=True))
        alike, distances = index.labels[examples] == index.labels[:, None], fuse(levels[..., : len(CUES)])
        self._weights = learn_weights(levels, alike, self._weights)

        own, other = np.where(alike, distances, np.inf), np.where(alike, np.inf, distances)
        pairs = np.c_[rows, examples[rows, own.argmin(axis=1)]][alike.any(axis=1)]
        holes = hole_differences(index.descriptors, index.descriptors, pairs)
        nearest, labels = own.min(axis=1)[pairs[:, 0]], index.labels[pairs[:, 0]]
        self._limits = Limits.learn(nearest, holes, labels, index.labels.max() + 1)

        row, place = np.nonzero(other < np.minimum(_TWIN_DISTANCE, own.min(axis=1, keepdims=True) + 0.03))
        self._mark_twins(np.c_[row, examples[row, place]])

    def _mark_twins(self, pairs: Ints) -> None:
        """Among pairs with two names, find those of one shape, such as an M4 and an M6 washer."""
        index = self._index
        pairs = pairs[hole_differences(index.descriptors, index.descriptors, pairs) < _TWIN_HOLES]
        a, b = pairs[self._rigid.misfits(self._rigid, pairs, self.upright)[0] < _TWIN_MISFIT].T
        # The two must differ by far more than the examples of either name do among themselves.
        fellows = np.unique(index.labels, return_index=True)[1][index.labels]
        within = np.zeros((index.labels.max() + 1, len(LOOKS)))
        np.fmax.at(within, index.labels, look_gaps(index.looks, index.looks[fellows]))
        least = 0.25 + 5 * np.maximum(within[index.labels[a]], within[index.labels[b]])
        np.logical_or.at(self._twins, a, look_gaps(index.looks[a], index.looks[b]) > least)

    def _match(self, outlines: Outlines, looks: Floats) -> tuple[Array, Array, Array, Array]:
        shapes, parts = Descriptors.of(outlines, self.upright), Rigid.of(outlines)
        rows: Ints = np.arange(len(outlines))
        examples, distances = self._rank(shapes, outlines, looks)
        rigid, mirrored = parts.misfits(self._rigid, np.c_[rows, examples[:, 0]], self.upright)
        own = self._index.descriptors
        holes = hole_differences(shapes, own, np.c_[rows, examples[:, 0]])
        plain = (own.contours.leniency[examples[:, 0]] > 0.95) & (shapes.drawn < 0.5)
        misfits = self._limits.misfits(
            self._index.labels[examples[:, 0]], distances[:, 0], holes, rigid, plain
        )
        for rank in range(1, _RANKS if self._costs is None else 0):
            # Damage can make a part look more like another; but that one will not lie over it.
            rows = np.flatnonzero((misfits > 1) & (examples[:, rank] >= 0))
            rigid, flipped = parts.misfits(self._rigid, np.c_[rows, examples[rows, rank]], self.upright)
            fits = rigid <= 1
            rows = rows[fits]
            misfits[rows], mirrored[rows] = rigid[fits], flipped[fits]
            for table in examples, distances:
                table[rows, : rank + 1] = np.roll(table[rows, : rank + 1], 1, axis=1)
        return examples, distances, misfits, mirrored

    def _rank(self, shapes: Descriptors, outlines: Outlines, looks: Floats) -> tuple[Ints, Floats]:
        """The nearest example of each of the best names, and the default distance to it."""
        rows = np.arange(len(shapes))
        scores = None if self._costs is None else self._costs(outlines)
        wanted = None if scores is None else scores.argmin(axis=1)
        examples, levels = self._index.search(shapes, looks, self._weights, wanted)
        labels, costs = self._index.labels[examples], np.einsum("nkc,c->nk", levels, self._weights)
        first, unlike = costs.argmin(axis=1), levels[..., len(CUES) :]
        twins = self._twins[examples] & self._twins[examples[rows, first], None]
        costs += _TWIN_WEIGHT * (twins * (unlike - unlike[rows, first, None])).sum(axis=2)
        same = labels[:, :, None] == labels[:, None]
        if scores is None:
            # A second example nearly as close speaks for its name; more would favour the largest name.
            votes = (same * np.exp(10 * (costs[:, :, None] - costs[:, None]).clip(max=0))).sum(axis=2)
            order = costs - np.log(votes.clip(max=2)) / 10
        else:
            order = np.take_along_axis(scores, labels, axis=1).astype(float)
        best, distances = np.full((len(rows), _RANKS), -1), np.full((len(rows), _RANKS), np.nan)
        for rank in range(_RANKS):
            fellows = same[rows, order.argmin(axis=1)]
            place, left = np.where(fellows, costs, np.inf).argmin(axis=1), np.isfinite(order).any(axis=1)
            best[left, rank] = examples[rows, place][left]
            distances[left, rank] = fuse(levels[rows, place, : len(CUES)])[left]
            order[fellows] = np.inf
        return best, distances
