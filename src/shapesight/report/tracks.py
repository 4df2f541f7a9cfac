"""The report of a tracking run."""

from collections.abc import Mapping, Sequence

import numpy as np

from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array, Floats
from shapesight.io.guards import PathLike
from shapesight.report.backdrop import Backdrop
from shapesight.report.charts import histogram
from shapesight.report.drawing import PALETTE, Drawing, Pen, Tag
from shapesight.report.numbers import format_number
from shapesight.report.page import write_page
from shapesight.report.table import Table
from shapesight.tracking.linker import COLUMNS, DEPTH_COLUMNS

_MOST_TRACKS = 3000
_FEWEST_TRACKS = 100
_MOST_DETECTIONS = 200_000

_TOTALS = {"sightings": "Detections"}
_ESTIMATES = {
    "position_error": "How far a measured position usually lies from the true one, along each axis.",
    "diffusion": "The random part of a step from one frame to the next, along each axis.",
    "drift_x": "How far all the objects move to the right in a frame, on average.",
    "drift_y": "How far they move down the picture.",
    "drift_z": "How far they move into the depth.",
    "gate": "How far from its predicted place an object is looked for in the next frame.",
    "alpha": "How much a new position corrects the predicted one: at 1 fully; near 0, paths are smoothed.",
    "beta": "How much it corrects the velocity: near 0, objects keep their course or have none.",
}


class TrackReport:
    """Collects tracks block by block in bounded memory: every so many-th one, and then no later frames.

    Attributes
    ----------
    length_unit, pixel
        The unit of lengths, if it is known, and the width and height in it of a step in x and in y.
    """

    def __init__(self, source: str) -> None:
        self.backdrop: Backdrop | None = None
        self.length_unit, self.pixel = "", (1.0, 1.0)
        self._source, self._stride, self._full = source, 1, False
        self._kept: dict[str, Array] = {}
        self._times: dict[float, float] = {}
        self._time_unit = ""

    def add_times(self, frames: Array, times: Floats, unit: str) -> None:
        """Say when these frames were taken. Without times, speeds are for each frame."""
        if unit and not self._full:
            rows = np.unique(frames, return_index=True)[1]
            self._times.update(zip(frames[rows].tolist(), times[rows].tolist(), strict=True))
            self._time_unit = unit

    def add(self, columns: Mapping[str, Array]) -> None:
        """Take the next detections: ``frame`` and the linker's columns."""
        if self._full:
            return
        names = ["frame", *COLUMNS] + ["z_smooth"] * all(name in columns for name in DEPTH_COLUMNS)
        kept = {
            name: np.concatenate([self._kept.get(name, columns[name][:0]), columns[name]]) for name in names
        }
        while True:
            rows = (kept["track"] - 1) % self._stride == 0
            kept = {name: column[rows] for name, column in kept.items()}
            tracks, self._full = len(np.unique(kept["track"])), len(kept["track"]) > _MOST_DETECTIONS
            if tracks <= (2 * _FEWEST_TRACKS if self._full else _MOST_TRACKS):
                break
            self._stride *= 2
        if self._full:
            rows = np.argsort(kept["frame"], kind="stable")[: _MOST_DETECTIONS + 1]
            kept = {name: column[rows] for name, column in kept.items()}
        self._kept = kept

    def write(
        self,
        path: PathLike,
        totals: Mapping[str, int],
        estimates: Mapping[str, float],
        failures: Sequence[object] = (),
    ) -> None:
        notes = []
        if self._stride > 1:
            notes.append(f"One track in {self._stride} is shown; tracks.csv has them all.")
        if self._full:
            notes.append(f"Frames after {self._kept['frame'].max():,} are not shown.")
        write_page(
            path,
            "tracks.html",
            source=self._source,
            figures=[(_TOTALS.get(name) or _label(name), count) for name, count in totals.items()],
            estimates=self._explained(estimates),
            notes=notes,
            failures=failures,
            unit_is_known=bool(self.length_unit),
            **self._view() if len(self._kept.get("track", ())) else {"drawing": None},
        )

    def _explained(self, estimates: Mapping[str, float]) -> list[tuple[str, str, str]]:
        """Each estimate's name, its value with any unit, and its meaning."""
        rows = []
        for name in filter(estimates.__contains__, _ESTIMATES):
            scale, unit = (
                (1.0, "") if name in ("alpha", "beta") else (self.pixel[name == "drift_y"], self.length_unit)
            )
            value = format_number(float(f"{estimates[name] * scale:.2g}"))
            rows.append((_label(name), f"{value} {unit}".strip(), _ESTIMATES[name]))
        return rows

    def _clock(self, frames: Array) -> tuple[Floats, str]:
        """The time of each frame, and its unit."""
        times = np.array([self._times.get(frame, np.nan) for frame in frames.tolist()])
        return (times, self._time_unit) if np.ptp(times) > 0 else (frames.astype(float), "frame")

    def _view(self) -> dict[str, object]:
        order = np.lexsort((self._kept["frame"], self._kept["track"]))
        kept = {name: column[order] for name, column in self._kept.items()}
        numbers, first, counts = np.unique(kept["track"], return_index=True, return_counts=True)
        last, points = first + counts - 1, np.column_stack([kept["x_smooth"], kept["y_smooth"]])
        places = np.column_stack(
            [points * self.pixel, kept.get("z_smooth", 0 * points[:, 0]) * self.pixel[0]]
        )
        steps = np.diff(places, axis=0, prepend=places[:1])
        steps[first] = 0
        lengths, (times, time_unit) = (
            np.add.reduceat(np.linalg.norm(steps, axis=1), first),
            self._clock(kept["frame"]),
        )
        durations = times[last] - times[first]
        speeds, unit = lengths / np.where(durations > 0, durations, np.nan), self.length_unit or "units"
        columns = {
            "track": numbers,
            f"speed ({unit}/{time_unit})": speeds,
            f"path length ({unit})": lengths,
            f"displacement ({unit})": np.linalg.norm(places[last] - places[first], axis=1),
            **({} if time_unit == "frame" else {f"duration ({time_unit})": durations}),
            "first": kept["frame"][first],
            "last": kept["frame"][last],
            "detections": counts,
            "missed": kept["frame"][last] - kept["frame"][first] + 1 - counts,
            "parent": kept["parent"][first],
        }
        margin = 0.03 * np.ptp(points, axis=0).max() or 1
        drawing = Drawing([*points.min(axis=0) - margin, *points.max(axis=0) + margin], self._source)
        if self.backdrop:
            drawing = Drawing.over(self.backdrop, self._source)
        colours = [PALETTE[row % len(PALETTE)] for row in range(len(numbers))]
        tags = [Tag(str(number), tip=f"track {number}") for number in numbers]
        drawing.add_lines(Ragged(points, offsets_of(counts)), [Pen(colour) for colour in colours], tags)
        drawing.add_dots(points[first], [Pen(colour, width=5) for colour in colours])
        dx, dy, _ = steps[steps[:, :2].any(axis=1)].T
        return {
            "drawing": drawing,
            "table": Table(columns, [tag.key for tag in tags]).filled(),
            "charts": [
                histogram(counts, "detections of a track"),
                histogram(speeds, f"speed of a track ({unit}/{time_unit})"),
                histogram(np.degrees(np.arctan2(-dy, dx)) % 360, "heading of a step (degrees)"),
            ],
        }


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()
