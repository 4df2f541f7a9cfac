"""Burnt-in scale bars: solid, hollow, with end ticks, in segments, split by a caption, or a row of ticks."""

from dataclasses import dataclass, replace

import numpy as np

from shapesight.calibrate.ink import PURE, Canvas, components, enclosing, ink_numbers, likeness
from shapesight.calibrate.text import Lettering, TextLine, text_lines
from shapesight.core.runs import areas, boxes, connect, row_runs
from shapesight.core.types import Box, Floats

_LEAST_SAMPLES, _LEAST_LENGTH = 4, 14  # In columns of the overview, and in pixels.
_LEAST_ASPECT = 2.5
_PURITIES = 0.94, PURE  # The first parts a bar from a bright object; the second finds a blurred one.
_CONTRAST = 0.15
_MOST_CANDIDATES = 30
_LEAST_TICKS = 6
_SMALL_TYPE = 14  # Pixels. The strokes of smaller glyphs are too thin to reach the full colour.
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
    background
        The ``likeness`` to the bar's colour of what lies beside it.
    is_solid
        Whether it is one piece.
    """

    box: Box
    start: float
    stop: float
    y: float
    colour: Floats
    background: float
    is_solid: bool = True
    caption: TextLine | None = None
    lettering: Lettering | None = None

    @property
    def length(self) -> float:
        return self.stop - self.start

    def ink(self, planes: Floats) -> Floats:
        """1 where a pixel has the bar's colour, and 0 where it is as unlike it as the background."""
        return (likeness(planes, self.colour) - self.background) / (1 - self.background)


def find_bars(canvas: Canvas, strips: list[Box]) -> list[Bar]:
    """Everything that may be a scale bar, with its caption if it has one."""
    pieces: list[Bar] = []
    for level in _PURITIES:
        for x0, y0, x1, y1 in _long_runs(canvas, level):
            is_new = not any(x0 < bar.stop and x1 > bar.start and y0 <= bar.y <= y1 for bar in pieces)
            if is_new and (piece := _measured(canvas, (x0, y0, x1, y1))) is not None:
                pieces.append(piece)
    bars = [_with_ticks(canvas, bar) for bar in _joined(pieces, 0.2 * canvas.picture.width)]
    bars = [bar for bar in bars if not any(_spans(bar.box, strip) for strip in strips)]
    bars += [bar for strip in strips for bar in _tick_rows(canvas, strip)]
    return [_captioned(canvas, bar) for bar in bars]


def _spans(box: Box, strip: Box) -> bool:
    """Whether a line's end ticks cross a whole strip, as the walls of a table's cell do."""
    return min(box[3], strip[3]) - max(box[1], strip[1]) > 0.85 * (strip[3] - strip[1])


def _long_runs(canvas: Canvas, level: float) -> list[Box]:
    """Flat boxes of ink that stand out from the rows above and below, those nearest top and bottom first."""
    runs, inks = row_runs(ink_numbers(canvas.overview, level))
    is_long, found = runs[:, 2] - runs[:, 1] >= _LEAST_SAMPLES, []
    height, width = canvas.overview.shape[1:]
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
    left, top, _, _ = window = canvas.around(seed, canvas.step + 6, 4)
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
    if len(rows) < max(1, thickness - 2) or not _is_ruled(ink[:, x0:x1], rows[0], rows[-1]):
        return None
    profile, middle = np.median(ink[rows], axis=0), (x0 + x1) // 2
    start, stop = middle - _reach(profile[middle - 1 :: -1]), middle + _reach(profile[middle:])
    drops = profile[[max(round(start) - 3, 0), min(round(stop) + 2, len(profile) - 1)]]
    is_cut = np.array([start + left < 3, stop + left > canvas.picture.width - 3])
    # The bright rim of an object fades away, and a piece of a longer bar goes on.
    if ((drops > 1 - 0.6 * (1 - background)) & ~is_cut).all() or ((drops > 1 - _CONTRAST) & ~is_cut).any():
        return None
    if stop - start < max(_LEAST_LENGTH, _LEAST_ASPECT * len(rows)):
        return None
    first, last = round(start), round(stop)
    if len(rows) > 4 and mask[rows[1:-1]][:, [first + 1, last - 2]].mean() < 0.95:  # A rod has round ends.
        return None
    box = first + left, int(rows[0] + top), last + left, int(rows[-1] + top + 1)
    return Bar(box, float(start + left), float(stop + left), (box[1] + box[3]) / 2, colour, background)


def _is_ruled(ink: Floats, first: int, last: int) -> bool:
    """Whether rows ``first`` to ``last`` are of one even colour, and clear of it on both sides."""
    core = ink[first : last + 1].max(axis=0)
    beside = [np.mean(ink[row] > 1 - _CONTRAST) for row in (first - 2, last + 2) if 0 <= row < len(ink)]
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


def _with_ticks(canvas: Canvas, bar: Bar) -> Bar:
    """If strokes cross both ends of the bar, its length is that between their middles."""
    left, top, _, _ = window = canvas.around(bar.box, 4, max(0.04 * canvas.picture.height, 16))
    ink = bar.ink(canvas.read(window))
    x0, y0, x1, y1 = np.subtract(bar.box, (left, top) * 2).tolist()
    for row in y0 - 2, y1 + 1, y0 - 1, y1:
        if not 0 <= row < len(ink):
            continue
        runs = row_runs(ink[row, None] > 0.5)[0][:, 1:]
        ends = [*runs[abs(runs[:, 0] - x0) <= 2][:1], *runs[abs(runs[:, 1] - x1) <= 2][-1:]]
        is_even = len(runs) < 3 or np.ptp(np.diff(runs.mean(axis=1))) <= 2  # Unlike the feet of a caption.
        if len(ends) < 2 or (bar.is_solid and not is_even):
            continue
        widths = np.ptp(ends, axis=1)
        if widths.max() <= 0.15 * (x1 - x0) and np.ptp(widths) <= 1:
            spans = (np.arange(max(a - 1, 0), min(b + 1, ink.shape[1])) for a, b in ends)
            start, stop = (float(np.average(span + 0.5, weights=ink[row, span].clip(0))) for span in spans)
            above, below = np.split(ink[:, int(start)] > 0.5, [y0])
            up, down = int(np.argmin([*above[::-1], False])), int(np.argmin([*below, False]))
            box = bar.box[0], bar.box[1] - up, bar.box[2], max(bar.box[1] + down, bar.box[3])
            return replace(bar, box=box, start=start + left, stop=stop + left)
    return bar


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
                bars.append(
                    Bar(box, middles[first], middles[last + 1], (box[1] + box[3]) / 2, colour, 0, False)
                )
        if bars:
            break
    return bars


def _captioned(canvas: Canvas, bar: Bar) -> Bar:
    """The bar with the nearest words of its own colour: above, below, beside it or in its gap."""
    reach = min(max(0.14 * canvas.picture.height, 40), 2 * bar.length + 20)
    left, top, _, _ = window = canvas.around(bar.box, 2.5 * reach, reach)
    ink, best = bar.ink(canvas.read(window)), 0.0
    x0, y0, x1, y1 = np.subtract(bar.box, (left, top, left, top))
    for level in _LEVELS:
        mask = ink > level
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
                lettering = Lettering(ink[b:d, a:c])
                best, bar = c - a, replace(bar, caption=caption, lettering=lettering)
    return bar


def _may_caption(line: TextLine, bar: Bar, ink: Floats, origin: tuple[int, int]) -> bool:
    """Whether it is like a number and a unit, in crisp glyphs. ``ink`` is 1 for the bar's colour."""
    (x0, y0, x1, y1), height = np.subtract(line.box, origin * 2), line.height
    if not (line.is_words and len(line.glyphs) >= 3 and line.crossings.max() > 1.7):
        return False
    if not 1.8 * height <= x1 - x0 <= min(10 * height, 4 * bar.length) or bar.length < 0.9 * height:
        return False
    bottoms = line.glyphs[:, 3]
    if (abs(bottoms[:, None] - bottoms) <= max(1, 0.04 * height)).mean(axis=1).max() < 0.5:
        return False
    is_within = line.box[0] - 2 <= bar.start and bar.stop <= line.box[2] + 2
    if line.box[1] <= bar.y <= line.box[3] and (is_within or bar.length < 2 * height):  # The feet of glyphs.
        return False
    own, is_small = ink[y0:y1, x0:x1], height <= _SMALL_TYPE
    cores = [np.quantile(ink[b:d, a:c], 0.95) for a, b, c, d in line.glyphs - origin * 2]
    is_crisp = np.mean(abs(own - 0.5) < 0.25) < (0.45 if is_small else 0.35) and np.mean(own > 0.5) < 0.6
    return bool(is_crisp and np.median(cores) > (0.65 if is_small else 0.88))


def _gap(line: TextLine, box: Box) -> float:
    """In heights of the text. Text that is neither in line with the bar nor over it is infinitely far."""
    x0, y0, x1, y1 = line.box
    across, down = max(x0 - box[2], box[0] - x1), max(y0 - box[3], box[1] - y1)
    if across < -0.5 * min(x1 - x0, box[2] - box[0]):
        shifts = (
            x0 - box[0],
            x1 - box[2],
            (x0 + x1 - box[0] - box[2]) / 2,
        )  # Flush left, flush right, centred.
        is_aligned = min(map(abs, shifts)) <= 0.2 * max(x1 - x0, box[2] - box[0])
        return max(down, 0) / line.height if is_aligned else np.inf
    return max(across, 0) / line.height + 0.5 if down <= 0 else np.inf
