"""The background and its noise, as quantiles in wide windows on a mesh."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapesight.core.types import Bools, Floats
from shapesight.filters.smoothing import smooth

PITCH = 32
"""Pixels between the mesh's nodes. Node 0 lies on pixel 0."""

BLUR = 0.8
"""The smoothing of every plane before it is looked at."""

STEP = 4
"""Pixels between the samples of a window."""

_SIDE = 21  # Samples.
_NOISE = 1.7  # For white noise, the deviation after BLUR over the median second difference.
_EIGHTH = 0.32  # Deviations from the middle that hold a quarter of normal noise.
_TWIST = 0.46  # And over the 30th centile of the mixed differences before BLUR.


def quantile_nodes(plane: Floats, valid: Bools | None, shares: Sequence[float]) -> Floats:
    """The (shares, rows, columns) quantiles of the valid pixels round each node."""
    samples = plane[::STEP, ::STEP]
    if valid is not None and valid[::STEP, ::STEP].any():
        samples = np.where(valid[::STEP, ::STEP], samples, np.nan)
    return sample_quantiles(samples, shares)


def noise_nodes(plane: Floats, valid: Bools | None) -> Floats:
    """The deviation of a smoothed plane's noise round each node. Slopes and sparse edges do not count."""
    return sample_quantiles(_bends(plane, valid, STEP), [0.5])[0]


def noise_level(plane: Floats, valid: Bools | None) -> float:
    """The same for the whole plane."""
    bends = _bends(plane, valid, 1 + int(np.sqrt(plane.size / 8000))).ravel()
    bends = bends[~np.isnan(bends)]
    return float(np.partition(bends, len(bends) // 2)[len(bends) // 2])


def finest_noise_level(raw: Floats, valid: Bools | None) -> float:
    """The same from the quietest 2 x 2 blocks before smoothing, which even a dense crowd leaves alone.

    It is too low for noise that an enlargement or JPEG has smeared.
    """
    step = 1 + int(np.sqrt(raw.size / 8000))
    across = raw[:, 1::step] - raw[:, :-1:step]
    twists = np.abs(across[1::step] - across[:-1:step])
    if valid is not None:
        twists = twists[valid[1::step, 1::step]]
    return _TWIST * float(np.quantile(twists, 0.3)) if twists.size else 0.0


def scatter(subtracted: Floats, valid: Bools | None) -> Floats:
    """The deviation of each background-subtracted plane, going by the quarter of its pixels nearest 0."""
    samples = np.abs(subtracted[:, ::9, ::9]).reshape(len(subtracted), -1)
    if valid is not None and valid[::9, ::9].any():
        samples = samples[:, valid[::9, ::9].ravel()]
    return np.partition(samples, samples.shape[1] // 4)[:, samples.shape[1] // 4] / np.float32(_EIGHTH)


def _bends(plane: Floats, valid: Bools | None, step: int) -> Floats:
    rows, columns = (np.pad(np.arange(side), 2, "reflect" if side > 2 else "edge") for side in plane.shape)
    lines, across = plane[::step], plane[:, ::step]
    around = across[rows[:-4:step]] + across[rows[4::step]]
    around += lines[:, columns[:-4:step]] + lines[:, columns[4::step]]
    bends = np.float32(_NOISE) * np.abs(plane[::step, ::step] - around / 4)
    if valid is not None and valid[::step, ::step].any():
        bends[~valid[::step, ::step]] = np.nan
    return bends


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


def sample_quantiles(samples: Floats, shares: Sequence[float]) -> Floats:
    """``quantile_nodes`` from a plane's samples, of which the invalid are NaN."""
    stride, half = PITCH // STEP, _SIDE // 2
    margins = [(half, half + stride - (side - 1) % stride) for side in samples.shape]
    windows = sliding_window_view(np.pad(samples, margins, "symmetric"), (_SIDE, _SIDE))[::stride, ::stride]
    ordered = np.sort(windows.reshape(*windows.shape[:2], -1))
    last = np.full(ordered.shape[:2], _SIDE**2 - 1)
    if np.isnan(ordered[..., -1]).any():
        last -= np.isnan(ordered).sum(axis=2)
    ranks = np.rint(last[..., None] * np.asarray(shares)).astype(np.int64)
    nodes = np.take_along_axis(ordered, ranks, axis=2).transpose(2, 0, 1)
    if (last < 0).any() and (last >= 0).any():
        nodes = np.where(last < 0, np.nanmedian(nodes, axis=(1, 2), keepdims=True), nodes)
    return np.ascontiguousarray(nodes)
