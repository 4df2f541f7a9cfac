"""Estimating the objects' habits from their sightings, by linking and fitting in turn."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from shapesight.core.types import Floats
from shapesight.relations.nearest import nearest_others
from shapesight.tracking.motion import AGE, ORIGIN, Motion, follow
from shapesight.tracking.shifts import common_step, usual_step
from shapesight.tracking.sweep import UNTRIED, Detections, Links, MotionParameters, look_ahead, sweep

_SAMPLE = 4000  # Detections enough to fit eight numbers.
_FITTED = 6  # The leading fields of Motion, which are searched for on a log scale.


def first_habits(sightings: Detections, max_gap: int, limit: float) -> MotionParameters:
    """Try several kinds of motion on a sample, and keep the one that explains it best."""
    sample = _sample(sightings)
    frames = [sample.points[start:stop] for start, stop in pairwise(sample.bounds())]
    pairs = list(pairwise(frames))[:: max(1, len(frames) // 8)]
    step = usual_step(pairs, np.zeros(2))
    spacing = _spacing(frames[:: max(1, len(frames) // 8)], step)
    step = min(max(step, spacing / 1000), limit)
    drift = common_step(pairs, spacing)
    guesses = [_guess(step, 0.6, 0.05, np.zeros(2)), _guess(2 * step, 0.0, 0.8, np.zeros(2))]
    if np.hypot(*drift) > spacing / 4:
        guesses.append(_guess(max(usual_step(pairs, drift), spacing / 1000), 0.3, 0.3, drift))
    onward = np.tile(8.0 / np.arange(1, max_gap + 2) ** 2, (3, 1))
    fresh = np.full(3, 0.1 / spacing**2)
    unknown = np.ones(sightings.looks.shape[1])
    trials = [
        _settle(sample, MotionParameters(guess, spacing, onward, fresh, unknown, unknown, limit))
        for guess in guesses
    ]
    # Diffusion takes the gains off the optimal locus, and has to earn that.
    return max(trials, key=lambda trial: trial[0] - 0.01 * len(sample) * (trial[1].motion.diffusion > 0))[1]


def have_changed(habits: MotionParameters, links: Links) -> bool:
    """Whether these habits left many sightings without a track, or far more than where they were fitted."""
    usual = habits.fresh[UNTRIED] * habits.spacing**2
    return bool(np.mean(links.states[:, AGE] == 0) > min(2 * usual + 0.02, 0.4))


def refit(sightings: Detections, links: Links, habits: MotionParameters) -> MotionParameters:
    """The habits that these links show."""
    onward, fresh = _rates(sightings, links, habits.onward.shape[1])
    habits = replace(habits, onward=onward, fresh=fresh / habits.spacing**2)
    # Whole tracks, in a scrambled order.
    rows = np.sort(np.argsort(links.states[:, ORIGIN] * 0.6180339887 % 1, kind="stable")[:_SAMPLE])
    sample, before = sightings[rows], links.before[rows]
    before = np.where(before < 0, -1, np.searchsorted(rows, before))
    linked = np.flatnonzero(before >= 0)
    if not len(linked):
        return habits
    steps = sample.points[linked] - sample.points[before[linked]]
    drift = steps[:, :2].sum(axis=0) / steps[:, 2].sum()
    motion = habits.motion._replace(drift_x=float(drift[0]), drift_y=float(drift[1]))
    least = (np.median(np.hypot(*steps[:, :2].T)) / 100) ** 2 + (habits.spacing / 1e4) ** 2
    looks = np.ma.masked_invalid(sample.looks)
    changes, spreads = _look_scales(looks[linked] - looks[before[linked]], looks - np.roll(looks, 1, axis=0))
    motion = _likeliest(sample.points, Links.empty(len(rows))._replace(before=before), motion, least)
    return replace(habits, motion=motion, changes=changes, spreads=spreads)


def _sample(sightings: Detections) -> Detections:
    """A few thousand sightings that lie together, in place and in time, from the middle frames."""
    bounds = sightings.bounds()
    count = int(np.clip(_SAMPLE * len(bounds) // len(sightings), 12, 64))
    first = max(0, int(np.searchsorted(bounds, len(sightings) // 2)) - count // 2)
    first = max(0, min(first, len(bounds) - 1 - count))
    stretch = sightings[bounds[first] : bounds[min(first + count, len(bounds) - 1)]]
    if len(stretch) <= _SAMPLE:
        return stretch
    places = stretch.points[:, :2]
    distances = np.abs(places - np.median(places, axis=0)).max(axis=1)
    return stretch[np.sort(np.argpartition(distances, _SAMPLE)[:_SAMPLE])]


def _spacing(frames: list[Floats], step: float) -> float:
    distances = np.concatenate([nearest_others(frame[:, :2], 1)[0].ravel() for frame in frames])
    if 2 * np.count_nonzero(distances) > sum(map(len, frames)):
        # Among points strewn at random, the median distance to the nearest is 0.47 spacings.
        return float(np.median(distances[distances > 0])) / 0.47
    return max(float(np.ptp(np.concatenate(frames)[:, :2], axis=0).max()), 20 * step) or 1.0


def _guess(step: float, diffusion: float, speed: float, drift: Floats) -> Motion:
    square = step**2
    return Motion(
        square / 200, diffusion * square, speed * square / 200, speed * square, 0.02, 0.02, *drift.tolist()
    )


def _settle(sample: Detections, habits: MotionParameters) -> tuple[float, MotionParameters]:
    """Link and fit in turn. Also returns the log likelihood that the sample ends with."""
    score = -np.inf
    for _ in range(8):
        links = sweep(sample, habits)
        links = sweep(sample, habits, look_ahead(sample, habits, links))
        habits = refit(sample, links, habits)
        follow(sample.points, *links, (0, len(sample)), habits.motion)
        earlier, score = score, _log_likelihood(sample, links, habits.spacing)
        if score < earlier + 0.01 * len(sample):
            break
    return score, habits


def _log_likelihood(sample: Detections, links: Links, spacing: float) -> float:
    """Of the steps, of the places where tracks start, and of the choices to go on, skip or end."""
    linked = links.before >= 0
    gaps = np.where(linked, sample.frames - sample.frames[links.before], 0)
    counts = np.unique(gaps, return_counts=True)[1]
    starts = len(sample) - np.count_nonzero(linked)
    births = starts * (np.log(starts / len(sample) / spacing**2) - 1)
    return float(np.log(links.likelihoods).sum() + births + counts @ np.log(counts / len(sample)))


def _rates(sightings: Detections, links: Links, gaps: int) -> tuple[Floats, Floats]:
    """``MotionParameters.onward``, and ``MotionParameters.fresh`` for a spacing of 1.

    Detections are either clutter, seen once, or belong to objects that end at a steady rate. Clutter
    forms short tracks by chance, so only longer ones are trusted to show that rate.
    """
    frames, after, ages = sightings.frames, links.after, links.states[:, AGE]
    proof = min(3, (len(sightings.bounds()) - 2) // 2)
    # A track that stops with the frames has not ended.
    tried = np.flatnonzero((ages >= proof) & (frames < frames[-1]))
    skipped = np.where(after[tried] < 0, gaps, frames[after[tried]] - frames[tried] - 1).astype(np.int64)
    skipped = skipped[frames[tried] + np.minimum(skipped + 1, gaps) <= frames[-1]]
    shares = np.bincount(skipped, minlength=gaps + 1) + np.append(2 / np.arange(1, gaps + 1) ** 2, 0.5)
    shares /= shares.sum()
    ending, later = shares[-1], np.cumsum(shares[:0:-1])[::-1]

    starts = (ages == 0) & (frames > frames[0])
    origins = links.states[ages >= proof, ORIGIN].astype(np.int64)
    proved = np.zeros(len(frames), bool)
    proved[origins] = True
    births = np.count_nonzero(starts & proved) / (1 - ending) ** proof + 0.5
    clutter = max(np.count_nonzero(starts) - births, 0)
    onward = shares[:-1] / (later + np.array([[clutter / births], [0], [clutter / len(frames)]]))
    return onward, (births + np.array([clutter / ending, 0, clutter])) / len(frames)


def _look_scales(along: np.ma.MaskedArray, between: np.ma.MaskedArray) -> tuple[Floats, Floats]:
    """The standard deviation of each look's differences along tracks, and between them."""
    spreads = np.maximum(1.25 * np.abs(between).mean(axis=0).filled(0), 1e-9)
    changes = [
        1.5 * np.median(np.abs(column.compressed())) if column.count() else np.inf for column in along.T
    ]
    return np.clip(changes, spreads / 30, spreads), spreads


def _likeliest(points: Floats, links: Links, motion: Motion, least: float) -> Motion:
    """Search, a number at a time, for the motion that best foresees the links. ``least`` bounds noise."""
    count = np.count_nonzero(links.before >= 0)
    lowest = [
        least,
        least / 100 * (motion.diffusion > 0),
        least / 100,
        least,
        max(1 / (count + 4), 1e-4),
        1e-3,
    ]

    def scored(values: Floats) -> tuple[float, Floats]:
        # A velocity that changes by as much as velocities differ is diffusion under another name.
        values = np.clip(values, lowest, [np.inf, np.inf, max(values[3], least) / 2, np.inf, 0.3, 0.5])
        follow(points, *links, (0, len(points)), Motion(*values.tolist(), *motion[_FITTED:]))
        return float(np.log(links.likelihoods).sum()), values

    best, values = scored(np.array(motion[:_FITTED]))
    for factor, field in product((4, 2, 1.4), np.eye(_FITTED)):
        for change in (factor**field, factor**-field):
            before = best
            while (trial := scored(values * change))[0] > best + 0.05:
                best, values = trial
            if best > before:
                break
    return Motion(*values.tolist(), *motion[_FITTED:])
