import numpy as np
import pytest
import shapely
from odd_parts import CHIPPED, PARTS, rings_of

from shapesight.core.ragged import Ragged
from shapesight.geometry.pose import as_complex, as_points, resample
from shapesight.odd.fitting import fit_rings, median_ring


def ring_of(polygon):
    """The polygon's ring as the fit takes it, and its radius."""
    z = as_complex(resample(Ragged.from_rows(rings_of(polygon)[:1]), 96))[0]
    return (z - z.mean()) / z.std(), z.std()


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_moved_copy_is_laid_back_exactly(mirrored):
    template, _ = ring_of(PARTS["bracket"])
    copy = np.roll(template.conj()[::-1] if mirrored else template, 37) * np.exp(2j)
    fit = fit_rings(copy[None], template)
    assert fit.mirrored[0] == mirrored
    assert np.abs(fit.gaps).max() < 1e-6
    assert fit.misfits[0] < 1e-6
    assert np.abs(fit.undo(template)[0][:, None] - copy).min(axis=1).max() < 1e-6


def test_a_chip_keeps_its_whole_gap_and_moves_nothing_else():
    (template, radius), (chipped, _) = ring_of(PARTS["washer"]), ring_of(CHIPPED)
    gaps = radius * fit_rings(chipped[None], template).gaps[0]
    assert gaps.min() == pytest.approx(-8, abs=0.3)
    assert np.quantile(np.abs(gaps), 0.8) < 0.1


def test_gaps_are_at_least_the_distances_that_shapely_measures_and_no_more_than_the_worst():
    template, _ = ring_of(PARTS["nut"])
    ring = template * (1 + 0.05 * np.cos(3 * np.angle(template)))
    fit = fit_rings(ring[None], template, mirror=False)
    laid = shapely.LinearRing(as_points(fit.turns[0] * ring + fit.shifts[0]))
    distances = shapely.distance(shapely.points(as_points(template)), laid)
    assert (np.abs(fit.gaps[0]) >= distances - 1e-9).all()
    worst = shapely.hausdorff_distance(laid, shapely.LinearRing(as_points(template)))
    assert np.abs(fit.gaps).max() == pytest.approx(worst, rel=0.02)


def test_guessed_points_leave_no_gap():
    template, _ = ring_of(PARTS["washer"])
    dented = template * np.where(abs(np.arange(96) - 20) < 6, 0.9, 1)
    assert np.abs(fit_rings(dented[None], template, abs(np.arange(96)[None] - 20) < 7).gaps).max() < 0.01


def test_the_median_ring_ignores_a_stranger():
    bolt, rod = ring_of(PARTS["bolt"])[0], ring_of(PARTS["rod"])[0]
    rings = np.array([rod, *(np.roll(bolt, 7 * step) * np.exp(1j * step) for step in range(4))])
    assert np.abs(fit_rings(bolt[None], median_ring(rings)).gaps).max() < 1e-3
