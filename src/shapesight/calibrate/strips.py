"""The strip of settings that an instrument prints along the bottom or the top of a picture."""

import numpy as np

from shapesight.calibrate.ink import Canvas, likeness
from shapesight.calibrate.text import text_lines
from shapesight.core.types import Box, Floats

_DEEPEST, _SHALLOWEST = 0.3, 8  # A share of the height, and pixels.
_NOISELESS, _FLAT = 0.002, 0.015  # A drawn background has no noise, but for that of compression.
_RULE = 5  # The thickest line of a strip's frame.
_LEAST_GLYPHS = 6


def find_strips(canvas: Canvas) -> list[Box]:
    """Bands of one flat colour, from side to side, that hold words."""
    width, height = canvas.picture.width, canvas.picture.height
    rows, strips = int(_DEEPEST * height), []
    bottom, top = _depth(canvas.overview[:, : -rows - 1 : -1, ::2]), _depth(canvas.overview[:, :rows, ::2])
    for box in (0, height - bottom, width, height), (0, 0, width, top):
        if box[3] > box[1] and _holds_words(canvas, box):
            strips.append(box)
    return strips


def _depth(planes: Floats) -> int:
    """How many of the first rows are a strip: 0 unless it ends in a straight edge or a ruled line."""
    if planes.shape[1] < 2 * _SHALLOWEST:
        return 0
    first = planes[:, : max(_SHALLOWEST, planes.shape[1] // 12)]
    if np.mean(abs(np.diff(first[0], axis=1)) < _NOISELESS) < 0.35:
        return 0
    near = likeness(planes, np.median(first, axis=(1, 2)))
    shares = (near > 1 - _FLAT).mean(axis=1)
    ruled = ((near < 0.7).mean(axis=1) > 0.97) & (np.ptp(planes, axis=2).max(axis=0) < 0.15)
    # Rows of text may hold little background, but never for long.
    busy = np.convolve((near > 0.9).mean(axis=1) < 0.25, np.ones(_RULE + 1), "valid") > _RULE
    limit = int(busy.argmax()) + _RULE if busy.any() else len(shares) - _RULE
    for depth in range(min(limit, len(shares) - _RULE), _SHALLOWEST - 1, -1):
        beyond = shares[depth + 1 : depth + _RULE].max()
        is_edge = (near[depth - 1] > 0.95).mean() > 0.95 and shares[depth - 3] > 0.5 and beyond < 0.4
        is_rule = ruled[depth - 1] and not ruled[depth + 2] and shares[depth - _RULE - 1 : depth].max() > 0.7
        if is_edge or is_rule:
            return depth + 1  # The next row may be a blend of the two.
    return 0


def _holds_words(canvas: Canvas, box: Box) -> bool:
    planes = canvas.read(box)
    near = likeness(planes, np.median(planes[:, :, :: canvas.step], axis=(1, 2)))
    lines = text_lines(near < min((1 + near.min()) / 2, 0.85))
    return sum(len(line.glyphs) for line in lines if line.is_words) >= _LEAST_GLYPHS
