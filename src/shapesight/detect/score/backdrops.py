"""Candidates that look like objects but are what the objects lie on: a dish, a well, squared paper.

The trees judge a candidate by what is near it, so a dish scores as one fine object.
"""

import numpy as np

from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.overlaps import find_overlaps, suppress_overlaps
from shapesight.detect.score.context import CARRIED

_LARGE, _VAST = 0.04, 0.25  # Shares of the picture: the least for a container, and for a doubted one.
_CONTENTS = 5  # The fewest things in a container.
_SMALL = 1 / 20  # Of its container's box, for a thing in it.
_BAYS, _RIM = 0.03, 0.05  # Of a container: the most that its hull adds to its area, and the rim's width.
_SQUARES, _SQUARE = 12, 0.83  # The fewest, and the share of its rectangle that each fills; a disc has 0.79.
_PAPER = 0.1  # Of the picture's strongest contrast: how far a square may be from the background's colour.
_LINE = 4.0  # The greatest thickness of a ruled line, in pixels.
_WEAVE = 200  # The fewest repeats of a fine pattern.


def backdrops(marked: Candidates, pixels: int) -> Bools:
    """Which of the scorer's ``marked`` candidates belong to a container, a ruling or a fine pattern.

    ``pixels`` is the picture's size.
    """
    return _containers(marked, pixels) | _ruling(marked) | _fine_pattern(marked)


def holding(vessels: Ints, things: Ints, pixels: int, *, fewest: int = _CONTENTS) -> Bools:
    """Which of some convex ``vessels`` are containers of the ``things``. Both are (n, 4) boxes.

    Where many things lie outside, a vessel is just a large object with spots, or with others in its hole.
    """
    found, held = np.zeros(len(vessels), bool), np.zeros(len(things), bool)
    for row in np.flatnonzero(_box_areas(vessels) > _LARGE * pixels):
        inside = np.abs(_from_centre((things[:, :2] + things[:, 2:]) / 2, vessels[row])) < 1
        inside &= _box_areas(things) < _SMALL * _box_areas(vessels[row])
        found[row] = inside.sum() >= fewest
        held |= inside & found[row]
    return found & (held.sum() >= 2 * (~held).sum())


def _box_areas(boxes: Ints) -> Ints:
    return (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1, dtype=np.int64)


def _from_centre(points: Floats, box: Ints) -> Array:
    """(n, 2) points as complex numbers, scaled so that the ellipse that fills a box is the unit circle."""
    return (2 * points - box[:2] - box[2:]) / (box[2:] - box[:2]) @ np.array([1, 1j])


def _feature(candidates: Candidates, name: str) -> Floats:
    return candidates["carried"][:, CARRIED.index(name)]


def _containers(marked: Candidates, pixels: int) -> Bools:
    """A container is large and convex, and holds several likely objects that are not holes in it."""
    bounds, found = marked.boxes(), np.zeros(len(marked), bool)
    sizes, solid = _box_areas(bounds), 1 - _feature(marked, "hole_share")  # Only its rim may show.
    convex = (1 / _feature(marked, "solidity") - 1) * solid < _BAYS
    plausible = marked["chosen"] | (marked["probability"] > 0.3)
    rows = np.flatnonzero(convex & (sizes > np.where(plausible, _LARGE, _VAST) * pixels))
    if not len(rows):
        return found
    largest = rows[sizes[rows].argmax()]
    hole = np.linalg.norm(marked["inside"] - marked["outside"][largest], axis=1)
    likely = (marked["probability"] > 0.5) & (hole > 0.3 * _feature(marked, "contrast"))
    things = marked.take(likely & (sizes < _SMALL * sizes[largest]))
    distinct = suppress_overlaps(things["probability"], find_overlaps(things), np.ones(len(things), bool))

    (y, x0, x1), scales = marked.runs.values.T, 2.0 ** marked["level"][marked.runs.owners, None]
    middles = np.column_stack([(x0 + x1) / 2, y + 0.5]) * scales
    for row in rows[holding(bounds[rows], things.boxes()[distinct], pixels)]:
        common = np.hstack([bounds[:, :2].clip(bounds[row, :2]), bounds[:, 2:].clip(max=bounds[row, 2:])])
        found |= (common[:, 2:] > common[:, :2]).all(axis=1) & (_box_areas(common) > sizes[row] / 4)
        if (
            abs(_feature(marked, "elongation")[row] - 1) < 0.1
            and marked["rectangle"][row] < _SQUARE * solid[row]
        ):
            on_rim = np.abs(np.abs(_from_centre(middles, bounds[row])) - 1) < _RIM
            found |= np.bincount(marked.runs.owners, on_rim) > 0.8 * marked.runs.sizes
    return found


def _ruling(marked: Candidates) -> Bools:
    """Ruled squares have the background's own colour, and only thin lines between them."""
    blank = marked["prominence"] < _PAPER
    squares = marked.take(blank & marked["chosen"])
    if len(squares) < max(_SQUARES, marked["chosen"].sum() / 2) or np.median(squares["rectangle"]) < _SQUARE:
        return np.zeros(len(marked), bool)
    # A little way outside a square lies the next one, so it has an edge but hardly any contrast.
    thin_lines = np.median(_feature(squares, "contrast")) < np.median(squares["edge"])
    thickness = marked["thickness"]
    lines = (thickness < _LINE) & (marked.areas() > 2 * np.pi * thickness**2)
    return (blank | lines) & thin_lines


def _fine_pattern(marked: Candidates) -> Bools:
    """Fine graph paper or a weave: faint spots at one spacing, behind much larger and stronger objects."""
    chosen, nothing = marked.take(marked["chosen"]), np.zeros(len(marked), bool)
    if len(chosen) < _WEAVE:
        return nothing
    edge, area = np.median(chosen["edge"]), np.median(chosen.areas())
    if ((chosen["edge"] > 3 * edge) & (chosen.areas() > 5 * area)).sum() < 2:
        return nothing
    from scipy.spatial import KDTree

    centres = chosen.boxes().reshape(-1, 2, 2).mean(axis=1)
    near, far = np.quantile(KDTree(centres).query(centres, [2])[0], [0.15, 0.6])
    return (marked["prominence"] < 3 * np.median(chosen["prominence"])) & (far < 1.15 * near)
