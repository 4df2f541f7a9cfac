"""What software drew on a picture: scale bars, text, and instruments' strips.

Real objects can be as pure in colour as ink. So a mark needs more than its colour: words set like type
beside a bar or in a strip, or else a place at the edge and a colour that nothing else in the picture has.
"""

from dataclasses import dataclass

import numpy as np

from shapesight.calibrate.bars import Bar, find_bars
from shapesight.calibrate.ink import PURE, Canvas, enclosing, ink_numbers, likeness, purity
from shapesight.calibrate.strips import find_strips
from shapesight.calibrate.text import TextLine, text_lines
from shapesight.core.picture import Picture
from shapesight.core.types import Bools, Box, Floats

MIN_SIDE, MAX_PIXELS = 96, 1 << 27
"""Smaller and larger pictures are not searched."""

_MARGIN = 0.2  # Of the picture's height or width: where loose text and bare bars may lie.
_RARE = 0.08  # Ink covers less of a picture than this.
_SAME, _TINTED = 0.96, 0.87  # Black that was meant for print is a dark grey on screen.
_BARE_ASPECT, _BARE_SHARE = 8, 0.04
_MOST_LINES = 8  # With more, the text is what the picture is of.
_TEXT_PIXELS = 1 << 20


@dataclass(frozen=True, eq=False)
class BurntIn:
    """``boxes`` cover all the marks. ``bars`` are all that may be scale bars, whether covered or not."""

    boxes: tuple[Box, ...] = ()
    bars: tuple[Bar, ...] = ()


def find_burnt_in(picture: Picture) -> BurntIn:
    """Search a picture for marks."""
    if min(picture.box[2:]) < MIN_SIDE or picture.width * picture.height > MAX_PIXELS:
        return BurntIn()
    canvas = Canvas.of(picture)
    strips = find_strips(canvas)
    bars = find_bars(canvas, strips)
    loose = [bar for bar in bars if not _is_inside(bar.box, strips)]
    captioned = [bar for bar in loose if bar.caption is not None and _is_drawn(picture, bar)]
    found = [bar_box(canvas.picture, bar) for bar in captioned]
    shown = ~_covered(canvas, strips + found)
    for ink in _rare_inks(canvas, shown, bool(captioned)):
        colour = canvas.colour(ink)
        lines = [
            line for line in _margin_text(canvas, ink, shown) if not _is_inside(line.box, strips + found)
        ]
        marks = [_phrase(picture, line, lines) for line in lines if _is_text(picture, line)]
        if len(marks) > _MOST_LINES:
            continue
        marks += [
            bar_box(picture, bar) for bar in loose if is_bare_bar(picture, bar) and _has_colour(bar, colour)
        ]
        if marks and _stand_alone(canvas, colour, marks, shown, found):
            found += marks
    return BurntIn((*strips, *(_with_plate(canvas, box) for box in found)), tuple(bars))


def bar_box(picture: Picture, bar: Bar) -> Box:
    """The box that covers a bar and its caption."""
    x0, y0, x1, y1 = bar.box
    own = picture.clip((x0 - 3, y0 - 3, x1 + 3, y1 + 3))
    return own if bar.caption is None else enclosing(np.array([own, _padded(picture, bar.caption)]))


def _is_drawn(picture: Picture, bar: Bar) -> bool:
    """Whether a bar has the place and the colour that people give one."""
    return bool(min(_inset(picture, bar.box)) < _MARGIN and purity(bar.colour) > _TINTED)


def _inset(picture: Picture, box: Box) -> tuple[float, float]:
    """How far a box lies from the nearer side, and from the top or bottom, as shares of the picture."""
    x0, y0, x1, y1 = box
    return min(x0, picture.width - x1) / picture.width, min(y0, picture.height - y1) / picture.height


def _padded(picture: Picture, line: TextLine) -> Box:
    (x0, y0, x1, y1), pad = line.box, 2 + line.height // 8
    return picture.clip((x0 - pad, y0 - pad, x1 + pad, y1 + pad))


def _phrase(picture: Picture, line: TextLine, lines: list[TextLine]) -> Box:
    """The box of a line and of the lone glyphs beside it, such as the t of ``t = 5 min``."""
    x0, y0, x1, y1 = line.box
    reach, slack = 3 * line.height, line.height / 3
    beside = [
        _padded(picture, other)
        for other in lines
        for a, b, c, d in [other.box]
        if a < x1 + reach and c > x0 - reach and b >= y0 - slack and d <= y1 + slack
    ]
    return enclosing(np.array(beside))


def _is_inside(box: Box, others: list[Box]) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(x0 <= x < x1 and y0 <= y < y1 for x0, y0, x1, y1 in others)


def _covered(canvas: Canvas, boxes: list[Box]) -> Bools:
    """Which pixels of the overview the boxes hold."""
    covered = np.zeros(canvas.overview.shape[1:], bool)
    for x0, y0, x1, y1 in boxes:
        covered[y0:y1, -(-x0 // canvas.step) : -(-x1 // canvas.step)] = True
    return covered


def _rare_inks(canvas: Canvas, shown: Bools, is_figure: bool) -> list[int]:
    """The inks that may be marks: scarce, and mostly near the top and the bottom.

    Where a bar shows that the picture was drawn on, any ink that is not very common may be.
    """
    inks = (ink_numbers(canvas.overview[:, ::2], _SAME) * shown[::2])[shown[::2].any(axis=1)]
    depth, rare = int(_MARGIN * len(inks)), []
    for ink in range(1, 2 ** len(canvas.overview) + 1):
        count, middle = (np.count_nonzero(part == ink) for part in (inks, inks[depth : len(inks) - depth]))
        if 2 <= count <= _RARE * inks.size * (3 if is_figure else 1) and (is_figure or middle <= 0.4 * count):
            rare.append(ink)
    return rare


def _margin_text(canvas: Canvas, ink: int, shown: Bools) -> list[TextLine]:
    """The lines of one ink near the top and the bottom of what the strips leave."""
    colour, (top, bottom) = canvas.colour(ink), np.flatnonzero(shown.any(axis=1))[[0, -1]] + (0, 1)
    depth, lines = max(1, int(_MARGIN * (bottom - top))), []
    for y0, y1 in (top, top + depth), (bottom - depth, bottom):
        purest = likeness(canvas.overview[:, y0:y1], colour) > _SAME
        columns = np.flatnonzero((purest & shown[y0:y1]).any(axis=0)) * canvas.step
        if not len(columns):
            continue
        box = canvas.around((columns[0], y0, columns[-1], y1), depth, 0)
        step = int(np.ceil(np.sqrt((box[2] - box[0]) * depth / _TEXT_PIXELS)))
        near = likeness(canvas.read(box, step), colour)
        level = max((1 + float(np.median(near[::4, ::4]))) / 2, PURE - 0.1)
        for line in text_lines(near > level, box[:2], step):
            a, b, c, d = np.subtract(line.box, box[:2] * 2) // step
            own = near[b:d, a:c]
            is_cut = (b == 0 and y0 > top) or (d == len(near) and y1 < bottom)
            if not is_cut and np.quantile(own[own > level], 0.75) > _SAME:
                lines.append(line)
    return lines


def _is_text(picture: Picture, line: TextLine) -> bool:
    """Whether it is words, or the letter or numeral in a top corner that names a panel of a figure."""
    x0, y0, x1, y1 = line.box
    if line.is_words and len(line.glyphs) >= 3 and x1 - x0 >= 1.5 * (y1 - y0):
        return True
    near = max(y0, min(x0, picture.width - x1)) <= min(line.height, 0.08 * picture.height)
    is_whole = x0 > 0 and y0 > 0 and x1 < picture.width
    is_letter = (line.is_branched or len(line.glyphs) > 1) and y1 - y0 <= 2.2 * (x1 - x0)
    return near and is_whole and is_letter and y1 - y0 >= 0.025 * picture.height and len(line.glyphs) <= 4


def is_bare_bar(picture: Picture, bar: Bar) -> bool:
    """Whether it is like a bar whose length is told elsewhere: slim, and in a corner."""
    least = max(_BARE_ASPECT * (bar.box[3] - bar.box[1]), _BARE_SHARE * picture.width)
    is_slim = bar.is_solid and bar.length >= least and purity(bar.colour) > _TINTED
    return bool(bar.caption is None and is_slim and max(_inset(picture, bar.box)) < _MARGIN / 2)


def _has_colour(bar: Bar, colour: Floats) -> bool:
    return bool(abs(bar.colour - colour).max() < 1 - _SAME)


def _stand_alone(canvas: Canvas, colour: Floats, marks: list[Box], shown: Bools, known: list[Box]) -> bool:
    """Whether little else has the marks' colour, in a photo that shows something besides them."""
    near, inside = likeness(canvas.overview, colour), _covered(canvas, marks)
    pure, rest = near > _SAME, near[shown & ~inside]
    if not len(rest):
        return False
    own = np.count_nonzero(pure & (inside | _covered(canvas, known)))
    usual = np.median(rest[::7])
    is_photo = np.mean(rest[::7] == usual) < 0.9 or usual < 0.02
    has_subject = np.mean(abs(rest - usual) > 0.08) > 0.002
    return bool(is_photo and has_subject and np.count_nonzero(rest > _SAME) <= (2 if known else 0.5) * own)


def _with_plate(canvas: Canvas, box: Box) -> Box:
    """The box, grown over the opaque plate that the mark may be drawn on."""
    reach = box[3] - box[1]
    left, top, _, _ = window = canvas.around(box, 2 * reach, 2 * reach)
    planes = canvas.read(window)
    x0, y0, x1, y1 = np.subtract(box, (left, top, left, top)).tolist()
    rim = np.concatenate(
        [planes[:, [y0, y1 - 1], x0:x1], planes[:, y0:y1, [x0, x1 - 1]].swapaxes(1, 2)], axis=2
    )
    colour = np.median(rim, axis=(1, 2))
    flat = likeness(planes, colour) > 0.97
    if flat[y0:y1, x0:x1].mean() < 0.3 or purity(colour) < _SAME:
        return box
    rows, columns = flat[:, x0:x1].mean(axis=1) > 0.8, flat[y0:y1].mean(axis=0) > 0.8
    sides = columns[:x0][::-1], rows[:y0][::-1], columns[x1:], rows[y1:]
    grown = [int(np.argmin([*side, False])) for side in sides]
    if any(size >= 2 * reach for size in grown):  # It is the picture's own background.
        return box
    a, b, c, d = (size + 2 for size in grown)
    return canvas.picture.clip((box[0] - a, box[1] - b, box[2] + c, box[3] + d))
