"""Checking a path against the grey values across it, which also give its middle and its width."""

import numpy as np

from shapesight.core.types import Bools, Floats, Ints
from shapesight.ribbons.curves import normals, running_mean, smooth_curve, strokes

# Lengths are in the pixels that the path was found in.
_SPACING = 0.5
_SIDE = 20  # Samples on either side of the path.
_SLACK = 3  # Samples by which the path may miss the ribbon's deepest point.
_WIDEST = 6.5
_NARROWEST = 1.3  # Anything thinner is traced more exactly in a larger picture, if there is one.
_ALONG = 4


def fit_strokes(path: Ints, plane: Floats, zoom: int) -> Floats:
    """The strokes that cover a dark ribbon out to half its depth, or none if the path is no ribbon.

    Parameters
    ----------
    path : (n, 2) array
        Pixel indices in a picture ``zoom`` times smaller than ``plane``.
    plane : (height, width) array

    Returns
    -------
    (n, 5) array
        See ``curves.strokes``; in the pixels of ``plane``.
    """
    points = smooth_curve(smooth_curve(path + 0.5, 1), 1)
    across = normals(points, _ALONG)
    offsets = _SPACING * np.arange(-_SIDE, _SIDE + 1)
    places = zoom * (points[:, None] + offsets[:, None] * across[:, None])
    samples = _sample(plane, places)
    profiles = running_mean(samples, _ALONG)
    middles, widths, sound = _half_depth(profiles)
    suited = sound & (widths <= _WIDEST) & (widths >= (_NARROWEST if zoom > 1 else 0))
    if suited.mean() < 0.4:
        return np.empty((0, 5))
    # In a gap the path has only followed noise, and at a junction the profile says nothing.
    depths = np.median(profiles, axis=1) - samples[:, _SIDE - 1 : _SIDE + 2].mean(axis=1)
    seen = running_mean(depths, 1) >= running_mean(depths, 4 * _ALONG) / 3
    measured = seen & sound & (widths <= _WIDEST)
    if not measured.any():
        return np.empty((0, 5))
    middles, widths = (_fill(running_mean(values[measured], 2), measured) for values in (middles, widths))
    points += (sound * middles)[:, None] * across
    seen[[0, -1]] = True
    points = smooth_curve(np.column_stack([_fill(values[seen], seen) for values in points.T]), 1)
    inland = np.minimum(points, np.divide(plane.shape[::-1], zoom) - points).min(axis=1) > _ALONG
    first = _overshoot(depths, widths[0]) * inland[0]
    last = len(path) - _overshoot(depths[::-1], widths[-1]) * inland[-1]
    return zoom * strokes(points[first:last], widths[first:last])


def _fill(values: Floats, known: Bools) -> Floats:
    """Put the values in the ``known`` places, and straight lines between them."""
    return np.interp(np.arange(len(known)), np.flatnonzero(known), values)


def _overshoot(depths: Floats, width: float) -> int:
    """The points by which a path, with the round cap of its stroke, starts before its ribbon does."""
    start = depths[: 2 * _ALONG]
    return int((start >= start.max() / 2).argmax() + max(width / 2 - 0.3, 0))


def _sample(plane: Floats, places: Floats) -> Floats:
    """Interpolate at ``x, y`` places, holding the border's values beyond it."""
    height, width = plane.shape
    x, y = (places[..., 0] - 0.5).clip(0, width - 1.001), (places[..., 1] - 0.5).clip(0, height - 1.001)
    left, top = x.astype(np.int64), y.astype(np.int64)
    x, y, at, flat = x - left, y - top, top * width + left, plane.ravel()
    upper = flat[at] + x * (flat[at + 1] - flat[at])
    return upper + y * (flat[at + width] + x * (flat[at + width + 1] - flat[at + width]) - upper)


def _half_depth(profiles: Floats) -> tuple[Floats, Floats, Bools]:
    """The middle and the width of each profile's trough, and whether it has one."""
    rows = np.arange(len(profiles))[:, None]
    deepest = profiles[:, _SIDE - _SLACK : _SIDE + _SLACK + 1].argmin(axis=1) + _SIDE - _SLACK
    outward = np.arange(_SIDE - _SLACK + 1)
    edges, depths = [], []
    for way in (-1, 1):
        side = profiles[rows, deepest[:, None] + way * outward]
        side = side - side[:, :1]
        depth = np.median(side[:, 5:], axis=1)
        beyond = np.maximum((side > depth[:, None] / 2).argmax(axis=1), 1)[:, None]
        low, high = side[rows, beyond - 1][:, 0], side[rows, beyond][:, 0]
        reach = beyond[:, 0] - 1 + ((depth / 2 - low) / np.maximum(high - low, 1e-30)).clip(0, 1)
        edges.append(_SPACING * (deepest - _SIDE + way * reach))
        depths.append(depth)
    # The background between two ribbons rises on both sides too, but only as far as those ribbons.
    sound = np.minimum(*depths) > 0.2 * np.ptp(profiles, axis=1)
    return (edges[0] + edges[1]) / 2, edges[1] - edges[0], sound
