"""Photos that have no part with a clear outline: surfaces, and scenes in a fixture."""

import numpy as np
import pandas as pd
import pytest
from scanning import run, save
from scipy import ndimage, stats

from shapesight.core.errors import UsageError
from shapesight.core.picture import Picture
from shapesight.odd.examples import Example, Examples
from shapesight.odd.judge import judge
from shapesight.odd.limits import Limit
from shapesight.odd.normal import Normal
from shapesight.odd.pose import Pose
from shapesight.pipelines.odd_examples import parse_rate

Y, X = np.mgrid[:168, :168]
STAIN, CUT = np.hypot(X - 120, Y - 50) < 12, (np.abs(X - Y + 40) < 2.5) & (np.abs(Y - 100) < 22)


def cloth(rng, fault=None):
    weave = 25 * np.sin(X + rng.uniform(0, 7)) * np.sin(Y + rng.uniform(0, 7))
    grey = 130 + weave + ndimage.gaussian_filter(rng.normal(0, 20, X.shape), 1)
    rgb = grey[..., None] * [1, 0.9, 0.7]
    if fault == "stain":
        rgb[STAIN] *= [1, 0.6, 0.7]
    elif fault == "cut":
        rgb[CUT] = 20
    return (rgb * rng.uniform(0.9, 1.1)).clip(0, 255).astype(np.uint8)


def board(rng, colours):
    """Cloth with a row of discs on it."""
    rgb = cloth(rng)
    for at, colour in enumerate(colours):
        if colour is not None:
            rgb[np.hypot(X - 30 - 54 * at + rng.normal(), Y - 84 + rng.normal()) < 18] = colour
    return rgb


def learned(photos):
    return Normal(Examples.gather([Example.of_picture(Picture(each)) for each in photos]))


def verdict(normal, photo):
    rows = judge(normal.describe_photo(Picture(photo)), normal=normal)
    return rows.worst_of(np.array([0, len(rows)]))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("cloth"), np.random.default_rng(0)
    for at in range(10):
        save(root / "good" / f"{at}.png", cloth(rng))
    for name in "cut", "sound", "stain":
        save(root / "new" / name / "0.png", cloth(rng, name))
    for name in "cut", "stain":
        save(root / "bad" / name / "0.png", cloth(rng, name)[::-1, ::-1])
    return root


def test_a_surface_has_its_defects_placed_outlined_and_named(folders, tmp_path, open_report):
    options = "--normal", folders / "good", "--defects", folders / "bad", "--pixel-size", "0.5mm"
    assert "cannot be promised" in run("odd", folders / "new", *options, "-o", tmp_path / "odd.csv")
    rows = pd.read_csv(tmp_path / "odd.csv")
    assert rows.defect.fillna("").tolist() == ["cut", "", "stain"]
    assert np.hypot(rows.odd_x[2] - 120, rows.odd_y[2] - 50) < 12
    assert 0.5 < rows.odd_area[2] / (STAIN.sum() / 4) < 2
    assert " mm across" in rows.odd_reason[2]
    page = open_report(tmp_path / "odd.html")
    assert page.locator(".cards.wide .card").first.locator("small").all_inner_texts()[:2] == [
        "Heat map",
        "Nearest good example",
    ]
    assert page.locator(".viewer option").count() == 3


def test_a_scan_and_a_model_give_each_photo_the_same_verdict_as_odd(folders, tmp_path):
    run("odd", folders / "new", "--normal", folders / "good", "-o", tmp_path / "odd.csv")
    run("teach", "--normal", folders / "good", "-o", tmp_path / "cloth.model")
    run(
        "scan",
        folders / "new",
        "--model",
        tmp_path / "cloth.model",
        "--threshold",
        "30",
        "--polarity",
        "dark",
        "-o",
        tmp_path / "out",
        "--no-report",
    )
    ours, scanned = pd.read_csv(tmp_path / "odd.csv"), pd.read_csv(tmp_path / "out" / "images.csv")
    assert scanned["count"].tolist() == [1, 0, 0]
    assert scanned.odd.tolist() == ours.odd.tolist() == [True, False, True]
    np.testing.assert_allclose(scanned.oddness, ours.oddness, rtol=1e-3)


def test_photos_are_compared_with_each_other_when_none_is_known_to_be_good(folders, tmp_path):
    run("odd", folders / "good", folders / "new" / "cut", "-o", tmp_path / "odd.csv")
    assert pd.read_csv(tmp_path / "odd.csv").odd.tolist() == [False] * 10 + [True]


def test_parts_that_are_swapped_or_missing_in_a_fixture_are_defects():
    rng, (red, green, blue) = np.random.default_rng(0), 40 + 160 * np.eye(3)
    normal = learned([board(rng, [red, green, blue]) for _ in range(8)])
    assert not verdict(normal, board(rng, [red, green, blue])).odd[0]
    assert verdict(normal, board(rng, [blue, green, red])).odd[0]
    missing = verdict(normal, board(rng, [red, green, None]))
    assert missing.reasons[0].startswith(("a part is missing", "something missing"))


def test_without_the_weights_edges_and_colour_give_the_verdict(monkeypatch, tmp_path):
    monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path))
    rng = np.random.default_rng(0)
    normal = learned([cloth(rng) for _ in range(8)])
    assert "weights are missing" in normal.notes[-1]
    assert [verdict(normal, cloth(rng, each)).odd[0] for each in (None, "cut", "stain")] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("count", "rate", "shape"), [(20, 0.02, "normal"), (20, 0.1, "normal"), (99, 0.02, "skewed")]
)
def test_the_limit_lets_the_stated_share_of_good_ones_pass(count, rate, shape):
    logs = stats.norm(0, 0.1) if shape == "normal" else stats.gumbel_r(0, 0.08)
    draws = np.exp(logs.rvs((400, count), np.random.default_rng(0)))
    passing = np.mean([logs.sf(np.log(Limit.of(each, rate, 1e-3, spread=0.1).value)) for each in draws])
    assert 0.5 * rate < passing < 1.4 * rate


def test_a_pose_is_undone():
    pose, points = Pose(3 + 4j, 2 + 1j, 1 - 3j), np.array([0, 1 + 2j, -5j])
    np.testing.assert_allclose(pose.undo(pose(points)), points, atol=1e-12)


@pytest.mark.parametrize("text", ["0", "2", "150%", "often", "nan"])
def test_a_rate_that_is_none_is_refused(text):
    with pytest.raises(UsageError, match="such as 2%"):
        parse_rate(text)
