"""Sparse assignment: finding the pairs worth a look, and choosing among them."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Floats, Ints

_MOST = 12  # The candidates kept for one gate: the nearest.


@kernel
def candidates(gates: Floats, points: Floats) -> tuple[Ints, Ints]:
    """Pairs of a gate ``x, y, z, radius`` and a point inside it, as two arrays of rows, by gate."""
    rows, columns = np.empty(len(gates) * _MOST, np.int64), np.empty(len(gates) * _MOST, np.int64)
    squares = np.empty(_MOST)
    # The grid wraps round, so that a stray point far away costs no memory and crowds no cell.
    side = 1
    while side * side < len(points):
        side *= 2
    cell = 1e-300
    for row in range(len(gates)):
        cell += gates[row, 3] / len(gates)
    heads, chain = np.empty(side * side, np.int64), np.empty(len(points), np.int64)
    for slot in range(side * side):
        heads[slot] = -1
    for point in range(len(points)):
        slot = (_cell(points[point, 1], cell) & side - 1) * side + (_cell(points[point, 0], cell) & side - 1)
        chain[point], heads[slot] = heads[slot], point

    first = 0
    for row in range(len(gates)):
        x, y, z, radius = gates[row, 0], gates[row, 1], gates[row, 2], gates[row, 3]
        left, top = _cell(x - radius, cell), _cell(y - radius, cell)
        right, bottom = _cell(x + radius, cell), _cell(y + radius, cell)
        size = 0
        for down in range(top, min(bottom + 1, top + side)):
            for across in range(left, min(right + 1, left + side)):
                point = heads[(down & side - 1) * side + (across & side - 1)]
                while point >= 0:
                    square = (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2
                    square += (points[point, 2] - z) ** 2
                    if square <= radius * radius and size < _MOST:
                        rows[first + size], columns[first + size], squares[size] = row, point, square
                        size += 1
                    elif square <= radius * radius:
                        worst = 0
                        for place in range(_MOST):
                            if squares[place] > squares[worst]:
                                worst = place
                        if square < squares[worst]:
                            columns[first + worst], squares[worst] = point, square
                    point = chain[point]
        first += size
    return rows[:first], columns[:first]


@kernel
def _cell(coordinate: float, cell: float) -> int:
    return int(np.floor(coordinate / cell))


@kernel
def assign(rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]) -> Ints:
    """The row given to each column, or -1, for the greatest total gain.

    Only the listed pairs, ordered by row, may be chosen; a row left out gains 0. Each row is added by
    a shortest augmenting path, which visits only the rows that compete with it.
    """
    height, count = shape
    owner, via, seen = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    price, loss, reached = np.empty(count), np.empty(count), np.empty(count, np.int64)
    taken, profit, offsets = np.empty(height, np.int64), np.empty(height), np.empty(height + 1, np.int64)
    for column in range(count):
        owner[column], seen[column], price[column] = -1, -1, 0.0
    offsets[0] = 0
    for start in range(height):
        taken[start], profit[start], offsets[start + 1] = -1, 0.0, offsets[start]
        while offsets[start + 1] < len(rows) and rows[offsets[start + 1]] == start:
            offsets[start + 1] += 1
        # reached[:done] are the columns whose least loss is settled, reached[done:size] the frontier.
        # ``seen`` is 2 * start for a column on the frontier, and one more once it is settled.
        row, done, size, so_far = start, 0, 0, 0.0
        best, quitter, column = 0.0, start, -1
        while row >= 0:
            for pair in range(offsets[row], offsets[row + 1]):
                other = columns[pair]
                total = so_far + profit[row] + price[other] - gains[pair]
                if total < best:
                    if seen[other] < 2 * start:
                        seen[other], loss[other], via[other], reached[size] = 2 * start, total, row, other
                        size += 1
                    elif seen[other] == 2 * start and total < loss[other]:
                        loss[other], via[other] = total, row
            for place in range(done + 1, size):
                if loss[reached[place]] < loss[reached[done]]:
                    reached[place], reached[done] = reached[done], reached[place]
            if done == size or loss[reached[done]] >= best:
                column, taken[quitter] = taken[quitter], -1
                break
            column = reached[done]
            seen[column] += 1
            done += 1
            so_far, row = loss[column], owner[column]
            if row < 0:
                best = so_far
            elif so_far + profit[row] < best:
                best, quitter = so_far + profit[row], row
        profit[start] = -best
        for place in range(done):
            other = reached[place]
            price[other] += best - loss[other]
            if owner[other] >= 0:
                profit[owner[other]] -= best - loss[other]
        while column >= 0:
            row = via[column]
            owner[column] = row
            column, taken[row] = taken[row], column
    return owner
