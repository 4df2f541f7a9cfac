"""How many matches to a layout mere clutter would give."""

import numpy as np

from shapesight.core.types import Bools, Floats, Ints
from shapesight.relations.example import Example
from shapesight.relations.parts import Parts

_EXACT = 0.05  # Parts that are nearer their places than this many tolerances are as good as exact.


def log_false_alarms(example: Example, parts: Parts, members: Ints, clutter: Bools) -> Floats:
    """For (n, places) matches, the log of the number of matches as good that strewn ``clutter`` would hold.

    That is the density of like parts for each place, times the volume of all the arrangements that are
    no larger and fit no worse, times the ways to choose which places are filled.
    """
    from scipy.special import gammaln

    found, places = members >= 0, parts.places[members]
    count, total = found.sum(axis=1), found.shape[1]
    factors, shifts = example.poses(places, found)
    posed = np.outer(factors, example.places) + shifts[:, None]
    misfit = (found * np.abs(places - posed) ** 2).sum(axis=1)
    misfit = np.maximum(misfit, count * np.abs(_EXACT * example.slack * factors) ** 2)
    spread = (found * np.abs(posed - (found * posed).sum(axis=1, keepdims=True) / count[:, None]) ** 2).sum(
        axis=1
    )
    area = np.maximum(np.ptp(parts.places.real) * np.ptp(parts.places.imag), 2 * spread)

    expected = np.outer(np.abs(factors), example.lengths)
    ratios = np.where(found, np.nan_to_num(np.abs(np.log(parts.lengths[members] / expected))), 0)
    leeway = np.exp(ratios.max(axis=1).clip(0.05))
    volume = np.log(area * count * spread * np.pi / (count - 1)) + (count - 2) * np.log(np.pi * misfit)
    volume += gammaln(total + 1) - gammaln(count + 1) - gammaln(total - count + 1) - gammaln(count - 1)
    for name in set(example.names):
        rows = parts.named(name)
        lengths, slots = np.sort(parts.lengths[rows[clutter[rows]]]), np.array(example.names) == name
        low, high = (np.searchsorted(lengths, expected[:, slots] * leeway[:, None] ** way) for way in (-1, 1))
        alike = np.where(
            np.isnan(expected[:, slots] * parts.lengths[members[:, slots]]), len(lengths), high - low
        )
        # The part itself may be clutter, if there is any to speak of.
        alike = alike + min(0.1 * (len(lengths) + 1), 1)
        volume += (found[:, slots] * np.log(alike / area[:, None])).sum(axis=1)
    return volume
