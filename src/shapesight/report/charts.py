"""Histograms, scatter plots, cumulative curves and intervals, laid out for the templates to draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.types import Array, Floats
from shapesight.report.drawing import BLUE, Tag, distinct_colours
from shapesight.report.numbers import format_number

_BINS = 32


class Axis(NamedTuple):
    """On a ``logarithmic`` axis, ``low`` and ``high`` are powers of ten."""

    label: str
    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def over(cls, label: str, values: Floats, logarithmic: bool = False) -> "Axis":
        """An axis with room for the values."""
        ends = np.array([values.min(), values.max()] if len(values) else [0, 1])
        low, high = (np.log10(ends) if logarithmic else ends).tolist()
        margin = max(0.04 * (high - low), 0.01 * abs(high)) or 1
        return cls(label, low - margin, high + margin, logarithmic)

    def percent(self, values: ArrayLike) -> Any:
        """How far along the axis the values lie."""
        along = np.log10(values) if self.logarithmic else np.asarray(values)
        return (100 * (along - self.low) / (self.high - self.low)).round(2).tolist()

    def edges(self, bins: int) -> Floats:
        """The values that cut the axis into equal parts."""
        return (np.logspace if self.logarithmic else np.linspace)(self.low, self.high, bins + 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The place and text of a few round values."""
        least = max((self.high - self.low) / 6, self.logarithmic)
        power = math.floor(math.log10(least))
        step = next(factor * 10.0**power for factor in (1, 2, 5, 10) if factor * 10.0**power >= least)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        values = [10 ** (count * step) if self.logarithmic else count * step for count in counts]
        return [(self.percent(value), f"{value:,.10g}") for value in values]


class Histogram(NamedTuple):
    """``bars`` hold left, width, bottom and height in percent, then a colour and a tip."""

    x: Axis
    tallest: int
    bars: list[tuple[float, float, float, float, str, str]]
    marks: list[float]


class Scatter(NamedTuple):
    """``dots`` hold x and y in percent, a colour and a tag."""

    x: Axis
    y: Axis
    dots: list[tuple[float, float, str, Tag]]


class Curves(NamedTuple):
    """``lines`` hold SVG points in percent, with y running down, and a colour."""

    x: Axis
    lines: list[tuple[str, str]]
    legend: dict[str, str]


class Intervals(NamedTuple):
    """``rows`` hold a label, the mean and the interval's ends in percent, and a colour."""

    x: Axis
    rows: list[tuple[str, float, float, float, str]]


def cumulative(quantiles: Mapping[tuple[str, str], Floats], label: str) -> Curves:
    """A curve for each label and colour, through sizes at even steps from 0 to 100 %."""
    quantiles = {key: sizes for key, sizes in quantiles.items() if len(sizes) and np.isfinite(sizes).all()}
    sizes = np.concatenate([np.empty(0), *quantiles.values()])
    axis = Axis.over(label, sizes, bool(len(sizes) and 0 < 100 * sizes.min() < sizes.max()))
    lines = []
    for (_, colour), along in quantiles.items():
        points = zip(axis.percent(along), np.linspace(100, 0, len(along)), strict=True)
        lines.append((" ".join(f"{x},{y:g}" for x, y in points), colour))
    return Curves(axis, lines, dict(list(quantiles)))


def intervals(labels: Array, values: Floats, label: str) -> Intervals:
    """``values`` has a mean and its interval's ends for each label. A mean may lack its ends."""
    values = np.where(np.isfinite(values), values, values[:, :1])
    axis = Axis.over(label, values[np.isfinite(values)])
    rows = zip(labels, axis.percent(values), distinct_colours(len(labels)), strict=True)
    return Intervals(
        axis, [(text, at, low, high, colour) for text, (at, low, high), colour in rows if math.isfinite(at)]
    )


def binned(edges: Floats, counts: Floats, label: str, marks: ArrayLike) -> Histogram:
    """A histogram of values that are already counted, in bins of one width."""
    axis = Axis(label, float(edges[0]), float(edges[-1]))
    return _stacked(axis, {BLUE: counts.round().astype(int)}, np.asarray(marks, float))


def histogram(
    values: ArrayLike, label: str, *, colours: str | Sequence[str] = BLUE, marks: ArrayLike = ()
) -> Histogram:
    """The spread of the finite values, stacked by colour. ``marks`` are values to point out in red."""
    numbers, pointed = np.asarray(values, float), np.atleast_1d(np.asarray(marks, float))
    finite, pointed = np.isfinite(numbers), pointed[np.isfinite(pointed)]
    numbers, tints = numbers[finite], np.broadcast_to(colours, finite.shape)[finite]
    axis, bins = _histogram_axis(label, np.concatenate([numbers, pointed]), may_bend=not len(pointed))
    every = sorted({colours} if isinstance(colours, str) else set(colours)) or [BLUE]
    counts = {colour: np.histogram(numbers[tints == colour], axis.edges(bins))[0] for colour in every}
    return _stacked(axis, counts, pointed)


def _stacked(axis: Axis, counts: Mapping[str, Array], marks: Floats) -> Histogram:
    totals = np.sum(list(counts.values()), axis=0)
    bins, edges = len(totals), axis.edges(len(totals))
    # A lone outlier stays visible beside a bar of thousands.
    scale = np.maximum(100 / max(totals.max(), 1), 2 / np.maximum(totals, 1))
    lefts, bottoms, bars = axis.percent(edges), np.zeros(bins), []
    for colour, own in counts.items():
        heights = own * scale
        for at in np.flatnonzero(heights):
            tip = f"{format_number(edges[at])} to {format_number(edges[at + 1])}: {totals[at]:,}"
            bars.append(
                (lefts[at], round(88 / bins, 2), round(bottoms[at], 2), round(heights[at], 2), colour, tip)
            )
        bottoms += heights
    return Histogram(axis, totals.max(), bars, axis.percent(marks))


def _histogram_axis(label: str, values: Floats, may_bend: bool) -> tuple[Axis, int]:
    """An axis and its number of bars: one for each of a few whole numbers; logarithmic for a long tail."""
    if not len(values):
        return Axis.over(label, values), _BINS
    low, high = values.min(), values.max()
    if high - low < _BINS and (values % 1 == 0).all():
        bins = int(max(high - low + 1, 7))
        return Axis(label, low - 0.5, low - 0.5 + bins), bins
    crowded = low > 0 and np.mean(values < high / _BINS) > 0.5
    return Axis.over(label, values, bool(may_bend and crowded)), _BINS


def scatter(
    points: ArrayLike,
    labels: tuple[str, str],
    *,
    colours: str | Sequence[str] = BLUE,
    tags: Iterable[Tag] | None = None,
) -> Scatter:
    """A dot for each finite ``x, y``, with y running up. Meant for a few thousand at most."""
    xy = np.reshape(np.asarray(points, float), (-1, 2))
    finite = np.isfinite(xy[:, 0] + xy[:, 1])
    x, y = Axis.over(labels[0], xy[finite, 0]), Axis.over(labels[1], xy[finite, 1])
    tints = np.broadcast_to(colours, len(xy)).tolist()
    dots = zip(x.percent(xy[:, 0]), y.percent(xy[:, 1]), tints, tags or repeat(Tag()), strict=False)
    return Scatter(x, y, [dot for dot, shown in zip(dots, finite, strict=True) if shown])
