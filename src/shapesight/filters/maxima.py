"""The greatest value round each pixel."""

import numpy as np

from shapesight.core.types import Array


def dilate(image: Array, reach: int) -> Array:
    """The greatest value within ``reach`` rows and columns. On a mask, this grows it by a square.

    >>> dilate(np.array([[0, 0, 0, 5, 0, 1]]), 2).tolist()
    [[0, 5, 5, 5, 5, 5]]
    """
    result, other, done = image.copy(), np.empty_like(image), 0
    while done < reach:
        step = min(done + 1, reach - done)
        for source, target in (result, other), (other.T, result.T):
            target[:step] = source[:step]
            np.maximum(source[step:], source[:-step], out=target[step:])
            np.maximum(target[:-step], source[step:], out=target[:-step])
        done += step
    return result
