import numpy as np
import ot
import pytest

from shapesight.match.transport import ExactSolver, entropic_plan


def masses(rng, count):
    mass = rng.random(count) * (rng.random(count) > 0.1) + (np.arange(count) == 0)
    return mass / mass.sum()


@pytest.mark.parametrize("seed", range(20))
def test_exact_plans_cost_what_pot_finds_also_with_ties_and_from_old_prices(seed):
    rng = np.random.default_rng(seed)
    supply, demand = (masses(rng, count) for count in rng.integers(1, 50, 2))
    solver = ExactSolver(supply, demand, 1)
    for digits in 0, 1, 9:
        costs = rng.uniform(-3, 3, (len(supply), len(demand))).round(digits)
        (plan,) = solver.plans(costs[None], 3, np.array([0]))
        assert (plan * costs).sum() == pytest.approx(ot.emd2(supply, demand, costs), abs=1e-8)
        np.testing.assert_allclose(
            np.r_[plan.sum(axis=1), plan.sum(axis=0)], np.r_[supply, demand], atol=1e-11
        )
        assert plan.min() >= 0


def test_the_entropic_plan_is_that_of_pot():
    rng = np.random.default_rng(0)
    supply, demand, costs = rng.dirichlet(np.ones(20)), rng.dirichlet(np.ones(30)), rng.random((20, 30))
    result = entropic_plan(costs, supply, demand, 0.05)
    assert result.converged
    np.testing.assert_allclose(result.plan, ot.sinkhorn(supply, demand, costs, 0.05), atol=1e-7)


@pytest.mark.parametrize(("offset", "blur"), [(1e6, 1e-2), (0, 1e-5), (1e4, 1e-4)])
def test_large_costs_and_sharp_plans_do_not_underflow(offset, blur):
    costs, even = offset + np.random.default_rng(1).random((15, 15)), np.full(15, 1 / 15)
    plan = entropic_plan(costs, even, even, blur).plan
    assert plan.sum() == pytest.approx(1)
    assert (plan * costs).sum() == pytest.approx(ot.emd2(even, even, costs), abs=0.01)
