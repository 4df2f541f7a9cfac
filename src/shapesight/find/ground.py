"""The ground and its noise, as quantiles in wide windows on a lattice."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapesight.core.types import Bools, Floats
from shapesight.filters.smoothing import smooth

PITCH = 32
"""Pixels between the lattice's nodes. Node 0 lies on pixel 0."""

BLUR = 0.8
"""The smoothing of every plane before it is looked at."""

_STEP, _SIDE = 4, 21  # A window is 21 x 21 samples, 4 pixels apart.
_NOISE = 1.7  # For white noise, the deviation after BLUR over the median second difference.


def quantile_nodes(plane: Floats, valid: Bools | None, shares: Sequence[float]) -> Floats:
    """The (shares, rows, columns) quantiles of the valid pixels round each node."""
    samples = plane[::_STEP, ::_STEP]
    if valid is not None and valid[::_STEP, ::_STEP].any():
        samples = np.where(valid[::_STEP, ::_STEP], samples, np.nan)
    return _sample_quantiles(samples, shares)


def noise_nodes(plane: Floats, valid: Bools | None) -> Floats:
    """The deviation of a smoothed plane's noise round each node. Slopes and sparse edges do not count."""
    padded = np.pad(plane, 2, "reflect" if min(plane.shape) > 2 else "edge")
    height, width = plane.shape

    def shifted(dy: int, dx: int) -> Floats:
        return padded[dy : dy + height : _STEP, dx : dx + width : _STEP]

    bend = np.abs(shifted(2, 2) - (shifted(0, 2) + shifted(4, 2) + shifted(2, 0) + shifted(2, 4)) / 4)
    if valid is not None and valid[::_STEP, ::_STEP].any():
        bend[~valid[::_STEP, ::_STEP]] = np.nan
    return np.float32(_NOISE) * _sample_quantiles(bend, [0.5])[0]


def spread(nodes: Floats, shape: tuple[int, ...]) -> Floats:
    """Interpolate nodes to every pixel."""
    share = np.arange(PITCH, dtype=np.float32) / PITCH
    rows = (nodes[:, :-1, None] + np.diff(nodes)[..., None] * share).reshape(len(nodes), -1)[:, : shape[1]]
    full = np.diff(rows, axis=0)[:, None] * share[:, None]
    full += rows[:-1, None]
    return full.reshape(-1, shape[1])[: shape[0]]


def blurred(planes: Floats) -> Floats:
    return (
        np.stack([smooth(plane, BLUR) for plane in planes])
        if len(planes) > 1
        else smooth(planes[0], BLUR)[None]
    )


def _sample_quantiles(samples: Floats, shares: Sequence[float]) -> Floats:
    stride, half = PITCH // _STEP, _SIDE // 2
    margins = [(half, half + stride - (side - 1) % stride) for side in samples.shape]
    windows = sliding_window_view(np.pad(samples, margins, "symmetric"), (_SIDE, _SIDE))[::stride, ::stride]
    ordered = np.sort(windows.reshape(*windows.shape[:2], -1))
    last = np.full(ordered.shape[:2], _SIDE**2 - 1)
    if np.isnan(ordered[..., -1]).any():
        last -= np.isnan(ordered).sum(axis=2)
    ranks = np.rint(last[..., None] * np.asarray(shares)).astype(np.int64)
    nodes = np.take_along_axis(ordered, ranks, axis=2).transpose(2, 0, 1)
    if (last < 0).any():
        nodes = np.where(last < 0, np.nanmedian(nodes, axis=(1, 2), keepdims=True), nodes)
    return np.ascontiguousarray(nodes)
