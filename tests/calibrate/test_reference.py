import json

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
import tifffile
from scanning import blocks, disc, photo, save, table

from shapesight.calibrate.reference import Reference, flag_reference
from shapesight.core.errors import InputError, UsageError
from shapesight.pipelines.scan.run import scan, scan_files

SIZE = 200, 400
SEED = blocks((20, 20, 100, 40), size=SIZE)


@pytest.fixture
def examples(tmp_path):
    save(tmp_path / "examples/coin/1.png", disc(80, 60, 40))
    save(tmp_path / "examples/seed/1.png", SEED)
    return tmp_path / "examples"


def test_pixels_may_be_wider_than_high():
    objects = scan(blocks((10, 10, 50, 20)), pixel_size="2mm,1mm")
    assert (objects["area"], objects["perimeter"], objects["unit"]) == (800, 180, "mm")
    assert (objects["x0"], objects["x1"]) == (10, 50)


def test_a_reference_scales_its_own_picture_alone(tmp_path, examples):
    for name, radius in ("far", 20), ("near", 40):
        save(tmp_path / f"in/{name}.png", SEED | disc(200, 120, radius, SIZE))
    save(tmp_path / "in/none.png", SEED)
    summary = scan_files(tmp_path / "in", tmp_path / "out", examples=examples, reference="coin=20mm")
    objects, images = table(tmp_path / "out"), table(tmp_path / "out", "images.csv")
    assert list(images.scale[:2]) == pytest.approx([0.5, 0.25], rel=0.004)
    assert list(objects.area[objects["name"] == "seed"]) == pytest.approx([400, 100], rel=0.008)
    assert set(objects.unit) == {"mm"} and list(images.status) == ["ok", "ok", "failed"]
    assert "none.png: the reference 'coin' was not found" in summary.failures[0].message


def test_a_page_without_its_reference_keeps_its_place_in_the_labels(tmp_path, examples):
    whole = SEED | disc(200, 120, 40, SIZE)
    tifffile.imwrite(tmp_path / "stack.tif", [SEED, whole], photometric="minisblack")
    scan_files(
        tmp_path / "stack.tif", tmp_path / "out", examples=examples, reference="coin=2cm", formats=["labels"]
    )
    labels = tifffile.imread(tmp_path / "out/labels/stack.tif")
    assert list(labels.max(axis=(1, 2))) == [0, 2] and list(table(tmp_path / "out").page) == [1, 1]


def test_a_reference_that_is_not_round_is_given_by_its_length(examples):
    assert scan(SEED, examples=examples, reference="seed=4cm")["width"] == pytest.approx([1])


def test_references_that_disagree_give_no_scale(examples):
    with pytest.raises(InputError, match="not clear which"):
        scan(disc(100, 100, 30, SIZE) | disc(250, 100, 45, SIZE), examples=examples, reference="coin=20mm")


def test_coins_of_another_kind_cannot_outvote_the_reference(examples):
    coins = sum(
        disc(50 + 100 * place, 100, radius, SIZE) for place, radius in enumerate([40, 37.7, 37.7, 37.7])
    )
    with pytest.raises(InputError, match="from 75 to 80 px"):
        scan(coins, examples=examples, reference="coin=25.75mm")


def test_a_slanted_coin_gives_no_scale(examples):
    y, x = np.indices(SIZE) + 0.5
    coin = np.hypot(x - 200, (y - 100) / np.cos(np.radians(25))) < 60
    objects = scan(coin).with_columns({"name": np.array(["coin"], object)})
    with pytest.raises(InputError, match=r"a\.png: .* 0\.9. times as wide as long.*slant"):
        Reference.parse("coin=20mm").scale(objects, "a.png")


def test_a_seed_that_barely_passes_for_the_reference_is_left_out(examples):
    objects = scan(disc(100, 100, 40, SIZE) | disc(250, 100, 15, SIZE), examples=examples)
    reference = Reference.parse("coin=20mm")
    scale = reference.scale(objects.with_columns({"distance": np.array([0.03, 0.12])}), "a.png")
    assert scale.pixel == pytest.approx((0.25, 0.25), rel=0.01)
    assert list(flag_reference(objects, scale).flagged("reference")) == [True, False]


def test_a_reference_must_be_a_known_name(examples):
    with pytest.raises(UsageError, match="not among the names: coin, seed"):
        scan(SEED, examples=examples, reference="euro=23mm")
    with pytest.raises(UsageError, match="needs examples"):
        scan(SEED, reference="coin=23mm")


@pytest.mark.parametrize("scale", [{"pixel_size": "0.25mm"}, {"reference": "coin=20mm"}])
def test_size_limits_take_real_units(examples, scale):
    image = SEED | disc(200, 120, 40, SIZE)
    assert list(scan(image, examples=examples, min_size="1.5cm", **scale)["name"]) == ["coin"]
    assert list(scan(image, examples=examples, max_size="15mm", **scale)["name"]) == ["seed"]


def test_a_real_size_limit_needs_a_scale():
    with pytest.raises(InputError, match="has no scale"):
        scan(SEED, min_size="2mm")


def save_hectare(path, system):
    """100 pixels of one metre each way, centred on 10 E, 60 N, and a speck of 10 by 10."""
    project, geod = (
        pyproj.Transformer.from_crs(4326, system, always_xy=True).transform,
        pyproj.Geod(ellps="WGS84"),
    )
    x, y = project(10, 60)
    across, up = (np.subtract(project(*geod.fwd(10, 60, heading, 1)[:2]), (x, y)) for heading in (90, 0))
    place = rasterio.Affine(across[0], -up[0], x, across[1], -up[1], y) @ rasterio.Affine.translation(
        -150, -150
    )
    with rasterio.open(path, "w", "GTiff", 300, 300, 1, system, place, "uint8") as file:
        file.write(photo(blocks((100, 100, 200, 200), (20, 20, 30, 30), size=(300, 300))), 1)
    return path


@pytest.mark.parametrize("system", ["EPSG:32632", "EPSG:3857", "EPSG:4326"])
def test_a_hectare_is_a_hectare_in_any_projection(tmp_path, system):
    path = save_hectare(tmp_path / "plot.tif", system)
    scan_files(path, tmp_path / "out", formats=["geojson"], min_size="0.03km", report=False)
    (row,) = table(tmp_path / "out").itertuples()
    assert (row.area, row.unit) == (pytest.approx(10_000, rel=0.005), "m")
    assert (row.lon, row.lat) == pytest.approx((10, 60), abs=3e-6)
    (feature,) = json.loads((tmp_path / "out/objects.geojson").read_text())["features"]
    polygon = shapely.geometry.shape(feature["geometry"])
    assert polygon.is_valid and polygon.exterior.is_ccw and polygon.contains(shapely.Point(10, 60))


def test_a_pixel_size_overrides_the_ground_but_keeps_the_place(tmp_path):
    objects = scan(save_hectare(tmp_path / "plot.tif", "EPSG:32632"), pixel_size="2m", min_size=30)
    assert objects["area"] == pytest.approx([40_000], rel=0.005) and objects["lat"] == pytest.approx([60])
