"""What is worth asking the user about a picture: its least sure objects, and its odd ones."""

from dataclasses import dataclass

import numpy as np

from shapesight.calibrate.reference import centres
from shapesight.core.objects import Objects
from shapesight.core.runs import areas, boxes
from shapesight.core.types import Ints
from shapesight.edits.picture import EDITED
from shapesight.edits.shapes import overlapping
from shapesight.io.polygons import to_polygons
from shapesight.odd.description import describe
from shapesight.odd.judge import judge
from shapesight.pipelines.scan.job import Job

USUAL_SCORE = 0.5
"""The least score of an object, unless the user has chosen another."""

_MOST_QUESTIONS, _MOST_JUDGED = 50, 5000
_DOUBT = 0.3  # A score farther than this from the least score is taken as sure.


@dataclass(frozen=True, eq=False)
class Review:
    """``doubts`` are the finds that scored just too low to count. ``odd`` has reasons, by ``object_keys``."""

    doubts: Objects
    odd: dict[int, str]


def object_keys(objects: Objects) -> Ints:
    """A number below 2**52 for each object, which stays the same for as long as its pixels do."""
    keys = areas(objects.runs).astype(np.uint64)
    for edge in boxes(objects.runs).T.astype(np.uint64):
        keys = (keys * np.uint64(1_000_003) + edge) % np.uint64(2**52 - 47)
    return keys.astype(np.int64) + 1


def doubts_of(wider: Objects, found: Objects, min_score: float) -> Objects:
    """The best of a search with a lower least score, where nothing was found before."""
    below = wider[(wider["score"] < min_score) & (wider["score"] > min_score - _DOUBT)]
    below = below[np.argsort(-below["score"], kind="stable")[: 4 * _MOST_QUESTIONS]]
    return apart_from(below, found)


def apart_from(doubts: Objects, objects: Objects) -> Objects:
    """The doubts that compete with no object for its place."""
    if not len(doubts) or not len(objects):
        return doubts
    near = objects[overlapping(objects.outlines, to_polygons(doubts.outlines))]
    taken = overlapping(doubts.outlines, to_polygons(near.outlines)) if len(near) else np.empty(0, int)
    return doubts[~np.isin(np.arange(len(doubts)), taken)]


def odd_ones(objects: Objects, job: Job) -> dict[int, str]:
    """Why each odd one is odd among the measured objects of its picture. A great crowd is not judged."""
    if not 0 < len(objects) <= _MOST_JUDGED:
        return {}
    scale, normal, names = objects.scale, job.model.normal, objects["name"]
    description = describe(objects, scale=scale.at(centres(objects)), unit=scale.unit, normal=normal)
    columns = judge(description, names if names.any() else None, normal=normal).columns
    odd = columns["odd"]
    return dict(zip(object_keys(objects)[odd].tolist(), columns["odd_reason"][odd], strict=True))


def least_sure(objects: Objects, doubts: Objects, min_score: float) -> Ints:
    """Rows of the objects and then the doubts, laid end to end, by how near they score to the least."""
    scores = np.concatenate([np.where(objects.flagged(EDITED), np.inf, objects["score"]), doubts["score"]])
    margins = np.abs(scores - min_score)
    rows = np.argsort(margins, kind="stable")[:_MOST_QUESTIONS]
    return rows[margins[rows] < _DOUBT]
