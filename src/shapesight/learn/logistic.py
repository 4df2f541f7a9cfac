"""Between probabilities and logits."""

import numpy as np

from shapesight.core.types import Floats


def sigmoid(logits: Floats) -> Floats:
    """The probabilities of logits, in their own type. SciPy's ``expit`` would slow every start."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))
