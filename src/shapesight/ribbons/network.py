"""The ribbons of a picture as a network of centre lines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import areas, connect, row_runs
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.core.units import PIXELS
from shapesight.filters.edges import silhouettes
from shapesight.ribbons.branches import Branch, trace_branches
from shapesight.ribbons.curves import paint_strokes
from shapesight.ribbons.gaps import bridges

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("image", "page", "id", "name", "piece", "unit", "length", "width", "width_max", "angle", "junctions"),
    *("start_junction", "end_junction", "start_x", "start_y", "end_x", "end_y", "flags"),
)

_LEAST_ELONGATION, _LEAST_LENGTH = 3.0, 10.0  # Of a connected piece: in its widths, and in pixels.
_PINHOLE = 12  # Pixels in a hole that is always too small to be a mesh of the network.


@dataclass(frozen=True, eq=False, repr=False)
class Ribbons:
    """The ribbons of one picture: a row for each stretch between two ends or junctions.

    ``ribbons["length"]`` is a column.

    Attributes
    ----------
    picture
    pieces
        The pixels of each connected piece, as runs. See also ``mask``.
    lines
        For each row, the ``x, y`` points of its centre line, in pixels.
    widths
        For each row, its width at each of those points, in its ``unit``.
    columns
        As in ``ribbons.csv``.
    junctions
        The columns ``id``, ``x``, ``y`` and ``branches``.
    """

    picture: Picture
    pieces: Ragged
    lines: Ragged
    widths: Ragged
    columns: Mapping[str, Array]
    junctions: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def __repr__(self) -> str:
        return (
            f"<Ribbons: {len(self)} rows in {len(self.pieces)} pieces, {len(self.junctions['id'])} junctions>"
        )

    @property
    def mask(self) -> Bools:
        """Which of the picture's pixels lie on a ribbon."""
        return set_runs(np.zeros((self.picture.height, self.picture.width), bool), self.pieces)

    def to_pandas(self) -> "pd.DataFrame":
        """The columns as a table."""
        import pandas as pd

        return pd.DataFrame(dict(self.columns))

    def scaled(self, scale_at: Callable[[Floats], Floats | None], unit: str) -> Self:
        """The same ribbons in ``unit``, given the (2, 2) maps of a pixel step at some points."""
        maps = scale_at(self.lines.values[self.lines.offsets[:-1] + self.lines.sizes // 2]) if self else None
        if maps is None:
            return self
        maps = np.broadcast_to(maps, (len(self), 2, 2))[self.lines.owners]
        steps = _steps(self.lines)
        real, flat = np.hypot(*np.einsum("nij,nj->in", maps, steps)), np.hypot(*steps.T)
        area = np.abs(np.linalg.det(maps))
        # A strip keeps its area, so it is as much narrower as its direction is stretched.
        widths = self.widths.values * np.divide(area * flat, real, out=np.sqrt(area), where=real > 0)
        sizes = _sizes(Ragged(widths, self.widths.offsets), real) | {"unit": np.full(len(self), unit, object)}
        return replace(self, widths=Ragged(widths, self.widths.offsets), columns={**self.columns, **sizes})


def area_and_length(mask: Bools) -> tuple[int, float]:
    """A mask's pixel count, and roughly the length of its ribbons."""
    steps = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (0, 1))
    return int(np.count_nonzero(mask)), float(steps / 2.4)  # Two edges, each a staircase.


def trace_network(mask: Bools, picture: Picture, name: str) -> Ribbons:
    """Bridge a mask's gaps, drop its stubby pieces, and measure the rest. The mask is written to."""
    holes, (area, length) = silhouettes(mask), area_and_length(mask)
    set_runs(mask, holes.take(np.flatnonzero(areas(holes) < _PINHOLE + (area / max(length, 1)) ** 2 / 4)))
    branches = trace_branches(mask)
    if len(strokes := bridges(branches, mask)):
        paint_strokes(mask, strokes)
        branches = trace_branches(mask)
    pieces = connect(row_runs(mask)[0])
    owners = _owners(pieces, np.reshape([branch.pixel for branch in branches], (-1, 2)), picture.width)
    lengths = np.bincount(owners, [branch.length for branch in branches], len(pieces))
    kept = (lengths >= _LEAST_LENGTH) & (lengths**2 >= _LEAST_ELONGATION * areas(pieces))
    rows = [row for row in np.argsort(owners, kind="stable") if kept[owners[row]]]
    branches = [branches[row] for row in rows]
    offsets = offsets_of([len(branch.points) for branch in branches])
    lines = Ragged(np.concatenate([np.empty((0, 2)), *(branch.points for branch in branches)]), offsets)
    widths = Ragged(np.concatenate([np.empty(0), *(branch.widths for branch in branches)]), offsets)
    links, junctions = _number_junctions(branches)
    count, starts, ends = len(rows), lines.values[offsets[:-1]], lines.values[offsets[1:] - 1]
    dx, dy = (ends - starts).T
    outside = np.maximum(1 - np.minimum(starts, ends), np.maximum(starts, ends) + 1 - mask.shape[::-1])
    columns = {
        "image": np.full(count, picture.name, object),
        "page": np.full(count, picture.page),
        "id": np.arange(1, count + 1),
        "name": np.full(count, name, object),
        "piece": np.cumsum(kept)[owners[rows]],
        "unit": np.full(count, PIXELS, object),
        **_sizes(widths, np.hypot(*_steps(lines).T)),
        "angle": np.where((dx != 0) | (dy != 0), np.degrees(np.arctan2(-dy, dx)) % 180, np.nan),
        "junctions": np.count_nonzero(links, axis=1),
        **dict(zip(("start_junction", "end_junction"), links.T, strict=True)),
        **dict(zip(("start_x", "start_y", "end_x", "end_y"), (*starts.T, *ends.T), strict=True)),
        "flags": np.where((outside > 0).any(axis=1), "border", "").astype(object),
    }
    return Ribbons(picture, pieces.take(np.flatnonzero(kept)), lines, widths, columns, junctions)


def set_runs(mask: Bools, runs: Ragged) -> Bools:
    """Set these pixels of a mask, and return it."""
    for y, x0, x1 in runs.values.tolist():
        mask[y, x0:x1] = True
    return mask


def _owners(pieces: Ragged, pixels: Array, width: int) -> Ints:
    """The piece that holds each ``x, y`` pixel."""
    starts = pieces.values[:, 0].astype(np.int64) * width + pieces.values[:, 1]
    order = np.argsort(starts)
    return pieces.owners[order[np.searchsorted(starts[order], pixels @ [1, width], "right") - 1]]


def _steps(lines: Ragged) -> Floats:
    """For each point, the part of its line that is nearer to it than to its neighbours."""
    rows, owners = np.arange(len(lines.values)), lines.owners
    after, before = (
        np.minimum(rows + 1, lines.offsets[owners + 1] - 1),
        np.maximum(rows - 1, lines.offsets[owners]),
    )
    return (lines.values[after] - lines.values[before]) / 2


def _sizes(widths: Ragged, steps: Floats) -> dict[str, Array]:
    length = np.add.reduceat(steps, widths.offsets[:-1])
    area = np.add.reduceat(steps * widths.values, widths.offsets[:-1])
    widest = np.maximum.reduceat(widths.values, widths.offsets[:-1])
    return {
        "length": length,
        "width": np.divide(area, length, out=widest.copy(), where=length > 0),
        "width_max": widest,
    }


def _number_junctions(branches: list[Branch]) -> tuple[Ints, dict[str, Array]]:
    """Each branch's two junctions, numbered from 1 with 0 for none, and the table of junctions."""
    places = {
        node: branch.points[at]
        for branch in branches
        for node, at in zip(branch.junctions, (0, -1), strict=True)
        if node is not None
    }
    numbers = {None: 0} | {node: number for number, node in enumerate(places, 1)}
    links = np.array([numbers[node] for branch in branches for node in branch.junctions], np.int64)
    x, y = np.reshape(list(places.values()), (-1, 2)).T
    table = {"id": np.arange(1, len(x) + 1), "x": x, "y": y, "branches": np.bincount(links, minlength=1)[1:]}
    return links.reshape(-1, 2), table
