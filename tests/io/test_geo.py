import pickle
import sys

import numpy as np
import pytest
from mapping import hectare, metre_grid, write_geotiff
from rasterio import Affine
from rasterio.control import GroundControlPoint

from shapesight.core.errors import InputError
from shapesight.io.pictures import as_picture

CENTRE = np.array([[150.0, 150.0]])


def georef(tmp_path, system, transform=None, **options):
    return as_picture(write_geotiff(tmp_path / "a.tif", hectare(), system, transform, **options)).georef


def controls(corners, system="EPSG:4326", **place):
    grid = metre_grid(system, **place)
    return [GroundControlPoint(y, x, *np.reshape(grid, (3, 3))[:2] @ [x, y, 1]) for x, y in corners]


@pytest.mark.parametrize("turn", [0, 30])
@pytest.mark.parametrize(
    "system", ["EPSG:32632", "EPSG:3857", "EPSG:4326", "+proj=utm +zone=32 +units=us-ft"]
)
def test_a_metre_at_60_north_is_a_metre_in_any_projection(tmp_path, system, turn):
    place = pickle.loads(pickle.dumps(georef(tmp_path, system, metre_grid(system, turn=turn))))
    np.testing.assert_allclose(place.scales(CENTRE), [np.eye(2)], atol=1e-5)
    np.testing.assert_allclose(place.lonlat(CENTRE), [[10, 60]], atol=1e-8)
    np.testing.assert_allclose(place.locate(np.array([[10.0, 60.0]]), "EPSG:4326"), CENTRE, atol=1e-3)
    assert place.scales(CENTRE[:0]).shape == (0, 2, 2) and place.lonlat(CENTRE[:0]).shape == (0, 2)


def test_sheared_pixels_keep_lengths_and_areas(tmp_path):
    step = np.array([[2, 1], [0.5, -3]])
    (scale,) = georef(tmp_path, "+proj=tmerc", Affine(*step[0], 0, *step[1], 0)).scales(CENTRE)
    np.testing.assert_allclose(scale.T @ scale, step.T @ step, rtol=1e-5)


def test_the_pole_is_no_special_place(tmp_path):
    place = georef(tmp_path, "+proj=stere +lat_0=90", Affine(1, 0, -150, 0, -1, 150))
    np.testing.assert_allclose(place.scales(CENTRE), [np.eye(2)], atol=1e-5)


def test_points_off_the_earth_are_undefined(tmp_path):
    place = georef(tmp_path, "+proj=geos +h=35786000", Affine(4e4, 0, -6e6, 0, -4e4, 6e6))
    corner = np.array([[1.0, 1.0]])
    assert np.isnan(place.lonlat(corner)).all() and np.isnan(place.scales(corner)).all()


@pytest.mark.parametrize("lon", [10.0, 179.999])
def test_control_points_are_used(tmp_path, lon):
    points = controls([(0, 0), (300, 0), (0, 300), (300, 300)], lon=lon)
    for point in points:
        point.x = (point.x + 180) % 360 - 180
    place = georef(tmp_path, "EPSG:4326", gcps=points)
    np.testing.assert_allclose(place.scales(CENTRE), [np.eye(2)], atol=1e-4)
    np.testing.assert_allclose(place.lonlat(CENTRE), [[lon, 60]], atol=1e-7)
    np.testing.assert_allclose(place.locate(np.array([[lon, 60]]), "OGC:CRS84"), CENTRE, atol=1e-2)


def test_control_points_on_one_line_are_refused(tmp_path):
    place = georef(tmp_path, "EPSG:4326", gcps=controls([(0, 0), (100, 100), (300, 300)]))
    with pytest.raises(InputError, match=r"a\.tif: .*do not lie on one line"):
        place.scales(CENTRE)


def test_a_site_grid_has_a_scale_but_no_longitude(tmp_path):
    place = georef(tmp_path, 'LOCAL_CS["site",UNIT["foot",0.3048]]', Affine(2, 0, 0, 0, -2, 0))
    np.testing.assert_allclose(place.scales(CENTRE), [0.6096 * np.eye(2)])
    assert np.isnan(place.lonlat(CENTRE)).all()


def test_a_transform_without_a_coordinate_system_is_no_scale(tmp_path):
    assert georef(tmp_path, None, Affine(2, 0, 0, 0, -2, 0)) is None


def test_without_the_extra_the_pixels_are_read_and_the_scale_is_refused(tmp_path, monkeypatch):
    path = write_geotiff(tmp_path / "a.tif", hectare(), "EPSG:32632", metre_grid("EPSG:32632"), nodata=0)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    picture = as_picture(path)
    assert picture.window(picture.box)[1].sum() == 10_000
    with pytest.raises(InputError, match=r"a\.tif: is georeferenced.*shapesight\[geo\]"):
        picture.georef.scales(CENTRE)
