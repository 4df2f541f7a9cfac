"""A vector for each patch of a view: DINOv2's, or without its weights one of edges and grey values."""

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.filters.edges import gradient
from shapesight.filters.smoothing import smooth
from shapesight.odd.photo import PATCH

_COLOUR = 2.0  # The network was trained to overlook colour, so it is added.
_DARK = 8.0  # Grey levels below which a ratio is noise.


def has_network() -> bool:
    from shapesight.pretrained.weights import DINOV2, available

    return available(DINOV2)


def patch_vectors(rgb: Array, network: bool) -> Floats:
    """(rows, columns, n) float32. The strength of the light changes them little."""
    colours = _patches(rgb.astype(np.float32)).mean(axis=(1, 3))
    grey = colours.mean(axis=2, keepdims=True)
    tints = _COLOUR * (colours - grey) / ((grey + grey.mean()) / 2 + _DARK)
    return np.concatenate([*(_embedded(rgb) if network else _filtered(rgb)), tints], axis=2, dtype=np.float32)


def patch_tones(rgb: Array) -> Floats:
    """Each patch's darkest, mean and lightest grey over the view's mean, as (rows, columns, 3)."""
    grey = smooth(rgb.mean(axis=2, dtype=np.float32), 1.5)
    patches = _patches(grey / (grey.mean() + _DARK))
    return np.stack([each(patches, axis=(1, 3)) for each in (np.min, np.mean, np.max)], axis=2)


def _embedded(rgb: Array) -> Floats:
    from shapesight.pretrained.dinov2 import embed_layers

    layers = embed_layers(rgb)
    return layers / np.linalg.norm(layers, axis=3, keepdims=True)


def _filtered(rgb: Array) -> list[Floats]:
    """Grey values, and the strength of edges in four directions at two scales."""
    grey = rgb.mean(axis=2, dtype=np.float32)
    grey /= grey.mean() + _DARK
    tones = patch_tones(rgb)
    parts = [0.5 * tones[..., 1:2], tones - tones[..., 1:2]]
    for blur in 1.5, 5.0:
        dx, dy = gradient(smooth(grey, blur))
        slopes = np.abs(np.stack([dx, dy, 0.7 * (dx + dy), 0.7 * (dx - dy)], axis=2))
        parts.append(np.sqrt(3 * blur * _patches(slopes).mean(axis=(1, 3))))
    return parts


def _patches(image: Array) -> Array:
    return image.reshape(image.shape[0] // PATCH, PATCH, image.shape[1] // PATCH, PATCH, *image.shape[2:])
