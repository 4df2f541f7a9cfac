"""What the two ways of ranking names have in common."""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Floats, Ints


class Ranking(NamedTuple):
    """The likeliest names of n objects, best first. Each array is (n, ranks).

    Attributes
    ----------
    examples
        The nearest example of each name; -1 once there are no more names.
    costs
        Negative log-likelihoods, but for a constant in each row; infinite once there are no more.
    distances
        Between the outlines of the object and that example.
    novelty
        At most 1 if the object looks like that name's examples. NaN where no photo tells.
    """

    examples: Ints
    costs: Floats
    distances: Floats
    novelty: Floats

    @classmethod
    def empty(cls, count: int, ranks: int) -> "Ranking":
        return cls(*(np.full((count, ranks), value) for value in (-1, np.inf, np.nan, np.nan)))
