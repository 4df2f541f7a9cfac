"""A small network, taught on the frozen features, by which each cell of an object votes for its box.

The votes propose objects that no prompt gave, and say how well any other candidate fits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.auto.marks import ellipses, sides_of
from shapesight.detect.auto.pool import Pool, coverage, greatest, mean_over
from shapesight.detect.auto.prompting import prompted, window_sides
from shapesight.detect.auto.views import EMBEDDING, View
from shapesight.detect.propose.flow import doubled
from shapesight.geometry.boxes import overlapping, pair_overlaps
from shapesight.learn.adam import HIDDEN, Network, fit_network
from shapesight.learn.logistic import sigmoid

CELL = 8
"""In a view's pixels."""

_COARSE, _FINE = 128, 48  # Principal components.
_RINGS = 16, 24, 12  # The components that are kept of each of three rings of cells.
_FINE_CHANNELS = 192
_STEPS, _BATCH = 1000, 256
_SLACK, _USUAL = 6, 24  # A distance is learnt as the logarithm of (distance + _SLACK) / _USUAL.
_MOST_VOTERS, _MOST_PROPOSALS = 5000, 800


class Votes(NamedTuple):
    """For each cell of a view, the probability that it lies on an object, and that object's box."""

    probabilities: Floats
    boxes: Floats


class Targets(NamedTuple):
    """For each cell: how much of it is object, its object's box, and its weight in the loss of boxes.

    ``folds`` is -1 where nothing is known.
    """

    shares: Floats
    distances: Floats
    weights: Floats
    folds: Ints


def cell_centres(view: View) -> Floats:
    """In the view's pixels, in reading order."""
    x, y = np.meshgrid(*(np.arange(CELL / 2, side, CELL) for side in view.size))
    return np.column_stack([x.ravel(), y.ravel()])


def targets_of(view: View, masks: Ragged, boxes: Floats, folds: Ints) -> Targets:
    """What a view's cells should say of objects with these masks and boxes, in its region's pixels."""
    centres, covered = cell_centres(view), coverage(masks, view, CELL).tocoo()
    owners, shares = np.zeros(len(centres), np.int64), np.zeros(len(centres), np.float32)
    order = np.lexsort((-areas(masks)[covered.row], covered.data.round(1)))
    owners[covered.col[order]], shares[covered.col[order]] = covered.row[order] + 1, covered.data[order]
    own = np.vstack([np.zeros(4), view.from_region(boxes)])[owners]
    distances = np.log((np.hstack([centres - own[:, :2], own[:, 2:] - centres]) + _SLACK).clip(2) / _USUAL)
    shares = ((shares - 0.1) / 0.5).clip(0, 1)
    # A large object has many cells, and should not have that much more say.
    weights = np.bincount(owners)[owners] ** -0.5 * (shares > 0)
    weights *= shares * np.count_nonzero(shares) / max(weights.sum(), 1e-9)
    return Targets(shares, distances.astype(np.float32), weights.astype(np.float32), folds)


@dataclass(frozen=True, eq=False)
class Projection:
    """Principal components, half whitened."""

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, rows: Floats, count: int) -> Self:
        mean = rows.mean(axis=0)
        variances, axes = np.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
        deviations = np.sqrt(variances[::-1][:count].clip(1e-3 * variances.mean() + 1e-12))
        return cls(
            mean, (axes[:, ::-1][:, :count] / np.sqrt(deviations * deviations.mean())).astype(np.float32)
        )

    def __call__(self, rows: Floats) -> Floats:
        return rows @ self.axes - self.mean @ self.axes


@dataclass(frozen=True, eq=False)
class BoxHead:
    """Networks that were each fitted without one fold. ``reach`` is how many cells away they look."""

    coarse: Projection
    fine: Projection
    reach: int
    networks: tuple[Network, ...]

    @classmethod
    def fit(cls, views: Sequence[View], targets: Sequence[Targets], size: float, folds: int) -> Self:
        """``size`` is the side of the usual object, in the views' pixels."""
        step = 1 + sum(len(view.embeddings) for view in views) // 12_000
        coarse = Projection.fit(np.vstack([view.embeddings[::step] for view in views]), _COARSE)
        fine = Projection.fit(np.vstack([_fine_features(view)[:: 4 * step - 1] for view in views]), _FINE)
        head = cls(coarse, fine, int(np.clip(size / (2 * CELL), 2, 8)), ())
        rows = np.vstack(list(imap(head.rows, views)))
        shares, distances, weights, own = (np.concatenate(each) for each in zip(*targets, strict=True))

        def slope(predicted: Floats, batch: Ints) -> Floats:
            wrong = (sigmoid(predicted[:, 0]) - shares[batch]) * (1 + (shares[batch] == 0))
            misses = (5 * (predicted[:, 1:] - distances[batch])).clip(-1, 1) * weights[batch, None]
            return np.column_stack([wrong, misses]).astype(np.float32)

        def without(fold: int) -> Network:
            rng, used = np.random.default_rng(fold), (own >= 0) & (own != fold)
            sides = [np.flatnonzero(used & side) for side in (shares > 0, shares == 0)]
            halves = [rng.choice(side if len(side) else len(rows), (_STEPS, _BATCH // 2)) for side in sides]
            return fit_network(rows, np.hstack(halves), 5, slope, fold)

        return cls(coarse, fine, head.reach, tuple(imap(without, range(folds))))

    def rows(self, view: View) -> Floats:
        """Each cell's own features, and fewer of those of rings of cells around it."""
        coarse = self.coarse(view.embeddings).reshape(*view.patches.shape[:2], -1)
        coarse = doubled(coarse.transpose(2, 0, 1)).transpose(1, 2, 0)
        fine = self.fine(_fine_features(view)).reshape(*coarse.shape[:2], -1)
        rings = zip((fine, coarse, coarse), _RINGS, (1, self.reach, 2 * self.reach), strict=True)
        maps = np.dstack(
            [
                coarse,
                fine,
                *(shifted for own, count, reach in rings for shifted in _around(own[..., :count], reach)),
            ]
        )
        return maps.reshape(-1, maps.shape[2])

    def votes(self, view: View, folds: Ints | None = None) -> Votes:
        """The networks' mean; or, given each cell's fold, the answer of the one that did not see it."""
        rows, centres = self.rows(view), cell_centres(view)
        answers = np.stack([network(rows) for network in self.networks])
        answer = answers.mean(axis=0) if folds is None else answers[folds, np.arange(len(rows))]
        distances = (np.exp(answer[:, 1:].clip(-3, 4)) * _USUAL - _SLACK).clip(0.5)
        boxes = view.to_region(np.hstack([centres - distances[:, :2], centres + distances[:, 2:]]))
        return Votes(sigmoid(answer[:, 0]), boxes.clip(0, np.tile(view.extent, 2)))

    @property
    def is_sound(self) -> bool:
        """Whether its arrays have the shapes that ``votes`` needs."""
        shapes = [each.shape for part in (self.coarse, self.fine) for each in (part.mean, part.axes)]
        if shapes != [(EMBEDDING,), (EMBEDDING, _COARSE), (_FINE_CHANNELS,), (_FINE_CHANNELS, _FINE)]:
            return False
        wanted = [(_COARSE + _FINE + 8 * sum(_RINGS), HIDDEN), (HIDDEN,), (HIDDEN, 5), (5,)]
        return bool(self.networks) and all(
            [each.shape for each in network] == wanted for network in self.networks
        )

    def to_arrays(self) -> dict[str, Any]:
        return {
            "coarse": [self.coarse.mean, self.coarse.axes],
            "fine": [self.fine.mean, self.fine.axes],
            "reach": self.reach,
            "networks": [list(network) for network in self.networks],
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        def floats(arrays: Sequence[Any]) -> list[Floats]:
            return [np.asarray(each, np.float32) for each in arrays]

        coarse, fine = (Projection(*floats(stored[key])) for key in ("coarse", "fine"))
        networks = tuple(Network(*floats(arrays)) for arrays in stored["networks"])
        return cls(coarse, fine, int(np.clip(stored["reach"], 2, 8)), networks)


def elected(view: View, votes: Votes) -> tuple[Floats, Floats]:
    """The boxes that many cells agree on, and their support, which is near 1 or more for a sure one."""
    voters = np.flatnonzero(votes.probabilities > 0.3)
    step = 1 + len(voters) // _MOST_VOTERS
    boxes, weights = votes.boxes[voters[::step]], step * votes.probabilities[voters[::step]]
    one, other, iou = overlapping(boxes, boxes, 0.4)
    alike = sparse.csr_array((((iou - 0.5) / 0.3).clip(0, 1), (one, other)), (len(boxes), len(boxes)))
    support = alike @ weights
    means = alike @ (boxes * weights[:, None]) / support[:, None]
    support = support / (0.7 * (sides_of(means) * view.zoom / CELL) ** 2 + 1) ** 0.75
    free, starts, winners = support > 0.08, np.searchsorted(one, np.arange(len(boxes) + 1)), []
    for row in np.argsort(-support, kind="stable"):
        if free[row]:
            winners.append(row)
            free[other[starts[row] : starts[row + 1]]] = False
    rows = np.array(winners[:_MOST_PROPOSALS], np.int64)
    return means[rows], support[rows]


def masks_in(view: View, boxes: Floats) -> Ragged:
    """SAM's mask for each box, and the ellipse too where that mask does not fill it."""
    sides = boxes[:, 2:] - boxes[:, :2]
    answers = prompted(view, boxes, window_sides(view, sides.max(axis=1, initial=0)), least=0)
    fits = pair_overlaps(answers.boxes().astype(float), boxes[answers["prompt"]])
    unfilled = greatest(len(boxes), answers["prompt"], fits) < 0.65
    rounded = ellipses((boxes[:, :2] + sides / 2)[unfilled], sides[unfilled] / 2, view.extent)
    masks = Ragged.concat([answers.runs, rounded])
    return masks.take(np.flatnonzero(areas(masks) >= 6))


def vote_cues(pool: Pool, view: View, votes: Votes, boxes: Floats, support: Floats) -> Array:
    """For each candidate: how much it lies on objects, and how its box fits the votes and winners."""
    covered = coverage(pool.candidates.runs, view, CELL)
    pairs = covered.tocoo()
    fits = pair_overlaps(pool.boxes[pairs.row], votes.boxes[pairs.col])
    total = np.bincount(pairs.row, pairs.data, len(pool)) + 1e-6
    backed = np.bincount(pairs.row, pairs.data * fits * votes.probabilities[pairs.col], len(pool)) / total
    rows, winners, iou = overlapping(pool.boxes, boxes, 0.3)
    closeness = ((iou - 0.3) / 0.5).clip(0, 1)
    return np.column_stack(
        [
            mean_over(covered, votes.probabilities[:, None]),
            np.bincount(pairs.row, pairs.data * fits, len(pool)) / total,
            backed,
            greatest(len(pool), rows, closeness),
            greatest(len(pool), rows, closeness * np.tanh(support[winners])),
        ]
    )


def _fine_features(view: View) -> Floats:
    """SAM's two finer maps, a row for each cell in reading order."""
    rows, columns = view.patches.shape[:2]
    maps = [each.reshape(rows, columns, 2, 2, -1).swapaxes(1, 2) for each in view.features[1:]]
    return np.concatenate(maps, axis=4).reshape(4 * rows * columns, -1)


def _around(maps: Floats, reach: int) -> list[Floats]:
    padded, (height, width) = np.pad(maps, ((reach, reach), (reach, reach), (0, 0))), maps.shape[:2]
    steps = [(y * reach, x * reach) for y in range(3) for x in range(3) if (y, x) != (1, 1)]
    return [padded[y : y + height, x : x + width] for y, x in steps]
