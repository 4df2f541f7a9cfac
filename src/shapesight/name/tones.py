"""Size, grey values and colour in five numbers, which settle what outlines alone leave open.

They mean something only where examples and objects share a scale and a light. So a mismatch soon stops
growing: under another scale or light every example is equally far.
"""

from collections.abc import Sequence

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.runs import rasterise
from shapesight.core.shape import Shape
from shapesight.core.types import Floats
from shapesight.geometry.intensity import measure_intensity
from shapesight.geometry.pose import standard_poses

TONE_CUES = "size", "tone"
STEPS = np.array([0.12, 0.35, 0.15, 0.04, 0.04])
"""A clear difference in log radius, log brightness, contrast, redness and blueness."""


def size_and_tone(outlines: Outlines, items: Objects | Sequence[Shape] = ()) -> Floats:
    """The five values of ``STEPS`` for each outline. All but the first need the picture of its item."""
    values = np.full((len(outlines), len(STEPS)), np.nan)
    values[:, 0] = np.log(abs(standard_poses(outlines, upright=True).axes))
    if isinstance(items, Objects):
        if items.picture is not None:
            values[:, 1:] = _tones(items.runs, items.picture)
    else:
        for row, shape in enumerate(items):
            if shape.picture is not None and len((runs := rasterise(shape.outlines)).values):
                values[row, 1:] = _tones(runs, shape.picture)
    return values


def tone_gaps(first: Floats, second: Floats) -> Floats:
    """The squared difference in each of ``TONE_CUES``, in ``STEPS``, between rows that broadcast."""
    squares = ((first - second) / STEPS) ** 2
    return np.stack([squares[..., 0], squares[..., 1:].sum(axis=-1)], axis=-1)


def tone_levels(first: Floats, second: Floats) -> Floats:
    """``tone_gaps`` from 0 to 1. What is not known counts as 1."""
    return np.nan_to_num(1 - 1 / (1 + tone_gaps(first, second)), nan=1.0)


def _tones(runs: Ragged, picture: Picture) -> Floats:
    values, kind = measure_intensity(runs, picture), picture.pixels.dtype
    full = np.iinfo(kind).max if kind.kind in "iu" else 1.0
    # The offset keeps the noise of a nearly black object from passing for colour.
    mean = abs(values["intensity_mean"]) + 0.05 * full
    red, blue = (
        values.get(key, values["intensity_mean"]) - values["intensity_mean"] for key in ("red", "blue")
    )
    return np.column_stack(
        [np.log(mean / full), values["intensity_std"] / mean, red / 3 / mean, blue / 3 / mean]
    )
