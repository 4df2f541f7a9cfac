"""Telling opacity from data in a picture's last channel.

tifffile, GDAL and OpenJPEG tag any second or fourth channel as opacity unless they are told otherwise, and an
array has no tags at all. So the values decide.
"""

from dataclasses import replace

import numpy as np

from shapesight.core.picture import Picture, Pixels
from shapesight.core.types import Array

_SAMPLE_TILES, _SAMPLE_SIDE = 6, 128  # Along each side of a picture that stays in its file.
_FULL_VALUES = 255, 1023, 4095, 16383, 65535


def settle_opacity(picture: Picture, *, meant: bool) -> Picture:
    """The picture, with a last channel that is tagged as opacity turned into data if that is what it holds.

    With ``meant``, the format has no other use for the channel, as in PNG, and only a sensor's noise speaks
    against the tag. A figure of one colour on a transparent background exists only in that channel, which
    then becomes the picture.
    """
    if not picture.alpha:
        return picture
    pixels = picture.pixels
    values = pixels if isinstance(pixels, np.ndarray) else _sample(pixels)
    opacity = values[..., -1]
    if values is pixels and opacity.min() == 0 < opacity.max() and _is_blank(values[opacity > 0]):
        return replace(picture, pixels=np.ascontiguousarray(opacity), alpha=False, names=(), nodata=None)
    return replace(picture, alpha=not _is_noisy(opacity) if meant else _is_cut_out(values))


def may_hold_opacity(pixels: Array) -> bool:
    """Whether an array is laid out as a colour or grey picture with opacity."""
    if pixels.shape[2:] not in ((2,), (4,)) or pixels.dtype.kind not in "uf" or not pixels.size:
        return False
    last, full = pixels[..., -1], 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    # Two channels are far more often two stains, so there most of the whole picture must be opaque.
    among = np.count_nonzero(last) if pixels.shape[2] == 4 else last.size
    return bool(np.count_nonzero(last == full) > among / 2)


def _is_cut_out(values: Array) -> bool:
    """Whether most of what shows is fully opaque, and the channel is not just a few marks on a picture."""
    opacity = values[..., -1]
    top, shown = opacity.max(), np.count_nonzero(opacity)
    if shown < opacity.size / 10 and not _is_blank(values[opacity == 0]):
        return False
    is_full = top in _FULL_VALUES or (top == 1 and opacity.dtype.kind == "f")
    return bool(top == opacity.min() or (is_full and np.count_nonzero(opacity == top) > shown / 2))


def _is_blank(pixels: Array) -> bool:
    """Whether (n, channels) pixels have one colour, whatever their opacity."""
    return bool((pixels[:, :-1] == pixels[:1, :-1]).all())


def _is_noisy(values: Array) -> bool:
    """A quarter to a third of the pixels of noise are higher than both neighbours in their row."""
    rows = values[:: 1 + len(values) // 256]
    peaks = (rows[:, 1:-1] > rows[:, :-2]) & (rows[:, 1:-1] > rows[:, 2:])
    return bool(np.count_nonzero(peaks) > max(peaks.size / 8, 100))


def _sample(pixels: Pixels) -> Array:
    """Tiles from all over the picture, one above another."""
    tops, lefts = (
        np.linspace(0, max(size - _SAMPLE_SIDE, 0), _SAMPLE_TILES, dtype=int).tolist()
        for size in pixels.shape[:2]
    )
    return np.vstack([pixels[y : y + _SAMPLE_SIDE, x : x + _SAMPLE_SIDE] for y in tops for x in lefts])
