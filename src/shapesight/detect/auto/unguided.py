"""With nothing to go by: the things that repeat, the one subject, and the lone thing among many."""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Floats, Ints
from shapesight.detect.auto.examples import C, Examples, likeness
from shapesight.detect.auto.pool import Pool
from shapesight.detect.auto.views import cosines
from shapesight.detect.overlaps import Overlaps, suppress_overlaps
from shapesight.learn.logistic import sigmoid

_MOST_RIVALS = 1500


class Seeds(NamedTuple):
    """The clearest members of the best-supported kind, and about how many sure ones it has."""

    rows: Ints
    support: float


def unguided(pool: Pool, prior: Floats | None = None) -> tuple[Floats, float]:
    """Each candidate's logit, and the seeds' support."""
    if pool.plain:
        return np.full(len(pool), 6.0), np.inf
    rows, support = seeds(pool, prior)
    logits = spread(pool, rows, C["em"]) if len(rows) else np.full(len(pool), -10.0)
    return with_classic(pool, with_lone_things(pool, logits)), support


def seeds(pool: Pool, prior: Floats | None = None) -> Seeds:
    """Clear masks vote for their look-alikes, the larger with more weight. ``prior`` logits favour some."""
    clarity = (
        C["sq"] * pool["confidence"]
        + C["scons"] * pool["agreement"]
        + C["scl"] * (pool["classic"] + pool["classic_mask"])
        + C["nrm"] * (pool["distinctness"] - 0.6)
        + 0.2 * pool["own"]
        - C["bord"] * pool["border"]
    )
    bar = max(C["so"], np.max(clarity, where=pool["allowed"], initial=0) - C.get("gap", 2.5))
    probability = sigmoid(C["sl"] * (clarity - bar)) * pool["allowed"]
    if prior is not None:
        probability = probability ** C.get("pp", 0.5) * sigmoid(prior) ** C["fp"]
    # A thing and its parts both vote.
    copies = Overlaps(*(each[pool.overlaps.iou > 0.3] for each in pool.overlaps))
    rows = np.flatnonzero(suppress_overlaps(probability, copies, probability > 0.02))
    rows = rows[np.argsort(-probability[rows], kind="stable")[:_MOST_RIVALS]]
    if not len(rows):
        return Seeds(rows, 0.0)
    sizes, embeddings, probability = pool["size"][rows], pool["embedding"][rows], probability[rows]
    alike = sigmoid((cosines(embeddings, embeddings) - C["ks"]) / 0.1) * np.exp(
        -(((sizes[:, None] - sizes) / C["kz"]) ** 2) / 2
    )
    weights = probability * (pool.candidates.areas()[rows] / pool.pixels).clip(max=C["cap"]) ** (C["al"] / 2)
    weights = weights * (1 + C["subj"] * _is_subject(pool, rows, probability, clarity[rows]))
    best = int((alike @ weights * np.sqrt(probability)).argmax())
    votes = alike @ (alike[best] * weights) * weights * np.sqrt(alike[best])
    order = np.argsort(-votes, kind="stable")[: C["top"]]
    return Seeds(rows[order[votes[order] > 0.2 * votes[order[0]]]], float(alike[best] @ probability))


def _is_subject(pool: Pool, rows: Ints, probability: Floats, clarity: Floats) -> Floats:
    """From 0 to 1: a large thing with nothing beside it, which is neither a heap nor a container.

    A heap holds clear things. A dish, a well or a tray is regular in shape, and smooth.
    """
    large = (pool.candidates.areas()[rows] > 0.02 * pool.pixels) & (pool["border"][rows] == 0)
    bounds, subject = pool.boxes[rows], np.zeros(len(rows))
    middles = (bounds[:, :2] + bounds[:, 2:]) / 2
    beside = ((middles < bounds[large, None, :2]) | (middles > bounds[large, None, 2:])).any(axis=2)
    parts = ~beside & (pool["size"][rows] < pool["size"][rows][large, None] - 0.5)
    subject[large] = (beside @ probability < 3) * (1 - parts @ sigmoid(3 * (clarity - 5.8)) / 3).clip(0)
    irregular = np.maximum((0.95 - pool["solidity"][rows]) / 0.1, pool["elongation"][rows] - 0.5)
    return subject * np.maximum(irregular, (pool["roughness"][rows] - 0.25) / 0.2).clip(0, 1)


def spread(pool: Pool, rows: Ints, rounds: int) -> Floats:
    """Logits from seeds. These are more alike than their kind is, so what they find joins them in turn."""
    logits = likeness(pool, Examples.of(pool, rows), lenience=-C["ab"])
    for _ in range(rounds):
        found = pool.selected(logits)
        weights = np.concatenate([np.full(len(rows), 2.0), sigmoid(logits[found])])
        logits = likeness(pool, Examples.of(pool, np.concatenate([rows, found])), weights, lenience=-C["ab"])
    return logits


def with_lone_things(pool: Pool, logits: Floats) -> Floats:
    """Add clear things of other kinds, unless they are so many that they are the scenery."""
    found, (one, other, of_one, of_other) = pool.selected(logits), pool.overlaps
    taken, sizes = pool.among(found), pool["size"]
    clarity = (
        C["sq"] * pool["confidence"]
        + C["scons"] * pool["agreement"]
        + (pool["classic"] + pool["classic_mask"]) / 2
        + 0.2 * pool["own"]
        - 0.3 * pool["border"]
    )
    held = np.bincount(one, taken[other] & (of_other > 0.7), len(pool))
    peers = taken[other] & (sizes[other] > sizes[one] - 0.9)
    free = ~taken & (held <= 1) & (pool.greatest(peers * np.maximum(of_one, of_other)) < 0.3)
    lone = np.where(
        free & (sizes > (np.median(sizes[found]) if len(found) else 0) - C["ls"]),
        3 * (clarity - C["lo"]),
        -np.inf,
    )
    crowding = max(len(pool.selected(lone, -1.5)), 1) / (2 + C["cf"] * len(found))
    kinship = cosines(pool["embedding"], pool["embedding"][found[:200]]).max(axis=1, initial=0)
    return np.maximum(
        logits,
        lone
        - C["cw"]
        * np.log(max(crowding, 1))
        * np.interp(kinship, [C.get("k0", 0.3), C.get("k1", 0.6)], [1, 0]),
    )


def with_classic(pool: Pool, logits: Floats) -> Floats:
    """Where the classic detector finds much the same objects, trust its others too."""
    found, theirs = pool.selected(logits), ~pool["prompted"] & (pool["classic_iou"] > 0.999)
    agreement = 2 * np.count_nonzero(pool["classic_iou"][found] > 0.5) / max(len(found) + theirs.sum(), 1)
    trust = np.clip((agreement - C["t0"]) / 0.25, 0, 1)
    if not trust:
        return logits
    colours = pool.traits[:, -3:]
    usual, spread = (
        np.median(colours[found], axis=0),
        colours[found].std(axis=0) + np.array([0.08, 0.02, 0.02]),
    )
    misfit = (np.abs(colours - usual) / spread - 1).clip(0).sum(axis=1)
    vouched = (
        C["tr"] * trust * (pool["classic"] - C.get("tm", 0.4))
        - C.get("tc", 1) * misfit
        - C.get("tl2", 0.3) * (-logits - 4).clip(0)
        - 4 * (1 - trust)
    )
    return np.where(theirs, np.maximum(logits, vouched), logits)
