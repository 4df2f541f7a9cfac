"""Any picture as the 8-bit RGB that the networks were trained on."""

import numpy as np
from PIL import Image

from shapesight.core.types import Array, Bools

_TAIL = 0.001  # The share of pixels at each end that is clipped, so that hot pixels set no range.


def as_rgb(values: Array, valid: Bools | None = None) -> Array:
    """The uint8 (rows, columns, 3) form of a picture's window.

    8-bit values stay as they are, and others are stretched over their range. Channels beyond three are
    averaged in three groups. Pixels that are not valid get the median colour.
    """
    values = np.atleast_3d(values)
    if valid is not None and not valid.any():
        return np.zeros((*values.shape[:2], 3), np.uint8)
    if valid is not None:
        values = np.where(valid[..., None], values, np.median(values[valid], axis=0).astype(values.dtype))
    if values.dtype != np.uint8:
        step = 1 + int(np.sqrt(values[..., 0].size / 250_000))
        low, high = np.quantile(values[::step, ::step].astype(np.float64), [_TAIL, 1 - _TAIL])
        low, high = (low, high) if high > low else (float(values.min()), float(values.max()))
        values = ((values - low) * (255 / (high - low or 1))).clip(0, 255)
    values = three_channels(values)
    return np.ascontiguousarray(values if values.dtype == np.uint8 else np.rint(values), np.uint8)


def three_channels(values: Array) -> Array:
    """(rows, columns, channels) as red, green and blue. Of two channels the second is green and blue."""
    if values.shape[2] > 3:
        return np.dstack([group.mean(axis=2) for group in np.array_split(values, 3, axis=2)])
    return values if values.shape[2] == 3 else values[..., [0, -1, -1]]


def resized(image: Array, width: int, height: int) -> Array:
    """A uint8 RGB or a float32 grey picture at another size, without aliasing."""
    return np.asarray(Image.fromarray(image).resize((int(width), int(height)), Image.Resampling.BILINEAR))
