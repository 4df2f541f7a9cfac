"""The report of a tracking run."""

from collections.abc import Mapping

import numpy as np

from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array
from shapesight.io.guards import PathLike
from shapesight.report.backdrop import Backdrop
from shapesight.report.charts import histogram
from shapesight.report.drawing import PALETTE, Drawing, Pen, Tag
from shapesight.report.page import write_page
from shapesight.report.table import Table
from shapesight.tracking.linker import COLUMNS

_MOST_TRACKS = 3000
_FEWEST_TRACKS = 100
_MOST_SIGHTINGS = 200_000


class TrackReport:
    """Collects tracks block by block in bounded memory: every so many-th one, and then no later frames."""

    def __init__(self, source: str) -> None:
        self.backdrop: Backdrop | None = None
        self._source, self._stride, self._full = source, 1, False
        self._kept = {name: np.empty(0, np.int64) for name in ("frame", *COLUMNS)}

    def add(self, columns: Mapping[str, Array]) -> None:
        """Take the next sightings: ``frame`` and the linker's columns."""
        if self._full:
            return
        kept = {name: np.concatenate([column, columns[name]]) for name, column in self._kept.items()}
        while True:
            rows = (kept["track"] - 1) % self._stride == 0
            kept = {name: column[rows] for name, column in kept.items()}
            tracks, self._full = len(np.unique(kept["track"])), len(kept["track"]) > _MOST_SIGHTINGS
            if tracks <= (2 * _FEWEST_TRACKS if self._full else _MOST_TRACKS):
                break
            self._stride *= 2
        if self._full:
            rows = np.argsort(kept["frame"], kind="stable")[: _MOST_SIGHTINGS + 1]
            kept = {name: column[rows] for name, column in kept.items()}
        self._kept = kept

    def write(self, path: PathLike, totals: Mapping[str, int], estimates: Mapping[str, float]) -> None:
        notes = []
        if self._stride > 1:
            notes.append(f"One track in {self._stride} is shown; tracks.csv has them all.")
        if self._full:
            notes.append(f"Frames after {self._kept['frame'].max():,} are not shown.")
        figures, shown = (
            [(name.replace("_", " ").capitalize(), value) for name, value in each.items()]
            for each in (totals, {name: float(f"{value:.2g}") for name, value in estimates.items()})
        )
        view = self._view() if len(self._kept["track"]) else {"drawing": None}
        write_page(
            path, "tracks.html", source=self._source, figures=figures, estimates=shown, notes=notes, **view
        )

    def _view(self) -> dict[str, object]:
        order = np.lexsort((self._kept["frame"], self._kept["track"]))
        kept = {name: column[order] for name, column in self._kept.items()}
        numbers, first, counts = np.unique(kept["track"], return_index=True, return_counts=True)
        last, points = first + counts - 1, np.column_stack([kept["x_smooth"], kept["y_smooth"]])
        speeds = np.hypot(kept["vx"], kept["vy"])
        columns = {
            "track": numbers,
            "parent": kept["parent"][first],
            "first": kept["frame"][first],
            "last": kept["frame"][last],
            "sightings": counts,
            "missed": kept["frame"][last] - kept["frame"][first] + 1 - counts,
            "speed": np.add.reduceat(speeds, first) / counts,
            "displacement": np.linalg.norm(points[last] - points[first], axis=1),
        }
        margin = 0.03 * np.ptp(points, axis=0).max() or 1
        drawing = Drawing([*points.min(axis=0) - margin, *points.max(axis=0) + margin], self._source)
        if self.backdrop:
            drawing = Drawing.over(self.backdrop, self._source)
        colours = [PALETTE[row % len(PALETTE)] for row in range(len(numbers))]
        tags = [Tag(str(number), tip=f"track {number}") for number in numbers]
        drawing.add_lines(Ragged(points, offsets_of(counts)), [Pen(colour) for colour in colours], tags)
        drawing.add_dots(points[first], [Pen(colour, width=5) for colour in colours])
        return {
            "drawing": drawing,
            "table": Table(columns, [tag.key for tag in tags]).filled(),
            "charts": [
                histogram(counts, "sightings of a track"),
                histogram(speeds, "speed"),
                histogram(np.degrees(np.arctan2(-kept["vy"], kept["vx"])) % 360, "heading (degrees)"),
            ],
        }
