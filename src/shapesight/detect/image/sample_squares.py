"""Judging a picture of any size from a grid of small squares."""

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.types import Box, Floats

_SIDE, _COUNT = 32, 10  # Pixels along a square, and squares along the picture.
_BIN = 4
_CLEAR = 3.0  # Deviations of one pixel's noise, by which the mean of a bin stands out.


def read_floats(picture: Picture, box: Box) -> Floats:
    """A box as float64 (rows, columns, channels), with NaN where it is not valid."""
    values, valid = picture.window(box)
    values = values.astype(np.float64)
    if valid is not None:
        values[~valid] = np.nan
    return values


def sample_squares(picture: Picture, box: Box) -> Floats:
    """(squares, rows, columns, channels) spread evenly over a box; see ``read_floats``."""

    def spans(start: int, stop: int) -> list[tuple[int, int]]:
        side = min(_SIDE, stop - start)
        firsts = np.linspace(start, stop - side, min(_COUNT, -(-(stop - start) // side)))
        return [(first, first + side) for first in firsts.astype(int).tolist()]

    columns, rows = spans(*box[::2]), spans(*box[1::2])
    return np.array([read_floats(picture, (x0, y0, x1, y1)) for y0, y1 in rows for x0, x1 in columns])


def pixel_noise(squares: Floats) -> float:
    """The deviation of the noise in one pixel, in the noisiest channel. Sparse edges do not count."""
    steps = np.abs(squares[:, ::4, 1::2] - squares[:, ::4, :-1:2]).reshape(-1, squares.shape[-1])
    steps = steps[~np.isnan(steps[:, 0])]
    return float(1.05 * np.median(steps, axis=0).max()) if len(steps) else 0.0


def has_structure(squares: Floats) -> bool:
    """Whether the squares show more than noise on an even slope."""
    count, rows, columns, channels = squares.shape
    rows, columns = rows // _BIN, columns // _BIN
    whole = squares[:, : rows * _BIN, : columns * _BIN]
    bins = whole.reshape(count, rows, _BIN, columns, _BIN, channels).mean(axis=(2, 4))
    around = bins[:, :-4, 2:-2] + bins[:, 4:, 2:-2] + bins[:, 2:-2, :-4] + bins[:, 2:-2, 4:]
    bends = np.abs(bins[:, 2:-2, 2:-2] - around / 4)
    rounding = 1e-6 * np.fmax.reduce(np.abs(bins), axis=None, initial=0)
    return bool((bends > _CLEAR * pixel_noise(squares) + rounding).any(axis=(1, 2, 3)).sum() >= 2)
