import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile

from shapesight.core.errors import InputError
from shapesight.io import guards
from shapesight.io.pictures import as_picture, open_pictures

NOISE = np.random.default_rng(1).integers(0, 60_000, (150, 210, 3), np.uint16)
STACK = np.random.default_rng(2).integers(0, 255, (2, 3, 5, 20, 30), np.uint8)
NODATA = 42113


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.fixture
def windowed(monkeypatch):
    monkeypatch.setattr(guards, "WINDOWED_BYTES", 0)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "rowsperstrip": 7},
        {"tile": (32, 48), "bigtiff": True},
        {"tile": (64, 64), "compression": "zstd"},
        {"rowsperstrip": 1, "compression": "lzw"},
        {"rowsperstrip": 4, "compression": "packbits"},
        {"rowsperstrip": 40, "compression": "lzma"},
        {"tile": (48, 64), "compression": "png"},
        {"rowsperstrip": 64, "compression": "zlib", "predictor": True, "byteorder": ">"},
    ],
)
def test_any_window_equals_the_slice_on_any_thread(path, windowed, options, planar):
    stored = np.moveaxis(NOISE, 2, 0) if planar else NOISE
    tifffile.imwrite(path, stored, photometric="rgb", planarconfig=1 + planar, metadata=None, **options)
    picture, rng = as_picture(path), np.random.default_rng(3)
    assert not isinstance(picture.pixels, np.ndarray)
    corners = np.sort(rng.integers(0, (211, 151), (30, 2, 2)), axis=1)
    boxes = [picture.box, *corners.reshape(-1, 4).tolist()]
    with ThreadPoolExecutor(4) as pool:
        for (x0, y0, x1, y1), (values, _) in zip(boxes, pool.map(picture.window, boxes), strict=True):
            np.testing.assert_array_equal(values, NOISE[y0:y1, x0:x1])


def test_a_narrow_window_of_one_wide_strip(path, windowed):
    wide = np.tile(NOISE[:20, :, 0], 200)
    tifffile.imwrite(path, wide)
    np.testing.assert_array_equal(as_picture(path).pixels[3:9, 5000:5100], wide[3:9, 5000:5100])


def test_overlapping_windows_decode_each_strip_once(path, windowed):
    tifffile.imwrite(path, NOISE, rowsperstrip=10, compression="zlib")
    picture, decoded = as_picture(path), []
    chunks = picture.pixels._parts[0]
    decoder = chunks._decoder
    chunks._decoder = lambda data, index, out: decoded.append(index) or decoder(data, index, out)
    for top in range(0, 150, 50):
        for left in range(0, 210, 50):
            picture.window(picture.clip((left - 9, top - 9, left + 59, top + 59)))
    assert sorted(decoded) == list(range(15))


def test_a_windowed_page_pickles_as_its_place_in_the_file(path, windowed):
    tifffile.imwrite(path, np.moveaxis(NOISE, 2, 0), photometric="minisblack")
    data = pickle.dumps(list(open_pictures(path))[2])
    assert len(data) < 1000
    np.testing.assert_array_equal(pickle.loads(data).pixels[5:9, :], NOISE[5:9, :, 2])


def test_a_file_that_changed_is_not_read_as_the_same(path, windowed):
    tifffile.imwrite(path, NOISE)
    data = pickle.dumps(as_picture(path))
    os.utime(path, (0, 0))
    with pytest.raises(InputError, match="changed while"):
        pickle.loads(data)


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True},
        {"ome": True, "compression": "zlib"},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {},
    ],
)
def test_channels_are_joined_and_times_and_depths_are_pages(path, options):
    tifffile.imwrite(path, STACK, photometric="minisblack", metadata={"axes": "TZCYX"}, **options)
    pictures = list(open_pictures(path))
    assert [picture.page for picture in pictures] == list(range(6))
    expected = np.moveaxis(STACK, 2, -1).reshape(6, 20, 30, 5)
    np.testing.assert_array_equal([picture.pixels for picture in pictures], expected)


def test_channels_may_come_before_depth(path):
    tifffile.imwrite(path, STACK[0], photometric="minisblack", ome=True, metadata={"axes": "CZYX"})
    np.testing.assert_array_equal([page.pixels for page in open_pictures(path)], np.moveaxis(STACK[0], 0, -1))


@pytest.mark.parametrize("channels", [2, 5])
def test_an_array_saved_with_its_channels_last_is_one_picture(path, channels):
    pixels = np.moveaxis(STACK[0, 0, :channels], 0, -1)
    tifffile.imwrite(path, pixels)
    np.testing.assert_array_equal(as_picture(path).pixels, pixels)


def test_plain_pages_keep_their_order_and_overviews_are_left_out(path):
    steps = [1, 2, 1, 3]
    with tifffile.TiffWriter(path) as file:
        for number, step in enumerate(steps):
            file.write(NOISE[::step, ::step] + number, metadata=None)
        file.write(NOISE[::4, ::4], subfiletype=1, metadata=None)
    for number, (step, picture) in enumerate(zip(steps, open_pictures(path), strict=True)):
        np.testing.assert_array_equal(picture.pixels, NOISE[::step, ::step] + number)


@pytest.mark.parametrize(
    ("stored", "options", "shown"),
    [
        (np.uint8([[0, 55]]), {"photometric": "miniswhite"}, [[255, 200]]),
        (np.array([[True, False]]), {"photometric": "miniswhite"}, [[0, 255]]),
        (np.array([[True, False]]), {"photometric": "minisblack"}, [[255, 0]]),
        (
            np.uint8([[[0, 255, 255, 0], [0, 0, 0, 155]]]),
            {"photometric": "separated"},
            [[[255, 0, 0], [100] * 3]],
        ),
        (np.complex64([[3 + 4j, 0]]), {}, [[5, 0]]),
        (np.uint8([[1, 2]]), {"extratags": [(274, "H", 1, 6)]}, [[1], [2]]),
    ],
)
def test_samples_are_shown_as_a_viewer_would(path, stored, options, shown):
    tifffile.imwrite(path, stored, **options)
    assert as_picture(path).pixels.tolist() == shown


def test_a_palette_is_applied_except_to_labels_and_imagej_intensities(path):
    colours = np.zeros((3, 256), np.uint16)
    colours[1] = np.arange(256)[::-1] * 257
    tifffile.imwrite(path, np.uint8([[0, 5]]), colormap=colours, extratags=[(NODATA, "s", 0, "5")])
    picture = as_picture(path)
    assert picture.pixels.tolist() == [[[0, 255, 0], [0, 250, 0]]]
    assert picture.window(picture.box)[1].tolist() == [[True, False]]
    tifffile.imwrite(path, np.uint8([[0, 5]]), colormap=colours)
    assert as_picture(path, labels=True).pixels.tolist() == [[0, 5]]
    tifffile.imwrite(path, np.uint8([[0, 5]]), colormap=colours, imagej=True)
    assert as_picture(path).pixels.tolist() == [[0, 5]]


@pytest.mark.parametrize(
    ("dtype", "text", "stored"),
    [
        ("u1", "255", 255),
        ("i2", "-9999", -9999),
        ("f4", "-3.39999999999999996e+38", -3.4e38),
        ("f4", "nan", np.nan),
    ],
)
def test_gdal_nodata_is_not_valid(path, dtype, text, stored):
    tifffile.imwrite(path, np.array([[stored, 0, 1]], dtype), extratags=[(NODATA, "s", 0, text)])
    assert as_picture(path).window((0, 0, 3, 1))[1].tolist() == [[False, True, True]]


def test_a_cloud_optimised_file_gives_one_picture_and_its_mask(path, windowed):
    import rasterio
    import rasterio.shutil

    pixels, marked = np.tile((NOISE[..., 0] >> 8).astype(np.uint8), (2, 2)), np.tri(300, 420, dtype=bool)
    plain, place = path.with_name("plain.tif"), rasterio.Affine(1, 0, 5e5, 0, -1, 6e6)
    with rasterio.open(plain, "w", "GTiff", 420, 300, 1, "EPSG:32632", place, "uint8") as file:
        file.write(pixels, 1)
        file.write_mask(marked)
    rasterio.shutil.copy(plain, path, driver="COG", blocksize=128)
    values, valid = pickle.loads(pickle.dumps(as_picture(path))).window((100, 90, 300, 280))
    np.testing.assert_array_equal(values[..., 0], pixels[90:280, 100:300])
    np.testing.assert_array_equal(valid, marked[90:280, 100:300])


def test_tiles_that_are_left_out_are_nodata(path):
    tiles = iter([np.ones((16, 16), np.uint8), None])
    tifffile.imwrite(
        path, tiles, shape=(16, 32), dtype="u1", tile=(16, 16), extratags=[(NODATA, "s", 0, "9")]
    )
    assert as_picture(path).window((15, 0, 17, 1))[1].tolist() == [[True, False]]


@pytest.mark.parametrize("options", [{"metadata": None, "compression": "zlib"}, {"imagej": True}, {}])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_cut_stack_never_loses_pages_unnoticed(path, options, share):
    tifffile.imwrite(path, STACK.reshape(-1, 20, 30), **options)
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(InputError, match=r"a\.tif: .*incomplete"):
        list(open_pictures(path))


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16)}, {"compression": "zlib"}])
@pytest.mark.parametrize("side", [15_000, 200_000, 4_000_000_000])
def test_a_header_that_claims_a_huge_size_is_refused(path, options, side):
    tifffile.imwrite(path, STACK[0, 0, 0], metadata=None, **options)
    with tifffile.TiffFile(path, mode="r+") as file:
        for tag in file.pages[0].tags:
            if tag.name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                tag.overwrite(side)
    with pytest.raises(InputError, match=r"claims|limit|incomplete"):
        as_picture(path).window((0, 14_000, 99, 14_099))


def test_a_small_file_of_empty_tiles_is_refused(path):
    tiles = (None if number else np.zeros((1024, 1024), np.uint8) for number in range(10_000))
    tifffile.imwrite(path, tiles, shape=(102_400, 102_400), dtype="u1", tile=(1024, 1024), compression="zlib")
    with pytest.raises(InputError, match="claims 10,486 MB"):
        as_picture(path)


def test_metadata_that_claims_a_billion_pages_is_refused(path):
    tifffile.imwrite(path, STACK[0, 0, :2], metadata={"axes": "TYX"}, ome=True)
    tifffile.tiffcomment(path, tifffile.tiffcomment(path).replace('SizeT="2"', 'SizeT="900000000"'))
    with pytest.raises(InputError, match="900,000,000 pages"):
        list(open_pictures(path))


def test_too_many_pages_are_refused(path, monkeypatch):
    tifffile.imwrite(path, STACK.reshape(-1, 20, 30))
    monkeypatch.setattr(guards, "MAX_PAGES", 29)
    with pytest.raises(InputError, match="30 pages, and the limit is 29"):
        next(open_pictures(path))
