"""Estimating the motion parameters from the detections, by linking and fitting in turn."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from shapesight.core.types import Floats
from shapesight.relations.nearest import nearest_others
from shapesight.tracking.motion import AGE, FRAME, ORIGIN, UNTRIED, Motion, Z, follow
from shapesight.tracking.shifts import FramePairs, common_step, misses, usual_step
from shapesight.tracking.sweep import Detections, Links, MotionParameters, look_ahead, sweep

_SAMPLE = 4000  # Detections enough to fit the motion.
_EASY_SAMPLE = 1000  # Enough where nearly every detection continues a track.
_FEW_STARTS = 0.03  # The greatest share of detections that start a track in such a scene.
_FITTED = 6  # The leading fields of Motion, which are searched for on a log scale.


def weigh_depth(detections: Detections) -> float:
    """What to multiply z by, so that it is no noisier than x and y; 0 if all lie at one depth.

    Depth is often measured less finely, or counted in planes.
    """
    if not np.ptp(detections.points[:, Z]):
        return 0.0
    pairs, weight = _pairs(_frames(_sample(detections, _SAMPLE))), 1.0
    depths = np.unique(detections.points[:, Z])
    for _ in range(3 if pairs else 0):
        scale = np.array([1, 1, weight, 1])
        steps = misses([(early * scale, late * scale) for early, late in pairs], np.zeros(3)) / scale[:3]
        x, y, z = np.median(np.abs(steps - np.median(steps, axis=0)), axis=0)
        weight = float(np.clip((x + y) / 2 / max(z, np.diff(depths).min() / 3), 1e-3, 1))
    return weight


def estimate_parameters(
    detections: Detections, max_gap: int, limit: float, depth_weight: float
) -> MotionParameters:
    """Try several kinds of motion on a sample, and keep the one that explains it best."""
    sample, axes = _sample(detections, _SAMPLE), 3.0 if depth_weight else 2.0
    frames = _frames(sample)
    pairs, still = _pairs(frames), np.zeros(3)
    step = usual_step(pairs, still)
    spacing = _spacing(frames[:: max(1, len(frames) // 8)], step, axes)
    step = min(max(step, spacing / 1000), limit)
    drift = common_step(pairs, spacing)
    guesses = [_guess(step, 0.6, 0.05, still, axes), _guess(2 * step, 0.0, 0.8, still, axes)]
    if np.linalg.norm(drift) > spacing / 4:
        guesses.append(_guess(max(usual_step(pairs, drift), spacing / 1000), 0.3, 0.3, drift, axes))
    onward = np.tile(8.0 / np.arange(1, max_gap + 2) ** 2, (3, 1))
    fresh = np.full(3, 0.1 / spacing**axes)
    unknown = np.ones(detections.features.shape[1])
    starts = [
        MotionParameters(guess, spacing, onward, fresh, unknown, unknown, limit, depth_weight or 1.0)
        for guess in guesses
    ]
    # Fast drift would carry the objects out of a small sample.
    if (
        len(guesses) == 2
        and len(sample) > _EASY_SAMPLE
        and _is_easy(quick := _best(_sample(sample, _EASY_SAMPLE), starts))
    ):
        return quick
    return _best(sample, starts)


def _best(sample: Detections, starts: list[MotionParameters]) -> MotionParameters:
    trials = [_settle(sample, start) for start in starts]
    # Diffusion takes the gains off the optimal locus, and has to earn that.
    return max(trials, key=lambda trial: trial[0] - 0.01 * len(sample) * (trial[1].motion.diffusion > 0))[1]


def _is_easy(parameters: MotionParameters) -> bool:
    return bool(parameters.fresh[UNTRIED] * parameters.room < _FEW_STARTS)


def have_changed(parameters: MotionParameters, links: Links) -> bool:
    """Whether many detections were left without a track, or far more than where the fit was made."""
    usual = parameters.fresh[UNTRIED] * parameters.room
    return bool(np.mean(links.states[:, AGE] == 0) > min(2 * usual + 0.02, 0.4))


def refit(detections: Detections, links: Links, parameters: MotionParameters) -> MotionParameters:
    """The parameters that these links show."""
    onward, fresh = _rates(detections, links, parameters.onward.shape[1])
    parameters = replace(parameters, onward=onward, fresh=fresh / parameters.room)
    # Whole tracks, in a scrambled order.
    size = 2 * _EASY_SAMPLE if _is_easy(parameters) else _SAMPLE
    rows = np.sort(np.argsort(links.states[:, ORIGIN] * 0.6180339887 % 1, kind="stable")[:size])
    sample, before = detections[rows], links.before[rows]
    before = np.where(before < 0, -1, np.searchsorted(rows, before))
    linked = np.flatnonzero(before >= 0)
    if not len(linked):
        return parameters
    steps = sample.points[linked] - sample.points[before[linked]]
    motion = parameters.motion.with_drift(steps[:, :FRAME].sum(axis=0) / steps[:, FRAME].sum())
    least = (np.median(np.linalg.norm(steps[:, :FRAME], axis=1)) / 100) ** 2 + (parameters.spacing / 1e4) ** 2
    changes, spreads = parameters.changes, parameters.spreads
    if len(changes):
        features = np.ma.masked_invalid(sample.features)
        along, between = features[linked] - features[before[linked]], features - np.roll(features, 1, axis=0)
        changes, spreads = _feature_scales(along, between)
    motion = _likeliest(sample.points, Links.empty(len(rows))._replace(before=before), motion, least)
    return replace(parameters, motion=motion, changes=changes, spreads=spreads)


def _sample(detections: Detections, size: int) -> Detections:
    """So many detections that lie together, in place and in time, from the middle frames."""
    bounds = detections.bounds()
    count = int(np.clip(size * len(bounds) // len(detections), 12, 64))
    first = max(0, int(np.searchsorted(bounds, len(detections) // 2)) - count // 2)
    first = max(0, min(first, len(bounds) - 1 - count))
    stretch = detections[bounds[first] : bounds[min(first + count, len(bounds) - 1)]]
    if len(stretch) <= size:
        return stretch
    places = stretch.points[:, :FRAME]
    distances = np.abs(places - np.median(places, axis=0)).max(axis=1)
    return stretch[np.sort(np.argpartition(distances, size)[:size])]


def _frames(detections: Detections) -> list[Floats]:
    return [detections.points[start:stop] for start, stop in pairwise(detections.bounds())]


def _pairs(frames: list[Floats]) -> FramePairs:
    return list(pairwise(frames))[:: max(1, len(frames) // 8)]


def _spacing(frames: list[Floats], step: float, axes: float) -> float:
    distances = np.concatenate([nearest_others(frame[:, : int(axes)], 1)[0].ravel() for frame in frames])
    if 2 * np.count_nonzero(distances) > sum(map(len, frames)):
        # Among points strewn at random, the median distance to the nearest is 0.47 spacings; in space, 0.55.
        return float(np.median(distances[distances > 0])) / (0.47 if axes == 2 else 0.55)
    return max(float(np.ptp(np.concatenate(frames)[:, :FRAME], axis=0).max()), 20 * step) or 1.0


def _guess(step: float, diffusion: float, speed: float, drift: Floats, axes: float) -> Motion:
    square = step**2
    variances = square / 200, diffusion * square, speed * square / 200, speed * square
    return Motion(*variances, 0.02, 0.02, 0.0, 0.0, 0.0, axes).with_drift(drift)


def _settle(sample: Detections, parameters: MotionParameters) -> tuple[float, MotionParameters]:
    """Link and fit in turn. Also returns the log likelihood that the sample ends with."""
    score = -np.inf
    for _ in range(8):
        links = sweep(sample, parameters)
        links = sweep(sample, parameters, look_ahead(sample, parameters, links))
        parameters = refit(sample, links, parameters)
        follow(sample.points, *links, (0, len(sample)), parameters.motion)
        earlier, score = score, _log_likelihood(sample, links, parameters.room)
        if score < earlier + 0.01 * len(sample):
            break
    return score, parameters


def _log_likelihood(sample: Detections, links: Links, room: float) -> float:
    """Of the steps, of the places where tracks start, and of the choices to go on, skip or end."""
    linked = links.before >= 0
    gaps = np.where(linked, sample.frames - sample.frames[links.before], 0)
    counts = np.unique(gaps, return_counts=True)[1]
    starts = len(sample) - np.count_nonzero(linked)
    births = starts * (np.log(starts / len(sample) / room) - 1)
    return float(np.log(links.likelihoods).sum() + births + counts @ np.log(counts / len(sample)))


def _rates(detections: Detections, links: Links, gaps: int) -> tuple[Floats, Floats]:
    """``MotionParameters.onward``, and ``MotionParameters.fresh`` for a spacing of 1.

    Detections are either clutter, seen once, or belong to objects that end at a steady rate. Clutter
    forms short tracks by chance, so only longer ones are trusted to show that rate.
    """
    frames, after, ages = detections.frames, links.after, links.states[:, AGE]
    proof = min(3, (len(detections.bounds()) - 2) // 2)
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


def _feature_scales(along: np.ma.MaskedArray, between: np.ma.MaskedArray) -> tuple[Floats, Floats]:
    """The standard deviation of each feature's differences along tracks, and between them."""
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
