"""Names for the array types used in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Box = tuple[int, int, int, int]
"""``x0, y0, x1, y1`` in pixels, without ``x1`` and ``y1``."""
