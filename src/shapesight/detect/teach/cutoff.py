"""Choosing a taught scorer's cut-off and its kind of outline, by F1 on held-out opinions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.pool import imap
from shapesight.core.types import Floats
from shapesight.detect.candidates import Candidates
from shapesight.detect.detector import HALFWAY
from shapesight.detect.outline.bands import outline_all
from shapesight.detect.outline.speckle import lowered
from shapesight.detect.teach.taught import TaughtScorer, nesting
from shapesight.detect.teach.training_set import TrainingPicture
from shapesight.geometry.boxes import match_boxes, overlapping, pair_overlaps

_CUTS = np.arange(0.15, 0.9, 0.05)
_USUAL = 0.6  # Above a half, because new pictures hold kinds of clutter that the taught ones do not.
_HEIGHTS = HALFWAY, 0.37, 0.25, 0.0
_CLEARLY = 0.006  # The gain in mean overlap that each step away from the halfway line must bring.


class Accuracy(NamedTuple):
    """At a box overlap of 0.5; an object with the wrong name is a miss and a false alarm."""

    detection: float
    precision: float
    f1: float


def calibrated(
    scorer: TaughtScorer, pages: Sequence[tuple[TrainingPicture, Candidates]]
) -> tuple[TaughtScorer, Accuracy]:
    truths = [page for page, _ in pages]
    scorer = replace(scorer, crowding=_crowding([page.truth.boxes for page in truths]))
    by_cut = list(zip(*imap(lambda page: scorer.choices(page[1], _CUTS), pages), strict=True))
    scores = np.array(
        [_compare(truths, chosen, [each.boxes() for each in chosen])[0].f1 for chosen in by_cut]
    )
    # The best cut-off differs from picture to picture, so with few of them the usual one is a better guess.
    scores = np.convolve(np.pad(scores, 2, "edge"), [1, 2, 3, 2, 1], "valid") / 9
    best = int((scores - 4 * (_CUTS - _USUAL) ** 2 / np.sqrt(len(pages))).argmax())

    def outlined(height: float) -> tuple[Accuracy, float]:
        def boxes(task: tuple[TrainingPicture, Candidates]) -> tuple[Floats, Objects]:
            survey, chosen = task[0].survey, task[1]
            assert survey is not None
            objects = outline_all(survey.planes, chosen, lowered(height, survey, chosen.boxes()))
            return np.column_stack([objects[name] for name in ("x0", "y0", "x1", "y1")]), objects

        bounds, objects = zip(*imap(boxes, zip(truths, by_cut[best], strict=True)), strict=True)
        return _compare(truths, objects, bounds)

    accuracies, fits = zip(*map(outlined, _HEIGHTS), strict=True)
    kind = int((np.array(fits) - _CLEARLY * np.arange(len(_HEIGHTS))).argmax())
    return replace(scorer, cut=round(float(_CUTS[best]), 2), height=_HEIGHTS[kind]), accuracies[kind]


def _crowding(boxes: Sequence[Floats]) -> float:
    """How far true boxes lie in each other, but for one object in fifty."""
    deepest = []
    for each in boxes:
        one, other, _ = overlapping(each, each, 1e-3)
        depths = np.zeros(len(each))
        np.maximum.at(depths, one, nesting(each[one], each[other]) * (one != other))
        deepest.append(depths)
    return max(0.55, float(np.quantile(np.concatenate(deepest), 0.98)))


def _compare(
    pages: Sequence[TrainingPicture], tables: Sequence[Candidates | Objects], bounds: Sequence[Floats]
) -> tuple[Accuracy, float]:
    """The accuracy, and the mean overlap of a true box with its match."""
    hits = found = true = fit = 0.0
    for page, table, boxes in zip(pages, tables, bounds, strict=True):
        matches = match_boxes(boxes, page.truth.boxes)
        rows = np.flatnonzero(matches >= 0)
        fit += pair_overlaps(boxes[matches[rows]], page.truth.boxes[rows]).sum()
        if page.truth.names is not None and "name" in table.columns:
            rows = rows[table["name"][matches[rows]] == page.truth.names[rows]]
        hits += len(rows)
        found, true = found + len(boxes), true + len(matches)
    accuracy = Accuracy(hits / max(true, 1), hits / max(found, 1), 2 * hits / max(found + true, 1))
    return accuracy, float(fit / max(true, 1))
