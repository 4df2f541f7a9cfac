"""Features for rescoring in context: the candidates that overlap each one, and the other objects."""

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.overlaps import Overlaps, suppress_overlaps
from shapesight.detect.score.features import Features

CARRIED = (
    *("cut", "contrast", "elongation", "solidity", "ellipse", "neck", "hole_share", "votes", "area"),
    *(
        "colourful",
        "hue_0",
        "hue_1",
        "background_hue_0",
        "background_hue_1",
        "background_whole",
        "background_low",
    ),
    *("over_noise", "drop", "drop_1", "inside_spread", "terrain_crowded", "terrain_spread"),
    *("edge_beside_mean", "dip_along", "open"),
    *("held", "aim", "aim_along", "inward_low", "claimed", "instance_fit"),
)
"""The candidate's own features that are kept for rescoring."""

_PEERS = 96


def context_features(candidates: Candidates, overlaps: Overlaps, probabilities: Floats) -> Features:
    """Features from the candidates' own ``probabilities``, and from the objects that those would give."""
    own = dict(zip(CARRIED, candidates["carried"].T, strict=True))
    picked = suppress_overlaps(probabilities, overlaps, probabilities > 0.1)
    size = np.log(candidates.areas()).astype(np.float32) / 2
    traits = {
        "size": size,
        "contrast": np.log(own["contrast"]),
        "salience": np.log(own["contrast"]) + size,
        "elongation": np.log(own["elongation"]),
        "solidity": own["solidity"],
        "sharpness": np.log(np.maximum(own["drop"], 0.02)),
    }
    features = {"probability": probabilities, "picked": picked, "size": size, **own}
    features.update(
        _overlap_features(overlaps, probabilities, picked, traits["salience"], candidates["direction"])
    )
    features.update(_peer_features(candidates, probabilities, np.flatnonzero(picked), traits))
    return features


def _overlap_features(
    overlaps: Overlaps, probabilities: Floats, picked: Array, salience: Floats, direction: Floats
) -> Features:
    one, other, covered, covers = overlaps
    count, theirs, iou = len(probabilities), probabilities[other], overlaps.iou

    def best(where: Array, values: Floats = theirs, none: float = 0) -> Floats:
        out = np.full(count, none, np.float32)
        np.maximum.at(out, one[where], values[where])
        return out

    def total(where: Array, values: Floats = theirs) -> Array:
        return np.bincount(one[where], values[where], count)

    same, taken = iou > 0.65, picked[other]
    whole, part = ~same & (covered > 0.7), ~same & (covers > 0.7)
    beside = taken & (np.maximum(covered, covers) < 0.3)
    opposite = beside & ((direction[one] * direction[other]).sum(axis=1) < 0)
    best_same, best_whole, best_part = best(same), best(whole), best(part)
    # The best candidate for what a larger one holds besides this: a half is right only if the other half is.
    shares = total(part & taken, theirs * covered)
    return {
        "same_best": best_same,
        "same_lead": probabilities - best_same,
        "same_total": total(same),
        "same_count": total(same, np.ones_like(theirs)),
        "whole_best": best_whole,
        "whole_lead": probabilities - best_whole,
        "whole_taken": best(whole & taken),
        "whole_share": best(whole & taken, covers),
        "whole_explained": best(whole, shares[other].astype(np.float32)),
        "near_whole_best": best(whole & (covers > 0.3)),
        "part_best": best_part,
        "part_lead": probabilities - best_part,
        "part_cover": shares,
        "part_count": total(part & taken),
        "part_largest": best(part & taken, covered),
        "crossing_best": best(~same & ~whole & ~part & (iou > 0.15)),
        "taken_iou": np.where(picked, 1, best(taken, iou)),
        "beside_total": total(beside),
        "beside_salience": best(beside, salience[other] - salience[one], -5),
        "opposite_best": best(opposite),
        "opposite_salience": best(opposite, salience[other] - salience[one], -5),
    }


def _peer_features(candidates: Candidates, probabilities: Floats, picks: Ints, traits: Features) -> Features:
    """How a candidate compares with the picture's likely objects."""
    if not len(picks):
        picks = np.argsort(-probabilities)[:1]
    weights, direction = probabilities[picks] ** 2, candidates["direction"]
    heavy = weights * np.exp(traits["salience"][picks])
    count = np.ones(len(probabilities), np.float32)
    features = {
        "objects": count * weights.sum(),
        "clarity": count * weights.sum() / probabilities[picks].sum(),
        "clearest": count * probabilities.max(initial=0),
    }
    for label, each in ("usual", weights), ("heavy", heavy):
        features[f"{label}_direction"] = (direction * (each[:, None] * direction[picks]).sum(axis=0)).sum(
            axis=1
        ) / each.sum()
        for name, trait in traits.items():
            features[f"{label}_{name}"] = trait - _weighted_quantile(trait[picks], each, 0.5)
    for name in "size", "contrast", "solidity":
        trait = traits[name][picks]
        features[f"spread_{name}"] = count * (
            _weighted_quantile(trait, weights, 0.8) - _weighted_quantile(trait, weights, 0.2)
        )

    # Likeness: the weight of the peers, this object apart, that lie close to it in all traits at once.
    marks = (np.arange(_PEERS) + 0.5) / _PEERS * weights.sum()
    peers, repeats = np.unique(
        picks[np.searchsorted(np.cumsum(weights), marks).clip(0, len(picks) - 1)], return_counts=True
    )
    scales = {"size": 0.25, "contrast": 0.5, "elongation": 0.35, "solidity": 0.06}
    place = np.vstack(
        [*(traits[name] / np.float32(scale) for name, scale in scales.items()), 2 * direction.T]
    )
    boxes = candidates.boxes()
    likeness = np.zeros(len(probabilities), np.float32)
    for peer, repeat in zip(peers, repeats, strict=True):
        closeness = np.exp(-0.5 * ((place - place[:, peer, None]) ** 2).sum(axis=0))
        x, y = (boxes[peer, :2] + boxes[peer, 2:]) / 2
        closeness[(boxes[:, 0] <= x) & (x <= boxes[:, 2]) & (boxes[:, 1] <= y) & (y <= boxes[:, 3])] = 0
        likeness += closeness * np.float32(repeat / _PEERS)
    return {**features, "likeness": likeness, "like_count": likeness * weights.sum()}


def _weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values, kind="stable")
    sums = np.cumsum(weights[order])
    return float(values[order[min(np.searchsorted(sums, share * sums[-1]), len(order) - 1)]])
