import numpy as np
import pytest
import shapely
from figures import blob, exact, regular
from shapely import box

from shapesight.core.ragged import Ragged
from shapesight.geometry.pose import as_complex, as_points, normalised, resample
from shapesight.match.elastic import SAMPLES, elastic_costs, height_spectra, heights, in_lanes
from shapesight.match.slits import close_slits


def sampled(*rings):
    return normalised(as_complex(resample(Ragged.from_rows(rings), SAMPLES)))


def plain_programme(a, b, band=8, stall=0.15):
    costs = abs(a[:, :, None] - b[:, None]).sum(axis=0)
    totals = np.full((65, 65), np.inf)
    totals[0, 0] = 0
    for i in range(64):
        for j in range(max(i - band, 0), min(i + band + 1, 64)):
            stalled = min(totals[i, j + 1], totals[i + 1, j]) + stall
            totals[i + 1, j + 1] = costs[i, j] + min(totals[i, j] + costs[i, j], stalled)
    return totals[64, 64] / 128


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_gives_the_best_plain_programme_over_starts_and_hands(seed):
    rng = np.random.default_rng(seed)
    z = sampled(blob(rng), blob(rng))
    a, b, mirrored = heights(np.stack([*z, np.roll(z[1, ::-1], 1).conj()]))[:, :16]
    tries = [
        plain_programme(a, np.roll(x, -start, axis=1)) for x in (b, mirrored) for start in range(0, 64, 2)
    ]
    lanes = in_lanes(heights(z))
    assert elastic_costs(lanes, lanes, np.array([[0, 1]]), False)[0] == pytest.approx(min(tries), rel=1e-4)


def test_the_spectra_ignore_start_and_hand():
    (z,) = sampled(blob(np.random.default_rng(0)))
    first, second = height_spectra(heights(np.stack([z, np.roll(z[::-1], 41).conj()])))
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_a_slit_is_closed_but_a_bay_and_a_spike_stay():
    figures = (
        regular(50) - box(-20, -2, 60, 2),
        regular(50) - box(10, -20, 60, 20),
        regular(50) | box(0, -2, 110, 2),
    )
    rows, closed = close_slits(sampled(*(exact(figure).rings[0] for figure in figures)))
    assert rows.tolist() == [0]
    polygon = shapely.Polygon(as_points(closed[0]))
    assert polygon.area / polygon.convex_hull.area > 0.995
