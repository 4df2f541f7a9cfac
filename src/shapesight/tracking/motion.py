"""How objects move, and how well a sighting continues a track.

A track is followed by an alpha-beta filter whose gains come from its own variances. They start at
the least-squares values, rise again after a gap, and settle on the optimal locus
``beta = alpha**2 / (2 - alpha)`` unless the objects also diffuse. The filter holds no belief about
speeds, so the past and the future of a track are independent evidence; what the population says
about speed is added only when a link is scored.
"""

from typing import NamedTuple

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Floats, Ints

# The columns of a state. Both axes share the variances XX, XV and VV.
X, Y, VX, VY, XX, XV, VV, MOBILITY, KICK, AGE, ORIGIN = range(11)
STATE_SIZE = 11

_UNKNOWN = 1e5  # The variance of a new track's velocity, in squared steps.
_FREEDOM = 8.0  # Errors follow Student's t, since real ones have heavier tails than a Gaussian.
_MANOEUVRE = 6.0  # A squared error above this many variances, on each axis, is a change of course.
_DOUBT = 0.01  # The chance that a sighting was given the wrong future.


class Motion(NamedTuple):
    """The motion of a population. Variances are for one axis and one frame.

    Attributes
    ----------
    noise
        The variance of a measured position.
    diffusion
        The variance of the random part of a step.
    steering
        The variance of the change in velocity.
    speed
        The variance of the velocities about the drift.
    surprise
        The share of steps that have nothing to do with the step before.
    adaptation
        How fast a track learns that it is livelier or calmer than the rest, from 0 to 1.
    drift_x, drift_y
        The mean step.
    """

    noise: float
    diffusion: float
    steering: float
    speed: float
    surprise: float
    adaptation: float
    drift_x: float
    drift_y: float

    def reversed(self) -> "Motion":
        """The same motion with time running backwards."""
        return self._replace(drift_x=-self.drift_x, drift_y=-self.drift_y)

    def settled_gains(self) -> tuple[float, float]:
        """Alpha and beta of a track that has long been seen in every frame."""
        count = 1000
        points, states = np.zeros((count, 3)), np.empty((count, STATE_SIZE))
        points[:, 2] = np.arange(count)
        follow(
            points,
            np.arange(count) - 1,
            states,
            np.empty(count),
            (0, count),
            self._replace(drift_x=0.0, drift_y=0.0),
        )
        return float(states[-1, XX] / self.noise), float(states[-1, XV] / self.noise)


@kernel
def _step_variance(motion: Motion) -> float:
    return motion.speed + motion.diffusion + 2 * motion.noise


@kernel
def _coast(states: Floats, row: int, gap: float, kick: float, motion: Motion) -> tuple[float, float, float]:
    """The variances of a position ``gap`` frames on and of the step that reaches it."""
    xx, xv, vv = states[row, XX], states[row, XV], states[row, VV] + kick
    turns = motion.steering * (gap - 1)
    xx += gap * (2 * xv + gap * vv + motion.diffusion + turns * (2 * gap - 1) / 6)
    return xx, xv + gap * (vv + turns / 2), vv + turns


@kernel
def _forecast(states: Floats, row: int, gap: float, motion: Motion) -> tuple[float, ...]:
    """A state ``gap`` frames on, drawn towards the drift as far as its own velocity is uncertain."""
    xx, xv, vv = _coast(states, row, gap, 0.0, motion)
    weight = 1 / (vv + motion.speed)
    pull_x, pull_y = (motion.drift_x - states[row, VX]) * weight, (motion.drift_y - states[row, VY]) * weight
    return (
        states[row, X] + gap * states[row, VX] + xv * pull_x,
        states[row, Y] + gap * states[row, VY] + xv * pull_y,
        states[row, VX] + vv * pull_x,
        states[row, VY] + vv * pull_y,
        xx - xv * xv * weight,
        xv * motion.speed * weight,
        vv * motion.speed * weight,
    )


@kernel
def _student(dx: float, dy: float, variance: float) -> float:
    """The density of an error in the plane."""
    return 1 / (2 * np.pi * variance * (1 + (dx * dx + dy * dy) / (_FREEDOM * variance)) ** 5)


@kernel
def _surprise(dx: float, dy: float, gap: float, motion: Motion) -> float:
    """The density of a step that ignores the track's course. Its tail is very long."""
    variance = gap * _step_variance(motion) + gap * (gap - 1) * motion.speed
    variance += gap * gap * (motion.drift_x**2 + motion.drift_y**2)
    square = (dx - gap * motion.drift_x) ** 2 + (dy - gap * motion.drift_y) ** 2
    return motion.surprise / (2 * np.pi * variance * (1 + square / (2 * variance)) ** 2)


@kernel
def follow(
    points: Floats, before: Ints, states: Floats, likelihoods: Floats, span: tuple[int, int], motion: Motion
) -> None:
    """Filter the rows in ``span``, each from the state of the row ``before`` it, or afresh if that is -1.

    ``points`` has ``x, y, frame``. ``likelihoods`` gets the density that each step was predicted with.
    """
    for row in range(span[0], span[1]):
        last, x, y = before[row], points[row, 0], points[row, 1]
        if last < 0:
            states[row, X], states[row, Y], states[row, VX], states[row, VY] = (
                x,
                y,
                motion.drift_x,
                motion.drift_y,
            )
            states[row, XX], states[row, XV] = motion.noise, 0.0
            states[row, VV] = _UNKNOWN * _step_variance(motion)
            states[row, MOBILITY], states[row, KICK], states[row, AGE], likelihoods[row] = 1.0, 0.0, 0.0, 1.0
            states[row, ORIGIN] = row
            continue
        gap, mobility = points[row, 2] - points[last, 2], states[last, MOBILITY]
        forecast = _forecast(states, last, gap, motion)
        dx, dy, variance = x - forecast[X], y - forecast[Y], forecast[XX] + motion.noise
        likelihoods[row] = (1 - motion.surprise) * _student(dx, dy, mobility * variance)
        likelihoods[row] += _surprise(x - points[last, 0], y - points[last, 1], gap, motion)
        liveliness = min(max((dx * dx + dy * dy) / (2 * variance), 0.01), _MANOEUVRE * mobility)
        kick = max((dx * dx + dy * dy) / (2 * mobility) - _MANOEUVRE * variance, 0.0) / gap**2

        xx, xv, vv = _coast(states, last, gap, kick, motion)
        alpha, beta = xx / (xx + motion.noise), xv / (xx + motion.noise)
        for axis in range(2):
            predicted = states[last, X + axis] + gap * states[last, VX + axis]
            states[row, X + axis] = predicted + alpha * (points[row, axis] - predicted)
            states[row, VX + axis] = states[last, VX + axis] + beta * (points[row, axis] - predicted)
        states[row, XX], states[row, XV] = alpha * motion.noise, beta * motion.noise
        states[row, VV] = vv - beta * xv + motion.steering
        states[row, MOBILITY] = mobility + motion.adaptation * (liveliness - mobility)
        states[row, KICK], states[row, AGE] = kick, states[last, AGE] + 1
        states[row, ORIGIN] = states[last, ORIGIN]


@kernel
def gates(points: Floats, states: Floats, heads: Ints, frame: float, reach: float, motion: Motion) -> Floats:
    """Where to look for each track in ``frame``, as ``x, y, radius``. The radius is at least ``reach``."""
    circles = np.empty((len(heads), 3))
    for index in range(len(heads)):
        row = heads[index]
        forecast = _forecast(states, row, frame - points[row, 2], motion)
        circles[index, 0], circles[index, 1] = forecast[X], forecast[Y]
        circles[index, 2] = max(5 * np.sqrt(states[row, MOBILITY] * (forecast[XX] + motion.noise)), reach)
    return circles


@kernel
def link_densities(
    points: Floats, states: Floats, tails: Floats, pairs: tuple[Ints, Ints], limit: float, motion: Motion
) -> Floats:
    """For pairs of an earlier and a later row, the density of the later one if it continues the earlier.

    ``tails`` are states filtered backwards in time. So the density is raised if the later row moves on
    as the earlier one would have, and lowered if not. It is 0 past ``limit`` a frame.
    """
    densities = np.empty(len(pairs[0]))
    for pair in range(len(densities)):
        row, other = pairs[0][pair], pairs[1][pair]
        gap, mobility = points[other, 2] - points[row, 2], states[row, MOBILITY]
        x, y, vx, vy, xx, xv, vv = _forecast(states, row, gap, motion)
        dx, dy, variance = tails[other, X] - x, tails[other, Y] - y, xx + tails[other, XX]
        # Time runs the other way in a tail, so its velocity and its covariance change sign.
        onward_x, onward_y = -tails[other, VX], -tails[other, VY]
        slope = (xv - tails[other, XV]) / variance
        spread = vv + tails[other, VV] - slope * slope * variance
        agreement = _student(onward_x - vx - slope * dx, onward_y - vy - slope * dy, mobility * spread)
        spread = motion.speed + tails[other, VV]
        chance = _student(onward_x - motion.drift_x, onward_y - motion.drift_y, mobility * spread)
        joined = _student(dx, dy, mobility * variance) * agreement / chance
        alone = _student(points[other, 0] - x, points[other, 1] - y, mobility * (xx + motion.noise))
        dx, dy = points[other, 0] - points[row, 0], points[other, 1] - points[row, 1]
        density = (1 - motion.surprise) * (joined + _DOUBT * (alone - joined)) + _surprise(
            dx, dy, gap, motion
        )
        densities[pair] = density if dx * dx + dy * dy <= (limit * gap) ** 2 else 0.0
    return densities


@kernel
def smooth(points: Floats, before: Ints, states: Floats, first: int, motion: Motion) -> Floats:
    """``x, y, vx, vy`` of every row given its whole track, by Rauch, Tung and Striebel's backward pass."""
    best = np.empty((len(states), 4))
    for row in range(len(states)):
        for column in range(4):
            best[row, column] = states[row, column]
    for row in range(len(states) - 1, first - 1, -1):
        last = before[row]
        if last < 0:
            continue
        gap, kick = points[row, 2] - points[last, 2], states[row, KICK]
        xx, xv, vv = _coast(states, last, gap, kick, motion)
        vv += motion.steering
        last_xv, last_vv = states[last, XV], states[last, VV]
        for axis in range(2):
            dx = best[row, X + axis] - states[last, X + axis] - gap * states[last, VX + axis]
            dv = best[row, VX + axis] - states[last, VX + axis]
            pull_x = (vv * dx - xv * dv) / (xx * vv - xv * xv)
            pull_v = (xx * dv - xv * dx) / (xx * vv - xv * xv) + gap * pull_x
            best[last, X + axis] += states[last, XX] * pull_x + last_xv * pull_v
            best[last, VX + axis] += last_xv * pull_x + last_vv * pull_v
    return best
