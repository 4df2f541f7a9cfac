"""What a photo shows of an object: measured traits, and its look as DINOv2 embeds it."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats
from shapesight.geometry.columns import measure_outlines
from shapesight.name.crops import SIDE

TRAITS = {
    "size": (0.1, 0.1),
    "proportions": (0.1, 0.25),
    "colour": (0.2, 0.1, 0.04),
    "colour against the background": (0.2, 0.08, 0.03),
    "mottling": (0.2, 0.2, 0.2),
    "middle against rim": (0.06, 0.03, 0.01),
    "grain": (0.2, 0.2, 0.2),
}
"""Groups of logarithms, with how much each usually varies among things of one kind."""

SPREADS = np.concatenate(list(TRAITS.values()))
GROUPS = np.repeat(np.eye(len(TRAITS)), [len(group) for group in TRAITS.values()], axis=0)
"""(traits, groups): sums each group's traits."""

SIZE, GEOMETRY, COLOUR, RELATIVE_COLOUR = slice(0, 2), slice(0, 4), slice(4, 7), slice(7, 10)
ELONGATION = 2
EMBEDDING_LENGTH = 768

_BLACK = 12  # Keeps the noise of a nearly black object from passing for colour.
_OPPONENTS = np.array([[1 / 3, 1, -0.5], [1 / 3, 0, 1], [1 / 3, -1, -0.5]])  # Light, warm and green.
_NOISE = 0.03, 0.01, 0.01
_FLIPS = (1, 1), (-1, 1), (1, -1), (-1, -1)


def geometric_traits(outlines: Outlines) -> Floats:
    """The ``GEOMETRY`` of each outline. Length and hull hardly change with a ragged segmentation."""
    size = measure_outlines(outlines)
    elongation = size["axis_major"] / np.maximum(size["axis_minor"], 1e-9)
    return np.log(np.c_[size["length"], size["area_convex"] ** 0.5, elongation, 1.03 - size["solidity"]])


def colour_traits(crop: Array) -> Floats:
    """The traits that follow the ``GEOMETRY``. Only the first three change with the light's colour."""
    from scipy.ndimage import distance_transform_edt, gaussian_filter

    colours, mask = np.log(crop[::2, ::2, :3] + float(_BLACK)) @ _OPPONENTS, crop[::2, ::2, 3] > 0
    mask[SIDE // 4, SIDE // 4] |= not mask.any()
    depth = distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    middle, background = depth >= depth.max() / 2, distance_transform_edt(~mask) > 2
    mean, rim = colours[mask].mean(axis=0), mask & ~middle
    bands = np.diff([gaussian_filter(colours[..., 0], sigma) for sigma in (0, 0.8, 2, 5)], axis=0)
    return np.r_[
        mean,
        mean - np.median(colours[background], axis=0) if background.sum() > 20 else np.full(3, np.nan),
        np.log(colours[mask].std(axis=0) + _NOISE),
        colours[middle].mean(axis=0) - colours[rim if rim.any() else mask].mean(axis=0),
        np.log(abs(bands[:, depth >= depth.max() / 4]).mean(axis=1) + 0.003),
    ]


def embed_crop(crop: Array, views: int) -> Floats:
    """A unit vector: the patches under the mask, from two middle layers, averaged over 1 to 4 ``views``.

    The pose leaves open which end comes first and which side is up; four views cover both. The middle
    layers tell close kinds apart better than the last one or the class token.
    """
    from shapesight.pretrained.dinov2 import PATCH, embed_layers

    total = np.zeros(EMBEDDING_LENGTH)
    for down, across in _FLIPS[:views]:
        view = crop[::down, ::across]
        shares = view[..., 3].reshape(SIDE // PATCH, PATCH, -1, PATCH).mean(axis=(1, 3))
        pooled = np.einsum("lrcd,rc->ld", embed_layers(np.ascontiguousarray(view[..., :3]))[-2:], shares)
        total += (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).ravel()
    return (total / np.linalg.norm(total)).astype(np.float16)
