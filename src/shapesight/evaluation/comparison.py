"""Detection probability, false alarms and confusion: how found objects stand against true ones."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.boxes import match_boxes, overlapping, pair_overlaps
from shapesight.io.annotations.base import CORNERS, Annotations, Size, name_key
from shapesight.io.pictures import open_pictures
from shapesight.learn.accuracy import Accuracy

if TYPE_CHECKING:
    import pandas as pd

HIT, WRONG_NAME, MISS, FALSE_ALARM, IGNORED = "hit", "wrong name", "miss", "false alarm", "ignored"
_SPECK = 1e-3  # Half the side of the box that stands for a point, in pixels.


class Found(NamedTuple):
    """The objects found in one picture. A name may be empty."""

    boxes: Floats
    names: Array
    ids: Ints

    @classmethod
    def nothing(cls) -> Self:
        return cls(np.empty((0, 4)), np.empty(0, object), np.empty(0, np.int64))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Found objects against true ones. A share with nothing to count is NaN.

    Attributes
    ----------
    columns
        A row for each true object and for each find without one: ``image, page, outcome, true_name,
        name, id, overlap``, the found box ``x0 .. y1`` and the true one ``true_x0 .. true_y1``. For a
        miss or a false alarm, ``overlap`` is the largest that it has with any box of the other kind.
        A true point is a box of no size, and has no overlap.
    pages
        The path, page and size of each picture that counts.
    least_overlap
        The intersection over union from which two boxes are the same object.
    named
        Whether both sides have names, so that a name can be wrong.
    remarks
        What the figures leave out or assume.
    read
        Opens the pages of an ``image`` as the scan saw them, under its mask.
    """

    columns: Mapping[str, Array]
    pages: Sequence[tuple[str, int, Size]]
    least_overlap: float
    named: bool
    remarks: Sequence[str] = ()
    read: Callable[[str], Iterable[Picture]] = open_pictures

    def count(self, *outcomes: str) -> int:
        """The number of rows with these outcomes: hit, wrong name, miss, false alarm or ignored."""
        return sum(int(np.count_nonzero(self.columns["outcome"] == outcome)) for outcome in outcomes)

    @property
    def true_count(self) -> int:
        return self.count(HIT, WRONG_NAME, MISS)

    @property
    def detection_probability(self) -> float:
        """The share of true objects that were found, under any name: recall."""
        return self._accuracy(HIT, WRONG_NAME).detection

    @property
    def precision(self) -> float:
        """The share of finds that are true objects."""
        return self._accuracy(HIT, WRONG_NAME).precision

    @property
    def false_alarms(self) -> int:
        return self.count(FALSE_ALARM)

    @property
    def f1(self) -> float:
        """The harmonic mean of detection probability and precision, names aside."""
        return self._accuracy(HIT, WRONG_NAME).f1

    @property
    def f1_named(self) -> float:
        """F1 when a wrong name is both a miss and a false alarm."""
        return self._accuracy(HIT).f1 if self.named else math.nan

    def _accuracy(self, *right: str) -> Accuracy:
        return Accuracy.of(self.count(*right), self.count(HIT, WRONG_NAME, FALSE_ALARM), self.true_count)

    @property
    def confusion(self) -> dict[str, Array]:
        """Counts with a row for each true name and a column for each name given.

        The first column holds the true names, the last the misses, and the last row the false alarms.
        """
        outcomes = self.columns["outcome"]
        true = np.where(self.columns["true_name"] == "", "object", self.columns["true_name"])
        given = np.where(self.columns["name"] == "", "(found)", self.columns["name"])
        true[outcomes == FALSE_ALARM], given[outcomes == MISS] = "(false alarm)", "(missed)"
        counts = Counter(zip(true[outcomes != IGNORED], given[outcomes != IGNORED], strict=True))
        rows = sorted({name for name, _ in counts} - {"(false alarm)"})
        leading = rows[:] if self.named else []  # So that the right names lie on the diagonal.
        others = sorted({name for _, name in counts} - {*leading, "(missed)"})
        rows.append("(false alarm)")
        return {"(true name)": np.array(rows, object)} | {
            name: np.array([counts[row, name] for row in rows]) for name in (*leading, *others, "(missed)")
        }

    def to_pandas(self) -> "pd.DataFrame":
        """The rows of ``evaluation.csv``."""
        import pandas as pd

        return pd.DataFrame(dict(self.columns))

    def __repr__(self) -> str:
        return (
            f"<Evaluation: F1 {self.f1:.3f}, detection probability {self.detection_probability:.3f},"
            f" {self.false_alarms} false alarms>"
        )


def compare(
    pages: Sequence[tuple[str, int, Size]],
    pairs: Sequence[tuple[Found, Annotations]],
    least_overlap: float,
) -> Evaluation:
    """Evaluate one or more pictures, given what was found in each and what is true."""
    named = any(truth.names is not None for _, truth in pairs) and any(any(found.names) for found, _ in pairs)
    parts = []
    for (image, page, _), (found, truth) in zip(pages, pairs, strict=True):
        rows = _rows(found, truth, least_overlap, named)
        count = len(rows["outcome"])
        parts.append({"image": np.full(count, image, object), "page": np.full(count, page), **rows})
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Evaluation(columns, pages, least_overlap, named)


def _rows(found: Found, truth: Annotations, least: float, named: bool) -> dict[str, Array]:
    true_names = np.full(len(truth.boxes), "", object) if truth.names is None else truth.names
    folded = [np.array([name_key(name) for name in names], object) for names in (found.names, true_names)]
    matches = _matches(found.boxes, truth, least, (folded[0], folded[1]))
    spare = np.setdiff1d(np.arange(len(found.boxes)), matches)
    # Row -1 of each padded array stands for no object.
    at_found, at_true = np.append(matches, spare), np.append(np.arange(len(matches)), np.full(len(spare), -1))
    boxes, true_boxes = (
        np.vstack([each, np.full(4, np.nan)])[at]
        for each, at in ((found.boxes, at_found), (truth.boxes, at_true))
    )
    names, true_names = np.append(found.names, "")[at_found], np.append(true_names, "")[at_true]
    agree = np.append(folded[0], "")[at_found] == np.append(folded[1], "")[at_true]
    if named:
        names[agree] = true_names[agree]

    outcomes = np.full(len(at_found), HIT, object)
    outcomes[~agree & named] = WRONG_NAME
    outcomes[at_found < 0] = MISS
    outcomes[at_true < 0] = np.where(truth.ignored(found.boxes[spare]), IGNORED, FALSE_ALARM)
    overlaps = pair_overlaps(boxes, true_boxes)
    overlaps[at_found < 0] = _nearest(true_boxes[at_found < 0], found.boxes)
    overlaps[at_true < 0] = _nearest(boxes[at_true < 0], truth.boxes)
    overlaps[np.flatnonzero(truth.is_point)] = np.nan
    return {
        "outcome": outcomes,
        "true_name": true_names,
        "name": names,
        "id": np.append(found.ids, np.nan)[at_found],
        "overlap": overlaps,
        **dict(zip(CORNERS, boxes.T, strict=True)),
        **{f"true_{corner}": column for corner, column in zip(CORNERS, true_boxes.T, strict=True)},
    }


def _matches(found: Floats, truth: Annotations, least: float, names: tuple[Array, Array]) -> Ints:
    """The find of each true object, or -1. Boxes choose first; a point then takes a find that holds it."""
    matches, free = np.full(len(truth.boxes), -1), np.arange(len(found))
    specks = truth.boxes + truth.is_point[:, None] * _SPECK * np.array([-1, -1, 1, 1])
    for rows, overlap in (~truth.is_point, least), (truth.is_point, np.finfo(float).tiny):
        chosen = match_boxes(found[free], specks[rows], overlap, names=(names[0][free], names[1][rows]))
        matches[rows] = np.append(free, -1)[chosen]
        free = np.setdiff1d(free, matches)
    return matches


def _nearest(boxes: Floats, others: Floats) -> Floats:
    """The largest overlap of each box with any of the others."""
    rows, _, overlaps = overlapping(boxes, others, 1e-9)
    largest = np.zeros(len(boxes))
    np.maximum.at(largest, rows, overlaps)
    return largest
