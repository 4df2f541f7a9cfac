"""The grey values and colour of objects' pixels."""

from functools import partial

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.picture import Picture
from shapesight.core.pool import map_ranges
from shapesight.core.ragged import Ragged
from shapesight.core.runs import boxes
from shapesight.core.types import Array, Bools, Floats, Ints

_BAND_PIXELS = 1 << 25
_COUNT, _SQUARES, _LEAST, _MOST, _CHANNELS = range(5)


def measure_intensity(runs: Ragged, picture: Picture) -> dict[str, Floats]:
    """Statistics of the mean over channels, and each channel's mean, in the picture's own values.

    Three channels are ``red``, ``green`` and ``blue``; other numbers are ``channel_1`` and so on.
    Pixels that are not valid are left out.
    """
    sums = np.zeros((len(runs), _CHANNELS + picture.channels))
    sums[:, _LEAST], sums[:, _MOST] = np.inf, -np.inf
    if len(runs):
        bounds = boxes(runs)
        left, top, right, bottom = picture.clip((*bounds[:, :2].min(axis=0), *bounds[:, 2:].max(axis=0)))
        step = max(1, _BAND_PIXELS // (right - left))
        for first in range(top, bottom, step):
            window = picture.window((left, first, right, min(first + step, bottom)))
            add = partial(_add_window, runs, *_contiguous(*window), left, first, sums)
            map_ranges(add, len(runs), least=1000)
    count = np.where(sums[:, _COUNT] > 0, sums[:, _COUNT], np.nan)
    means = sums[:, _CHANNELS:].T / count
    mean, channels = means.mean(axis=0), picture.channels
    columns = {
        "intensity_mean": mean,
        "intensity_std": np.sqrt(np.maximum(sums[:, _SQUARES] / channels**2 / count - mean**2, 0)),
        "intensity_min": np.where(count > 0, sums[:, _LEAST] / channels, np.nan),
        "intensity_max": np.where(count > 0, sums[:, _MOST] / channels, np.nan),
    }
    if channels > 1:
        names = ["red", "green", "blue"] if channels == 3 else [f"channel_{i + 1}" for i in range(channels)]
        columns.update(zip(names, means, strict=True))
    return columns


def _contiguous(values: Array, valid: Bools | None) -> tuple[Array, Bools]:
    """One of three types and one layout, so that few kernels are compiled."""
    dtype = values.dtype if values.dtype in (np.uint8, np.uint16) else np.float64
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view, np.empty((0, 0), bool) if valid is None else np.ascontiguousarray(valid)


def _add_window(
    runs: Ragged, values: Array, valid: Bools, left: int, top: int, sums: Floats, start: int, stop: int
) -> None:
    _accumulate(runs.values, runs.offsets[start : stop + 1], values, valid, left, top, sums[start:stop])


@fast_kernel
def _accumulate(
    runs: Ints, offsets: Ints, values: Array, valid: Bools, left: int, top: int, sums: Floats
) -> None:
    height, width, channels = values.shape
    for index in range(len(sums)):
        row = sums[index]
        count, squares, least, most = row[_COUNT], row[_SQUARES], row[_LEAST], row[_MOST]
        first = row[_CHANNELS]
        for run in range(offsets[index], offsets[index + 1]):
            y = runs[run, 0] - top
            if not 0 <= y < height:
                continue
            for x in range(max(runs[run, 1] - left, 0), min(runs[run, 2] - left, width)):
                if valid.size and not valid[y, x]:
                    continue
                total = np.float64(values[y, x, 0])
                first += total
                for channel in range(1, channels):
                    total += values[y, x, channel]
                    row[_CHANNELS + channel] += values[y, x, channel]
                count += 1
                squares += total * total
                least, most = min(least, total), max(most, total)
        row[_COUNT], row[_SQUARES], row[_LEAST], row[_MOST] = count, squares, least, most
        row[_CHANNELS] = first
