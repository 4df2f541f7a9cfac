"""Parts that stand in a row."""

import heapq
from itertools import pairwise

import numpy as np

from shapesight.core.types import Array, Floats, Ints

_SLACK = 0.5  # How far a part may stand off the line, in part lengths or, if shorter, steps.


def find_rows(places: Array, lengths: Floats, pairs: Ints) -> list[Ints]:
    """Share complex ``places`` out among straight rows whose steps are among ``pairs``, the longest first."""
    points, sizes = places.tolist(), np.nan_to_num(lengths).tolist()
    neighbours: list[list[int]] = [[] for _ in points]
    for a, b in pairs.tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    used: set[int] = set()

    def extend(row: list[int]) -> list[int]:
        while heading := points[row[-1]] - points[row[0]]:
            last, turn = row[-1], abs(heading) / heading
            steps = [((points[other] - points[last]) * turn, other) for other in neighbours[last]]
            slack = _SLACK * min(abs(points[last] - points[row[-2]]), sizes[last] or np.inf)
            ahead = [
                (abs(step), other)
                for step, other in steps
                if other not in used and abs(step.imag) < min(slack, step.real / 2)
            ]
            if not ahead:
                break
            row.append(min(ahead)[1])
        return row

    def ranked(seed: list[int]) -> tuple[int, float, list[int]]:
        row = extend(extend(list(seed))[::-1])
        return -len(row), abs(points[row[-1]] - points[row[0]]), row

    queue, walked = [], set[frozenset[int]]()
    for seed in pairs.tolist():
        if frozenset(seed) not in walked:
            queue.append(ranked(seed))
            walked.update(map(frozenset, pairwise(queue[-1][2])))
    heapq.heapify(queue)
    rows = []
    while queue:
        row = heapq.heappop(queue)[2]
        if used.isdisjoint(row):
            rows.append(np.array(row))
            used.update(row)
            continue
        # A longer row has cut this one: each stretch that is left competes again.
        for index, seed in enumerate(pairwise(row)):
            if used.isdisjoint(seed) and (index == 0 or row[index - 1] in used):
                heapq.heappush(queue, ranked(list(seed)))
    return rows
