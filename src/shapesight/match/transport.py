"""Plans that move one set of weighted points onto another at the least cost."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Floats, Ints

_BITS = 12
MAX_POINTS = 1 << _BITS
"""The most points on either side. A plan between two such sets takes 134 MB."""

_INDEX = MAX_POINTS - 1
_LEVELS = 2.0**32  # Costs are rounded to this many steps.
_FAR = 1 << 62
_DUST = 1e-14  # Mass that is only rounding.


class ExactSolver:
    """Exact plans for a stack of cost matrices. Each call starts from the last one's prices."""

    def __init__(self, supply: Floats, demand: Floats, count: int) -> None:
        self._supply, self._demand = supply, demand
        self._prices = np.zeros((count, len(demand)), np.int64)
        self._links = np.empty((len(demand), len(supply) + 1), np.int16)
        self._work = np.empty((6, max(len(supply), len(demand))), np.int64)

    def plans(self, costs: Floats, span: float, rows: Ints) -> Floats:
        """The plans of the problems ``rows``, whose (len(rows), n, m) ``costs`` lie within +- ``span``."""
        plans = np.zeros_like(costs)
        levels = (costs * (_LEVELS / span)).astype(np.int64)
        for level, plan, row in zip(levels, plans, rows, strict=True):
            masses = self._supply.copy(), self._demand.copy()
            _ship(level, *masses, self._prices[row], plan, self._links, self._work)
        return plans


@dataclass(frozen=True, eq=False)
class EntropicPlan:
    """A plan of greatest entropy for its cost, with ``value`` = cost + blur x relative entropy."""

    plan: Floats
    value: float
    converged: bool


def entropic_plan(costs: Floats, supply: Floats, demand: Floats, blur: float) -> EntropicPlan:
    """Balance ``exp(-costs / blur)`` to the two masses (Sinkhorn).

    The blur falls in stages, and each stage's scalings move into the exponent, so that neither large
    costs nor a sharp plan can underflow.
    """
    row_prices = costs.min(axis=1)
    column_prices = (costs - row_prices[:, None]).min(axis=0)
    stage, error = max(float(np.ptp(costs)), blur), np.inf
    for _ in range(200):
        stage = max(stage / 3, blur)
        weights = np.exp((row_prices[:, None] + column_prices - costs) / stage)
        columns = np.ones(len(demand))
        for _ in range(20):
            rows = 1 / (weights @ (columns * demand))
            columns = 1 / ((rows * supply) @ weights)
        row_prices, column_prices = row_prices + stage * np.log(rows), column_prices + stage * np.log(columns)
        error = supply @ abs(rows * (weights @ (columns * demand)) - 1)
        if stage == blur and error < 1e-7:
            break
    plan = (rows * supply)[:, None] * weights * (columns * demand)
    return EntropicPlan(plan, float(row_prices @ supply + column_prices @ demand), bool(error < 1e-3))


@kernel
def _ship(
    costs: Ints, supply: Floats, demand: Floats, prices: Ints, plan: Floats, links: Ints, work: Ints
) -> None:
    """Successive shortest paths. ``links[j]`` is a count, then the rows that ship to column ``j``.

    A key holds a column's distance, the row that reaches it and the column itself in one integer, so
    that relaxing a row and finding the nearest column are a single loop that vectorises.
    """
    n, m = costs.shape
    keys, closed, settled, via, seen, offsets = work[0], work[1], work[2], work[3], work[4], work[5]
    for j in range(m):
        links[j, 0] = 0
    for i in range(n):
        seen[i] = -1
    search = 0
    for source in range(n):
        while supply[source] > _DUST:
            search += 1
            for j in range(m):
                keys[j], closed[j], offsets[j] = _FAR, -_FAR, j - (prices[j] << 2 * _BITS)
            column, distance, count = -1, 0, 1
            while True:
                best = _FAR
                for link in range(count):
                    row, base = source, 0
                    if column >= 0:
                        row = links[column, link + 1]
                        base = distance - costs[row, column] + prices[column]
                    if seen[row] != search:
                        seen[row], via[row] = search, column
                    elif link + 1 < count:
                        continue
                    else:
                        base = _FAR >> 2 * _BITS + 1  # Nothing new, but the nearest column is needed.
                    base = (base << 2 * _BITS) + (row << _BITS)
                    line, best = costs[row], _FAR
                    for j in range(m):
                        key = min(keys[j], base + (line[j] << 2 * _BITS) + offsets[j])
                        keys[j] = key
                        best = min(best, max(key, closed[j]))
                if best == _FAR:  # Rounding has left supply with no demand to meet.
                    return
                column, distance = best & _INDEX, best >> 2 * _BITS
                closed[column], settled[column], count = _FAR, best, links[column, 0]
                if demand[column] > _DUST or count == 0:
                    break
            for j in range(m):
                if closed[j] > 0:
                    prices[j] += (settled[j] >> 2 * _BITS) - distance
            mass = min(supply[source], max(demand[column], _DUST))
            row = (settled[column] >> _BITS) & _INDEX
            while row != source:
                mass = min(mass, plan[row, via[row]])
                row = (settled[via[row]] >> _BITS) & _INDEX
            supply[source] -= mass
            demand[column] -= mass
            while column >= 0:
                row = (settled[column] >> _BITS) & _INDEX
                if plan[row, column] == 0:
                    links[column, 0] += 1
                    links[column, links[column, 0]] = row
                plan[row, column] += mass
                column = via[row]
                if column >= 0:
                    plan[row, column] -= mass
                    if plan[row, column] < _DUST:
                        plan[row, column], link = 0.0, 1
                        while links[column, link] != row:
                            link += 1
                        links[column, link] = links[column, links[column, 0]]
                        links[column, 0] -= 1
