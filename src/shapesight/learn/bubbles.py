"""Eswaran and Rao's second classifier: bubbles of one class, written down as a three-layer network."""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.learn.planes import SeparatingClassifier
from shapesight.learn.separation import sides


class Bubble(NamedTuple):
    """A ball round some training points of one class that holds no point of another."""

    members: list[int]
    centre: Floats
    squared_radius: float


class BubblesClassifier(SeparatingClassifier):
    """Gather the training points into pure bubbles, and name a point by the cluster that it opposes least.

    Method 2 of K. Eswaran and K. Damodhar Rao, "On non-iterative training of a neural classifier", 2015.
    The network's layers are ``planes_``, ``clusters_`` and ``cluster_labels_``. The paper states that the
    largest dot product wins, but its results follow from the fewest opposed signs; here the dot product
    only settles ties. Fitting takes time in proportion to the square of the number of points.

    Parameters
    ----------
    spare_planes, random_state
        As for ``PlanesClassifier``.

    Attributes
    ----------
    bubbles_ : list of Bubble
    clusters_ : (n_clusters, n_planes) of int8
        The side of each plane that a cluster lies on, or 0 where the plane cuts it.
    cluster_labels_ : (n_clusters,)

    Examples
    --------
    >>> BubblesClassifier().fit([[0], [1], [5], [6]], list("aabb")).predict([[4.5]]).tolist()
    ['b']
    """

    def _update(self, added: int, rng: np.random.RandomState) -> None:
        points, labels = self.points_, self.labels_
        old = self.bubbles_ if added < len(points) else []
        kept = [
            each
            for each in old
            if _is_pure(each, points[-added:][labels[-added:] != labels[each.members[0]]])
        ]
        free = np.ones(len(points), bool)
        free[[row for bubble in kept for row in bubble.members]] = False
        self.bubbles_: list[Bubble] = kept + grow_bubbles(points, labels, free, rng)
        groups = [bubble.members for bubble in self.bubbles_]
        kinds = labels[[members[0] for members in groups]]
        self._add_planes(_planes_between(self.bubbles_, kinds, shared_signs(self.signs_, groups), points))
        signs, codes = shared_signs(self.signs_, groups), np.searchsorted(self.classes_, kinds)
        distinct = np.unique(np.column_stack([codes, signs]), axis=0, return_index=True)[1]
        self.clusters_, self.cluster_labels_ = signs[distinct], kinds[distinct]

    def _distances_to(self, label: object, signs: Bools) -> Floats:
        clusters = self.clusters_[self.cluster_labels_ == label]
        uncut = np.count_nonzero(clusters, axis=1) / (len(self.planes_) + 1)
        step = 1 + 4_000_000 // max(clusters.shape)
        parts = (np.where(signs[at : at + step], 1, -1) for at in range(0, len(signs), step))
        return np.concatenate([(opposed_signs(part, clusters) + 1 - uncut).min(axis=1) for part in parts])


def grow_bubbles(points: Floats, labels: Array, free: Bools, rng: np.random.RandomState) -> list[Bubble]:
    """Cover the ``free`` points. A bubble takes the nearest of its class until it would hold a stranger."""
    bubbles = []
    for label in np.unique(labels[free]):
        rest, strangers = rng.permutation(np.flatnonzero(free & (labels == label))), points[labels != label]
        while len(rest):
            bubble, rest = Bubble([int(rest[0])], points[rest[0]], 0.0), rest[1:]
            while len(rest):
                nearest = _squared_distances(points[rest], bubble.centre).argmin()
                members = [*bubble.members, int(rest[nearest])]
                centre = points[members].mean(axis=0)
                grown = Bubble(members, centre, _squared_distances(points[members], centre).max())
                if not _is_pure(grown, strangers):
                    break
                bubble, rest = grown, np.delete(rest, nearest)
            bubbles.append(bubble)
    return bubbles


def shared_signs(positive: Bools, groups: list[list[int]]) -> Ints:
    """For each group of points and each plane: 1 or -1 if all lie on that side, or else 0."""
    return np.array(
        [positive[rows].all(axis=0) * 1 - ~positive[rows].any(axis=0) for rows in groups], np.int8
    )


def opposed_signs(a: Ints, b: Ints) -> Floats:
    """For each row of ``a`` and of ``b``, the number of places where one is 1 and the other -1."""
    first, second = a.astype(np.float32), b.astype(np.float32).T
    return (np.abs(first) @ np.abs(second) - first @ second) / 2


def _squared_distances(points: Floats, centre: Floats) -> Floats:
    offsets = points - centre
    return np.einsum("ij,ij->i", offsets, offsets)


def _is_pure(bubble: Bubble, strangers: Floats) -> bool:
    # The margin keeps rounding from putting a stranger on the wrong side of a plane between bubbles.
    return bool((_squared_distances(strangers, bubble.centre) > 1.000001 * bubble.squared_radius).all())


def _planes_between(bubbles: list[Bubble], labels: Array, signs: Ints, points: Floats) -> Floats:
    """Planes that part the bubbles of different classes that no plane parts yet.

    Each bubble's members lie inside its own sphere and outside the other's, so the plane in which the two
    spheres meet (their radical plane) parts them even where the spheres overlap.
    """
    together = (opposed_signs(signs, signs) == 0) & (labels[:, None] != labels)
    groups, planes = [bubble.members for bubble in bubbles], []
    for first, second in np.argwhere(np.triu(together)):
        a, b = bubbles[first], bubbles[second]
        if together[first, second] and (normal := a.centre - b.centre).any():
            constant = (a.squared_radius - b.squared_radius - normal @ (a.centre + b.centre)) / 2
            planes.append(np.append(constant, normal))
            side = shared_signs(sides(points, planes[-1][None]), groups)
            together &= side * side.T >= 0
    return np.reshape(planes, (-1, points.shape[1] + 1))
