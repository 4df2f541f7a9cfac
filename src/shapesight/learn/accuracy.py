"""Detection probability, precision and F1, from counts."""

import math
from typing import NamedTuple, Self


class Accuracy(NamedTuple):
    """How found objects stand against true ones. A share with nothing to count is NaN."""

    detection: float
    precision: float
    f1: float

    @classmethod
    def of(cls, hits: float, found: float, true: float) -> Self:
        """From the number of finds that are right, of all finds, and of all true objects.

        >>> Accuracy.of(hits=3, found=6, true=4)
        Accuracy(detection=0.75, precision=0.5, f1=0.6)
        """
        shares = (hits, true), (hits, found), (2 * hits, found + true)
        return cls(*(part / whole if whole else math.nan for part, whole in shares))
