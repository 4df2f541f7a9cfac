"""With nothing to go by: the things that repeat, the one subject, and the lone thing among many."""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Bools, Floats, Ints
from shapesight.detect.auto.examples import Examples, likeness
from shapesight.detect.auto.pool import Pool
from shapesight.detect.auto.views import cosines
from shapesight.detect.overlaps import suppress_overlaps
from shapesight.geometry.boxes import pair_overlaps
from shapesight.learn.logistic import sigmoid

_MOST_VOTERS, _MOST_SEEDS, _ROUNDS = 1500, 14, 3
_FAINT, _CLEAR, _SURE = 3.0, 4.5, 5.8  # Of ``clarity``.
_LEAST_SUPPORT = 0.2  # With less, the seeds are the grain of an empty background.
_SUBJECT = 30  # The number of its own parts that a subject outweighs.


class Seeds(NamedTuple):
    """The clearest members of the best-supported kind, and about how many sure ones it has."""

    rows: Ints
    support: float


def unguided(pool: Pool, prior: Floats | None = None) -> tuple[Floats, float]:
    """Each candidate's logit, and the seeds' support. ``prior`` logits favour some seeds."""
    if pool.plain:
        return np.full(len(pool), 6.0), np.inf
    rows, support = seeds(pool, prior)
    logits = spread(pool, rows) if support > _LEAST_SUPPORT else np.full(len(pool), -10.0)
    return _with_classic(pool, _with_lone_things(pool, logits)), support


def clarity(pool: Pool) -> Floats:
    """How plainly each mask is a thing, to someone who has not been told what to look for."""
    prompted = 3 * pool["confidence"] + 2 * pool["agreement"] + 0.2 * pool["own"]
    return (
        prompted
        + pool["classic"]
        + pool["classic_mask"]
        + 1.5 * (pool["distinctness"] - 0.6)
        - pool["border"]
    )


def seeds(pool: Pool, prior: Floats | None = None) -> Seeds:
    """Clear masks vote for their look-alikes, the larger with a little more weight."""
    clear, allowed = clarity(pool), pool["allowed"] & ~_containers(pool)
    # Beside one very clear thing, a crowd of faint ones is noise.
    bar = max(_FAINT, float(np.max(clear, where=allowed, initial=0)) - 2.5)
    probability = sigmoid(1.5 * (clear - bar)) * allowed
    if prior is not None:
        probability = np.sqrt(probability * sigmoid(prior))
    # A thing and its parts both vote, but no two copies of one.
    copies = pool.overlaps.take(pool.overlaps.iou > 0.3)
    rows = np.flatnonzero(suppress_overlaps(probability, copies, probability > 0.04))
    rows = rows[np.argsort(-probability[rows], kind="stable")[:_MOST_VOTERS]]
    if not len(rows):
        return Seeds(rows, 0.0)
    sizes, embeddings, probability = pool["size"][rows], pool["embedding"][rows], probability[rows]
    alike = sigmoid(10 * (cosines(embeddings, embeddings) - 0.6)) * np.exp(-2 * (sizes[:, None] - sizes) ** 2)
    shares = pool.candidates.areas()[rows] / pool.pixels
    subject = _subjects(pool, rows, probability)
    weights = probability * shares.clip(max=0.005) ** 0.2 * (1 + _SUBJECT * subject)

    def elected(weights: Floats) -> Floats:
        return alike[(alike @ weights * np.sqrt(probability)).argmax()]

    kind = elected(weights)
    if prior is None and np.average(clear[rows], weights=kind * weights) < _CLEAR:
        # Faint specks that lie within larger things of one kind are only their texture.
        by_area = weights * shares.clip(max=0.05) ** 0.75 * (shares < 0.2) + 1e-12
        larger = elected(by_area)
        within = _holding(pool.boxes[rows][larger > 0.3], pool.boxes[rows]).any(axis=0)
        if np.average(within, weights=kind * weights) > 0.15:
            kind, weights = larger, by_area
    votes = alike @ (kind * weights) * weights * np.sqrt(kind)
    order = np.argsort(-votes, kind="stable")[:_MOST_SEEDS]
    return Seeds(
        rows[order[votes[order] > 0.2 * votes[order[0]]]],
        float(kind @ sigmoid(2 * (clear[rows] + subject - _CLEAR))),
    )


def spread(pool: Pool, rows: Ints) -> Floats:
    """Logits from seeds. These are more alike than their kind is, so what they find joins them in turn."""
    members, weights = rows, np.full(len(rows), 2.0)
    for _ in range(_ROUNDS):
        logits = likeness(pool, Examples.of(pool, members), weights, lenience=0.02)
        found = pool.selected(logits)
        members, weights = (
            np.concatenate([rows, found]),
            np.append(weights[: len(rows)], sigmoid(logits[found])),
        )
    return logits


def _holding(outer: Floats, inner: Floats) -> Bools:
    """For each pair of boxes, whether the first holds the middle of the second."""
    middles = (inner[:, :2] + inner[:, 2:]) / 2
    return np.logical_and.reduce((middles >= outer[:, None, :2]) & (middles <= outer[:, None, 2:]), axis=2)


def _unlike_a_container(pool: Pool) -> Floats:
    """From 0 to 1. A dish, a well or a tray is regular in shape, and smooth."""
    filled = pool["solidity"] / (1 - pool["hollowness"])
    irregular = np.maximum((0.9 - filled) / 0.1, pool["elongation"] - 0.5)
    return np.maximum(irregular, (pool["roughness"] - 0.35) / 0.2).clip(0, 1)


def _containers(pool: Pool) -> Bools:
    """Large things, like containers, that hold several small ones."""
    areas = pool.candidates.areas()
    large = (areas > 0.1 * pool.pixels) & (_unlike_a_container(pool) < 0.5)
    if large.any():
        small = pool.selected(np.where(areas < 0.02 * pool.pixels, clarity(pool), -np.inf), _FAINT - 0.5)
        large[large] = _holding(pool.boxes[large], pool.boxes[small]).sum(axis=1) >= 4
        # Its floor, without the things on it, has the same box.
        large |= (pair_overlaps(pool.boxes[:, None], pool.boxes[large]) > 0.8).any(axis=1) & (
            pool["roughness"] < 0.35
        )
    return large


def _subjects(pool: Pool, rows: Ints, probability: Floats) -> Floats:
    """From 0 to 1: a large thing with nothing beside it, and neither a container nor a heap."""
    large = (pool.candidates.areas()[rows] > 0.02 * pool.pixels) & (pool["border"][rows] == 0)
    held, subject = _holding(pool.boxes[rows[large]], pool.boxes[rows]), np.zeros(len(rows))
    parts = held & (pool["size"][rows] < pool["size"][rows[large], None] - 0.5)
    heap = parts @ sigmoid(3 * (clarity(pool)[rows] - _SURE)) / 3
    subject[large] = (~held @ probability < 4) * (1 - heap).clip(0)
    return subject * _unlike_a_container(pool)[rows]


def _with_lone_things(pool: Pool, logits: Floats) -> Floats:
    """Add clear things of other kinds, unless they are so many that they are the scenery."""
    found, (one, other, of_one, of_other) = pool.selected(logits), pool.overlaps
    taken, sizes = pool.among(found), pool["size"]
    held = np.bincount(one, taken[other] & (of_other > 0.7), len(pool))
    peers = taken[other] & (sizes[other] > sizes[one] - 0.9)
    free = (
        ~taken
        & (held <= 1)
        & (pool.greatest(peers * np.maximum(of_one, of_other)) < 0.3)
        & ~_containers(pool)
    )
    free &= sizes > (np.median(sizes[found]) if len(found) else 0) - 0.5
    # The border and a lack of classic support count for less here than among seeds.
    clear = clarity(pool) + 0.7 * pool["border"] - (pool["classic"] + pool["classic_mask"]) / 2
    lone = np.where(free, 3 * (clear - 4.6), -np.inf)
    crowding = max(len(pool.selected(lone, -1.5)) / (2 + len(found) / 4), 1)
    kinship = cosines(pool["embedding"], pool["embedding"][found[:200]]).max(axis=1, initial=0)
    return np.maximum(logits, lone - 4 * np.log(crowding) * np.interp(kinship, [0.25, 0.55], [1, 0]))


def _with_classic(pool: Pool, logits: Floats) -> Floats:
    """Where the classic detector finds much the same objects, trust its others of their colour too."""
    found, theirs = pool.selected(logits), ~pool["prompted"] & (pool["classic_iou"] > 0.999)
    agreement = 2 * np.count_nonzero(pool["classic_iou"][found] > 0.5) / max(len(found) + theirs.sum(), 1)
    trust = np.clip((agreement - 0.4) / 0.25, 0, 1)
    if not trust:
        return logits
    colours = pool.traits[:, -3:]
    tolerance = colours[found].std(axis=0) + np.array([0.08, 0.02, 0.02])
    misfit = (np.abs(colours - np.median(colours[found], axis=0)) / tolerance - 1).clip(0).sum(axis=1)
    vouched = 4 * (trust * (pool["classic"] + 0.6) - 1) - misfit - 0.3 * (-logits - 4).clip(0)
    # The classic detector is the better judge of a seam, and of whether anything is there at all.
    one, other, _, of_other = pool.overlaps
    parts = np.bincount(one, theirs[other] & (of_other > 0.7) & (vouched[other] > -1), len(pool))
    doubt = trust * (6 * (parts > 1) + 1.5 * (pool["classic"] < 0.05))
    return np.where(theirs, np.maximum(logits, vouched), logits - doubt)
