import json
import pickle

import numpy as np
import pytest
import shapely
from mapping import hectare, metre_grid, write_geotiff
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.io.masks import with_mask
from shapesight.io.pictures import as_picture

SQUARE = shapely.box(100, 100, 200, 200)


@pytest.fixture
def scene(tmp_path):
    return as_picture(
        write_geotiff(tmp_path / "scene.tif", hectare(), "EPSG:32632", metre_grid("EPSG:32632"))
    )


def valid(picture):
    """The valid pixels, read in two windows of a copy such as a worker gets."""
    picture = pickle.loads(pickle.dumps(picture))
    return np.hstack([picture.window(box)[1] for box in ((0, 0, 141, 300), (141, 0, 300, 300))])


def geojson(tmp_path, *shapes, **members):
    features = [{"type": "Feature", "geometry": shapely.geometry.mapping(shape)} for shape in shapes]
    (tmp_path / "m.geojson").write_text(json.dumps({"features": features, **members}))
    return tmp_path / "m.geojson"


@pytest.mark.parametrize("invert", [False, True])
def test_a_raster_of_the_same_size(tmp_path, scene, invert):
    Image.fromarray(hectare()).save(tmp_path / "m.png")
    np.testing.assert_array_equal(
        valid(with_mask(scene, tmp_path / "m.png", invert=invert)), hectare() != invert
    )


def test_a_raster_of_another_size_is_refused(tmp_path, scene):
    Image.new("L", (30, 20)).save(tmp_path / "m.png")
    with pytest.raises(InputError, match=r"scene\.tif: is 300 x 300 pixels, but the mask .* is 30 x 20"):
        with_mask(scene, tmp_path / "m.png")


def test_a_raster_in_another_projection_is_laid_on_the_picture(tmp_path, scene):
    path = write_geotiff(tmp_path / "m.tif", hectare()[:180], "EPSG:4326", metre_grid("EPSG:4326", turn=90))
    expected = np.rot90(hectare() * (np.arange(300) < 180)[:, None], -1)
    np.testing.assert_array_equal(valid(with_mask(scene, path)), expected)


def test_polygons_in_pixels_keep_holes_overlaps_and_what_was_already_masked(tmp_path):
    picture = as_picture(np.ma.masked_array(np.ones((300, 300)), np.eye(300)))
    ring, patch = SQUARE - shapely.box(120, 120, 180, 180), shapely.box(-50, 100, 130, 200)
    expected = hectare()
    expected[120:180, 120:180], expected[100:200, :130] = 0, 1
    np.fill_diagonal(expected, 0)
    np.testing.assert_array_equal(valid(with_mask(picture, geojson(tmp_path, ring, patch))), expected)


def test_polygons_in_longitude_and_latitude(tmp_path, scene):
    far = shapely.box(-170, -80, -60, 10)
    path = geojson(tmp_path, shapely.transform(SQUARE, scene.georef.lonlat), far)
    np.testing.assert_array_equal(valid(with_mask(scene, path)), hectare())
    assert not valid(with_mask(scene, geojson(tmp_path, far))).any()


def test_projected_polygons_need_to_say_so(tmp_path, scene):
    projected = shapely.transform(SQUARE, lambda xy: scene.georef.project(xy, "EPSG:3857"))
    with pytest.raises(InputError, match="needs longitudes and latitudes"):
        with_mask(scene, geojson(tmp_path, projected))
    path = geojson(tmp_path, projected, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}})
    np.testing.assert_array_equal(valid(with_mask(scene, path)), hectare())


def test_geojson_without_polygons_is_refused(tmp_path, scene):
    with pytest.raises(InputError, match="holds no polygons"):
        with_mask(scene, geojson(tmp_path, shapely.Point(10, 60)))
