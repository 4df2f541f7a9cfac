"""The features of a set of shapes that Maruyama's model weighs."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats
from shapesight.geometry.moments import region_moments
from shapesight.geometry.pose import as_complex, outer_rings
from shapesight.geometry.sequence import RAYS, kernel_point, maxima, pattern_sequences, sequence_features
from shapesight.odd.attention import range_of_others
from shapesight.odd.description import pixel_of

Encoding = Literal["centroid", "kernel"]

_FINE = 15  # Orientations tried between two rays.
_ASYMMETRY = 0.14  # The paper's bound on mirrored radii.
_DENT = 0.01
_LEAST_TURN = np.radians(30)  # A gentler corner is part of a curve, or of a traced side.


def shape_features(
    shapes: Sequence[Shape], *, encoding: Encoding = "centroid", outer: bool = False
) -> dict[str, Floats]:
    """F1 to F21 of each shape's outer ring. F22 depends on the rule, so ``attention.choose`` adds it.

    Parameters
    ----------
    encoding
        Where the rays start: at the ``centroid``, or at a point of the ``kernel``, which sees all the ring.
    outer
        End each ray at its outermost crossing, not its innermost.
    """
    if encoding not in ("centroid", "kernel"):
        raise UsageError(f"encoding must be 'centroid' or 'kernel', got {encoding!r}")
    rings = outer_rings(Outlines.from_rings([shape.rings for shape in shapes]))
    corners = [_corners(rings[row], pixel_of(shape)) for row, shape in enumerate(shapes)]
    figures = [rings[row] if polygon is None else polygon for row, polygon in enumerate(corners)]
    centred = [
        ring - _encoding_point(ring, encoding, each) for ring, each in zip(figures, shapes, strict=True)
    ]
    fine = pattern_sequences(Ragged.from_rows(centred), rays=RAYS * _FINE, outer=outer)
    radii, symmetric = map(np.array, zip(*map(_oriented, fine), strict=True))
    s = radii / radii.max(axis=1, keepdims=True)
    convexv, concavev, d_edges = np.array([_vertices(*each) for each in zip(corners, s, strict=True)]).T
    curved = np.array([polygon is None for polygon in corners])
    convex = np.where(curved, [_nearly_convex(row) for row in s], concavev == 0)
    neither = ~convex & ~symmetric
    features = {
        **sequence_features(radii.clip(1e-9 * radii.max(axis=1, keepdims=True))),
        "vertex": convexv + concavev,
        "convexv": convexv,
        "concavev": concavev,
        "d_edges": d_edges,
        "convex": convex,
        "symmetric": symmetric,
        "ids": range_of_others(s.T).mean(axis=0),
        "extone": neither & (neither.sum() == 1),
    }
    # Each feature is divided by its own range, which would blow rounding errors up into differences.
    return {name: _settled(values.astype(float)) for name, values in features.items()}


def _settled(values: Floats) -> Floats:
    return (
        values if np.ptp(values) > 1e-3 * np.abs(values).max() + 1e-9 else np.full_like(values, values.mean())
    )


def _corners(ring: Floats, pixel: float) -> Floats | None:
    """The vertices of a polygon, or None for a curve."""
    import shapely

    def simplified(tolerance: float) -> Floats:
        return shapely.get_coordinates(shapely.simplify(shapely.polygons(ring), tolerance))[:-1]

    size = np.ptp(ring, axis=0).max()
    if not pixel:
        polygon = simplified(1e-9 * size)
        return polygon if len(polygon) <= RAYS / 2 or np.abs(_turns(polygon)).min() > _LEAST_TURN else None
    tolerance = max(2 * pixel, 0.01 * size)
    polygon = simplified(tolerance)
    while len(polygon) > 3 and (turns := np.abs(_turns(polygon))).min() < _LEAST_TURN:
        polygon = np.delete(polygon, turns.argmin(), axis=0)
    # A curve bulges beyond its chords all the way round.
    gaps = shapely.distance(shapely.points(ring), shapely.linearrings(polygon))
    return polygon if gaps.mean() < tolerance / 3 else None


def _turns(polygon: Floats) -> Floats:
    edges = np.diff(as_complex(polygon), append=complex(*polygon[0]))
    return np.angle(edges / np.roll(edges, 1))


def _encoding_point(ring: Floats, encoding: Encoding, shape: Shape) -> Floats:
    if encoding == "centroid":
        return region_moments(Outlines.from_rings([[ring]]))[1:3, 0]
    if (point := kernel_point(ring)) is None:
        raise InputError(f"{shape.source or 'a shape'}: no point sees all of its outline; use the centroid")
    return point


def _oriented(fine: Floats) -> tuple[Floats, bool]:
    """The sequence from its best mirror axis, or if it has none from its longest radius."""
    starts, steps = np.arange(len(fine))[:, None], _FINE * np.arange(RAYS)
    forward, backward = fine[(starts + steps) % len(fine)], fine[starts - steps]
    misfit = (np.abs(forward - backward) / np.maximum(forward, backward).clip(1e-300)).max(axis=1)
    symmetric = bool(misfit.min() < _ASYMMETRY)
    return forward[np.argmax(fine * (misfit <= misfit.min() + 0.02) if symmetric else fine)], symmetric


def _vertices(polygon: Floats | None, s: Floats) -> tuple[int, int, float]:
    """F9 to F11. The vertices of a curve are the extremes of its sequence."""
    if polygon is None:
        peaks, dips = maxima(s[None])[0], maxima(-s[None])[0]
        convex, concave = peaks.sum(), dips.sum()
        points = _ray_ends(s)[peaks | dips]
    else:
        convex, concave = (_turns(polygon) > 0).sum(), (_turns(polygon) < 0).sum()
        points = as_complex(polygon)
    edges = np.abs(points - np.roll(points, 1))
    return convex, concave, np.abs(edges - edges.mean()).sum() / edges.sum() if len(edges) > 1 else 0.0


def _nearly_convex(s: Floats) -> bool:
    """F18 of a curve: whether the dip between each two neighbouring maxima stays outside their chord."""
    ends, peaks = np.tile(_ray_ends(s), 2), np.flatnonzero(maxima(s[None])[0])
    for start, stop in zip(peaks, [*peaks[1:], *peaks[:1] + RAYS], strict=True):
        dip, chord = start + np.abs(ends[start:stop]).argmin(), ends[stop] - ends[start]
        if ((ends[dip] - ends[start]) * chord.conj()).imag > _DENT * abs(chord):
            return False
    return True


def _ray_ends(s: Floats) -> Array:
    return s * np.exp(2j * np.pi * np.arange(RAYS) / RAYS)
