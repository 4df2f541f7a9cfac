"""Joining the sections that the planes of a stack cut from one object."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from shapesight.core.types import Array
from shapesight.geometry.boxes import match_boxes
from shapesight.io.annotations.base import CORNERS

_LEAST_OVERLAP = 0.05  # The cap of a ball is much smaller than the section next to it.


def join_sections(planes: Sequence[Mapping[str, Array]], depths: Sequence[float]) -> dict[str, Array]:
    """A row for each object, from the tables of a stack's planes in order of depth.

    Sections in neighbouring planes are one object if their boxes overlap and, in label images, their
    labels agree. Its row is that of its largest section, with ``x``, ``y`` and ``z`` at the centre of all
    of them, and their number in ``planes``.
    """
    columns = {name: np.concatenate([plane[name] for plane in planes]) for name in planes[0]}
    counts, boxes = [len(plane["x"]) for plane in planes], np.column_stack([columns[key] for key in CORNERS])
    labels, owners = columns.get("label", np.zeros(len(boxes))), np.arange(len(boxes))
    rows = np.split(owners.copy(), np.cumsum(counts)[:-1])
    for above, below in pairwise(rows):
        matches = match_boxes(
            boxes[above], boxes[below], _LEAST_OVERLAP, names=(labels[above], labels[below])
        )
        upper, lower = above[matches[matches >= 0]], below[matches >= 0]
        same = labels[upper] == labels[lower]
        owners[lower[same]] = owners[upper[same]]
    owners, weights = np.unique(owners, return_inverse=True)[1], columns["area"]
    order = np.lexsort((-weights, owners))
    largest = order[np.flatnonzero(np.diff(owners[order], prepend=-1))]
    places = {"x": columns["x"], "y": columns["y"], "z": np.repeat(depths, counts)}
    centres = {
        axis: np.bincount(owners, weights * each) / np.bincount(owners, weights)
        for axis, each in places.items()
    }
    return (
        {name: column[largest] for name, column in columns.items()}
        | centres
        | {"planes": np.bincount(owners)}
    )
