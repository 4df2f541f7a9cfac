"""Which objects are compared with which: those of one name, or those that look alike."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats, Ints
from shapesight.odd.description import CHUNK, Description, ring_points

Item = TypeVar("Item")

FEWEST = 3
"""With fewer than this there is no majority to differ from."""

_SAMPLE = 512
_RARE = 0.02
_HARMONICS = [*range(-8, 0), *range(2, 10)]
_GAP = 2.5  # Kinds lie this many times farther apart than neighbours within them.
_NEAR, _FAR = 0.015, 0.1  # Between signatures: a hexagon is 0.05 from a disc, and a rod 0.5.
_NAMELESS = "", "unknown"


def sample_of(rows: Ints, count: int) -> Ints:
    """At most ``count`` of the rows, always the same ones."""
    if len(rows) <= count:
        return rows
    # Steps of the golden ratio spread evenly and keep time with no pattern in the rows.
    return rows[np.unique((np.arange(count) * 0.6180339887498949 % 1 * len(rows)).astype(np.int64))]


def sample_items(items: Sequence[Item], count: int) -> list[Item]:
    return [items[row] for row in sample_of(np.arange(len(items)), count)]


def group_rows(description: Description, names: Sequence[str] | Array | None) -> list[Ints]:
    """The rows of each kind. Objects that the picture's border cuts belong to none."""
    whole = ~description.rows["cut"]
    specks = whole & description.rows["speck"]
    # A few specks are odd among larger things, and many are a kind.
    specks &= specks.sum() >= max(FEWEST, _RARE * whole.sum())
    rows = np.flatnonzero(whole & ~specks)
    codes = dict.fromkeys(_NAMELESS, -1)
    kinds = np.full(len(rows), -1)
    if names is not None and len(rows):
        kinds = np.array([codes.setdefault(name, len(codes)) for name in names], np.int64)[rows]
    if (kinds < 0).any():
        for index, alike in enumerate(split_rows(np.arange(len(rows)), find_kinds(description, rows))):
            # A damaged part that fits no example still belongs with the parts that it resembles.
            named, nameless = alike[kinds[alike] >= 0], alike[kinds[alike] < 0]
            mostly_named = len(named) >= len(nameless)
            kinds[nameless] = np.bincount(kinds[named]).argmax() if mostly_named else len(codes) + index
    return split_rows(rows, kinds) + [np.flatnonzero(specks)] * bool(specks.any())


def find_kinds(description: Description, rows: Ints) -> Ints:
    """A label for each row. Only a clear gap parts two kinds, so a natural population stays whole."""
    sample = signatures(description.take(sample_of(rows, _SAMPLE)))
    labels = _clusters(sample)
    if labels.max() <= 0:
        return np.zeros(len(rows), np.int64)
    return labels[labels >= 0][nearest_signatures(description, rows, sample[labels >= 0])]


def nearest_signatures(description: Description, rows: Ints, known: Floats) -> Ints:
    """Which of the ``known`` signatures is nearest to each row's."""

    def part(start: int) -> Ints:
        return _squared_distances(signatures(description.take(rows[start : start + CHUNK])), known).argmin(1)

    return np.concatenate([np.zeros(0, np.int64), *imap(part, range(0, len(rows), CHUNK))])


def signatures(description: Description) -> Floats:
    """A few numbers for each object that no turn or mirroring changes."""
    spectra = np.fft.fft(ring_points(description.rows["outer"]), norm="forward")[:, _HARMONICS]
    size = description.trait("area") * (0 if description.free_size else 0.15)
    return np.column_stack([np.abs(spectra), size, 0.3 * description.trait("hole_size")]).astype(np.float64)


def split_rows(rows: Ints, labels: Ints) -> list[Ints]:
    """The rows that have each label."""
    order = np.argsort(labels, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(labels[order])) + 1) if len(rows) else []


def _squared_distances(a: Floats, b: Floats) -> Floats:
    return ((a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1)).clip(0)


def _clusters(points: Floats) -> Ints:
    """Single linkage that stops at clear gaps. Strays, which joined across one, are labelled -1."""
    members = {index: [index] for index in range(len(points))}
    owners, lengths = np.arange(len(points)), np.zeros(len(points))
    stray = np.zeros(len(points), bool)
    least = max(FEWEST, np.sqrt(len(points)) / 2)
    for length, first, second in sorted(_spanning_tree(points)):
        small, large = sorted((owners[first], owners[second]), key=lambda owner: len(members[owner]))
        few, many = len(members[small]), len(members[large])
        usual = max(lengths[small] / max(few - 1, 1), lengths[large] / max(many - 1, 1))
        gap = length > max(_NEAR, _GAP * usual) and many >= least
        # A few alike among many are the same defect several times over.
        if gap and few >= least and (4 * few >= many or (few >= 8 and length > _FAR)):
            continue
        stray[members[small]] |= gap
        owners[members[small]] = large
        lengths[large] += few * lengths[large] / many if gap else lengths[small] + length
        members[large] += members.pop(small)
    return np.where(stray, -1, np.unique(owners, return_inverse=True)[1])


def _spanning_tree(points: Floats) -> list[tuple[float, int, int]]:
    """Prim's least spanning tree, as ``length, from, to``."""
    squares = _squared_distances(points, points)
    reach, sources = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    edges, latest = [], 0
    for _ in range(len(points) - 1):
        squares[:, latest] = reach[latest] = np.inf
        sources[squares[latest] < reach] = latest
        np.minimum(reach, squares[latest], out=reach)
        latest = int(reach.argmin())
        edges.append((reach[latest] ** 0.5, int(sources[latest]), latest))
    return edges
