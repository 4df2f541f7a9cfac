from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapesight.core.errors import InputError, UsageError
from shapesight.tracking.alpha_beta import AlphaBeta, Performance
from shapesight.tracking.motion import Motion, follow
from shapesight.tracking.sweep import Links

# Sums over simulated responses, for the measures of Benedict and Bordner's Table I.
TABLE = list(pd.read_csv(Path(__file__).parents[1] / "data" / "alpha_beta.csv").itertuples())


@pytest.mark.parametrize("row", TABLE)
def test_closed_forms_and_simulated_responses_give_the_table(row):
    tracker = AlphaBeta(row.alpha, row.beta, period=row.period)
    ramp = np.arange(700.0)
    positions, velocities = tracker.smooth(np.column_stack([ramp == 1, ramp]))
    errors = positions[:, 0], velocities[:, 0], positions[:, 1] - ramp, velocities[:, 1] - 1 / row.period
    expected = pytest.approx([getattr(row, name) for name in Performance._fields], rel=1e-9, abs=1e-12)
    assert list(tracker.performance()) == expected
    assert [np.sum(error**2) for error in errors] == expected


@pytest.mark.parametrize("alpha", [0.1, 0.5, 0.9])
def test_no_gains_with_as_little_noise_follow_better_than_the_default(alpha):
    best = AlphaBeta(alpha).performance()
    for a in alpha * np.array([0.9, 0.98, 1.02, 1.05]):
        beta = best.k_velocity * a / 4 * (np.sqrt(1 + 8 * (4 - 2 * a) / (best.k_velocity * a)) - 1)
        rival = AlphaBeta(a, beta).performance()
        assert rival.k_velocity == pytest.approx(best.k_velocity)
        assert rival.d2_velocity > best.d2_velocity


@pytest.mark.parametrize("steering", [0.001, 0.1, 10.0])
def test_the_linkers_filter_settles_on_the_optimal_locus(steering):
    motion = Motion(1.0, 0.0, steering, 25.0, 0.01, 0.0, 0.0, 0.0, 0.0, axes=2.0)
    alpha, beta = motion.settled_gains()
    assert beta == pytest.approx(AlphaBeta(alpha).beta)

    frames = np.arange(400.0)
    points = np.column_stack([3 * frames + np.sin(frames), np.cos(frames / 9), 0 * frames, frames])
    links = Links.empty(400)._replace(before=np.arange(400) - 1)
    follow(points, *links, (0, 400), motion)
    assert links.states[-1, [0, 1, 3, 4]] == pytest.approx(
        np.hstack(AlphaBeta(alpha).smooth(points[:, :2]))[-1]
    )


def test_a_missed_sample_is_coasted():
    series = 2.0 * np.arange(50)
    series[45] = np.nan
    assert AlphaBeta(0.7).smooth(series)[0][45] == pytest.approx(90)
    with pytest.raises(InputError, match="first position"):
        AlphaBeta(0.7).smooth(series[45:])


@pytest.mark.parametrize("alpha, beta, period", [(0, None, 1), (1.5, None, 1), (0.5, 3, 1), (0.5, 0.1, 0)])
def test_unstable_gains_are_refused(alpha, beta, period):
    with pytest.raises(UsageError):
        AlphaBeta(alpha, beta, period=period)
