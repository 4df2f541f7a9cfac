import numpy as np
import ot
import pytest
import shapely
from figures import DIGITS, PARTS, mask
from scipy.ndimage import gaussian_filter
from scipy.stats import special_ortho_group

from shapesight.core.errors import InputError, UsageError
from shapesight.match.correlation import Pattern, correlate


def cloud(rng, count=40, dimensions=2):
    return rng.gamma(2, size=(count, dimensions)) * np.linspace(2, 1, dimensions)


@pytest.mark.parametrize("dimensions", [2, 3, 7])
@pytest.mark.parametrize("blur", [0, 0.05])
def test_a_moved_turned_scaled_and_shuffled_copy_correlates_fully(dimensions, blur):
    rng = np.random.default_rng(dimensions)
    points, order = cloud(rng, 20, dimensions), rng.permutation(20)
    turn = special_ortho_group.rvs(dimensions, random_state=rng)
    result = correlate(points, 7 * points[order] @ turn + 100, blur=blur)
    assert result.converged
    assert result.dissimilarity == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(result.rotation, turn, atol=1e-3)
    assert blur or result.plan.argmax(axis=0).tolist() == order.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_the_dissimilarity_is_exact_transport_at_the_rotation_found(seed):
    rng = np.random.default_rng(seed)
    a, b = (Pattern.from_points(cloud(rng, count), rng.random(count)) for count in (30, 45))
    result = correlate(a, b)

    def moved(rotation):
        return ot.emd2(a.weights, b.weights, ot.dist(a.points @ rotation, b.points))

    assert result.dissimilarity == pytest.approx(moved(result.rotation), abs=1e-5)
    turns = [[[np.cos(t), np.sin(t)], [-np.sin(t), np.cos(t)]] for t in np.radians(np.arange(0, 360, 5))]
    assert result.dissimilarity <= min(map(moved, np.array(turns))) + 0.02  # A local optimum.


def test_a_mirror_image_matches_only_on_request():
    points = np.argwhere(mask(PARTS["bracket"], scale=0.2))
    assert correlate(points, points * [-1, 1]).rho < 0.995
    result = correlate(points, points * [-1, 1], mirror=True)
    assert (result.rho, result.mirrored) == (pytest.approx(1), True)


def test_upright_does_not_turn_a_pattern_over():
    points = np.argwhere(mask(PARTS["bolt"], scale=0.2))
    assert correlate(points, -points, upright=True).rho < 0.98 < correlate(points, -points).rho


@pytest.mark.parametrize("blur", [1e-6, 1e-3, 1.0])
def test_no_blur_makes_unlike_patterns_perfect_or_a_pattern_unlike_itself(blur):
    rng = np.random.default_rng(3)
    points, line = 1e6 * cloud(rng, 15), np.c_[np.arange(12), np.zeros(12)]
    assert correlate(points, points, blur=blur).dissimilarity == pytest.approx(0, abs=1e-6)
    assert 0.5 < correlate(points, line, blur=blur).rho < 0.995


def test_grey_patterns_differ_by_their_shading():
    bar = gaussian_filter(mask(PARTS["rod"]).astype(float), 1)
    shaded = bar * np.linspace(0, 1, bar.shape[1]) ** 3
    even, ramp, turned = (Pattern.from_image(image, points=150) for image in (bar, shaded, np.rot90(shaded)))
    assert len(ramp.points) <= 150
    assert correlate(ramp, turned).dissimilarity < correlate(ramp, even).dissimilarity / 4


def test_rays_trial_names_160_noisy_rotated_digits_from_10_prototypes():
    rng, steps = np.random.default_rng(0), (np.arange(32) + 0.5) / 32
    lines = [shapely.LineString(corners) for corners in DIGITS.values()]
    prototypes = [shapely.get_coordinates(line.interpolate(steps, normalized=True)) for line in lines]
    for digit, prototype in enumerate(prototypes):
        for _ in range(16):
            turn = special_ortho_group.rvs(2, random_state=rng)
            noisy = rng.permutation(prototype + rng.normal(0, 0.2, prototype.shape)) @ turn
            assert np.argmax([correlate(noisy, other).rho for other in prototypes]) == digit


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([1, 2, 3], "shape"),
        (np.empty((0, 2)), "shape"),
        ([[0, 0], [1, np.nan]], "finite"),
        ([[0.1, 0.7]] * 3, "two different points"),
        (np.eye(3), "3 and 2 dimensions"),
        (np.zeros((5000, 2)), "4096"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(InputError, match=message):
        correlate(points, np.eye(2))


def test_bad_weights_pictures_and_blurs_are_refused():
    for weights in [1, -1], [0, 0], [1, np.nan], [1]:
        with pytest.raises(InputError, match="weights"):
            Pattern.from_points(np.eye(2), weights)
    with pytest.raises(InputError, match="not all zero"):
        Pattern.from_image(np.zeros((4, 4)))
    with pytest.raises(UsageError, match="blur"):
        correlate(np.eye(2), np.eye(2), blur=-1)
