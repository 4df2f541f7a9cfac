"""The cues by which two shapes differ, and their fusion into one distance."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.pool import imap
from shapesight.core.types import Bools, Floats, Ints
from shapesight.geometry.pose import as_complex, normalised, outer_rings, resample, standard_hand
from shapesight.match.elastic import SAMPLES, elastic_costs, height_spectra, heights, in_lanes
from shapesight.match.slits import close_slits
from shapesight.match.strokes import Strokes, inkiness, scatteredness, stroke_gaps
from shapesight.match.summaries import bends, differences, edge_texture, inner_layout

CUES = "outline", "closed outline", "fine edge", "coarse edge", "strokes"
WEIGHTS = np.array([0.5, 0.5, 0.1, 0.1, 1.0])
"""The power of each cue in the default distance."""

_NOISE = 0.02  # An outline's cost from digitising alone. Costs well above it count by their ratio.
_EDGE_NOISE = 0.05
_HOLES = 0.09  # The most that holes add, so that markings do not outweigh a shape's outline.
_STROKE_SHARE = 0.85  # The rest stays with the outline, which knows how thick a stroke is.
_SKETCH_SCALE = 0.05  # Brings the shortlist's summaries to the size of the costs that they stand for.
_BLOCK = 64

Table = TypeVar("Table")


@dataclass(frozen=True, eq=False)
class Contours:
    """What the cues need of some shapes' outer outlines and holes. A row is a shape.

    Attributes
    ----------
    plain, closed
        Height functions of the outline, and of the outline with its slits closed.
    plain_sketches, closed_sketches
        Their summaries, for the shortlist.
    slit
        Whether the two differ.
    leniency
        Below 1 for a winding outline, which lies farther from its own kind than a plain one does.
    """

    plain: Floats
    closed: Floats
    plain_sketches: Floats
    closed_sketches: Floats
    slit: Bools
    leniency: Floats
    fine_edge: Floats
    coarse_edge: Floats
    layout: Floats

    @classmethod
    def of(cls, outlines: Outlines) -> Self:
        outer = as_complex(resample(outer_rings(outlines), 4 * SAMPLES))
        dense = normalised(outer)
        z = dense[:, ::4]
        rows, bridged = close_slits(z)
        features = heights(np.concatenate([z, normalised(bridged)]))
        lanes, sketches = in_lanes(features), _packed(height_spectra(features) * _SKETCH_SCALE)
        closed = np.arange(len(z))
        closed[rows] = len(z) + np.arange(len(rows))
        return cls(
            lanes[: len(z)],
            lanes[closed],
            sketches[: len(z)],
            sketches[closed],
            closed >= len(z),
            (0.5 + 5 * abs(bends(z, 4)).mean(axis=1)) ** -0.2,  # 1 for a convex outline.
            _packed(edge_texture(dense, (1, 2, 4))),
            _packed(edge_texture(dense, (8, 16, 32))),
            _packed(inner_layout(outlines, outer)),
        )


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Some shapes, ready to be compared with others described with the same ``upright``.

    Attributes
    ----------
    drawn : (n,)
        From 0 for a shape that its outer outline describes, to 1 for strokes or several pieces.
    strokes
        Only of the shapes where that is above 0, in order; ``stroke_rows`` leads to them.
    """

    contours: Contours
    drawn: Floats
    strokes: Strokes | None
    stroke_rows: Ints
    upright: bool

    @classmethod
    def of(cls, outlines: Outlines, upright: bool) -> Self:
        """Describe one or more shapes."""
        if not upright:  # The cues try both hands, but where they sample depends a little on the hand.
            outlines = standard_hand(outlines)
        blocks = [outlines.take(rows) for rows in _blocks(np.arange(len(outlines)))]
        ink = np.concatenate(list(imap(inkiness, blocks)))
        drawn = np.maximum(ink, scatteredness(outlines))
        strokes = None
        if drawn.any():
            rows = _blocks(np.flatnonzero(drawn))
            strokes = _joined(lambda part: Strokes.of(outlines.take(part), ink[part], upright), rows)
        return cls(_joined(Contours.of, blocks), drawn, strokes, np.cumsum(drawn > 0) - 1, upright)

    def __len__(self) -> int:
        return len(self.drawn)


def cue_levels(first: Descriptors, second: Descriptors, pairs: Ints, *, rough: bool = False) -> Floats:
    """How far apart each of the (n, 2) pairs of rows is by each of ``CUES``, on a logarithmic scale.

    ``rough`` estimates this from summaries, several hundred times faster.
    """
    a, b = first.contours, second.contours
    left, right = pairs.T
    if rough:
        plain = differences(a.plain_sketches, b.plain_sketches, pairs)
        closed = differences(a.closed_sketches, b.closed_sketches, pairs)
    else:
        plain, closed = _outline_costs(a, b, pairs, first.upright)
    holes = _HOLES * np.tanh(differences(a.layout, b.layout, pairs) * 2.5)
    leniency = a.leniency[left] * b.leniency[right]
    cues = np.zeros((len(CUES), len(pairs)), np.float32)
    cues[:2] = np.sqrt(np.array([plain, closed]) ** 2 + (holes * leniency) ** 2) * (leniency / _NOISE)
    cues[2] = differences(a.fine_edge, b.fine_edge, pairs) / _EDGE_NOISE
    cues[3] = differences(a.coarse_edge, b.coarse_edge, pairs) / _EDGE_NOISE
    shares = _STROKE_SHARE * np.minimum(2 * first.drawn[left] * second.drawn[right], 1)
    rows = np.flatnonzero(shares)
    if first.strokes and second.strokes:
        drawn = np.c_[first.stroke_rows[left[rows]], second.stroke_rows[right[rows]]]
        if rough:
            gaps = differences(first.strokes.sketches, second.strokes.sketches, drawn) / np.float32(6)
        else:
            gaps = stroke_gaps(first.strokes, second.strokes, drawn, first.upright)
        cues[4, rows] = gaps * (0.7 / _NOISE)
    levels = np.log1p(cues)
    levels[:4, rows] *= 1 - shares[rows]
    levels[4, rows] *= shares[rows]
    return levels.T


def hole_differences(first: Descriptors, second: Descriptors, pairs: Ints) -> Floats:
    """How much the holes and pieces of each pair differ. A drawing's loops open and close by chance."""
    drawn = first.drawn[pairs[:, 0]] * second.drawn[pairs[:, 1]]
    return differences(first.contours.layout, second.contours.layout, pairs) * (1 - drawn)


def fuse(levels: Floats, weights: Floats = WEIGHTS) -> Floats:
    """The distance: a weighted geometric mean of the cues, which is 0 only if they all are."""
    return _NOISE * np.expm1(np.einsum("...c,c", levels, weights))


def _outline_costs(a: Contours, b: Contours, pairs: Ints, upright: bool) -> tuple[Floats, Floats]:
    """The plainer outline always leads, so that a pair has one cost whichever way round it is asked."""
    plain, closed = np.empty((2, len(pairs)), np.float32)
    leads = a.leniency[pairs[:, 0]] >= b.leniency[pairs[:, 1]]
    for first, second, rows, step in (a, b, np.flatnonzero(leads), 1), (b, a, np.flatnonzero(~leads), -1):
        ordered = np.ascontiguousarray(pairs[rows, ::step])
        plain[rows] = closed[rows] = elastic_costs(first.plain, second.plain, ordered, upright)
        slit = first.slit[ordered[:, 0]] | second.slit[ordered[:, 1]]
        closed[rows[slit]] = elastic_costs(first.closed, second.closed, ordered[slit], upright)
    return plain, closed


def _packed(vectors: Floats) -> Floats:
    return np.ascontiguousarray(vectors, np.float32)


def _blocks(rows: Ints) -> list[Ints]:
    return np.array_split(rows, range(_BLOCK, len(rows), _BLOCK))


def _joined(describe: Callable[[Any], Table], blocks: list[Any]) -> Table:
    """Describe blocks on all cores, and join their arrays field by field."""
    parts: list[Any] = list(imap(describe, blocks))
    columns = [np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(parts[0])]
    return type(parts[0])(*columns)
