"""Eswaran and Rao's first classifier: the class of the point whose signs differ least."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from shapesight.core.types import Array, Bools, Floats
from shapesight.learn.hamming import HammingIndex
from shapesight.learn.separation import first_planes, separating_planes, sides


class SeparatingClassifier(ClassifierMixin, BaseEstimator):
    """What the paper's two methods share: planes that keep all the training points apart."""

    def __init__(self, spare_planes: int = 64, random_state: int | None = 0) -> None:
        self.spare_planes = spare_planes
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Forget what was learned, and learn these points."""
        if hasattr(self, "planes_"):
            del self.planes_
        return self.partial_fit(X, y)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more points, of old classes or new. The planes so far stay; more are added if needed."""
        fresh = not hasattr(self, "planes_")
        points, labels = validate_data(self, X, y, dtype=np.float64, reset=fresh)
        met = unique_labels(labels)
        rng = check_random_state(self.random_state)
        if fresh:
            self.planes_: Floats = first_planes(points, self.spare_planes, rng)
            self.points_: Floats = points[:0]
            self.labels_: Array = labels[:0]
            self.signs_: Bools = sides(self.points_, self.planes_)
            self.classes_: Array = met
        self.classes_ = unique_labels(self.classes_, met, *([] if classes is None else [classes]))
        self.points_, self.labels_ = np.vstack([self.points_, points]), np.append(self.labels_, labels)
        self.signs_ = np.vstack([self.signs_, sides(points, self.planes_)])
        self._add_planes(separating_planes(self.points_, self.signs_, rng))
        self._update(len(points), rng)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class of each point."""
        nearest = self.class_distances(X).argmin(axis=1)
        return self.classes_[nearest]

    def class_distances(self, X: ArrayLike) -> Floats:
        """How many signs part each point from each class, as (n, n_classes). A fraction settles ties."""
        check_is_fitted(self)
        signs = sides(validate_data(self, X, dtype=np.float64, reset=False), self.planes_)
        distances = np.full((len(signs), len(self.classes_)), np.inf)
        for label in np.unique(self.labels_):
            distances[:, np.searchsorted(self.classes_, label)] = self._distances_to(label, signs)
        return distances

    def _add_planes(self, planes: Floats) -> None:
        self.planes_ = np.vstack([self.planes_, planes])
        self.signs_ = np.hstack([self.signs_, sides(self.points_, planes)])

    def _update(self, added: int, rng: np.random.RandomState) -> None:
        """Take in the last ``added`` points."""
        raise NotImplementedError

    def _distances_to(self, label: object, signs: Bools) -> Floats:
        raise NotImplementedError


class PlanesClassifier(SeparatingClassifier):
    """Separate the training points by planes, and name a point by Hamming distance between their signs.

    Method 1 of K. Eswaran and K. Damodhar Rao, "On non-iterative training of a neural classifier", 2015.
    Of equally near training points, the earliest wins.

    Parameters
    ----------
    spare_planes : int
        Random planes to start with, beside one for each axis; the paper has none. The more there are, the
        more closely Hamming distance follows the distance between points.
    random_state : int or None

    Attributes
    ----------
    planes_ : (n_planes, 1 + n_features)
        A constant, then a normal.
    points_, labels_, signs_
        The training points, their classes, and whether each is on each plane's positive side.

    Examples
    --------
    >>> PlanesClassifier().fit([[0, 0], [1, 1], [0, 1], [1, 0]], list("aabb")).predict([[0.9, 0.2]]).tolist()
    ['b']
    """

    def _update(self, added: int, rng: np.random.RandomState) -> None:
        members = {label: np.flatnonzero(self.labels_ == label) for label in np.unique(self.labels_)}
        self._indexes = {label: (HammingIndex(self.signs_[rows]), rows) for label, rows in members.items()}

    def _distances_to(self, label: object, signs: Bools) -> Floats:
        index, rows = self._indexes[label]
        nearest, distances = index.search(signs)
        return distances[:, 0] + rows[nearest[:, 0]] / len(self.points_)
