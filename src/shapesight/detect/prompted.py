"""The object that a photo is of, on any background, from SAM prompted with the frame and with its middle."""

from functools import partial
from typing import NamedTuple

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.runs import areas, connect, paint, row_runs
from shapesight.core.types import Array, Bools, Floats
from shapesight.detect.masks.given import outline_runs
from shapesight.pretrained.rgb import as_rgb, resized
from shapesight.pretrained.sam import CELL, Decoded, decode
from shapesight.pretrained.sam_encoder import TOKEN, ImageFeatures, encode

_SIDE, _MARGIN = 192, 32  # A photo is encoded at this longer side, on a mat: SAM loses what touches its edge.
_STEP = 2 * TOKEN
_INSETS = 0.02, 0.15  # Of the prompts' boxes: a tight crop, and one with a margin.
_SMALLEST = 0.02  # Of the frame. Anything less is a mark on the object.
_AMPLE = 0.12  # A smaller mask may be one pebble of a texture, so it scores less.
_PINHOLE = 0.04  # Of the object. Smaller holes are the network's noise.
_ROOM = 0.25  # Round a small object, when it is encoded again by itself.


class Segmented(NamedTuple):
    """One object's outline in the picture's pixels, and from 0 to 1 how evidently it is the object."""

    outlines: Outlines
    score: float


def central_object(picture: Picture) -> Segmented | None:
    """The best of the masks, or None if there is none. Raises WeightsMissing."""
    rgb = as_rgb(*picture.window(picture.box))
    found = _best_mask(rgb, np.zeros(2, int))
    if found is None:
        return None
    points = found.outlines.rings.values
    extent = np.ptp(points, axis=0).max()
    if _SIDE / 2 < extent < max(rgb.shape[:2]) / 2:
        low, high = points.min(axis=0) - _ROOM * extent, points.max(axis=0) + _ROOM * extent
        x0, y0, x1, y1 = picture.clip((*low, *high))
        closer = _best_mask(rgb[y0:y1, x0:x1], np.array([x0, y0]))
        if closer is not None and closer.score > 0.9 * found.score:
            return closer
    return found


def _best_mask(rgb: Array, corner: Array) -> Segmented | None:
    size = np.array(rgb.shape[1::-1])
    encoded = np.maximum(np.rint(size * _SIDE / size.max() / _STEP), 2) * _STEP
    mat = np.pad(resized(rgb, *encoded), [(_MARGIN,) * 2] * 2 + [(0, 0)], constant_values=120)
    prompt = partial(_prompt, encode(mat))
    boxed = prompt(np.array([[*(inset * encoded), *((1 - inset) * encoded)] for inset in _INSETS]))
    clicked = prompt(encoded[None] / 2)
    logits = np.concatenate([boxed.logits[:, 0], clicked.logits[0, 1:]])
    first, score = _chosen(logits, np.r_[boxed.quality[:, 0], clicked.quality[0, 1:]])
    if score <= 0:
        return None
    # The mask's own box is a far better prompt than the frame. Almost anything scores well with it, though.
    y, x = np.nonzero(_solid(first > 0))
    again = prompt(CELL * np.array([[x.min(), y.min(), x.max() + 1, y.max() + 1]]))
    second, rescored = _chosen(again.logits[0], again.quality[0])
    mask = resized(np.ascontiguousarray(second if rescored > score else first), *encoded) > 0
    if not mask.any():
        return None
    outlines = outline_runs(connect(row_runs(_solid(mask))[0])).outlines
    points = outlines.rings.values * (size / encoded) + corner
    return Segmented(outlines.with_points(points), score * min(1, mask.mean() / _AMPLE) ** 0.5)


def _prompt(features: ImageFeatures, prompts: Floats) -> Decoded:
    """Prompts and masks both leave out the mat."""
    decoded = decode(features, prompts + _MARGIN, (_SIDE + 2 * _MARGIN) // TOKEN)
    inner = slice(_MARGIN // CELL, -_MARGIN // CELL)
    return decoded._replace(logits=decoded.logits[..., inner, inner])


def _chosen(logits: Floats, quality: Floats) -> tuple[Floats, float]:
    scores = quality * _plausibility(logits)
    best = np.argmax(scores * (logits > 0).mean(axis=(1, 2)) ** 0.5)  # The whole before its parts.
    return logits[best], float(scores[best])


def _plausibility(logits: Floats) -> Floats:
    """High for a mask that has a sharp edge, lies about the middle, and leaves most of the border free."""
    masks = logits > 0
    stability = (logits > 0.7).sum(axis=(1, 2)) / np.maximum((logits > -0.7).sum(axis=(1, 2)), 1)
    border = np.concatenate([masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1]], axis=1).mean(axis=1)
    rows, columns = (slice(side // 3, side - side // 3) for side in masks.shape[1:])
    central = masks[:, rows, columns].any(axis=(1, 2)) & (masks.mean(axis=(1, 2)) > _SMALLEST)
    return stability * np.minimum(1.1 - border, 1) ** 2 * central


def _solid(mask: Bools) -> Bools:
    """The largest connected component, without its pinholes."""
    frame = 0, 0, mask.shape[1] + 2, mask.shape[0] + 2
    pieces = connect(row_runs(np.pad(mask, 1))[0])
    main = paint(pieces.take(np.array([areas(pieces).argmax()])), frame) > 0
    gaps = connect(row_runs(~main)[0])
    kept = (areas(gaps) > _PINHOLE * main.sum()) | (np.arange(len(gaps)) == 0)  # The first is the outside.
    return paint(gaps.take(np.flatnonzero(kept)), frame)[1:-1, 1:-1] == 0
