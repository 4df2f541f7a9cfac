"""Model files with one stored value spoilt."""

import copy

import numpy as np

from shapesight.io.archive import write_archive


def slots(node):
    """Every container and key inside nested dicts and lists."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def spoil(value, rng):
    junk = [None, "x", -1, 0, 10**20, 1e300, float("nan"), True, [], {}, np.zeros(0), np.zeros((2, 2), int)]
    if not isinstance(value, np.ndarray) or not value.size or rng.random() < 0.2:
        return junk[rng.integers(len(junk))]
    if value.dtype == object or rng.random() < 0.4:
        return [value[1:], value[::-1], value[None], value.T, value[:0], value.astype(str)][rng.integers(6)]
    spoilt = value.copy()
    with np.errstate(all="ignore"):
        number = np.array(rng.choice([0, -1, 7, 6e4, 1e9, 1e30, np.nan, np.inf])).astype(value.dtype)
    spoilt.flat[rng.integers(value.size, size=rng.choice([1, value.size]))] = number
    return spoilt


def write_spoilt(path, content, name, rng):
    """Write only this part of a model's content, with one fault. Returns the key of the spoilt value."""
    parts = {name: copy.deepcopy(content["parts"][name])}
    places = list(slots(parts))
    node, key = places[rng.integers(len(places))]
    node[key] = spoil(node[key], rng)
    write_archive(path, content | {"parts": parts}, compress=False)
    return key
