import json
import sys
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
import rasterio.features
import roifile
import shapely
import tifffile
from mapping import EARTH, hectare, metre_grid, write_geotiff
from pycocotools.coco import COCO
from rasterio import Affine

from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.runs import areas, group_runs, row_runs
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.exports import labels as label_export
from shapesight.io.exports.formats import FORMATS, check_formats, export, open_exports
from shapesight.io.pictures import as_picture, open_pictures

LABELS = np.zeros((40, 70), np.uint8)
LABELS[2:22, 2:22], LABELS[7:17, 7:17] = 1, 0  # A block with a hole.
LABELS[3:6, 30:33] = LABELS[6:9, 33:36] = 2  # Two blocks that meet at a corner.
LABELS[30:40, 50:70] = 3
SPECKLE = np.random.default_rng(5).integers(0, 4, (30, 37), np.uint8)


def objects_of(labels, picture=None):
    runs, ids = group_runs(*row_runs(labels))
    columns = {
        "id": ids,
        "area": areas(runs),
        "name": np.array(["nut", "=1+1", ""], object)[ids - 1],
        "angle": np.where(ids == 1, np.nan, 0.5),
    }
    picture = picture or replace(as_picture(labels), name="tray.png")
    return Objects(runs, mask_outlines(pixel_edges(runs)), columns, picture=picture)


def features(folder):
    return json.loads((folder / "objects.geojson").read_text())["features"]


def assert_follows_rfc_7946(geometry):
    assert geometry.is_valid
    for polygon in shapely.get_parts(geometry):
        assert polygon.exterior.is_ccw and not any(hole.is_ccw for hole in polygon.interiors)


@pytest.mark.parametrize("labels", [LABELS, SPECKLE])
def test_gdal_burns_the_geojson_back_to_the_same_pixels(tmp_path, labels):
    export(objects_of(labels), tmp_path, "geojson")
    rows = features(tmp_path)
    for row in rows:
        geometry = shapely.geometry.shape(row["geometry"])
        assert_follows_rfc_7946(geometry)
        assert geometry.area == row["properties"]["area"]
    burnt = rasterio.features.rasterize([(row["geometry"], row["id"]) for row in rows], labels.shape)
    np.testing.assert_array_equal(burnt, labels)
    assert rows[0]["properties"]["angle"] is None and rows[1]["properties"]["name"] == "=1+1"


def test_subpixel_outlines_are_exported_as_they_are(tmp_path):
    objects = replace(objects_of(LABELS), subpixel=True)
    moved = objects.outlines.with_points(objects.outlines.rings.values + 0.25)
    export(replace(objects, outlines=moved), tmp_path, "geojson,rois")
    assert shapely.geometry.shape(features(tmp_path)[2]["geometry"]).bounds == (50.25, 30.25, 70.25, 40.25)
    np.testing.assert_allclose(roifile.roiread(tmp_path / "rois/tray.zip")[2].coordinates(), moved[2][0])


@pytest.mark.parametrize(
    ("system", "lon", "pieces"),
    [("EPSG:32632", 10, 1), ("EPSG:3857", 10, 1), ("EPSG:4326", 10, 1), ("EPSG:32660", 180, 2)],
)
def test_a_hectare_at_60_north_in_longitude_and_latitude(tmp_path, system, lon, pieces):
    picture = as_picture(write_geotiff(tmp_path / "a.tif", hectare(), system, metre_grid(system, lon)))
    export(objects_of(hectare(), picture), tmp_path, "geojson,labels")
    geometry = shapely.geometry.shape(features(tmp_path)[0]["geometry"])
    assert_follows_rfc_7946(geometry)
    assert shapely.get_num_geometries(geometry) == pieces
    assert EARTH.geometry_area_perimeter(geometry)[0] == pytest.approx(10_000, rel=1e-4)
    np.testing.assert_allclose(np.abs(shapely.get_coordinates(geometry)) - (lon, 60), 0, atol=1e-3)
    with rasterio.open(tmp_path / "labels/a.tif") as file:
        assert file.crs == system and file.transform == metre_grid(system, lon)
        np.testing.assert_array_equal(file.read(1), hectare())


def test_an_object_that_leaves_the_earth_has_no_geometry(tmp_path):
    path = write_geotiff(
        tmp_path / "a.tif", LABELS, "+proj=geos +h=35786000", Affine(1e5, 0, -6e6, 0, -1e5, 5e6)
    )
    export(objects_of(LABELS, as_picture(path)), tmp_path, "geojson")
    assert [row["geometry"] is None for row in features(tmp_path)] == [True, True, False]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("labels", [LABELS, SPECKLE])
def test_pycocotools_reads_the_same_pixels(tmp_path, labels):
    export(objects_of(labels), tmp_path, "coco")
    coco = COCO(tmp_path / "objects.coco.json")
    assert list(coco.anns) == [1, 2, 3] and list(coco.imgs) == [1] and coco.dataset["info"]
    for number, annotation in coco.anns.items():
        np.testing.assert_array_equal(coco.annToMask(annotation), labels == number)
        assert annotation["area"] == (labels == number).sum()
    (truth,) = read_annotations(
        tmp_path / "objects.coco.json", {tmp_path / "tray.png": labels.shape[::-1]}
    ).values()
    assert truth.names.tolist() == ["nut", "=1+1", "object"]


def test_roifile_reads_polygons_and_holes(tmp_path):
    export(objects_of(LABELS), tmp_path, "rois")
    washer, _, block = roifile.roiread(tmp_path / "rois/tray.zip")
    outside, hole = washer.coordinates(multi=True)
    assert washer.composite and shapely.Polygon(outside, [hole]).area == 300
    assert shapely.Polygon(block.coordinates()).equals(shapely.box(50, 30, 70, 40))


@pytest.mark.parametrize(
    ("pixels", "suffix"),
    [
        (LABELS * np.uint16(1000), "png"),
        (np.dstack([LABELS] * 3), "png"),
        (np.dstack([LABELS * 0.5] * 5), "tif"),
    ],
)
def test_chips_keep_the_values_round_each_object(tmp_path, pixels, suffix):
    export(objects_of(LABELS, as_picture(pixels)), tmp_path, "chips")
    np.testing.assert_array_equal(as_picture(tmp_path / f"chips/picture/3.{suffix}").pixels, pixels[26:, 46:])


def test_blocks_pages_and_empty_pictures_are_streamed(tmp_path, monkeypatch):
    def path(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return tmp_path / name

    monkeypatch.setattr(label_export, "_STRIP_PIXELS", 500)
    objects = objects_of(LABELS)
    with open_exports(FORMATS, path) as exports:
        for page in range(2):
            exports.start(replace(objects.picture, page=page), "day 1/tray")
            for block in objects[:0], objects[:1], objects[1:]:
                exports.add(block)
        exports.start(objects.picture, "empty")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "labels/day 1/tray.tif"), [LABELS, LABELS])
    assert not next(open_pictures(tmp_path / "labels/empty.tif")).pixels.any()
    table = pq.read_table(tmp_path / "objects.parquet").to_pydict()
    assert table["name"] == ["nut", "=1+1", ""] * 2 and table["angle"] == [None, 0.5, 0.5] * 2
    assert [row["id"] for row in features(tmp_path)] == [1, 2, 3, 4, 5, 6]
    assert [each["image_id"] for each in COCO(tmp_path / "objects.coco.json").anns.values()] == [
        1,
        1,
        1,
        2,
        2,
        2,
    ]
    assert [roi.position for roi in roifile.roiread(tmp_path / "rois/day 1/tray.zip")] == [1, 1, 1, 2, 2, 2]
    assert len(list(tmp_path.glob("chips/day 1/tray/*"))) == 6


def test_a_run_with_no_picture_still_writes_whole_files(tmp_path):
    with open_exports(FORMATS, tmp_path.joinpath):
        pass
    assert features(tmp_path) == [] and not COCO(tmp_path / "objects.coco.json").anns
    assert pq.read_table(tmp_path / "objects.parquet").num_rows == 0


def test_an_unknown_format_or_a_missing_extra_is_wrong_usage(monkeypatch):
    with pytest.raises(UsageError, match="no format 'shp'; choose from csv, xlsx, parquet"):
        check_formats(["shp"])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match=r"shapesight\[parquet\]"):
        check_formats(["parquet"])
