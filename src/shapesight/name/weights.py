"""Learning from the examples how much each cue should count."""

import numpy as np

from shapesight.core.types import Bools, Floats

_FREEDOM = 0.7  # How far a weight's logarithm may stray from the default without good evidence.


def learn_weights(levels: Floats, alike: Bools, defaults: Floats, sharpness: float) -> Floats:
    """Weights under which each example is nearest to others of its own name.

    This is neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov) with one
    weight a cue, held near the defaults so that a few examples cannot mislead it.

    Parameters
    ----------
    levels : (n, neighbours, cues) array
        From each example to its nearest other examples.
    alike : (n, neighbours) array of bool
        Whether the two have the same name.
    defaults : (cues,) array
        A cue whose weight is 0 stays unused. The result has the same mean level between alike examples.
    sharpness
        Turns a difference in weighted level into a logit.
    """
    telling = alike.any(axis=1) & ~alike.all(axis=1)
    if not telling.any():
        return defaults
    levels, alike = levels[telling].astype(np.float64), alike[telling]
    logs = np.zeros(len(defaults))
    for _ in range(15):
        terms = levels * (sharpness * defaults * np.exp(logs))
        costs = terms.sum(axis=2)
        probabilities, own_probabilities = _softmin(costs), _softmin(np.where(alike, costs, np.inf))
        spread = terms - np.einsum("nk,nkc->nc", probabilities, terms)[:, None]
        # An example that no weights could name, perhaps a misfiled one, has little say.
        right = (probabilities * alike).sum(axis=1)
        say = (right / (right + 0.01))[:, None]
        slope = -np.einsum("nk,nkc->c", say * own_probabilities, spread) - logs / _FREEDOM**2
        curvature = (
            np.einsum("nk,nkc,nkd->cd", say * probabilities, spread, spread) + np.eye(len(logs)) / _FREEDOM**2
        )
        logs += np.linalg.solve(curvature, slope).clip(-0.5, 0.5) * 0.7
    weights, usual = defaults * np.exp(logs), levels[alike].mean(axis=0) + 1e-9
    return weights * (usual @ defaults) / (usual @ weights)


def _softmin(costs: Floats) -> Floats:
    probabilities = np.exp(costs.min(axis=1, keepdims=True) - costs)
    return probabilities / probabilities.sum(axis=1, keepdims=True)
