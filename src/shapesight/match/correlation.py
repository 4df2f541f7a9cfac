"""Ray's pattern correlation: how well weighted points can be turned and moved onto others."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError, UsageError
from shapesight.core.types import Floats, Ints
from shapesight.match.transport import MAX_POINTS, ExactSolver, entropic_plan

_ROUNDS = 60
_SETTLED = 1e-7  # A gain in correlation too small to go on for.
_PATIENCE = 6  # A start is dropped if this many gains like its last would leave it behind.
_FREE_AXES = 5  # Starts try both senses of this many axes of inertia; skewness settles the rest.
_STACK_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Pattern:
    """Weighted points with unit mass, their centroid at zero and a unit second moment.

    Attributes
    ----------
    points : (n, k) array
    weights : (n,) array
    """

    points: Floats
    weights: Floats

    @classmethod
    def from_points(cls, points: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """Normalise (n, k) points. Their weights are equal unless given."""
        xy = np.asarray(points, np.float64)
        if xy.ndim != 2 or not xy.size:
            raise InputError(f"a pattern needs points of shape (n, k), got {xy.shape}")
        if len(xy) > MAX_POINTS:
            raise InputError(f"a pattern may have {MAX_POINTS} points, got {len(xy)}; take a sample of them")
        mass = np.ones(len(xy)) if weights is None else np.asarray(weights, np.float64)
        if mass.shape != xy.shape[:1] or not (mass.min() >= 0 and 0 < mass.sum() < np.inf):
            raise InputError(f"a pattern needs {len(xy)} finite weights, none negative and not all zero")
        if not np.isfinite(xy).all():
            raise InputError("a pattern's points must be finite numbers")
        mass = mass / mass.sum()
        xy = xy - xy[mass.argmax()]  # Equal points then cancel exactly.
        xy -= mass @ xy
        spread = np.sqrt((mass @ xy**2).sum())
        if not 0 < spread < np.inf:
            raise InputError("a pattern needs two different points that have weight")
        return cls(xy / spread, mass)

    @classmethod
    def from_image(cls, image: ArrayLike, *, points: int = 256) -> Self:
        """A grey pattern of any dimension: each pixel weighs as much as its value.

        Neighbouring pixels are pooled until at most ``points`` remain. Coordinates are x, y, and so on.
        """
        values = np.asarray(image, np.float64).T
        if points < 2**values.ndim:
            raise UsageError(f"points must be at least {2**values.ndim}, got {points}")
        places, mass = np.argwhere(values), values[values != 0]
        if not len(mass) or not (mass.min() > 0 and mass.max() < np.inf):
            raise InputError("a grey pattern needs finite values, none negative and not all zero")
        side = max(1.0, (len(mass) / points) ** (1 / values.ndim))
        while True:
            cells = np.ravel_multi_index(tuple((places / side).astype(np.intp).T), values.shape)
            used, owners = np.unique(cells, return_inverse=True)
            if len(used) <= points:
                break
            side *= 1.2
        totals = np.bincount(owners, mass)
        centres = np.column_stack([np.bincount(owners, mass * axis) / totals for axis in places.T])
        return cls.from_points(centres, totals)

    def frame(self) -> Floats:
        """The axes of inertia as rows, the longest first, each pointing towards its longer tail."""
        axes = np.linalg.eigh(self.points.T * self.weights @ self.points)[1].T[::-1]
        along = self.points @ axes.T
        return axes * np.where(self.weights @ (along * along * along) < 0, -1.0, 1.0)[:, None]


@dataclass(frozen=True, eq=False)
class Correlation:
    """The best match found between two patterns.

    Attributes
    ----------
    rho : float
        1 for equal patterns, lower for others.
    rotation : (k, k) array
        ``a @ rotation`` lies over ``b``, once both are normalised.
    plan : (n, m) array
        The mass moved from each point of ``a`` to each point of ``b``.
    converged : bool
        Whether plan and rotation had stopped improving each other.
    """

    rho: float
    rotation: Floats
    plan: Floats
    converged: bool

    @property
    def dissimilarity(self) -> float:
        """The mean squared distance that the mass moves, ``2 - 2 rho``."""
        return 2 - 2 * self.rho

    @property
    def mirrored(self) -> bool:
        """Whether ``rotation`` is a reflection."""
        return bool(np.linalg.det(self.rotation) < 0)


def correlate(
    a: ArrayLike | Pattern,
    b: ArrayLike | Pattern,
    *,
    blur: float = 0.0,
    mirror: bool = False,
    upright: bool = False,
) -> Correlation:
    """Correlate two point sets, whatever their position, size, rotation and order.

    A transport plan and a rotation improve each other in turn, from several starts (R. M. Ray,
    *Toward Keystones for Theories of Natural Communications*). The result is a local optimum.

    Parameters
    ----------
    a, b : (n, k) and (m, k) arrays, or Pattern
        Use ``Pattern.from_points`` to give weights, and ``Pattern.from_image`` for a grey picture.
    blur : float, default 0
        0 gives the exact plan. Above 0 the plan is Ray's of greatest entropy, ``1 / beta`` in squared
        radii of gyration; each pattern's distance to itself is then taken off, so it stays 0.
    mirror : bool, default False
        Whether a reflection may stand in for the rotation.
    upright : bool, default False
        Start only from the patterns as they lie.

    Examples
    --------
    >>> corner = np.array([[0, 0], [3, 0], [0, 1]])
    >>> round(correlate(corner, 5 * corner @ [[0, 1], [-1, 0]]).rho, 6)
    1.0
    """
    first, second = (x if isinstance(x, Pattern) else Pattern.from_points(x) for x in (a, b))
    dimensions = first.points.shape[1], second.points.shape[1]
    if dimensions[0] != dimensions[1]:
        raise InputError(f"the patterns have {dimensions[0]} and {dimensions[1]} dimensions")
    if not 0 <= blur < np.inf:
        raise UsageError(f"blur must be 0 or more, got {blur}")
    starts = np.eye(dimensions[0])[None] if upright else _starts(first.frame(), second.frame())
    if not mirror:
        starts = starts[np.linalg.det(starts) > 0]
    step = max(1, _STACK_CELLS // (len(first.points) * len(second.points)))
    results = [_climb(first, second, starts[at : at + step], blur) for at in range(0, len(starts), step)]
    return max(results, key=lambda result: round(result.rho, 9) - 1e-10 * result.mirrored)


def _starts(frame_a: Floats, frame_b: Floats) -> Floats:
    """The turns and reflections that lay one frame's axes along the other's."""
    k = len(frame_a)
    free = min(k, _FREE_AXES)
    signs = np.ones((2**free, k, 1))
    signs[:, k - free :, 0] = list(product((1, -1), repeat=free))
    frames = signs * frame_b
    if k in (2, 3):  # Axes of nearly equal length may have changed places.
        frames = np.concatenate([np.roll(frames, shift, axis=1) for shift in range(k)])
    return frame_a.T @ frames


def _climb(a: Pattern, b: Pattern, starts: Floats, blur: float) -> Correlation:
    """Improve all the starts side by side, dropping those that have settled or fallen behind."""
    solver = ExactSolver(a.weights, b.weights, len(starts))
    span = len(a.points.T) * abs(a.points).max() * abs(b.points).max()
    own = sum(
        entropic_plan(-x.points @ x.points.T, x.weights, x.weights, blur / 2).value for x in (a, b) if blur
    )
    rotations, hands = starts, np.sign(np.linalg.det(starts))
    rows: Ints = np.arange(len(starts))
    last, best = np.full(len(starts), -np.inf), None
    for _ in range(_ROUNDS):
        # Squared distance is twice this, plus terms that no plan changes.
        costs = a.points @ -rotations @ b.points.T
        if blur:
            soft = [entropic_plan(cost, a.weights, b.weights, blur / 2) for cost in costs]
            plans, balanced = np.array([x.plan for x in soft]), [x.converged for x in soft]
        else:
            plans, balanced = solver.plans(costs, span, rows), [True] * len(rows)
        rotations, rhos = _procrustes(a.points.T @ plans @ b.points, hands[rows])
        if blur:
            rhos = 1 + own / 2 - np.array([x.value for x in soft])
        gains, top = rhos - last, int(rhos.argmax())
        if best is None or rhos[top] >= best.rho - _SETTLED:
            converged = bool(gains[top] < _SETTLED and balanced[top])
            best = Correlation(min(float(rhos[top]), 1.0), rotations[top], plans[top], converged)
        going = (gains >= _SETTLED) & (rhos + _PATIENCE * gains >= best.rho)
        if not going.any():
            break
        rows, rotations, last = rows[going], rotations[going], rhos[going]
    assert best is not None
    return best


def _procrustes(cross: Floats, hands: Floats) -> tuple[Floats, Floats]:
    """For each matrix, the orthogonal one of determinant ``hands`` most like it, and their product."""
    left, values, right = np.linalg.svd(cross)
    flips = np.sign(np.linalg.det(left @ right)) * hands
    left[:, :, -1] *= flips[:, None]
    values[:, -1] *= flips
    return left @ right, values.sum(axis=1)
