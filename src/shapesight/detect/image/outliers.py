"""Keeping a speck of debris, a cosmic ray or a glint from setting the range of a picture of faint things."""

import numpy as np

from shapesight.core.ragged import offsets_of, spans
from shapesight.core.runs import areas, connect, row_runs
from shapesight.core.types import Floats

_STEP = 3  # Pixels between samples.
_CLEAR = 8.0  # Deviations of the noise.
_FEWEST, _FAR = 5, 15.0  # Components; and how many times their contrast an outlier has.


def component_peaks(subtracted: Floats, noise: float) -> Floats:
    """The signed peaks and the areas, as (2, n), of what is clear of the noise in a subtracted plane."""
    values = np.ascontiguousarray(subtracted[::_STEP, ::_STEP])
    size = np.abs(values)
    pieces = connect(row_runs(size > max(_CLEAR * noise, 1e-5 * size.max()))[0])
    pieces = pieces.take(np.flatnonzero(areas(pieces) > 2))
    y, x0, x1 = pieces.values.T.astype(np.int64)
    inside, starts = values.ravel()[spans(y * values.shape[1] + x0, x1 - x0)], offsets_of(areas(pieces))[:-1]
    low, high = np.minimum.reduceat(inside, starts), np.maximum.reduceat(inside, starts)
    return np.array([np.where(high > -low, high, low), areas(pieces)], np.float32)


def usual_contrast(components: Floats, span: float) -> tuple[float, float] | None:
    """The strongest dark and bright contrast but for outliers; None unless outliers make the ``span``.

    ``components`` are a picture's ``component_peaks``. Outliers are few, and small beside the rest.
    """
    peaks, sizes = components
    if len(peaks) < _FEWEST:
        return None
    typical = np.quantile(np.abs(peaks), 0.75, method="lower")
    usual = np.abs(peaks) < 4 * typical
    if span < _FAR * typical or sizes[~usual].sum() > sizes[usual].sum() / 3:
        return None
    return float(-peaks[usual].min(initial=0)), float(peaks[usual].max(initial=0))
