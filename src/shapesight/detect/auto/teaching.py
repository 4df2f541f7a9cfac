"""Teaching from annotated regions.

Each is judged by networks and weights that were fitted without it. The blend, the cut-off, the place of
outlines and the accuracy to expect all come from those held-out answers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from shapesight.core.blas import serial_blas
from shapesight.core.errors import InputError
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import group_runs, paint, row_runs
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.detect.auto.classifier import Blend, Classifier, features, opinions, prior
from shapesight.detect.auto.examples import Examples
from shapesight.detect.auto.exploring import examples_of, searched
from shapesight.detect.auto.head import BoxHead, Targets, cell_centres, targets_of
from shapesight.detect.auto.marks import masks_of, names_of, sides_of
from shapesight.detect.auto.outlining import OutlineStyle, learn_style
from shapesight.detect.auto.pool import Pool, bare, greatest
from shapesight.detect.auto.scoring import Guide, score_pool
from shapesight.detect.auto.search import Search
from shapesight.detect.auto.taught import TaughtDetector
from shapesight.detect.auto.training_set import MarkedRegion, within_budget
from shapesight.detect.auto.views import View
from shapesight.detect.settings import FindSettings
from shapesight.detect.teach.teaching import MOST_NAMES
from shapesight.geometry.boxes import match_boxes, overlapping
from shapesight.io.annotations.base import COUNTER_EXAMPLE, UNNAMED, Annotations
from shapesight.learn.accuracy import Accuracy
from shapesight.learn.logistic import fit_logistic

STEPS = 4
_FOLDS = 3
_AMPLE_PIXELS = 6_000_000  # Turned copies are added until the views hold this many.
# Each copy's flips, whether it is transposed, and its zoom.
_TURNS = ((-1, -1), False, 1.0), ((1, 1), True, 0.8), ((-1, 1), False, 1.2)


@dataclass(frozen=True, eq=False)
class Report:
    """What was used, and what to expect.

    Attributes
    ----------
    partly_marked
        The number of regions in which only some of the objects are marked.
    accuracy, ceiling
        On held-out regions, and the share of their objects that were among the candidates. None if no
        region is fully annotated.
    """

    pictures: int
    objects: int
    partly_marked: int
    accuracy: Accuracy | None = None
    ceiling: float | None = None


@dataclass(frozen=True, eq=False)
class _Sample:
    """A searched region, whose objects each have a mask and a box."""

    search: Search
    objects: Annotations
    masks: Ragged
    wrong: Floats
    fold: int = 0
    in_strips: bool = False

    @property
    def names(self) -> Array:
        return names_of(self.objects)

    def folds(self, x: Floats) -> Ints:
        """The fold of each place. A whole region is held out, unless it is the only one with objects."""
        strips = (x * _FOLDS / self.search.region.size[0]).astype(np.int64).clip(0, _FOLDS - 1)
        return strips if self.in_strips else np.full(len(x), self.fold)


@serial_blas()
def teach_detector(
    regions: Sequence[MarkedRegion], advance: Callable[[], None] = lambda: None
) -> tuple[TaughtDetector, Report]:
    """``advance`` is called ``STEPS`` times."""
    regions = within_budget(regions)
    names = [name for each in regions for name in names_of(each.marks) if name != COUNTER_EXAMPLE]
    if not names:
        raise InputError("no mark of an object lies on a usable part of its picture")
    if len(set(names)) > MOST_NAMES:
        raise InputError(
            f"the annotations have {len(set(names))} classes, and at most {MOST_NAMES} can be taught"
        )
    if sum(len(each.marks.boxes) for each in regions if each.marks.complete) < 2:
        marked = [each for each in regions if len(each.marks.boxes)]
        examples = Examples.concat(list(imap(lambda each: examples_of(each, FindSettings()), marked)))
        return TaughtDetector(Guide(examples), OutlineStyle(), tuple(regions)), Report(
            len(regions), len(names), len(regions)
        )

    samples = sorted(imap(_sample, regions), key=lambda each: not len(each.masks))
    count = sum(len(each.masks) > 0 for each in samples)
    folds = 2 if count == 2 else _FOLDS
    samples = [replace(each, fold=row % folds, in_strips=count == 1) for row, each in enumerate(samples)]
    advance()
    boxes = [each.objects.boxes * 2**each.search.region.level for each in samples]
    size = float(np.median(sides_of(np.vstack(boxes))))
    head = _fit_head(samples, folds)
    advance()
    classifier, held_out, ceiling = _fit_classifier(samples, head, size, tuple(sorted(set(names))))
    advance()
    blend, accuracy, found = _choose_blend(samples, held_out)
    style = learn_style([(each.search, each.objects, own) for each, own in zip(samples, found, strict=True)])
    advance()
    # Examples serve to find the scale of a new picture.
    examples = Examples.concat([_examples(each) for each in samples])
    guide = Guide(examples, replace(classifier, blend=blend))
    partly = sum(not each.objects.complete for each in samples)
    return TaughtDetector(guide, style, tuple(regions)), Report(
        len(regions), len(names), partly, accuracy, ceiling
    )


def _sample(marked: MarkedRegion) -> _Sample:
    search, marks = searched(marked, FindSettings(), embedded=True), marked.marks
    masks = masks_of(search, marks)
    boxes = np.where(marks.is_point[:, None], bare(masks).boxes(), marks.boxes)
    right = ~marks.is_counter_example
    objects, masks = replace(marks, boxes=boxes).take(right), masks.take(np.flatnonzero(right))
    complete = marks.complete and not _seems_partly_marked(search, objects, masks)
    return _Sample(search, replace(objects, complete=complete), masks, boxes[~right])


def _seems_partly_marked(search: Search, objects: Annotations, masks: Ragged) -> bool:
    """Whether many unmarked things are as clear as the marked ones, and cannot be told from them by look."""
    if len(masks) < 3:
        return False
    scored = score_pool(search.pool(masks), None, np.full(len(masks), UNNAMED, object))
    pool, marked = scored.pool, scored.marked
    others = np.setdiff1d(pool.selected(scored.logits, 1.5), marked)
    others = others[~objects.ignored(pool.boxes[others])]
    if len(others) < max(3, 0.4 * len(marked)):
        return False
    rows = np.concatenate([marked, others])
    alike = pool["embedding"][rows] @ pool["embedding"][rows].T - 0.2 * np.abs(
        pool["size"][rows, None] - pool["size"][rows]
    )
    np.fill_diagonal(alike, np.nan)
    lead = np.nanmean(alike[:, : len(marked)], axis=1) - np.nanmean(alike[:, len(marked) :], axis=1)
    return bool((lead[: len(marked), None] > lead[len(marked) :]).mean() < 0.75)


def _examples(sample: _Sample) -> Examples:
    rows = np.arange(len(sample.masks))[:: 1 + len(sample.masks) // 20]
    pool = sample.search.pool(sample.masks.take(rows))
    return Examples.of(pool, np.arange(len(pool) - len(rows), len(pool)))


def _fit_head(samples: Sequence[_Sample], folds: int) -> BoxHead:
    pixels = np.array([np.prod(each.search.views[-1].size) for each in samples])
    tasks = [(each, turn) for turn in (None, *_TURNS) for each in samples]
    affordable = int(np.count_nonzero(np.cumsum(np.tile(pixels, 1 + len(_TURNS))) <= _AMPLE_PIXELS))
    tasks = tasks[: max(len(samples), affordable)]
    views, targets = zip(*imap(lambda task: _turned(*task), tasks), strict=True)
    sizes = np.concatenate([sides_of(each.objects.boxes) * each.search.views[-1].zoom for each in samples])
    return BoxHead.fit(views, targets, float(np.median(sizes)), folds)


def _turned(sample: _Sample, turn: tuple[tuple[int, int], bool, float] | None) -> tuple[View, Targets]:
    """A view of a mirrored or transposed copy, and what its cells should say."""
    region, view = sample.search.region, sample.search.views[-1]
    masks, boxes, ((down, across), transposed, zoom) = (
        sample.masks,
        sample.objects.boxes,
        turn or ((1, 1), False, 1),
    )

    def moved(points: Floats, back: bool = False) -> Floats:
        points = points[:, ::-1] if transposed and back else points
        points = np.where([across < 0, down < 0], region.size - points, points)
        return points[:, ::-1] if transposed and not back else points

    if turn is not None:
        rgb, labels = (each[::down, ::across] for each in (region.rgb, paint(masks, (0, 0, *region.size))))
        rgb, labels = (
            np.ascontiguousarray(each.swapaxes(0, 1) if transposed else each) for each in (rgb, labels)
        )
        view, (masks, numbers) = View.of(rgb, view.zoom * zoom), group_runs(*row_runs(labels))
        corners = np.stack([moved(boxes[numbers - 1, :2]), moved(boxes[numbers - 1, 2:])])
        boxes = np.hstack([corners.min(axis=0), corners.max(axis=0)])
    places = moved(view.to_region(cell_centres(view)), back=True)
    targets = targets_of(view, masks, boxes, sample.folds(places[:, 0]))
    cells = np.hstack([places - 0.5, places + 0.5])
    targets.folds[(targets.shares == 0) & ~_known_background(sample, cells)] = -1
    return view, targets


def _known_background(sample: _Sample, boxes: Floats) -> Bools:
    """Which boxes, if they are no marked object, are known to be no object at all."""
    if sample.objects.complete:
        return ~sample.objects.ignored(boxes)
    # Where only some are marked, whatever is clearly unlike them serves.
    pool = sample.search.pool(sample.masks)
    logits = score_pool(pool, None, sample.names).logits
    doubtful = replace(
        sample.objects, ignore=np.vstack([pool.boxes[pool.selected(logits, -3)], sample.objects.ignore])
    )
    return ~doubtful.ignored(boxes) | replace(doubtful, ignore=sample.wrong).ignored(boxes)


def _fit_classifier(
    samples: Sequence[_Sample], head: BoxHead, size: float, names: tuple[str, ...]
) -> tuple[Classifier, list[tuple[Pool, Floats, Array]], float]:
    """The classifier; each region's pool with its held-out opinions and names; and the pools' recall."""

    def described(sample: _Sample) -> tuple[Pool, Floats]:
        view = sample.search.views[-1]
        return features(
            sample.search,
            head,
            size,
            folds=sample.folds(view.to_region(cell_centres(view))[:, 0]),
        )

    pools, parts = zip(*imap(described, samples), strict=True)
    rows, offsets = np.vstack(parts), np.concatenate([prior(pool) for pool in pools])
    iou, classes, known, folds, reached = (
        np.concatenate(each)
        for each in zip(*(_labels(*each, names) for each in zip(samples, pools, strict=True)), strict=True)
    )
    merit = ((iou - 0.45) / 0.25).clip(0, 1)

    def fitted(used: Bools) -> Classifier:
        good = used & (iou >= 0.5)
        targets = np.eye(len(names), dtype=np.float32)[classes[good]]
        naming = np.linalg.solve(
            rows[good].T @ rows[good] + 5 * np.eye(rows.shape[1]), rows[good].T @ targets
        )
        weights = fit_logistic(rows[used], merit[used], offsets[used], 3)
        return Classifier(head, size, weights, naming.astype(np.float32), names)

    logits, given = np.zeros(len(rows), np.float32), np.empty(len(rows), object)
    for fold in np.unique(folds):
        held, other = folds == fold, fitted(known & (folds != fold))
        logits[held], given[held] = rows[held] @ other.weights + offsets[held], other.named(rows[held])
    cuts = np.cumsum([len(pool) for pool in pools])[:-1]
    held_out = [
        (pool, opinions(pool, own), named)
        for pool, own, named in zip(pools, np.split(logits, cuts), np.split(given, cuts), strict=True)
    ]
    return fitted(known), held_out, float(reached.mean())


def _labels(sample: _Sample, pool: Pool, names: tuple[str, ...]) -> tuple[Array, ...]:
    """Each candidate's best IoU with an object, that one's class, whether it is judged, and its fold.

    Last, for each object, whether a candidate fits it.
    """
    objects = sample.objects
    rows, owners, overlaps = overlapping(pool.boxes, objects.boxes, 0.1)
    iou, classes, order = np.zeros(len(pool), np.float32), np.zeros(len(pool), np.int64), np.argsort(overlaps)
    iou[rows[order]], classes[rows[order]] = (
        overlaps[order],
        np.searchsorted(names, sample.names)[owners[order]],
    )
    known = pool["allowed"] & ((iou >= 0.3) | _known_background(sample, pool.boxes))
    folds = sample.folds(pool.boxes[:, ::2].mean(axis=1))
    return iou, classes, known, folds, greatest(len(objects.boxes), owners, overlaps) >= 0.5


def _choose_blend(
    samples: Sequence[_Sample], held_out: Sequence[tuple[Pool, Floats, Array]]
) -> tuple[Blend, Accuracy | None, list[Ragged]]:
    """The blend with the best F1 by region, drawn towards the usual one; its accuracy; and its finds."""
    judged = [
        (sample, *each) for sample, each in zip(samples, held_out, strict=True) if sample.objects.complete
    ]

    def counts(blend: Blend) -> Floats:
        """Hits, finds and objects, for each fully annotated region."""
        table = []
        for sample, pool, columns, names in judged:
            found, objects = pool.selected(columns @ blend), sample.objects
            matches = match_boxes(pool.boxes[found], objects.boxes)
            matched = matches >= 0
            counted = np.isin(np.arange(len(found)), matches) | ~objects.ignored(pool.boxes[found])
            hits = np.count_nonzero(names[found][matches[matched]] == sample.names[matched])
            table.append((hits, counted.sum(), len(matches)))
        return np.array(table, float).reshape(-1, 3)

    def merit(blend: Blend) -> float:
        hits, found, true = counts(blend).T
        f1 = (2 * hits.sum() + 1) / (found.sum() + true.sum() + 1) + np.mean(
            (2 * hits + 1) / (found + true + 1)
        )
        return float(
            f1 / 2 - 0.15 / np.sqrt(len(judged)) * np.sum(np.subtract(blend, Blend()) ** 2 * [1, 1, 1, 0.4])
        )

    mixes = [
        (1 - alike - untaught, alike, untaught)
        for alike, untaught in product((0.25, 0.4, 0.55), (0, 0.15, 0.3))
    ]
    blends = [Blend(*mix, shift) for mix in mixes for shift in (-0.5, -0.1, 0.3, 0.7)]
    blend = max(blends, key=merit) if judged else Blend()
    found = [pool.candidates.runs.take(pool.selected(columns @ blend)) for pool, columns, _ in held_out]
    return blend, Accuracy.of(*counts(blend).sum(axis=0)) if judged else None, found
