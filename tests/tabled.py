"""Objects that are only their columns."""

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged


def tabled(**columns):
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    arrays = {name: each.astype(object) if each.dtype.kind == "U" else each for name, each in arrays.items()}
    none = np.zeros(len(next(iter(arrays.values()))) + 1, np.int64)
    return Objects(
        Ragged(np.empty((0, 3), np.int32), none), Outlines(Ragged(np.empty((0, 2)), none[:1]), none), arrays
    )
