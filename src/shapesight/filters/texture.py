"""Maps that describe terrain. None changes when the picture is turned or inverted."""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.filters.edges import gradient
from shapesight.filters.smoothing import smooth


class Texture(NamedTuple):
    """The texture round each pixel.

    Attributes
    ----------
    deviation
        The root mean square of each grey value less its local mean.
    roughness
        The root mean square gradient. Over ``deviation``, it tells fine grain from coarse.
    coherence
        From 0 where slopes face every way to 1 where all lie along one axis, as in furrows.
    evenness
        The mean gradient over ``roughness``: near 1 for an even grain, low for a few sharp edges.
    """

    deviation: Floats
    roughness: Floats
    coherence: Floats
    evenness: Floats


def texture_maps(image: Array, sigma: float) -> Texture:
    """Describe the texture of a 2-D array within a Gaussian window of ``sigma`` pixels."""
    detail = np.asarray(image, np.float32) - smooth(image, sigma)
    dx, dy = gradient(image)
    squares = dx * dx + dy * dy
    energy = np.maximum(smooth(squares, sigma), np.float32(1e-20))
    roughness = np.sqrt(energy)
    # The gradient with its angle doubled, so that opposite slopes add up.
    along, aslant = smooth(dx * dx - dy * dy, sigma) / energy, smooth(2 * dx * dy, sigma) / energy
    return Texture(
        deviation=np.sqrt(np.maximum(smooth(detail * detail, sigma), 0)),
        roughness=roughness,
        coherence=np.sqrt(along.clip(-1, 1) ** 2 + aslant.clip(-1, 1) ** 2).clip(0, 1),
        evenness=(smooth(np.sqrt(squares), sigma) / roughness).clip(0, 1),
    )
