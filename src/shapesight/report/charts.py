"""Histograms and scatter plots, laid out for the templates to draw."""

import math
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.types import Floats
from shapesight.report.drawing import BLUE, Tag
from shapesight.report.numbers import format_number

_BINS = 32


class Axis(NamedTuple):
    label: str
    low: float
    high: float

    @classmethod
    def over(cls, label: str, values: Floats) -> "Axis":
        """An axis with room for the values."""
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        margin = max(0.04 * (high - low), 0.001 * abs(high)) or 1
        return cls(label, low - margin, high + margin)

    def percent(self, values: ArrayLike) -> Any:
        """How far along the axis the values lie."""
        return (100 * (np.asarray(values) - self.low) / (self.high - self.low)).round(2).tolist()

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The place and text of a few round values."""
        least = (self.high - self.low) / 6
        power = math.floor(math.log10(least))
        step = next(factor * 10.0**power for factor in (1, 2, 5, 10) if factor * 10.0**power >= least)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.percent(count * step), f"{round(count * step, -power):,.10g}") for count in counts]


class Histogram(NamedTuple):
    """``bars`` hold left, width, bottom and height in percent, then a colour and a tip."""

    x: Axis
    bars: list[tuple[float, float, float, float, str, str]]
    marks: list[float]


class Scatter(NamedTuple):
    """``dots`` hold x and y in percent, a colour and a tag."""

    x: Axis
    y: Axis
    dots: list[tuple[float, float, str, Tag]]


def histogram(
    values: ArrayLike, label: str, *, colours: str | Sequence[str] = BLUE, marks: ArrayLike = ()
) -> Histogram:
    """The spread of the finite values, stacked by colour. ``marks`` are values to point out in red."""
    numbers, pointed = np.asarray(values, float), np.atleast_1d(np.asarray(marks, float))
    finite, pointed = np.isfinite(numbers), pointed[np.isfinite(pointed)]
    numbers, tints = numbers[finite], np.broadcast_to(colours, finite.shape)[finite]
    axis = Axis.over(label, np.concatenate([numbers, pointed]))
    edges = np.linspace(axis.low, axis.high, _BINS + 1)
    totals = np.histogram(numbers, edges)[0]
    # A lone outlier stays visible beside a bar of thousands.
    scale = np.maximum(100 / max(totals.max(), 1), 2 / np.maximum(totals, 1))
    lefts, bottoms, bars = axis.percent(edges), np.zeros(_BINS), []
    for colour in sorted(set(tints.tolist())):
        heights = np.histogram(numbers[tints == colour], edges)[0] * scale
        for at in np.flatnonzero(heights):
            tip = f"{format_number(edges[at])} to {format_number(edges[at + 1])}: {totals[at]:,}"
            bars.append((lefts[at], 88 / _BINS, round(bottoms[at], 2), round(heights[at], 2), colour, tip))
        bottoms += heights
    return Histogram(axis, bars, axis.percent(pointed))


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
