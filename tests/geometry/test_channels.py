import numpy as np
import pytest
from scipy import ndimage

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.runs import group_runs, row_runs
from shapesight.core.scale import Scale
from shapesight.geometry import channels
from shapesight.geometry.channels import ChannelOptions
from shapesight.geometry.intensity import measure_intensity

Y, X = np.mgrid[:200, :400] + 0.5
CENTRES = [(50 + 100 * i, 50 + 100 * j) for j in range(2) for i in range(4)]
LABELS = sum((np.hypot(X - x, Y - y) < 35) * n for n, (x, y) in enumerate(CENTRES, 1))
RUNS = group_runs(*row_runs(LABELS))[0]


def measured(picture, scale=None, **options):
    return ChannelOptions.of(**options).measure(RUNS, np.arange(1, 9), picture, scale or Scale())


def foci(sigma, heights, seed=0):
    """Nucleus n holds n foci, from 0."""
    rng, picture, places = (
        np.random.default_rng(seed),
        100 + 300 * ndimage.gaussian_filter(1.0 * (LABELS > 0), 1),
        [],
    )
    for count, (x, y) in enumerate(CENTRES):
        for turn in np.arange(count) * 2 * np.pi / 7:
            places.append((x + 22 * np.cos(turn), y + 22 * np.sin(turn)))
            squares = (X - places[-1][0]) ** 2 + (Y - places[-1][1]) ** 2
            picture += rng.choice(heights) * np.exp(-squares / 2 / sigma**2)
    return Picture(rng.poisson(picture).astype("u2"), names=("H2AX",)), np.array(places)


def test_named_channels_agree_with_numpy_and_intensity_follows_the_chosen_one():
    pixels = np.random.default_rng(0).integers(0, 4000, (*LABELS.shape, 3), "u2")
    columns, own = (
        measure_intensity(RUNS, Picture(pixels, names=("DAPI", "GFP", "")), "gfp"),
        pixels[LABELS == 3],
    )
    assert "red" not in columns and columns["channel_3"][2] == pytest.approx(own[:, 2].mean())
    assert [columns[f"DAPI_{key}"][2] for key in ("mean", "sum", "max")] == pytest.approx(
        [own[:, 0].mean(), own[:, 0].sum(), own[:, 0].max()]
    )
    assert (columns["intensity_min"][2], columns["intensity_std"][2]) == pytest.approx(
        (own[:, 1].min(), own[:, 1].std())
    )


def test_colours_keep_their_columns_and_no_name_overwrites_another_column():
    pixels = np.zeros((*LABELS.shape, 3), "u1") + np.array([10, 20, 90], "u1")
    columns = measure_intensity(RUNS, Picture(pixels), "blue")
    assert [columns[key][0] for key in ("red", "green", "blue", "intensity_mean")] == [10, 20, 90, 90]
    columns = measure_intensity(RUNS, Picture(pixels, names=("intensity", "feret", "x")))
    assert columns["intensity_mean"][0] == 40 and "feret_max" not in columns
    assert not ChannelOptions().applies_to(Picture(pixels))


def test_ring_and_background_leave_out_other_objects_whatever_the_tiles(monkeypatch):
    distances = ndimage.distance_transform_edt(LABELS == 0)
    pixels = np.select([LABELS > 0, distances <= 10], [1000, 200], 50 + X // 100)
    monkeypatch.setattr(channels, "_TILE", 64)
    columns, spots = measured(Picture(pixels), Scale("um", (0.5, 0.5)), ring="5um")
    assert spots is None and list(columns["intensity_ring"]) == [200] * 8
    assert list(columns["intensity_background"]) == [50, 51, 52, 53] * 2


@pytest.mark.parametrize(("sigma", "heights"), [(1.0, [200, 5000]), (1.5, [150, 8000]), (3.0, [100, 1500])])
def test_dim_spots_count_beside_bright_ones(sigma, heights):
    picture, places = foci(sigma, heights)
    columns, spots = measured(picture, spots="h2ax")
    assert list(columns["spots"]) == list(range(8)) == list(np.bincount(spots["object"] - 1))
    gaps = np.hypot(spots["x"] - places[:, :1], spots["y"] - places[:, 1:]).min(axis=1)
    assert np.median(gaps) < 0.3
    bright = spots["intensity_max"] > 1200
    assert np.median(spots["diameter"][bright]) == pytest.approx(2.355 * sigma, rel=0.2)
    assert np.median(spots["amplitude"][bright]) == pytest.approx(heights[1], rel=0.25)


@pytest.mark.parametrize("blur", [0, 1.5])
def test_noise_texture_and_rims_are_no_spots(blur):
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=LABELS.shape), blur)
    for level in 0, 30:
        picture = Picture(100 + 1000.0 * (LABELS > 0) + level * noise / noise.std())
        assert not measured(picture, spots=1)[0]["spots"].any()


def test_wrong_options_are_named():
    with pytest.raises(InputError, match="no channel GFP"):
        measured(foci(1, [1])[0], spots="GFP")
    with pytest.raises(UsageError, match="no channel for the spots"):
        ChannelOptions.of(spot_threshold=3)
