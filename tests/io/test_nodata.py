"""Which pixels are missing is checked against GDAL."""

import pickle

import numpy as np
import pytest
import rasterio

from shapesight.io import guards
from shapesight.io.pictures import as_picture, companions

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

VALUES = np.random.default_rng(5).integers(1, 200, (4, 40, 50))
KEPT = np.tri(40, 50, 9, dtype=bool)


@pytest.fixture(autouse=True, params=[False, True], ids=["whole", "windowed"])
def windowed(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(guards, "WINDOWED_BYTES", 0)


def create(path, bands, driver="GTiff", **options):
    place = rasterio.Affine(1, 0, 5e5, 0, -1, 6e6)
    file = rasterio.open(path, "w", driver, 50, 40, len(bands), "EPSG:32632", place, bands.dtype, **options)
    file.write(bands)
    return file


def valid(path):
    picture = pickle.loads(pickle.dumps(as_picture(path)))
    return picture.window(picture.box)[1]


def check_against_gdal(path):
    with rasterio.open(path) as file:
        np.testing.assert_array_equal(file.dataset_mask() > 0, KEPT)
    np.testing.assert_array_equal(valid(path), KEPT)


@pytest.mark.parametrize("internal", [True, False])
@pytest.mark.parametrize("bands", [1, 3])
def test_a_mask_inside_or_beside_the_file_takes_the_place_of_nodata(tmp_path, internal, bands):
    path, values = tmp_path / "a.tif", VALUES[:bands].astype("u1")
    values[:, 30, 5] = 0
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal), create(path, values, nodata=0) as file:
        file.write_mask(KEPT)
    check_against_gdal(path)
    assert companions(path) == ([] if internal else [tmp_path / "a.tif.msk"])


@pytest.mark.parametrize(("name", "driver"), [("a.tif", "GTiff"), ("a.png", "PNG")])
def test_nodata_in_a_file_beside_the_picture(tmp_path, name, driver):
    create(tmp_path / name, np.where(KEPT, VALUES[:1], 250).astype("u1"), driver).close()
    (tmp_path / f"{name}.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>2.5E+02</NoDataValue></PAMRasterBand></PAMDataset>'
    )
    check_against_gdal(tmp_path / name)


def test_a_colour_that_stands_for_nodata(tmp_path):
    values = np.where(KEPT, VALUES[:3], np.reshape([255, 0, 254], (3, 1, 1))).astype("u1")
    with create(tmp_path / "a.tif", values) as file:
        file.update_tags(NODATA_VALUES="255 0 254")
    check_against_gdal(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("bands", "options"),
    [(1, {"photometric": "miniswhite"}), (3, {}), (4, {}), (1, {"compress": "lerc"})],
)
def test_nodata_is_a_stored_value(tmp_path, bands, options):
    values = (VALUES[:bands] * KEPT).astype("u1")
    values[1:, 30, 5] = 0  # Pure red.
    create(tmp_path / "a.tif", values, nodata=0, **options).close()
    np.testing.assert_array_equal(valid(tmp_path / "a.tif"), KEPT)


def test_a_marker_in_one_band_is_no_value(tmp_path):
    values = VALUES[:2].astype("f4")
    values[1, ~KEPT] = -9999
    create(tmp_path / "a.tif", values, nodata=-9999).close()
    np.testing.assert_array_equal(valid(tmp_path / "a.tif"), KEPT)


@pytest.mark.parametrize("options", [{}, {"tiled": True, "blockxsize": 32, "blockysize": 32}])
@pytest.mark.parametrize(("bands", "gaps"), [(1, np.s_[:]), (3, np.s_[:]), (3, 1)])
def test_lerc_keeps_its_nan(tmp_path, bands, gaps, options):
    if gaps == 1 and not rasterio.env.GDALVersion.runtime().at_least("3.10"):
        pytest.skip("this GDAL cannot write a gap in one band alone")
    values = VALUES[:bands].astype("f4")
    values[gaps, ~KEPT] = np.nan
    create(tmp_path / "a.tif", values, compress="lerc_zstd", **options).close()
    picture = as_picture(tmp_path / "a.tif")
    np.testing.assert_array_equal(picture.window(picture.box)[0], np.moveaxis(values, 0, -1))


def test_lerc_keeps_its_opacity(tmp_path):
    values = VALUES.astype("u1")
    values[3] = 255 * KEPT
    create(tmp_path / "a.tif", values, compress="lerc", alpha="yes").close()
    check_against_gdal(tmp_path / "a.tif")


def test_bands_have_their_names(tmp_path):
    with create(tmp_path / "a.tif", VALUES[:3].astype("u1")) as file:
        file.descriptions = "NIR", "R&D", "Green"
    assert as_picture(tmp_path / "a.tif").channel_names == ("NIR", "R&D", "Green")
    create(tmp_path / "b.tif", VALUES[:3].astype("u1")).close()
    assert as_picture(tmp_path / "b.tif").is_colour
