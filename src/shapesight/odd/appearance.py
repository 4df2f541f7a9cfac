"""How far each object's tone, colour, spots and embedding depart from those of its fellows.

Light and background differ between pictures, so objects are compared with those of their own picture.
Those of pictures that hold only one or two are compared with each other.
"""

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.odd.kinds import FEWEST, sample_of, split_rows
from shapesight.odd.limits import gap_limit, trait_limits
from shapesight.odd.surface import contrast_scale

APPEARANCE = "brightness", "colour", "dark spot", "light spot", "look"

_FLOORS = 0.2, 0.1, 0.15, 0.15, 0.1  # Below these, nothing is odd.
_FEWEST = 5
_SAMPLE, _PAIRED = 256, 64


def measure_appearance(surfaces: Array, embeddings: Array | None, pictures: Ints) -> Floats:
    """Each cue of ``APPEARANCE`` for the objects of one kind, as (n, cues). NaN is unknown."""
    values = np.full((len(surfaces), len(APPEARANCE)), np.nan, np.float32)
    known = np.flatnonzero(np.isfinite(surfaces["grey"]))
    if len(known) < _FEWEST:
        return values
    _, numbers, counts = np.unique(pictures[known], return_inverse=True, return_counts=True)
    for rows in split_rows(known, np.where(counts[numbers] >= FEWEST, numbers, -1)):
        if len(rows) >= FEWEST:
            tints = surfaces["tint"][rows].astype(np.float32)
            values[rows, 0] = _brightness(surfaces["grey"][rows], surfaces["around"][rows])
            values[rows, 1] = np.linalg.norm(tints - np.median(tints, axis=0), axis=1)
            values[rows, 2:4] = surfaces["spots"][rows]
        if embeddings is not None and len(rows := rows[embeddings[rows].any(axis=1)]) >= _FEWEST:
            values[rows, 4] = _strangeness(embeddings[rows])
    return values


def rate_appearance(values: Floats) -> Floats:
    """Each cue over its limit."""
    ratings = np.zeros(values.shape, np.float32)
    for cue, floor in enumerate(_FLOORS):
        known = values[np.isfinite(values[:, cue]), cue]
        if len(known) >= _FEWEST:
            limit = gap_limit(known) if cue else max(each[0] for each in trait_limits(known[:, None])[1:])
            # What a quarter of the objects have is a variety, and no fault.
            limit = max(
                limit, floor, 1.5 * np.quantile(np.abs(known), 0.76, method="higher") * (len(known) >= 8)
            )
            ratings[:, cue] = np.abs(values[:, cue]) / limit
    # Within their limits the outline ranks objects better.
    return np.nan_to_num(ratings * ratings.clip(max=1))


def _brightness(grey: Floats, around: Floats) -> Floats:
    """The departure from the usual grey that the light on the background does not explain.

    A shadow dims both in proportion. A negative, or a picture with an offset, has a slope of its own,
    which is the median of the slopes between pairs of objects.
    """
    usual, usual_around = np.median(grey, keepdims=True), np.median(around, keepdims=True)
    some = sample_of(np.arange(len(grey)), _PAIRED)
    rises, steps = (np.subtract.outer(each[some], each[some]) for each in (grey, around))
    fitted = np.median(rises[steps > 0] / steps[steps > 0]) if (steps > 0).any() else 0
    slopes = 0, fitted, usual / usual_around if usual_around > 0 else 0
    departures = np.array([grey - usual - slope * (around - usual_around) for slope in slopes])
    least = np.take_along_axis(departures, np.abs(departures).argmin(axis=0)[None], axis=0)[0]
    return least / contrast_scale(usual, usual_around)


def _strangeness(embeddings: Array) -> Floats:
    """The cosine distance to the nearest tenth of the others."""
    vectors = embeddings.astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    sample = vectors[sample_of(np.arange(len(vectors)), _SAMPLE)]
    rank = max(2, len(sample) // 10)
    return np.partition(1 - vectors @ sample.T, rank, axis=1)[:, rank]
