"""Naming shapes by the nearest of some examples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.match.cues import Descriptors, hole_differences
from shapesight.name import methods
from shapesight.name.by_outline import OutlineRanker
from shapesight.name.by_photo import PhotoRanker
from shapesight.name.correlating import Correlator
from shapesight.name.examples import Examples
from shapesight.name.features import NO_WEIGHTS, Extractor, Features, Items
from shapesight.name.fit import Rigid
from shapesight.name.ranking import Ranking
from shapesight.name.search import SHORTLIST
from shapesight.name.sizes import Sizes

UNKNOWN = "unknown"
"""What a scan calls an object that no example fits."""

DEFAULT_METHOD = "elastic"
_FITS: dict[str, methods.Method] = {"correlation": Correlator, **methods.METHODS}
METHODS = DEFAULT_METHOD, "outline", *_FITS

_RANKS, _RANKS_FOR_ZOOM = 3, 8
_BLOCK = 64
_WRONG_SIZE = 2.0  # The misfit of a part that is made to another size.


@dataclass(frozen=True, eq=False)
class Matches:
    """What a library makes of some shapes.

    Attributes
    ----------
    examples : (n, 3)
        The nearest example of the best name, of the second and of the third; -1 where there is none.
    distances : (n, 3)
        Between the outlines of the shape and each.
    margins : (n,)
        The logit of the first name against the second.
    misfits : (n,)
        At most 1 if the first fits.
    mirrored : (n,)
        Whether the shape is the first one's mirror image.
    """

    examples: Ints
    distances: Floats
    margins: Floats
    misfits: Floats
    mirrored: Bools


class Library:
    """Examples of each name, and what they teach about telling the names apart.

    Silhouettes are named by their outline. Where the examples are photos, look, colour and size count too.

    Parameters
    ----------
    upright : bool, default False
        Allow only small rotations and no mirroring, as for characters.
    method : str, default "elastic"
        What picks the name. ``outline`` is the same but takes photos for silhouettes. The others are
        ``correlation``, ``planes``, ``bubbles``, ``perceptron`` and ``slits``.
    shortlist : int, default 24
        How many examples each outline is matched with exactly.

    Attributes
    ----------
    notes : list of str
        What a user should be told, such as that the pretrained weights are missing.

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
        self._kinds, self._labels = np.unique(examples.names, return_inverse=True)
        labels = self._labels
        photos = uses_photos(method) and bool(np.bincount(labels, examples.features.photographed).all())
        examples = examples.with_usable_look() if photos else examples
        self.examples, self.upright, self.method = examples, upright, method
        self._sizes, self._frames = Sizes.of(examples.features, labels), examples.features.frames
        features = self._rescaled(replace(examples.features, crops=None), None)[0]
        self._by_outline = OutlineRanker(features, labels, upright, max(shortlist, 2))
        described = self._by_outline.index.descriptors
        self._scores = _FITS[method](examples.outlines, labels, upright) if method in _FITS else None
        by_look = photos and features.embeddings is not None
        self.notes = [NO_WEIGHTS] * (photos and not by_look)
        photos &= by_look or self._scores is None  # Of a photo, the other methods take only the embedding.
        self._by_photo = PhotoRanker(features, labels, described, method) if photos else None
        self.extractor = Extractor(self._by_outline.has_tones, photos, int(by_look), examples.upright_crops)

    @classmethod
    def from_shapes(
        cls,
        shapes: Sequence[Shape],
        names: Sequence[str],
        upright: bool = False,
        method: str = DEFAULT_METHOD,
    ) -> Self:
        """A library of shapes, with a name for each."""
        return cls(Examples.from_shapes(shapes, names, upright, uses_photos(method)), upright, method)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def names(self) -> Array:
        """The name of each example."""
        return self.examples.names

    @property
    def weights(self) -> dict[str, float]:
        """How much each cue counts in choosing a name."""
        return (self._by_photo or self._by_outline).weights

    def as_upright(self) -> "Library":
        return Library(self.examples, True, self.method)

    def name(self, items: Items, *, zoom: float | None = None) -> dict[str, Array]:
        """Name shapes, or the objects of a picture.

        Parameters
        ----------
        zoom : float, optional
            How many times larger things are in their picture than in the examples; NaN lets size not
            count. By default it follows from the two scales, and is 1 unless both are known.

        Returns
        -------
        columns : dict of arrays
            ``name`` is the best even for a stranger; ``distance`` is to its nearest example; ``known``
            says whether that fits; ``runner_up`` is the next name, and ``mirrored`` marks a wrong hand.
        """
        return self.columns(self.match(self.extractor(items), zoom=zoom))

    def name_together(self, items: Items, reference: str) -> tuple[dict[str, Array], float]:
        """Name all the objects of one picture, which should include one of the name ``reference``.

        The reference gives the zoom, and the zoom tells the reference from its larger or smaller twins,
        so the two are solved together. Returns the columns of ``name``, and the zoom.
        """
        if reference not in self._kinds:
            raise UsageError(f"the reference {reference!r} is not among the names: {', '.join(self._kinds)}")
        features, zoom = self.extractor(items), np.nan
        if len(features):

            def block(rows: Ints) -> tuple[Ints, Floats]:
                part = features.take(rows).resized(np.nan)
                return self._rank(Descriptors.of(part.outlines, self.upright), part, _RANKS_FOR_ZOOM)[:2]

            examples, costs = map(np.concatenate, zip(*imap(block, _blocks(len(features))), strict=True))
            label = int(np.searchsorted(self._kinds, reference))
            zoom = self._sizes.solve_zoom(features.tones[:, 0], self._labels[examples], costs, label)
        return self.columns(self.match(features, zoom=zoom, reference=reference)), zoom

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
        return self.match(Features.of_outlines(outlines)).misfits

    def match(
        self,
        features: Features,
        progress: Callable[[int], None] | None = None,
        *,
        zoom: float | None = None,
        reference: str = "",
    ) -> Matches:
        """Find the best names' examples. ``progress`` is called with the size of each block that is done.

        The ``features`` come from ``self.extractor``. Objects named ``reference`` may have any size:
        where they disagree the picture's scale is in doubt, and calibration must see that.
        """
        features, scaled = self._rescaled(features, zoom)
        parts: list[tuple[Array, ...]] = [
            (np.empty((0, _RANKS), int), np.empty((0, _RANKS)), np.empty(0), np.empty(0), np.empty(0, bool))
        ]
        for part in imap(lambda rows: self._match(features.take(rows)), _blocks(len(features))):
            parts.append(part)
            if progress:
                progress(len(part[0]))
        matches = Matches(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        best = matches.examples[:, 0]
        wrong = self._sizes.mismatched(features.tones[:, 0], self._labels[best])
        wrong &= scaled & (self.names[best] != reference)
        return replace(matches, misfits=np.maximum(matches.misfits, _WRONG_SIZE * wrong))

    def to_arrays(self) -> dict[str, Any]:
        return {**self.examples.to_arrays(), "upright": self.upright, "method": self.method}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        upright, method = stored.get("upright"), stored.get("method")
        if not isinstance(upright, bool) or not isinstance(method, str):
            raise InputError("the examples lack their method, or whether they stand upright")
        return cls(Examples.from_arrays(stored), upright, method)

    def _rescaled(self, features: Features, zoom: float | None) -> tuple[Features, Bools]:
        """With sizes in the examples' pixels; and for which rows that is more than a guess."""
        zooms = self._sizes.zooms(features) if zoom is None else np.full(len(features), zoom)
        scaled = np.isfinite(zooms)
        return features.resized(1 / (np.where(scaled, zooms, 1) if zoom is None else zooms)), scaled

    def _rank(self, shapes: Descriptors, features: Features, ranks: int) -> Ranking:
        rows = np.flatnonzero(features.photographed & (self._by_photo is not None))
        if len(rows) < len(features):
            scores = None if self._scores is None else self._scores(features.outlines)
            ranking = self._by_outline.rank(shapes, features.tones, ranks, scores)
        else:
            ranking = Ranking.empty(len(features), ranks)
        if self._by_photo is not None and len(rows):
            photos = self._by_photo.rank(shapes, rows, features.take(rows), ranks)
            for column, values in zip(ranking, photos, strict=True):
                column[rows] = values
        return ranking

    def _match(self, features: Features) -> tuple[Array, ...]:
        shapes, parts = Descriptors.of(features.outlines, self.upright), Rigid.of(features.outlines)
        rows: Ints = np.arange(len(features))
        examples, costs, distances, novelty = self._rank(shapes, features, _RANKS)
        ranker, best = self._by_outline, examples[:, 0]
        rigid, mirrored = parts.misfits(ranker.rigid, np.c_[rows, best], self.upright)
        own = ranker.index.descriptors
        holes = hole_differences(shapes, own, np.c_[rows, best])
        plain = (own.contours.leniency[best] > 0.95) & (shapes.drawn < 0.5)
        misfits = ranker.limits.misfits(self._labels[best], distances[:, 0], holes, rigid, plain)
        by_photo = np.isfinite(novelty[:, 0])
        misfits *= ~(by_photo & (features.frames | self._frames[best]))  # A frame is no outline.
        joined = ranker.limits.with_photos(self._labels[best], misfits, novelty[:, 0], plain)
        misfits = np.where(by_photo, joined, misfits)
        for rank in range(1, _RANKS if self._scores is None else 0):
            # Damage can make a part look more like another; but that one will not lie over it.
            rows = np.flatnonzero((misfits > 1) & (examples[:, rank] >= 0) & ~by_photo)
            rigid, flipped = parts.misfits(ranker.rigid, np.c_[rows, examples[rows, rank]], self.upright)
            fits = rigid <= 1
            rows = rows[fits]
            misfits[rows], mirrored[rows] = rigid[fits], flipped[fits]
            for table in examples, costs, distances:
                table[rows, : rank + 1] = np.roll(table[rows, : rank + 1], 1, axis=1)
        return examples, distances, costs[:, 1] - costs[:, 0], misfits, mirrored


def uses_photos(method: str) -> bool:
    """Whether a method makes more of a photo than its outline. Raises UsageError if there is no such."""
    if method not in METHODS:
        raise UsageError(f"no naming method {method!r}; there are: {', '.join(METHODS)}")
    return method == DEFAULT_METHOD or method in methods.LOOK_METHODS


def _blocks(count: int) -> list[Ints]:
    return [np.arange(start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK)]
