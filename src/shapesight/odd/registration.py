"""Laying crops on one grid, so that the same place on two parts is the same pixel.

The outline gives a first pose. It is not enough: a shadow moves an outline, and a round outline leaves
the angle open. So the pose is then chosen and refined by the edges in the picture.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.filters.edges import edge_strength
from shapesight.filters.smoothing import smooth
from shapesight.geometry.pose import as_complex
from shapesight.odd.description import Description, in_pixels, ring_points
from shapesight.odd.fitting import fit_rings
from shapesight.odd.patches import STEP
from shapesight.odd.pose import Pose

_MARGIN = 10
_BLURS = 6.0, 3.0, 1.5
_STEPS = 10
_UPRIGHT = 0.75  # A turn from the way that the first example lies must cut the misfit to this share.
_SYMMETRIC = 0.06  # The misfit, over the radius, up to which a turn leaves an outline unchanged.


@dataclass(frozen=True, eq=False)
class Grid:
    """Pixels that cover a template ring, along its main axis.

    Attributes
    ----------
    pose
        Takes the grid to the template's plane.
    symmetries
        The turns about the template's centre that leave it unchanged.
    """

    ring: Array
    pose: Pose
    size: tuple[int, int]
    symmetries: Array

    @classmethod
    def over(cls, ring: Array, pixel: float) -> Self:
        """A grid whose pixels are ``pixel`` wide in the plane of the ring."""
        across = pixel * np.exp(0.5j * np.angle((ring * ring).mean()))
        z = ring / across
        low, high = complex(z.real.min(), z.imag.min()), complex(z.real.max(), z.imag.max())
        width, height = (
            STEP * int((side + 2 * _MARGIN) // STEP) for side in ((high - low).real, (high - low).imag)
        )
        return cls(
            ring, Pose((low + high) / 2 * across, across, 1j * across), (width, height), _symmetries(ring)
        )

    def first_poses(self, one: Description) -> list[Pose]:
        """The poses, in its picture's pixels, that one object's outline allows."""
        outer = one.rows["outer"]
        plain, either = (fit_rings(ring_points(outer), self.ring, mirror=mirror) for mirror in (False, True))
        # Mirroring would reverse a thread or a print, so it is for a part that clearly lies face down.
        fit = either if 4 * np.abs(either.gaps).mean() < np.abs(plain.gaps).mean() - 0.005 else plain
        corners = np.outer(self.symmetries, [self.pose(0), self.pose(1), self.pose(1j)]).ravel()
        points = as_complex(in_pixels(fit.undo(corners), outer, one.rows["to_pixels"]))
        return [
            Pose(centre, right - centre, below - centre) for centre, right, below in points.reshape(-1, 3)
        ]


def edge_maps(layers: Floats) -> list[Floats]:
    """The strength of the edges, from coarse to fine. It changes little with the direction of the light."""
    strength = np.sum([edge_strength(layer) for layer in layers], axis=0)
    # Strong edges are levelled, or a highlight would pull the pose towards itself.
    levelled = np.tanh(strength / (2 * strength[strength >= strength.max() / 30].mean() + 1e-12))
    return [smooth(levelled, blur) for blur in _BLURS]


class Target:
    """The mean of some posed edge maps, to which others are registered by Lucas and Kanade's method."""

    def __init__(self, size: tuple[int, int], edges: Sequence[list[Floats]], poses: Sequence[Pose]) -> None:
        self._size, self._maps, self._solvers = size, [], []
        self._heading = poses[0].across
        y, x = np.mgrid[1 : size[1] : 2, 1 : size[0] : 2] - np.divide(size[::-1], 2)[:, None, None]
        for level in range(len(_BLURS)):
            mean = np.mean(
                [_unit(pose.sample(maps[level], size, 2)) for maps, pose in zip(edges, poses, strict=True)],
                axis=0,
            )
            dy, dx = np.array(np.gradient(mean, 2))
            reach = max(size) / 2
            slopes = np.stack([(x * dx + y * dy) / reach, (x * dy - y * dx) / reach, dx, dy]).reshape(4, -1)
            normal = slopes @ slopes.T
            # The damping holds still what the edges leave free, such as a plain disc's angle.
            solver = np.linalg.solve(normal + (0.002 * normal.trace() + 1e-12) * np.eye(4), slopes)
            self._maps.append(_unit(mean))
            self._solvers.append(solver / np.array([reach, reach, 1, 1])[:, None])

    def register(self, maps: list[Floats], poses: Sequence[Pose]) -> Pose:
        """The best of some poses, refined."""
        pose = poses[0]
        if len(poses) > 1:
            misfits = [1 - np.vdot(_unit(p.sample(maps[-1], self._size, 2)), self._maps[-1]) for p in poses]
            turns = np.abs(np.angle([p.across / self._heading for p in poses]))
            misfits[turns.argmin()] *= _UPRIGHT if turns.min() < 0.2 else 1
            pose = poses[int(np.argmin(misfits))]
        for layer, wanted, solver in zip(maps, self._maps, self._solvers, strict=True):
            for _ in range(_STEPS):
                grow, turn, x, y = solver @ (wanted - _unit(pose.sample(layer, self._size, 2))).ravel()
                pose = pose.moved(complex(1 + grow, turn), complex(x, y))
                if abs(complex(x, y)) + abs(complex(grow, turn)) * max(self._size) / 2 < 0.1:
                    break
        return pose


def _symmetries(ring: Array) -> Array:
    """The turns that lay a ring on itself: a few, or for a round one all."""
    products = np.fft.ifft(np.abs(np.fft.fft(ring)) ** 2) / np.sum(np.abs(ring) ** 2)
    misfits = np.sqrt((2 - 2 * np.abs(products)).clip(0))
    best = (misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1))
    return np.exp(1j * np.angle(products[(misfits < _SYMMETRIC) & (best | (misfits.max() < _SYMMETRIC))]))


def _unit(values: Floats) -> Floats:
    return values / (np.linalg.norm(values) + 1e-12)
