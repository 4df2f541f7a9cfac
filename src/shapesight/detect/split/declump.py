"""Cutting clumps apart by their outlines alone, where they are pinched from both sides."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of, spans
from shapesight.core.runs import areas, boxes, connect, group_runs, paint, row_runs
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Bools, Ints
from shapesight.detect.split.concavities import Concavities
from shapesight.geometry.boxes import touching_pairs

_LONGEST, _COSINE = 2.5, 0.6
_CRUMB = 6  # Pixels.
_SHEET, _GAP = 1 << 20, 4  # Clumps are cut side by side on sheets of this many pixels, this far apart.
_MOST_PIXELS = 1 << 28  # A clump whose box is larger stays whole.


def split_clumps(clumps: Ragged, outlines: Outlines | None = None) -> tuple[Ragged, Ints]:
    """The pieces, which have every pixel; and the clump that each came from.

    ``outlines`` are the clumps' ``mask_outlines``, if those are at hand.
    """
    concavities = Concavities.of(mask_outlines(pixel_edges(clumps)) if outlines is None else outlines)
    pairs, places = concavities.facing(_LONGEST, _COSINE), concavities.places
    pairs = pairs[concavities.are_necks(pairs)]
    pairs = pairs[~_crossed(places[pairs], concavities.owners[pairs[:, 0]])]
    # A concavity is cut from once: a chord must be the shortest at both its ends.
    shortest, rows = np.full(len(places), len(pairs)), np.arange(len(pairs))[:, None]
    np.minimum.at(shortest, pairs, rows)
    pairs = pairs[(shortest[pairs] == rows).all(axis=1)]
    return cut_along(clumps, places[pairs], concavities.owners[pairs[:, 0]])


def cut_along(clumps: Ragged, chords: Array, owners: Ints) -> tuple[Ragged, Ints]:
    """Cut the clumps ``owners`` along (n, 2) complex chords. Returns what ``split_clumps`` does."""
    if not len(chords):
        return clumps, np.arange(len(clumps))
    bounds = boxes(clumps).astype(np.int64)
    sizes = bounds[:, 2:] - bounds[:, :2] + 2 * _GAP
    marked = (np.bincount(owners, minlength=len(clumps)) > 0) & (sizes.prod(axis=1) <= _MOST_PIXELS)
    whole, widths = np.flatnonzero(~marked), np.ceil(2 * np.log2(sizes[:, 0]))
    parts, origins = [clumps.take(whole)], [whole]
    for width in np.unique(widths[marked]):
        alike = np.flatnonzero(marked & (widths == width))
        sheets = np.cumsum(sizes[alike].prod(axis=1)) // _SHEET
        for rows in np.split(alike, np.flatnonzero(np.diff(sheets)) + 1):
            tops = offsets_of(sizes[rows, 1])
            dx, dy = _GAP - bounds[rows, 0], _GAP - bounds[rows, 1] + tops[:-1]
            moves, own = np.column_stack([dy, dx, dx]).astype(np.int32), np.isin(owners, rows)
            sheet = paint(_moved(clumps.take(rows), moves), (0, 0, sizes[rows, 0].max(), tops[-1])) > 0
            pieces = _cut_sheet(sheet, chords[own] + (dx + 1j * dy)[np.searchsorted(rows, owners[own]), None])
            whose = np.searchsorted(tops, pieces.values[pieces.offsets[:-1], 0], "right") - 1
            parts.append(_moved(pieces, -moves[whose]))
            origins.append(rows[whose])
    return Ragged.concat(parts), np.concatenate(origins)


def _moved(runs: Ragged, moves: Ints) -> Ragged:
    return Ragged(runs.values + moves[runs.owners], runs.offsets)


def _crossed(chords: Array, owners: Ints) -> Bools:
    """Which chords cross another of about their length or less, as in a cross or a star."""
    bounds = np.column_stack(
        [f(part, axis=1) for f in (np.min, np.max) for part in (chords.real, chords.imag)]
    )
    a, b = touching_pairs(bounds, bounds)
    ways = chords[:, 1] - chords[:, 0]

    def straddles(one: Ints, other: Ints) -> Bools:
        return ((chords[other] - chords[one, :1]) * ways[one, None].conj()).imag.prod(axis=1) < -1e-6

    comparable = (owners[a] == owners[b]) & (np.abs(ways[b]) < 1.3 * np.abs(ways[a]))
    return np.bincount(a[comparable & straddles(a, b) & straddles(b, a)], minlength=len(chords)) > 0


def _cut_sheet(mask: Bools, chords: Array) -> Ragged:
    """Rub out a line along each chord, and give its pixels back to the pieces beside them."""
    width, lengths = mask.shape[1], np.abs(chords[:, 1] - chords[:, 0])
    counts = (3 * (lengths + 3)).astype(np.int64)
    chord = np.repeat(np.arange(len(chords)), counts)
    # A line is the three points across it, every third of a pixel, to a little beyond its ends.
    steps = (spans(np.zeros_like(counts), counts) / 3 - 1.5)[:, None] + [-0.3j, 0, 0.3j]
    points = chords[chord, :1] + steps * ((chords[:, 1] - chords[:, 0]) / lengths)[chord, None]
    rest = mask.copy()
    rest[points.imag.astype(np.int64), points.real.astype(np.int64)] = False
    pieces = connect(row_runs(rest)[0])
    labels = paint(pieces.take(np.flatnonzero(areas(pieces) > _CRUMB)), (0, 0, width, len(mask)))
    flat, loose = labels.ravel(), np.flatnonzero(mask & (labels == 0))
    ways = np.array([-1, -width, 1, width, -width - 1, width + 1, 1 - width, width - 1])
    while (beside := flat[loose[:, None] + ways]).any():
        flat[loose] = beside[np.arange(len(loose)), (beside > 0).argmax(axis=1)]
        loose = loose[flat[loose] == 0]
    # What no piece reaches was a clump of crumbs alone.
    crumbs = connect(row_runs(mask & (labels == 0))[0]) if len(loose) else pieces.part(0, 0)
    return Ragged.concat([group_runs(*row_runs(labels))[0], crumbs])
