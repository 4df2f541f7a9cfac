"""A memory bank of the good examples' patch embeddings, and the anomaly map of another view.

Each patch is rebuilt from its nearest patches in a few good examples, and what cannot be rebuilt is the
anomaly. The nearest-patch idea is that of Roth and others, "Towards Total Recall in Industrial Anomaly
Detection", and of Damm and others, "AnomalyDINO". A second map shows patches that look sound but have no
match near their own place. Leaving each good example out in turn sets the limits.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shapesight.core.blas import serial_blas
from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats, Ints
from shapesight.filters.smoothing import smooth
from shapesight.geometry.pose import as_points
from shapesight.odd.embedding import has_network, patch_tones, patch_vectors
from shapesight.odd.inspection import LAYOUT, SPOT, Inspection, frame_of
from shapesight.odd.kinds import sample_of
from shapesight.odd.limits import Limit
from shapesight.odd.photo import View

_KEPT = 40  # Further examples only help to set the limits.
_NEIGHBOURS, _RIDGE = 4, 0.1
_SEARCHED = 64  # Principal components in which neighbours are sought.
_PLAY = 0.1  # How far from its place a patch may find its match, as a share of the view's side.
_WORST = 0.005  # The share of the patches that gives the score.
_LEAST_SPOT, _LEAST_LAYOUT = 0.1, 0.15  # However alike the good ones are, no less is odd.
_SPOT_SPREAD, _LAYOUT_SPREAD = 0.15, 0.4  # To expect of the logarithms of the scores.
_OVERALL = 0.5  # The share of the median patch's anomaly that is forgiven.
_LAYOUT_SHARE = 0.1  # Of the false-alarm rate. With its floor, this cue adds next to none.
_WIDE = 40  # Patches.
_KNOWN_DEFECT = 3.0  # The extra weight of a difference in the direction of a known defect.


@dataclass(frozen=True, eq=False)
class _Embedded:
    """``vectors`` and ``tones`` have a row for each patch. Equal pixels have equal keys."""

    vectors: Floats
    tones: Floats
    counted: Array
    key: int


@dataclass(frozen=True, eq=False)
class _Match:
    """The two maps of a view, and for each patch what could not be rebuilt and how its tones differ."""

    spots: Floats
    layout: Floats
    residuals: Floats
    tones: Floats
    nearest: int

    @property
    def worst(self) -> Ints:
        return np.argsort(self.spots, axis=None)[-max(2, round(_WORST * self.spots.size)) :]

    @property
    def scores(self) -> tuple[float, float]:
        return float(self.spots.take(self.worst).mean()), float(self.layout.max())

    @property
    def direction(self) -> Floats:
        """How the worst patches differ from good ones, as a unit vector."""
        total = self.residuals[self.worst].sum(axis=0)
        return total / (np.linalg.norm(total) + 1e-12)


class MemoryBank:
    """Learned from one view or more of good examples, and any named views of bad ones.

    ``numbers`` say which good photo each view is. ``false_alarms`` is the share of good ones to flag.
    """

    def __init__(
        self,
        views: Sequence[View],
        numbers: Sequence[int],
        false_alarms: float,
        defects: Sequence[tuple[str, View]] = (),
    ) -> None:
        self._network = has_network()
        kept = sample_of(np.arange(len(views)), _KEPT).tolist()
        with serial_blas():
            examples = list(imap(self._embed, [views[row] for row in kept]))
            self._remember(examples, [numbers[row] for row in kept])
            self._names, self._defects = [name for name, _ in defects], np.empty((0, self._vectors.shape[1]))
            directions = list(imap(lambda bad: self._match(self._embed(bad[1])).direction, defects))
            self._defects = np.reshape(directions, (-1, self._vectors.shape[1])).astype(np.float32)
            embedded = dict(zip(kept, examples, strict=True))

            def left_out(row: int) -> tuple[float, float]:
                return self._match(embedded.get(row) or self._embed(views[row]), learning=True).scores

            spots, layouts = np.transpose(list(imap(left_out, range(len(views)))))
        self._spots = Limit.of(spots, false_alarms, _LEAST_SPOT, spread=_SPOT_SPREAD)
        self._layout = Limit.of(layouts, _LAYOUT_SHARE * false_alarms, _LEAST_LAYOUT, spread=_LAYOUT_SPREAD)
        self._others = np.maximum(self._spots.rate(spots), self._rate_layout(layouts))

    def inspect(self, view: View) -> Inspection:
        with serial_blas():
            match = self._match(one := self._embed(view))
        spot, layout = self._spots.rate(match.scores[0]), self._rate_layout(match.scores[1])
        # A small flaw also puts patches out of place, and is better called a spot.
        wide = np.count_nonzero(match.spots > self._spots.value) >= _WIDE
        moved = layout > 1 and (wide or spot <= 1 or layout > 2 * spot)
        heat = match.layout / self._layout.value if moved else match.spots / self._spots.value
        row, column = divmod(int((heat + 4 * smooth(heat, 1.0)).argmax()), heat.shape[1])
        return Inspection(
            float(max(spot, layout)),
            LAYOUT if moved else SPOT,
            heat.astype(np.float16),
            frame_of(view.pose),
            as_points(np.array([view.pose(complex(column + 0.5, row + 0.5))]))[0],
            self._lighter(one, match, row, column),
            self._others,
            match.nearest,
            self._names[(self._defects @ match.direction).argmax()] if self._names else "",
        )

    def _lighter(self, one: _Embedded, match: _Match, row: int, column: int) -> float:
        """From -1 to 1. It is far from 0 only if the nearest patches and those at its place agree."""
        rows, columns = one.counted.shape
        places = [
            start + (2 * row + 1) * height // (2 * rows) * width + (2 * column + 1) * width // (2 * columns)
            for start, (height, width) in zip(self._starts, self._grids, strict=False)
        ]
        at = row * columns + column
        tones = np.concatenate([match.tones[at], one.tones[at] - np.median(self._tones[places], axis=0)])
        return float(tones.sum() / (np.abs(tones).sum() + 0.1))

    def _rate_layout(self, scores: Floats | float) -> Floats:
        """Within its limit this cue is mostly noise, and should not rank the views."""
        ratings = self._layout.rate(scores)
        return ratings * np.minimum(ratings, 1) ** 2

    def _embed(self, view: View) -> _Embedded:
        vectors, key = patch_vectors(view.rgb, self._network), zlib.crc32(view.rgb.tobytes())
        tones = patch_tones(view.rgb).reshape(-1, 3)
        return _Embedded(vectors.reshape(len(tones), -1), tones, view.counted, key)

    def _remember(self, examples: Sequence[_Embedded], numbers: list[int]) -> None:
        self._vectors = np.concatenate([each.vectors for each in examples])
        self._tones = np.concatenate([each.tones for each in examples])
        self._starts = np.cumsum([0, *(len(each.vectors) for each in examples)])
        self._grids, self._keys = [each.counted.shape for each in examples], [each.key for each in examples]
        self._numbers = numbers
        sample = self._vectors[sample_of(np.arange(len(self._vectors)), 4096)]
        self._mean = sample.mean(axis=0)
        self._axes = _principal_axes(sample - self._mean, _SEARCHED)
        points = self._vectors @ self._axes - self._mean @ self._axes
        # With this column, the greatest dot product belongs to the nearest point.
        self._points = np.column_stack([points, -(points * points).sum(axis=1) / 2])

    def _match(self, one: _Embedded, *, learning: bool = False) -> _Match:
        """A view that is itself a good example is left out of its own comparison."""
        others = [row for row, key in enumerate(self._keys) if key != one.key]
        nearness, local, found = self._search(one, others or [0], apart=learning and not others)
        order = np.argsort(-nearness, axis=0, kind="stable")[:_NEIGHBOURS]
        neighbours = np.take_along_axis(found, order, axis=0).T
        residuals = _residuals(self._vectors[neighbours] - one.vectors[:, None])
        spots = np.einsum("ij,ij->i", residuals, residuals)
        if len(self._defects):
            spots += _KNOWN_DEFECT * (residuals @ self._defects.T).max(axis=1).clip(0) ** 2
        # Another light makes every patch a little strange.
        spots -= _OVERALL * np.median(spots[one.counted.ravel()]) if one.counted.any() else 0
        spots = spots.clip(0)
        misplaced = 2 * (nearness.max(axis=0) - local.max(axis=0))
        spots, layout = (
            smooth(each.reshape(one.counted.shape) * one.counted, blur) * one.counted
            for each, blur in ((spots, 0.5), (misplaced, 1.5))
        )
        nearest = self._numbers[(others or [0])[local.mean(axis=1).argmax()]]
        return _Match(spots, layout, residuals, one.tones - self._tones[neighbours].mean(axis=1), nearest)

    def _search(self, one: _Embedded, examples: list[int], *, apart: bool) -> tuple[Floats, Floats, Ints]:
        """For each example and patch: how near its best match is, and the best near its place; and the row.

        A lone example can only be compared with itself, each patch with those that lie ``apart`` from it.
        """
        count = len(one.vectors)
        points = np.column_stack([(one.vectors - self._mean) @ self._axes, np.ones(count, np.float32)])
        nearness, local = np.empty((2, len(examples), count), np.float32)
        found, rows = np.empty((len(examples), count), np.int64), np.arange(count)
        for at, example in enumerate(examples):
            start, stop = self._starts[example : example + 2]
            products = points @ self._points[start:stop].T
            places = _places(one.counted.shape, self._grids[example])
            if apart:
                products.put(places, products.min())
            best = products.argmax(axis=1)
            nearness[at], found[at] = products[rows, best], start + best
            local[at] = products.take(places).max(axis=1)
        return nearness, local, found


def _residuals(differences: Floats) -> Floats:
    """What is left of each patch after the best mix of its neighbours, given their (n, k, d) differences."""
    gram = differences @ differences.transpose(0, 2, 1)
    ridge = _RIDGE * np.einsum("nii->n", gram) / gram.shape[1] + 1e-6
    system = gram + ridge[:, None, None] * np.eye(gram.shape[1], dtype=np.float32)
    weights = np.linalg.solve(system, np.ones((*gram.shape[:2], 1), np.float32)).transpose(0, 2, 1)
    return (weights / weights.sum(axis=2, keepdims=True) @ differences)[:, 0]


def _principal_axes(centred: Floats, count: int) -> Floats:
    """Nearly the leading axes, by subspace iteration from a fixed start."""
    size = centred.shape[1]
    axes = np.random.default_rng(0).standard_normal((size, min(count, size)), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes


@lru_cache(16)
def _places(grid: tuple[int, ...], other: tuple[int, ...]) -> Ints:
    """For each patch of one grid, the other's patches near its place, as flat indices of all their pairs."""
    near = []
    for side, other_side in zip(grid, other, strict=True):
        play = max(1, round(_PLAY * other_side))
        centres = (2 * np.arange(side) + 1) * other_side // (2 * side)
        near.append((centres[:, None] + np.arange(-play, play + 1)).clip(0, other_side - 1))
    places = (near[0][:, None, :, None] * other[1] + near[1][None, :, None, :]).reshape(grid[0] * grid[1], -1)
    return places + other[0] * other[1] * np.arange(len(places))[:, None]
