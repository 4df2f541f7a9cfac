"""The part of a scan that its report has room for, chosen as the objects stream past.

The choice depends only on the rows, never on how they are cut into blocks.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Bools, Box, Ints
from shapesight.report.drawing import stands_out
from shapesight.report.overview import MOST_PICTURES, spread_over
from shapesight.report.paths import lighten, thin
from shapesight.summary.counting import counted

MOST_OBJECTS = 20_000
MOST_CHARTED = 1_000_000
_MOST_POINTS = 600_000
_CROWD = 1000
_CLOSE_UP_SIDE = 1500

CHARTED = "length", "width", "area", "circularity"
LISTED = (
    *("id", "name", "length", "width", "area", "passed", "spots", "oddness", "odd", "diameter", "perimeter"),
    *("circularity", "solidity", "holes", "angle", "intensity_mean", "distance", "score", "x", "y", "unit"),
    *("flags", "odd_reason", "fail_reason"),
)

Place = tuple[str, int, int]
"""An object's ``image, page, id``."""


@dataclass
class Shown:
    """A picture that the report shows, and the objects kept of it.

    Attributes
    ----------
    index, row
        Its place in ``images.csv``, and its row there.
    quota, points_each
        How many objects it may show beside the oddest, and the mean number of points in their outlines.
    wanted
        The ids of the oddest.
    close_up
        Where not all objects fit: a box in which all are kept.
    outlines, columns
        The kept objects, once the last block is in.
    """

    index: int
    row: Mapping[str, Any]
    quota: int
    points_each: int
    wanted: list[int]
    close_up: Box | None = None
    outlines: Outlines = field(default_factory=lambda: Outlines.from_rings([]))
    columns: dict[str, Array] = field(default_factory=dict)
    _spent: Counter[str] = field(default_factory=Counter)
    _blocks: list[Objects] = field(default_factory=list)

    def add(self, objects: Objects) -> None:
        block = objects[self._chosen(objects)]
        if self.row["count"] > _CROWD:  # Their full outlines would take much memory until the last block.
            block = replace(block, outlines=Outlines(thin(block.outlines.rings, 0.1), block.outlines.offsets))
        self._blocks.append(block)
        self._spent["seen"] += len(objects)
        if self._spent["seen"] == self.row["count"]:
            kept, self._blocks = Objects.concat(self._blocks), []
            if len(kept):
                self.outlines = lighten(kept.outlines, self.points_each * len(kept))
                channels = [
                    f"{name.removesuffix('_sum')}_mean" for name in kept.columns if name.endswith("_sum")
                ]
                self.columns = {name: kept[name] for name in (*LISTED, *channels[:6]) if name in kept.columns}

    def _chosen(self, objects: Objects) -> Bools:
        if self.row["count"] <= self.quota:
            return np.ones(len(objects), bool)
        chosen = np.isin(objects["id"], self.wanted)
        chosen |= evenly(objects["id"], self.quota / 2 / self.row["count"])
        chosen |= self._while_room("odd", stands_out(objects.columns, len(objects)))
        if self.close_up:
            (x0, y0, x1, y1), x, y = self.close_up, objects["x"], objects["y"]
            chosen |= self._while_room("close-up", (x0 <= x) & (x < x1) & (y0 <= y) & (y < y1))
        return chosen

    def _while_room(self, purpose: str, rows: Bools) -> Bools:
        spent = self._spent[purpose] + np.cumsum(rows)
        self._spent[purpose] += int(rows.sum())
        return rows & (spent <= self.quota // 4)


class Sample:
    """Counts of all objects, the sizes of up to a million, and the outlines and rows of fewer.

    Parameters
    ----------
    rows
        The rows of ``images.csv``.
    oddest
        Objects that must be kept, with their pictures.
    """

    def __init__(self, rows: Sequence[Mapping[str, Any]], oddest: Iterable[Place]) -> None:
        done = {(row["image"], row["page"]): at for at, row in enumerate(rows) if row["status"] == "ok"}
        wanted: dict[int, list[int]] = {}
        for image, page, number in oddest:
            wanted.setdefault(done[image, page], []).append(number)
        rejected = [index for index in done.values() if not rows[index].get("passed", True)]
        for index in rejected[: max(0, 4 * MOST_PICTURES // 5 - len(wanted))]:
            wanted.setdefault(index, [])
        others = [index for index in done.values() if index not in wanted]
        spread = spread_over(len(others), max(0, MOST_PICTURES - len(wanted)))
        indices = sorted([*wanted, *(others[at] for at in spread)])
        counts = [int(rows[index]["count"]) for index in indices]
        quota = _fair_share(counts, MOST_OBJECTS)

        self.total = sum(int(rows[index]["count"]) for index in done.values())
        self.names: Counter[str] = Counter()
        self.odd_names: Counter[str] = Counter()
        self.pictures: dict[tuple[str, int], Shown] = {}
        points_each = _MOST_POINTS // max(1, min(sum(counts), MOST_OBJECTS))
        for index in indices:
            row = rows[index]
            close_up = _close_up(row, quota) if len(indices) <= 2 else None
            shown = Shown(index, row, quota, points_each, wanted.get(index, []), close_up)
            self.pictures[row["image"], row["page"]] = shown
        self._charted: list[dict[str, Array]] = []
        self._seen = 0

    def add(self, objects: Objects) -> None:
        if not len(objects):
            return
        self.names.update(objects["name"].tolist())
        self.odd_names.update(objects["name"][objects["odd"]].tolist())
        rows = evenly(self._seen + np.arange(len(objects)), MOST_CHARTED / self.total)
        rows &= counted(objects) & ~objects.flagged("border")
        self._charted.append({name: objects[name][rows] for name in ("name", "unit", *CHARTED)})
        self._seen += len(objects)
        if shown := self.pictures.get((objects["image"][0], objects["page"][0])):
            shown.add(objects)

    def charted(self) -> dict[str, Array]:
        """The names, units and sizes of the whole objects, or of an even sample if there are too many."""
        return join_columns(self._charted)


def evenly(numbers: Ints, share: float) -> Bools:
    """Choose a share of the numbers. Steps of the golden ratio fall in with no row length of a grid."""
    return numbers * 0.6180339887498949 % 1 < share


def join_columns(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Join tables by the columns that all of them have. One without columns is passed over."""
    parts = [part for part in parts if part]
    names = [name for name in parts[0] if all(name in part for part in parts)] if parts else []
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _fair_share(counts: list[int], total: int) -> int:
    """The largest cap on each count that keeps their sum within ``total``."""
    for place, count in enumerate(sorted(counts)):
        if count * (len(counts) - place) > total:
            return total // (len(counts) - place)
        total -= count
    return max(counts, default=0)


def _close_up(row: Mapping[str, Any], quota: int) -> Box | None:
    """The middle of a picture that has too many objects, small enough to outline all that it holds."""
    if row["count"] <= quota:
        return None
    width, height = int(row["width"]), int(row["height"])
    half = int(min(_CLOSE_UP_SIDE, math.sqrt(width * height * quota / 8 / row["count"])) / 2) + 1
    x, y = width // 2, height // 2
    return max(x - half, 0), max(y - half, 0), min(x + half, width), min(y + half, height)
