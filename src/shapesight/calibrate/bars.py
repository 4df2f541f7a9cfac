"""Burnt-in scale bars: solid, hollow, with end ticks, in segments, split by a caption, or a row of ticks."""

from dataclasses import dataclass, replace

import numpy as np

from shapesight.calibrate.ink import Canvas, components, enclosing, likeness
from shapesight.calibrate.text import Lettering, TextLine, text_lines
from shapesight.core.runs import areas, boxes, connect, row_runs
from shapesight.core.types import Bools, Box, Floats

_LEAST_SAMPLES, _LEAST_LENGTH = 4, 14  # In columns of the overview, and in pixels.
_LEAST_ASPECT = 2.5
_CONTRAST = 0.15
_MOST_CANDIDATES = 30
_LEAST_TICKS = 6
_LEVELS = 0.5, 0.75  # Of the way from the background to the ink. The second is for a busy background.


@dataclass(frozen=True, eq=False)
class Bar:
    """A level line of one colour.

    Attributes
    ----------
    box
        Its pixels, end ticks included.
    start, stop, y
        The ends of the length that it stands for, to a fraction of a pixel, and its middle row.
    is_solid
        Whether it is one piece.
    """

    box: Box
    start: float
    stop: float
    y: float
    colour: Floats
    is_solid: bool = True
    caption: TextLine | None = None
    lettering: Lettering | None = None

    @property
    def length(self) -> float:
        return self.stop - self.start


def find_bars(canvas: Canvas, strips: list[Box]) -> list[Bar]:
    """Everything that may be a scale bar, with its caption if it has one."""
    pieces = [bar for box in _long_runs(canvas) if (bar := _measured(canvas, box)) is not None]
    frames = [bar for bar in pieces if any(_spans(bar.box, strip) for strip in strips)]
    bars = _joined([bar for bar in pieces if bar not in frames], 0.2 * canvas.picture.width) + [
        bar for strip in strips for bar in _tick_rows(canvas, strip)
    ]
    return [_captioned(canvas, bar) for bar in bars]


def _spans(box: Box, strip: Box) -> bool:
    """Whether a line's end ticks cross a whole strip, as the walls of a table's cell do."""
    return min(box[3], strip[3]) - max(box[1], strip[1]) > 0.85 * (strip[3] - strip[1])


def _long_runs(canvas: Canvas) -> list[Box]:
    """Flat boxes of ink that stand out from the rows above and below, those nearest top and bottom first."""
    runs, inks = row_runs(canvas.inks)
    is_long, found = runs[:, 2] - runs[:, 1] >= _LEAST_SAMPLES, []
    height, width = canvas.inks.shape
    for ink in np.unique(inks[is_long]):
        parts = connect(runs[is_long & (inks == ink)])
        x0, y0, x1, y1 = boxes(parts).T
        kept = ((x1 - x0 + 1) * canvas.step >= _LEAST_ASPECT * (y1 - y0)) & (x1 - x0 < 0.9 * width)
        kept &= (areas(parts) >= 0.7 * (x1 - x0) * (y1 - y0)) & (y1 - y0 <= 0.06 * height + 4)
        for x in (2 * x0 + x1) // 3, (x0 + 2 * x1) // 3:
            inner = canvas.overview[:, (y0 + y1) // 2, x]
            sides = (canvas.overview[:, y.clip(0, height - 1), x] for y in (y0 - 2, y1 + 1))
            kept &= np.maximum(*(abs(side - inner).max(axis=0) for side in sides)) > _CONTRAST
        found += np.column_stack([x0 * canvas.step, y0, (x1 - 1) * canvas.step + 1, y1])[kept].tolist()
    found.sort(key=lambda box: min(box[1], height - box[3]) / (box[2] - box[0]))
    return [(x0, y0, x1, y1) for x0, y0, x1, y1 in found[:_MOST_CANDIDATES]]


def _measured(canvas: Canvas, seed: Box) -> Bar | None:
    """The bar round a box from the overview, unless its sides are not straight and level."""
    thickness = seed[3] - seed[1]
    left, top, _, _ = window = canvas.around(
        seed, canvas.step + 6, 4 + max(thickness, 0.03 * canvas.picture.height, 12)
    )
    planes = canvas.read(window)
    x0, y0, x1, y1 = np.subtract(seed, (left, top, left, top))
    colour = np.median(planes[:, y0:y1, x0:x1], axis=(1, 2))
    ink = likeness(planes, colour)
    sides = [np.median(ink[row, x0:x1]) for row in (y0 - 3, y1 + 2) if 0 <= row < len(ink)]
    if not sides or min(sides) > 1 - _CONTRAST:
        return None
    background = float(min(sides) if max(sides) > 1 - _CONTRAST else np.mean(sides))
    mask = ink > (1 + background) / 2
    rows = np.flatnonzero(mask[y0:y1, x0:x1].mean(axis=1) > 0.95) + y0
    if len(rows) < max(1, thickness - 2) or not _is_ruled(ink[:, x0:x1], mask[:, x0:x1], rows[0], rows[-1]):
        return None
    profile, middle = np.median(ink[rows], axis=0), (x0 + x1) // 2
    start, stop = middle - _reach(profile[middle - 1 :: -1]), middle + _reach(profile[middle:])
    drops = profile[[max(round(start) - 3, 0), min(round(stop) + 2, len(profile) - 1)]]
    is_cut = np.array([start + left < 3, stop + left > canvas.picture.width - 3])
    if ((drops > 1 - 0.6 * (1 - background)) & ~is_cut).all():  # The bright rim of an object fades away.
        return None
    if stop - start < max(_LEAST_LENGTH, _LEAST_ASPECT * len(rows)):
        return None
    first, last = round(start), round(stop)
    if len(rows) > 4 and mask[rows[1:-1]][:, [first + 1, last - 2]].mean() < 0.95:  # A rod has round ends.
        return None
    box = first + left, seed[1], last + left, seed[3]
    for row in rows[0] - 2, rows[-1] + 2, rows[0] - 1, rows[-1] + 1:
        if 0 <= row < len(ink) and (ticks := _end_ticks(ink[row] - background, mask[row], first, last)):
            start, stop = ticks
            above, below = np.split(mask[:, int(start)], [rows[0]])
            up, down = np.argmin([*above[::-1], False]), np.argmin([*below, False])
            box = box[0], min(int(top + rows[0] - up), box[1]), box[2], max(int(top + rows[0] + down), box[3])
            break
    return Bar(box, float(start + left), float(stop + left), (seed[1] + seed[3]) / 2, colour)


def _is_ruled(ink: Floats, mask: Bools, first: int, last: int) -> bool:
    """Whether rows ``first`` to ``last`` are of one even colour, and clear of it on both sides."""
    core = ink[first : last + 1].max(axis=0)
    beside = [mask[row].mean() for row in (first - 2, last + 2) if 0 <= row < len(mask)]
    return bool(
        np.quantile(core, 0.15) > 0.96 and max(beside, default=0) < 0.6 and min(beside, default=0) < 0.3
    )


def _reach(profile: Floats) -> float:
    """How far the ink runs from the profile's start, to halfway down its edge."""
    below = np.flatnonzero(profile < 1 - _CONTRAST)
    if not len(below) or not below[0]:
        return float(len(profile) * (not len(below)))
    half = (1 + profile[below[0] : below[0] + 4].min()) / 2
    at = max(int(np.argmax(profile < half)), 1)
    return float(at - 0.5 + (profile[at - 1] - half) / max(profile[at - 1] - profile[at], 0.01))


def _end_ticks(ink: Floats, mask: Bools, first: int, last: int) -> tuple[float, float] | None:
    """The middles of two like strokes at the ends of a bar, in a row just beside it."""
    runs = row_runs(mask[None])[0][:, 1:]
    left, right = runs[abs(runs[:, 0] - first) <= 2], runs[abs(runs[:, 1] - last) <= 2]
    if not (len(left) and len(right)):
        return None
    widths = np.ptp(left[0]), np.ptp(right[-1])
    if max(widths) > 0.15 * (last - first) or np.ptp(widths) > 1:
        return None
    spans = (np.arange(max(x0 - 1, 0), min(x1 + 1, len(ink))) for x0, x1 in (left[0], right[-1]))
    start, stop = (float(np.average(span + 0.5, weights=ink[span].clip(0))) for span in spans)
    return start, stop


def _joined(pieces: list[Bar], gap: float) -> list[Bar]:
    """Pieces of like length on the same rows, at most ``gap`` apart, are one bar."""
    chains: list[list[Bar]] = []
    for piece in sorted(pieces, key=lambda bar: bar.start):
        for chain in chains:
            last = chain[-1]
            if (
                abs(piece.y - last.y) <= 0.5
                and abs(piece.length - last.length) <= 3 + 0.15 * last.length
                and -2 <= piece.start - last.stop <= gap
            ):
                chain.append(piece)
                break
        else:
            chains.append([piece])
    return [
        replace(
            chain[0],
            box=enclosing(np.array([bar.box for bar in chain])),
            stop=chain[-1].stop,
            is_solid=len(chain) == 1,
        )
        for chain in chains
    ]


def _tick_rows(canvas: Canvas, strip: Box) -> list[Bar]:
    """Evenly spaced ticks or dots with no line through them."""
    planes = canvas.read(strip)
    parts = components(likeness(planes, np.median(planes, axis=(1, 2))) < 0.5)
    if not len(parts):
        return []
    bounds = boxes(parts)
    widths, heights = (bounds[:, 2:] - bounds[:, :2]).T
    bounds = bounds[(areas(parts) >= 0.75 * widths * heights) & (widths <= 1.5 * heights)]
    bars = []
    for edge in 1, 3:  # The ticks at the ends may be longer than the others.
        for y in np.unique(bounds[:, edge]):
            ticks = bounds[bounds[:, edge] == y]
            ticks = ticks[ticks[:, 0].argsort()]
            middles = (ticks[:, 0] + ticks[:, 2]) / 2 + strip[0]
            if len(ticks) < _LEAST_TICKS:
                continue
            even = abs(np.diff(middles) - np.median(np.diff(middles))) <= 1.5
            first, last = np.flatnonzero(even)[[0, -1]] if even.any() else (0, 0)
            if last - first + 2 >= _LEAST_TICKS and even[first : last + 1].all():
                box = enclosing(ticks[first : last + 2] + np.tile(strip[:2], 2))
                colour = planes[:, (ticks[first, 1] + ticks[first, 3]) // 2, int(middles[first]) - strip[0]]
                bars.append(Bar(box, middles[first], middles[last + 1], (box[1] + box[3]) / 2, colour, False))
        if bars:
            break
    return bars


def _captioned(canvas: Canvas, bar: Bar) -> Bar:
    """The bar with the nearest words of its own colour: above, below, beside it or in its gap."""
    reach = min(max(0.14 * canvas.picture.height, 40), 2 * bar.length + 20)
    left, top, _, _ = window = canvas.around(bar.box, 2.5 * reach, reach)
    ink = likeness(canvas.read(window), bar.colour)
    x0, y0, x1, y1 = np.subtract(bar.box, (left, top, left, top))
    near = ink[max(y0 - 8, 0) : y1 + 8, max(x0 - 8, 0) : x1 + 8]
    background = np.median(near[near < 1 - _CONTRAST]) if (near < 1 - _CONTRAST).any() else 0
    best = 0.0
    for level in _LEVELS:
        mask = ink > background + level * (1 - background)
        if bar.is_solid:  # The caption may touch it.
            middle = round(bar.y - top)
            line = np.flatnonzero(mask[max(y0 - 1, 0) : y1 + 1, x0:x1].mean(axis=1) > 0.9) + max(y0 - 1, 0)
            mask[[*line, min(middle, len(mask) - 1)], x0:x1] = False
        lines = [line for line in text_lines(mask, (left, top)) if _may_caption(line, bar, ink, (left, top))]
        gaps = [_gap(line, bar.box) for line in lines]
        if lines and min(gaps) <= 1.6:
            caption = lines[int(np.argmin(gaps))]
            a, b, c, d = np.subtract(caption.box, (left, top, left, top))
            if c - a > 1.1 * best:
                lettering = Lettering((ink[b:d, a:c] - background) / (1 - background))
                best, bar = c - a, replace(bar, caption=caption, lettering=lettering)
    return bar


def _may_caption(line: TextLine, bar: Bar, ink: Floats, origin: tuple[int, int]) -> bool:
    """Whether it is a number and a unit in size and shape, with each glyph in the bar's colour."""
    x0, _, x1, _ = line.box
    if (
        not line.is_words
        or not 1.8 * line.height <= x1 - x0 <= 10 * line.height
        or line.height > 1.5 * bar.length
    ):
        return False
    glyphs = line.glyphs - np.tile(origin, 2)
    cores = [np.quantile(ink[b:d, a:c], 0.95) for a, b, c, d in glyphs]
    return bool(np.median(cores) > (0.93 if line.height > 14 else 0.75) and line.crossings.max() > 1.7)


def _gap(line: TextLine, box: Box) -> float:
    """In heights of the text. Text that is neither in line with the bar nor over it is infinitely far."""
    x0, y0, x1, y1 = line.box
    across, down = max(x0 - box[2], box[0] - x1), max(y0 - box[3], box[1] - y1)
    if across < -0.5 * min(x1 - x0, box[2] - box[0]):
        return max(down, 0) / line.height
    return max(across, 0) / line.height + 0.5 if down <= 0 else np.inf
