"""How objects move, and how well a detection continues a track.

A track is followed by an alpha-beta filter whose gains come from its own variances. They start at
the least-squares values, rise again after a gap, and settle on the optimal locus
``beta = alpha**2 / (2 - alpha)`` unless the objects also diffuse. The filter holds no belief about
speeds, so the past and the future of a track are independent evidence; what the population says
about speed is added only when a link is scored.
"""

import math
from typing import NamedTuple

import numpy as np

from shapesight.core.jit import fast_kernel, kernel
from shapesight.core.types import Floats, Ints

# The columns of a state. All axes share the variances XX, XV and VV.
X, Y, Z, VX, VY, VZ, XX, XV, VV, MOBILITY, KICK, AGE, ORIGIN = range(13)
STATE_SIZE = 13
FRAME = 3  # The column of a point that follows x, y and z. In the plane, z is 0.

# The standing of a detection on one side in time: alone, part of a track, or not yet put to the test.
ALONE, LINKED, UNTRIED = range(3)

_UNKNOWN = 1e5  # The variance of a new track's velocity, in squared steps.
_FREEDOM = 8.0  # Errors follow Student's t, since real ones have heavier tails than a Gaussian.
_MANOEUVRE = 6.0  # A squared error above this many variances, on each axis, is a change of course.
_DOUBT = 0.01  # The probability that a detection was given the wrong future.
_ODD_OUTLINE = 0.02  # The probability that its features come from a wrong outline.
# What a third axis adds to the constant of Student's density, at 8 degrees of freedom and at 2.
_THIRD_AXIS, _THIRD_AXIS_LONG = (
    math.gamma(half + 1.5) / math.gamma(half + 1) / math.sqrt(2 * half * math.pi)
    for half in (_FREEDOM / 2, 1)
)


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
    drift_x, drift_y, drift_z
        The mean step.
    axes
        2 in the plane, and 3 with depth.
    """

    noise: float
    diffusion: float
    steering: float
    speed: float
    surprise: float
    adaptation: float
    drift_x: float
    drift_y: float
    drift_z: float
    axes: float

    @property
    def drift(self) -> Floats:
        return np.array([self.drift_x, self.drift_y, self.drift_z])

    def with_drift(self, drift: Floats) -> "Motion":
        x, y, z = drift.tolist()
        return self._replace(drift_x=x, drift_y=y, drift_z=z)

    def reversed(self) -> "Motion":
        """The same motion with time running backwards."""
        return self.with_drift(-self.drift)

    def settled_gains(self) -> tuple[float, float]:
        """Alpha and beta of a track that has long been seen in every frame."""
        count = 1000
        points, states = np.zeros((count, 4)), np.empty((count, STATE_SIZE))
        points[:, FRAME] = np.arange(count)
        follow(
            points, np.arange(count) - 1, states, np.empty(count), (0, count), self.with_drift(np.zeros(3))
        )
        return float(states[-1, XX] / self.noise), float(states[-1, XV] / self.noise)


class Evidence(NamedTuple):
    """What weighs on a link, beside the motion; see ``MotionParameters`` for the fields of the same names.

    Attributes
    ----------
    tails
        Each detection's state when filtered backwards in time.
    starts
        For each detection, the density of those like it that start a track.
    young
        The standing of a track of one detection.
    """

    tails: Floats
    starts: Floats
    young: int
    features: Floats
    onward: Floats
    changes: Floats
    spreads: Floats
    limit: float
    depth_weight: float


@fast_kernel
def _step_variance(motion: Motion) -> float:
    return motion.speed + motion.diffusion + 2 * motion.noise


@fast_kernel
def _coast(states: Floats, row: int, gap: float, kick: float, motion: Motion) -> tuple[float, float, float]:
    """The variances of a position ``gap`` frames on and of the step that reaches it."""
    xx, xv, vv = states[row, XX], states[row, XV], states[row, VV] + kick
    turns = motion.steering * (gap - 1)
    xx += gap * (2 * xv + gap * vv + motion.diffusion + turns * (2 * gap - 1) / 6)
    return xx, xv + gap * (vv + turns / 2), vv + turns


@fast_kernel
def _forecast(states: Floats, row: int, gap: float, motion: Motion) -> tuple[float, ...]:
    """A state ``gap`` frames on, drawn towards the drift as far as its own velocity is uncertain."""
    xx, xv, vv = _coast(states, row, gap, 0.0, motion)
    weight = 1 / (vv + motion.speed)
    pull_x, pull_y = (motion.drift_x - states[row, VX]) * weight, (motion.drift_y - states[row, VY]) * weight
    pull_z = (motion.drift_z - states[row, VZ]) * weight
    return (
        states[row, X] + gap * states[row, VX] + xv * pull_x,
        states[row, Y] + gap * states[row, VY] + xv * pull_y,
        states[row, Z] + gap * states[row, VZ] + xv * pull_z,
        states[row, VX] + vv * pull_x,
        states[row, VY] + vv * pull_y,
        states[row, VZ] + vv * pull_z,
        xx - xv * xv * weight,
        xv * motion.speed * weight,
        vv * motion.speed * weight,
    )


@fast_kernel
def _square(dx: float, dy: float, dz: float) -> float:
    return dx * dx + dy * dy + dz * dz


@fast_kernel
def _student(square: float, variance: float, motion: Motion) -> float:
    """The density of an error whose squared length is ``square``."""
    base = 1 + square / (_FREEDOM * variance)
    density = 1 / (2 * np.pi * variance * base**5)
    return density if motion.axes == 2 else density * _THIRD_AXIS / np.sqrt(variance * base)


@fast_kernel
def _surprise(points: Floats, first: int, second: int, motion: Motion) -> float:
    """The density of a step that ignores the track's course. Its tail is very long."""
    gap = points[second, FRAME] - points[first, FRAME]
    variance = gap * _step_variance(motion) + gap * (gap - 1) * motion.speed
    variance += gap * gap * _square(motion.drift_x, motion.drift_y, motion.drift_z)
    square = _square(
        points[second, X] - points[first, X] - gap * motion.drift_x,
        points[second, Y] - points[first, Y] - gap * motion.drift_y,
        points[second, Z] - points[first, Z] - gap * motion.drift_z,
    )
    base = 1 + square / (2 * variance)
    density = motion.surprise / (2 * np.pi * variance * base**2)
    return density if motion.axes == 2 else density * _THIRD_AXIS_LONG / np.sqrt(variance * base)


@kernel
def follow(
    points: Floats, before: Ints, states: Floats, likelihoods: Floats, span: tuple[int, int], motion: Motion
) -> None:
    """Filter the rows in ``span``, each from the state of the row ``before`` it, or afresh if that is -1.

    ``points`` has ``x, y, z, frame``. ``likelihoods`` gets the density that each step was predicted with.
    """
    for row in range(span[0], span[1]):
        last, x, y, z = before[row], points[row, X], points[row, Y], points[row, Z]
        if last < 0:
            states[row, X], states[row, Y], states[row, Z] = x, y, z
            states[row, VX], states[row, VY], states[row, VZ] = motion.drift_x, motion.drift_y, motion.drift_z
            states[row, XX], states[row, XV] = motion.noise, 0.0
            states[row, VV] = _UNKNOWN * _step_variance(motion)
            states[row, MOBILITY], states[row, KICK], states[row, AGE], likelihoods[row] = 1.0, 0.0, 0.0, 1.0
            states[row, ORIGIN] = row
            continue
        gap, mobility = points[row, FRAME] - points[last, FRAME], states[last, MOBILITY]
        forecast = _forecast(states, last, gap, motion)
        square, variance = (
            _square(x - forecast[X], y - forecast[Y], z - forecast[Z]),
            forecast[XX] + motion.noise,
        )
        likelihoods[row] = (1 - motion.surprise) * _student(square, mobility * variance, motion)
        likelihoods[row] += _surprise(points, last, row, motion)
        liveliness = min(max(square / (motion.axes * variance), 0.01), _MANOEUVRE * mobility)
        kick = max(square / (motion.axes * mobility) - _MANOEUVRE * variance, 0.0) / gap**2

        xx, xv, vv = _coast(states, last, gap, kick, motion)
        alpha, beta = xx / (xx + motion.noise), xv / (xx + motion.noise)
        for axis in range(3):
            predicted = states[last, X + axis] + gap * states[last, VX + axis]
            states[row, X + axis] = predicted + alpha * (points[row, axis] - predicted)
            states[row, VX + axis] = states[last, VX + axis] + beta * (points[row, axis] - predicted)
        states[row, XX], states[row, XV] = alpha * motion.noise, beta * motion.noise
        states[row, VV] = vv - beta * xv + motion.steering
        states[row, MOBILITY] = mobility + motion.adaptation * (liveliness - mobility)
        states[row, KICK], states[row, AGE] = kick, states[last, AGE] + 1
        states[row, ORIGIN] = states[last, ORIGIN]


@kernel
def advance(
    points: Floats,
    links: tuple[Ints, Floats, Floats],
    heads: Ints,
    winners: Ints,
    start: int,
    oldest: float,
    motion: Motion,
) -> Ints:
    """Link and filter the frame whose rows begin at ``start``, and give the heads of the open tracks.

    ``winners`` has, for each row of the frame, its place among ``heads`` or -1. ``heads`` is overwritten.
    A track that was last seen before the frame ``oldest`` is closed.
    """
    before, states, likelihoods = links
    for place in range(len(winners)):
        if winners[place] >= 0:
            before[start + place], heads[winners[place]] = heads[winners[place]], -1
    follow(points, before, states, likelihoods, (start, start + len(winners)), motion)
    following, count = np.empty(len(heads) + len(winners), np.int64), 0
    for place in range(len(following)):
        row = heads[place] if place < len(heads) else start + place - len(heads)
        if row >= 0 and points[row, FRAME] >= oldest:
            following[count] = row
            count += 1
    return following[:count]


@kernel
def gates(points: Floats, states: Floats, heads: Ints, frame: float, reach: float, motion: Motion) -> Floats:
    """Where to look for each track in ``frame``, as ``x, y, z, radius``. The radius is at least ``reach``."""
    balls = np.empty((len(heads), 4))
    for index in range(len(heads)):
        row = heads[index]
        forecast = _forecast(states, row, frame - points[row, FRAME], motion)
        balls[index, X], balls[index, Y], balls[index, Z] = forecast[X], forecast[Y], forecast[Z]
        balls[index, 3] = max(5 * np.sqrt(states[row, MOBILITY] * (forecast[XX] + motion.noise)), reach)
    return balls


@fast_kernel
def _link_density(
    points: Floats, states: Floats, tails: Floats, row: int, other: int, motion: Motion
) -> float:
    """The density of the later row ``other`` if it continues ``row``.

    It is raised if the later row moves on as the earlier one would have, and lowered if not.
    """
    gap, mobility = points[other, FRAME] - points[row, FRAME], states[row, MOBILITY]
    x, y, z, vx, vy, vz, xx, xv, vv = _forecast(states, row, gap, motion)
    dx, dy, dz, variance = (
        tails[other, X] - x,
        tails[other, Y] - y,
        tails[other, Z] - z,
        xx + tails[other, XX],
    )
    # Time runs the other way in a tail, so its velocity and its covariance change sign.
    wx, wy, wz = -tails[other, VX], -tails[other, VY], -tails[other, VZ]
    slope = (xv - tails[other, XV]) / variance
    turn = _square(wx - vx - slope * dx, wy - vy - slope * dy, wz - vz - slope * dz)
    agreement = _student(turn, mobility * (vv + tails[other, VV] - slope * slope * variance), motion)
    own = _square(wx - motion.drift_x, wy - motion.drift_y, wz - motion.drift_z)
    at_random = _student(own, mobility * (motion.speed + tails[other, VV]), motion)
    joined = _student(_square(dx, dy, dz), mobility * variance, motion) * agreement / at_random
    miss = _square(points[other, X] - x, points[other, Y] - y, points[other, Z] - z)
    alone = _student(miss, mobility * (xx + motion.noise), motion)
    return (1 - motion.surprise) * (joined + _DOUBT * (alone - joined)) + _surprise(
        points, row, other, motion
    )


@kernel
def link_gains(
    points: Floats,
    states: Floats,
    heads: Ints,
    pairs: tuple[Ints, Ints],
    start: int,
    evidence: Evidence,
    motion: Motion,
) -> Floats:
    """For pairs of a place among ``heads`` and a row from ``start``, the log odds that they are one track."""
    tails, starts, young, features, onward, changes, spreads, limit, depth_weight = evidence
    gains = np.empty(len(pairs[0]))
    for pair in range(len(gains)):
        row, other = heads[pairs[0][pair]], start + pairs[1][pair]
        gap = points[other, FRAME] - points[row, FRAME]
        standing = (
            LINKED if states[row, AGE] > 0 else young if points[row, FRAME] > points[0, FRAME] else UNTRIED
        )
        odds = (
            _link_density(points, states, tails, row, other, motion)
            * onward[standing, int(gap) - 1]
            / starts[other]
        )
        likeness = (
            1.0  # How much likelier the features' differences are along a track than between strangers.
        )
        for feature in range(len(changes)):
            square = (features[other, feature] - features[row, feature]) ** 2 / 3
            along, between = changes[feature], spreads[feature]
            if square == square:
                likeness *= between / along * ((1 + square / between**2) / (1 + square / along**2)) ** 2
        odds *= (1 - _ODD_OUTLINE) * likeness + _ODD_OUTLINE
        if limit < np.inf:
            dx, dy = points[other, X] - points[row, X], points[other, Y] - points[row, Y]
            if _square(dx, dy, (points[other, Z] - points[row, Z]) / depth_weight) > (limit * gap) ** 2:
                odds = 0.0
            elif standing != ALONE and gap == 1 and tails[other, AGE] > 0:
                odds += 1  # Within a user's limit, a track that ends joins one that starts next.
        gains[pair] = np.log(odds) if odds > 1 else -1.0
    return gains


@kernel
def smooth(points: Floats, before: Ints, states: Floats, first: int, motion: Motion) -> Floats:
    """The position and velocity of every row given its whole track, by Rauch, Tung and Striebel's pass."""
    best = np.empty((len(states), 6))
    for row in range(len(states)):
        for column in range(6):
            best[row, column] = states[row, column]
    for row in range(len(states) - 1, first - 1, -1):
        last = before[row]
        if last < 0:
            continue
        gap, kick = points[row, FRAME] - points[last, FRAME], states[row, KICK]
        xx, xv, vv = _coast(states, last, gap, kick, motion)
        vv += motion.steering
        last_xv, last_vv = states[last, XV], states[last, VV]
        for axis in range(3):
            dx = best[row, X + axis] - states[last, X + axis] - gap * states[last, VX + axis]
            dv = best[row, VX + axis] - states[last, VX + axis]
            pull_x = (vv * dx - xv * dv) / (xx * vv - xv * xv)
            pull_v = (xx * dv - xv * dx) / (xx * vv - xv * xv) + gap * pull_x
            best[last, X + axis] += states[last, XX] * pull_x + last_xv * pull_v
            best[last, VX + axis] += last_xv * pull_x + last_vv * pull_v
    return best
