"""Whether a shape is the thing that its nearest example shows, or a stranger."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Bools, Floats, Ints
from shapesight.geometry.pose import ring_lengths
from shapesight.match.align import Edges, align_edges

_GAP = 0.024  # In radii of gyration. A disc and a hexagon lie twice this far apart.
_PIXEL_NOISE = 0.15
_DISTANCE, _PLAIN_DISTANCE = 0.17, 0.13  # Two of a kind from nature or from a pen are seldom farther apart.
_HOLES = 0.25  # A hole a third as wide as its part, against none.
_PLAIN_GAPS = 2.5
_NOISE = 0.06  # Two pictures of one part may be this far apart.
_KEPT = 0.95
_SLACK = 1.1


@dataclass(frozen=True, eq=False)
class Rigid:
    """Shapes ready to be laid over others. ``noise`` is how far digitising has moved each, in radii."""

    edges: Edges
    noise: Floats

    @classmethod
    def of(cls, outlines: Outlines) -> Self:
        edges, counts = Edges.of(outlines), outlines.points.sizes
        # A table of points may be in any unit; an outline traced from pixels has many, about 1 apart.
        traced = (counts >= 16) & (np.bincount(outlines.owners, ring_lengths(outlines.rings)) > counts / 2)
        return cls(edges, traced * _PIXEL_NOISE / np.maximum(abs(edges.poses.axes), 3))

    def misfits(self, examples: "Rigid", pairs: Ints, upright: bool) -> tuple[Floats, Bools]:
        """For each pair of rows, at most 1 if they are the same part; and whether that takes a mirror.

        A gap counts only up to a few times the tolerance, so a chip does not make a part a stranger.
        """
        alignment = align_edges(self.edges, examples.edges, pairs, upright)
        gaps = (alignment.gaps - self.noise[pairs[:, :1]]).clip(0, 4 * _GAP)
        return np.maximum(
            *(half.mean(axis=1) for half in np.split(gaps, 2, axis=1))
        ) / _GAP, alignment.mirrored


@dataclass(frozen=True, eq=False)
class Limits:
    """How far a shape may lie from an example of each name, if it is not the very same part.

    Attributes
    ----------
    distances : (names,)
        Learned from the examples; NaN for a name that has only one.
    holes
        The same for the layout of holes and pieces.
    made : (names,)
        Whether a name's examples have the very same outline.
    """

    distances: Floats
    holes: float
    made: Bools

    @classmethod
    def learn(cls, distances: Floats, holes: Floats, labels: Ints, names: int) -> Self:
        """From each example's distance and difference in holes to the nearest other of its name."""
        if not len(labels):
            return cls(np.full(names, np.nan), _HOLES, np.zeros(names, bool))
        # Left out, an example has one fellow fewer than a new shape; and a few hide the full spread.
        fellows = len(labels) / len(np.unique(labels))
        kept = 1 - (1 - _KEPT) * fellows / max(fellows - 1, 1)
        shared = max(float(np.quantile(distances, kept)) * (1 + 1 / len(labels)), _NOISE)
        # A limit for each name would be too noisy; but one that varies more than the rest needs room.
        counts = np.bincount(labels, minlength=names)
        usual = np.bincount(labels, distances, names) / np.where(counts, counts, np.nan)
        most_holes = max(_HOLES, 1.5 * float(np.quantile(holes, _KEPT)))
        return cls(np.maximum(shared, usual), most_holes, usual < _NOISE / 2)

    def misfits(self, labels: Ints, distances: Floats, holes: Floats, rigid: Floats, plain: Bools) -> Floats:
        """At most 1 for a shape that is known.

        A ``plain``, nearly convex example has only its proportions and holes, which the elastic match
        forgives. So its holes must agree and, unless taught better, the rigid fit must not be far off.
        """
        untaught = np.maximum(
            distances / np.where(plain, _PLAIN_DISTANCE, _DISTANCE), plain * rigid / _PLAIN_GAPS
        )
        limits = self.distances[labels]
        elastic = np.where(np.isnan(limits), untaught, distances / limits)
        return np.minimum(rigid, np.maximum(elastic, plain * holes / self.holes) ** 2)

    def with_photos(self, labels: Ints, misfits: Floats, novelty: Floats, plain: Bools) -> Floats:
        """Join the outlines' ``misfits`` with the ``novelty`` of their photos.

        A photo may be badly segmented, so its outline must be well off, and the more so the liker its look.
        That allowance is not made for a made part, which is what a single ``plain`` example is taken for.
        """
        strict = np.where(np.isnan(self.distances[labels]), plain, self.made[labels])
        lenient = np.cbrt(misfits * novelty**2) / _SLACK
        return np.maximum(novelty, np.where(strict, misfits, lenient))
