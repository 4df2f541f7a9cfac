"""The grey values and colour of objects' pixels."""

from functools import partial

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.picture import Picture
from shapesight.core.pool import map_ranges
from shapesight.core.ragged import Ragged
from shapesight.core.runs import boxes
from shapesight.core.types import Array, Bools, Floats, Ints

INTENSITY = "intensity"

_BAND_PIXELS = 1 << 25
_COUNT, _SQUARES, _LEAST, _MOST, _CHANNELS = range(5)


def measure_intensity(runs: Ragged, picture: Picture, channel: int | str | None = None) -> dict[str, Floats]:
    """The intensity and channel columns, in the picture's own values. Pixels that are not valid are left out.

    Intensity is the chosen ``channel``, or else the mean of all. Colours get their means, ``red``,
    ``green`` and ``blue``. Other channels get their mean, sum and maximum; see ``channel_stems``.
    """
    chosen, count, stems = picture.channel_index(channel), picture.channels, channel_stems(picture)
    in_full = not picture.is_colour and stems != (INTENSITY,)
    alone = range(count) if in_full else [] if chosen is None or count == 1 else [chosen]
    together, *apart = _sums(runs, picture, [slice(0, count), *(slice(index, index + 1) for index in alone)])
    sums = dict(zip(alone, apart, strict=True))
    columns = _statistics(together if chosen is None else sums.get(chosen, together), INTENSITY)
    if picture.is_colour:
        columns.update(zip(stems, together[:, _CHANNELS:].T / _counts(together), strict=True))
    elif in_full:
        for index, stem in enumerate(stems):
            own = _statistics(sums[index], stem)
            is_numbered = stem == f"channel_{index + 1}"
            columns[stem if is_numbered else f"{stem}_mean"] = own[f"{stem}_mean"]
            columns.update({key: own[key] for key in (f"{stem}_sum", f"{stem}_max")})
    return columns


def channel_stems(picture: Picture) -> tuple[str, ...]:
    """How each channel's columns begin: with its name, unless those would clash with other columns."""
    if picture.channel_names == ("channel_1",):
        return (INTENSITY,)
    return tuple(
        f"{name}_{number}" if name.casefold() in (INTENSITY, "feret") else name
        for number, name in enumerate(picture.channel_names, 1)
    )


def _sums(runs: Ragged, picture: Picture, selections: list[slice]) -> list[Floats]:
    """For each selection of channels, a row of running sums for each object."""
    tables = [np.zeros((len(runs), _CHANNELS + each.stop - each.start)) for each in selections]
    for sums in tables:
        sums[:, _LEAST], sums[:, _MOST] = np.inf, -np.inf
    if len(runs):
        bounds = boxes(runs)
        left, top, right, bottom = picture.clip((*bounds[:, :2].min(axis=0), *bounds[:, 2:].max(axis=0)))
        step = max(1, _BAND_PIXELS // (right - left))
        for first in range(top, bottom, step):
            values, valid = picture.window((left, first, right, min(first + step, bottom)))
            for selection, sums in zip(selections, tables, strict=True):
                add = partial(
                    _add_window, runs, *_contiguous(values[..., selection], valid), left, first, sums
                )
                map_ranges(add, len(runs), least=1000)
    return tables


def _counts(sums: Floats) -> Floats:
    return np.where(sums[:, _COUNT] > 0, sums[:, _COUNT], np.nan)


def _statistics(sums: Floats, stem: str) -> dict[str, Floats]:
    count, channels = _counts(sums), sums.shape[1] - _CHANNELS
    mean = (sums[:, _CHANNELS:].T / count).mean(axis=0)
    return {
        f"{stem}_mean": mean,
        f"{stem}_std": np.sqrt(np.maximum(sums[:, _SQUARES] / channels**2 / count - mean**2, 0)),
        f"{stem}_min": np.where(count > 0, sums[:, _LEAST] / channels, np.nan),
        f"{stem}_max": np.where(count > 0, sums[:, _MOST] / channels, np.nan),
        f"{stem}_sum": np.where(count > 0, sums[:, _CHANNELS:].mean(axis=1), np.nan),
    }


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
