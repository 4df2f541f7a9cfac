"""Choosing a taught scorer's cut-off and its kind of outline, by F1 on held-out predictions."""

from collections.abc import Sequence
from dataclasses import replace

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
from shapesight.learn.accuracy import Accuracy

_CUTS = np.arange(0.15, 0.9, 0.05)
_USUAL = 0.6  # Above a half, because new pictures hold kinds of clutter that the taught ones do not.
_HEIGHTS = HALFWAY, 0.37, 0.25, 0.0
_CLEARLY = 0.006  # The gain in mean overlap that each step away from the halfway line must bring.


def calibrated(
    scorer: TaughtScorer, pages: Sequence[tuple[TrainingPicture, Candidates]]
) -> tuple[TaughtScorer, Accuracy]:
    annotated = [page for page, _ in pages]
    scorer = replace(scorer, crowding=_crowding([page.annotations.boxes for page in annotated]))
    by_cut = list(zip(*imap(lambda page: scorer.choices(page[1], _CUTS), pages), strict=True))
    scores = np.array(
        [_compare(annotated, chosen, [each.boxes() for each in chosen])[0].f1 for chosen in by_cut]
    )
    # The best cut-off differs from picture to picture, so with few of them the usual one is a better guess.
    scores = np.convolve(np.pad(scores, 2, "edge"), [1, 2, 3, 2, 1], "valid") / 9
    best = int((scores - 4 * (_CUTS - _USUAL) ** 2 / np.sqrt(len(pages))).argmax())

    def outlined(height: float) -> tuple[Accuracy, float]:
        def boxes(task: tuple[TrainingPicture, Candidates]) -> tuple[Floats, Objects]:
            first, chosen = task[0].first, task[1]
            assert first is not None
            objects = outline_all(first.planes, chosen, lowered(height, first, chosen.boxes()))
            return np.column_stack([objects[name] for name in ("x0", "y0", "x1", "y1")]), objects

        bounds, objects = zip(*imap(boxes, zip(annotated, by_cut[best], strict=True)), strict=True)
        return _compare(annotated, objects, bounds)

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
    """The accuracy at a box IoU of 0.5, and the mean IoU of a true box with its match.

    An object with the wrong name is a miss and a false alarm.
    """
    hits = found = true = fit = 0.0
    for page, table, boxes in zip(pages, tables, bounds, strict=True):
        matches = match_boxes(boxes, page.annotations.boxes)
        rows = np.flatnonzero(matches >= 0)
        fit += pair_overlaps(boxes[matches[rows]], page.annotations.boxes[rows]).sum()
        if page.annotations.names is not None and "name" in table.columns:
            rows = rows[table["name"][matches[rows]] == page.annotations.names[rows]]
        hits += len(rows)
        found, true = found + len(boxes), true + len(matches)
    return Accuracy.of(hits, found, true), float(fit / max(true, 1))
