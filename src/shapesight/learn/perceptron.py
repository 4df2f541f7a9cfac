"""The perceptron of "Investigation of Perceptron Applicability to Photo-Interpretation", 1962."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from shapesight.core.errors import UsageError
from shapesight.core.jit import fast_kernel
from shapesight.core.pool import imap
from shapesight.core.types import Array, Floats, Ints

_CELLS = 1 << 22  # Unit sums held at a time.


class Rule(NamedTuple):
    """How a response unit is corrected. The defaults are those of the paper model.

    Attributes
    ----------
    bias
        Added to every sum, and never changed.
    margin
        A sum no farther than this on the right side of zero counts as wrong.
    rounded
        Whether a weight changes by whole numbers, at least 1.
    passes
        The most times to go through the stimuli.
    """

    bias: float = 10.0
    margin: float = 0.0
    rounded: bool = True
    passes: int = 100


def train_response(activity: Ints, targets: Ints, rule: Rule) -> tuple[Floats, int]:
    """Correct one response unit's weights, from zero, until a pass makes no mistake.

    A wrong sum is reflected in the margin by an equal change to the weight of each active unit. A sum
    on the margin is moved by 1.

    Parameters
    ----------
    activity : (n_stimuli, n_units) of -1, 0 or 1
        In the order of showing.
    targets : (n_stimuli,) of -1 or 1

    Returns
    -------
    weights : (n_units,)
    corrections : int
    """
    weights, rule = (
        np.zeros(activity.shape[1]),
        rule._replace(bias=float(rule.bias), margin=float(rule.margin)),
    )
    return weights, _correct(
        np.ascontiguousarray(activity, np.int8), targets.astype(np.float64), weights, *rule
    )


class PerceptronClassifier(ClassifierMixin, BaseEstimator):
    """Random thresholded sums of the inputs, feeding an error-corrected linear unit for each class.

    Parameters
    ----------
    n_units : int
        Thresholded sums. Tens of thousands give the wide machine that CONFLEX was; fitting holds a byte
        for each unit and training sample.
    n_connections : int
        Inputs to each sum, each with a random sign.
    n_properties : int
        So many columns at the end of ``X`` are measured properties, not pixels. Half of the units then
        each hold one property against a threshold.
    other : a class, optional
        The class of things that are none of the rest. It has no unit: it is the answer when none responds.
    max_passes : int
    random_state : int or None

    Attributes
    ----------
    connections_, signs_ : (n_units, n_connections)
    thresholds_ : (n_units,)
        Each lies between the unit's sums for two random training samples.
    weights_ : (n_classes, n_units)

    Examples
    --------
    >>> PerceptronClassifier().fit([[0, 0], [1, 1], [0, 1], [1, 0]], list("aabb")).predict([[1, 0]]).tolist()
    ['b']
    """

    def __init__(
        self,
        n_units: int = 2000,
        *,
        n_connections: int = 6,
        n_properties: int = 0,
        other: Any = None,
        max_passes: int = 30,
        random_state: int | None = 0,
    ) -> None:
        self.n_units = n_units
        self.n_connections = n_connections
        self.n_properties = n_properties
        self.other = other
        self.max_passes = max_passes
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Wire the units at random, and train each class against all the rest."""
        inputs, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_ = unique_labels(labels)
        codes = np.searchsorted(self.classes_, labels)
        self._check_settings()
        rng = check_random_state(self.random_state)
        self._wire(inputs, rng)
        order = rng.permutation(len(inputs))
        activity, codes = self._activity(inputs[order]), codes[order]
        rule = Rule(bias=0, margin=1, rounded=False, passes=self.max_passes)

        def train(code: int) -> Floats:
            if self.classes_[code] == self.other:
                return np.zeros(self.n_units)
            return train_response(activity, np.where(codes == code, 1, -1), rule)[0]

        self.weights_ = np.array(list(imap(train, range(len(self.classes_)))))
        return self

    def responses(self, X: ArrayLike) -> Floats:
        """The sum of each class's unit, as (n, n_classes). That of ``other`` is 0."""
        check_is_fitted(self)
        inputs, step = validate_data(self, X, dtype=np.float64, reset=False), 1 + _CELLS // self.n_units
        parts = (self._activity(inputs[at : at + step]) for at in range(0, len(inputs), step))
        return np.concatenate([activity @ self.weights_.T for activity in parts])

    def decision_function(self, X: ArrayLike) -> Floats:
        """The responses; with two classes, the second less the first."""
        responses = self.responses(X)
        return responses[:, 1] - responses[:, 0] if len(self.classes_) == 2 else responses

    def predict(self, X: ArrayLike) -> Array:
        """The class that responds most."""
        strongest = self.responses(X).argmax(axis=1)
        return self.classes_[strongest]

    def _check_settings(self) -> None:
        if min(self.n_units, self.n_connections, self.max_passes) < 1:
            raise UsageError("n_units, n_connections and max_passes must be at least 1")
        if not 0 <= self.n_properties < self.n_features_in_:
            raise UsageError(f"n_properties must be less than the {self.n_features_in_} columns of X")
        if self.other is not None and self.other not in self.classes_.tolist():
            raise UsageError(f"the other class, {self.other!r}, has no training sample")

    def _wire(self, inputs: Floats, rng: np.random.RandomState) -> None:
        size, pixels = (self.n_units, self.n_connections), inputs.shape[1] - self.n_properties
        # A pixel that never changes, as in a chip's corner, would waste a connection.
        lively = np.flatnonzero(np.ptp(inputs[:, :pixels], axis=0) > 0)
        self.connections_ = rng.choice(lively if len(lively) else pixels, size)
        self.signs_ = rng.choice([-1.0, 1.0], size)
        if self.n_properties:
            self.connections_[::2, 0] = pixels + np.arange(len(self.signs_[::2])) % self.n_properties
            self.signs_[::2, 1:] = 0
        samples = rng.randint(len(inputs), size=(2, self.n_units, 1))
        a, b = (inputs[samples, self.connections_] * self.signs_).sum(axis=2)
        # The last term keeps a threshold off a sum that many samples share, where rounding would decide.
        self.thresholds_ = a + rng.uniform(size=self.n_units) * (b - a) + 1e-9 * (1 + abs(a))

    def _activity(self, inputs: Floats) -> Ints:
        activity = np.empty((len(inputs), self.n_units), np.int8)
        _fire(np.ascontiguousarray(inputs), self.connections_, self.signs_, self.thresholds_, activity)
        return activity


@fast_kernel
def _fire(inputs: Floats, connections: Ints, signs: Floats, thresholds: Floats, activity: Ints) -> None:
    """Outputs of -1 and 1 are nearer to orthogonal than those of 0 and 1, so training ends sooner."""
    for row in range(len(inputs)):
        for unit in range(len(thresholds)):
            total = 0.0
            for lead in range(connections.shape[1]):
                total += signs[unit, lead] * inputs[row, connections[unit, lead]]
            activity[row, unit] = 1 if total > thresholds[unit] else -1


@fast_kernel
def _correct(
    activity: Ints, targets: Floats, weights: Floats, bias: float, margin: float, rounded: bool, passes: int
) -> int:
    corrections = 0
    for _ in range(passes):
        before = corrections
        for row in range(len(activity)):
            units, total = activity[row], bias
            for unit in range(len(units)):
                total += weights[unit] * units[unit]
            shortfall = margin - targets[row] * total
            if shortfall < 0:
                continue
            active = 0
            for unit in range(len(units)):
                active += units[unit] != 0
            change = (2 * shortfall if shortfall > 0 else 1.0) / max(active, 1)
            if rounded:
                change = max(np.floor(change + 0.5), 1.0)
            for unit in range(len(units)):
                weights[unit] += targets[row] * change * units[unit]
            corrections += 1
        if corrections == before:
            break
    return corrections
