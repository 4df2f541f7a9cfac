import io
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps

from shapesight.core.errors import InputError
from shapesight.io import guards
from shapesight.io.pictures import as_picture, open_pictures

NOISE = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
BLOCK = np.pad(np.ones((4, 6), bool), 3)


def encoded(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def read(tmp_path, data, name="picture", **options):
    (tmp_path / name).write_bytes(data)
    return as_picture(tmp_path / name, **options)


def with_palette(indices, palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    return image


@pytest.mark.parametrize("kind", ["PNG", "BMP", "PPM", "TIFF", "JPEG2000", "WEBP"])
def test_the_format_is_told_from_the_content(tmp_path, kind):
    picture = read(tmp_path, encoded(NOISE, kind, lossless=True), "größe 图.JPG")
    np.testing.assert_array_equal(picture.pixels, NOISE)
    assert picture.name == str(tmp_path / "größe 图.JPG")


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
@pytest.mark.parametrize("encode", [imagecodecs.png_encode, imagecodecs.jpeg2k_encode])
def test_sixteen_bits_are_kept(tmp_path, shape, encode):
    pixels = read(tmp_path, encode(np.full(shape, 1000, np.uint16))).pixels
    assert pixels.shape == shape and (pixels == 1000).all()


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P5\n# camera\n2 1\n4095\n\x03\xe8\x00\x01", [[1000, 1]]),
        (b"P5 2 1 65535\n\x03\xe8\x00\x01", [[1000, 1]]),
        (b"P5 2 1 15\n\x0f\x01", [[15, 1]]),
        (b"P6 1 1 65535\n\x03\xe8\x00\x01\x00\x02", [[[1000, 1, 2]]]),
        (b"P2 2 1 1000\n1000 # bright\n7\n", [[1000, 7]]),
        (b"P1 2 1\n1 0\n", [[0, 255]]),
    ],
)
def test_netpbm_values_are_not_stretched(tmp_path, data, expected):
    assert read(tmp_path, data).pixels.tolist() == expected


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("kind", "channels"), [("JPEG", slice(3)), ("JPEG", 0), ("PNG", slice(3))])
def test_exif_rotation_is_applied_as_a_viewer_does(tmp_path, orientation, kind, channels):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(NOISE[..., channels], kind, exif=exif, dpi=(72, 72))
    picture = read(tmp_path, data)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    np.testing.assert_allclose(picture.pixels, shown, atol=1)
    assert picture.georef is None


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("block", [b"II*\0\xff\xff\xff\x7f", b"II*\0", b"nonsense"])
def test_a_damaged_exif_block_does_not_cost_the_picture(tmp_path, block):
    data = encoded(NOISE, "JPEG", exif=b"Exif\0\0" + block, dpi=(72, 72))
    assert read(tmp_path, data).pixels.shape == NOISE.shape


def test_cmyk_jpeg_is_shown_as_rgb(tmp_path):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(tmp_path / "red.jpg")
    np.testing.assert_allclose(as_picture(tmp_path / "red.jpg").pixels[4, 4], (255, 0, 0), atol=2)


def test_an_inverted_palette_gives_the_shown_silhouette(tmp_path):
    with_palette(BLOCK, [255, 255, 255, 0, 0, 0]).save(tmp_path / "a.gif")
    np.testing.assert_array_equal(as_picture(tmp_path / "a.gif").pixels, 255 * ~BLOCK)


def test_each_frame_of_an_animation_is_a_page(tmp_path):
    frames = [Image.fromarray(np.roll(BLOCK, step, 1) * np.uint8(255)) for step in range(3)]
    frames[0].save(tmp_path / "a.gif", save_all=True, append_images=frames[1:])
    for page, (picture, frame) in enumerate(zip(open_pictures(tmp_path / "a.gif"), frames, strict=True)):
        assert picture.page == page
        np.testing.assert_array_equal(picture.window(picture.box)[0][..., 0], frame)
    with pytest.raises(InputError, match="several pages"):
        as_picture(tmp_path / "a.gif")


def test_transparent_pixels_are_not_valid(tmp_path):
    pixels = np.dstack([NOISE[:10, :12], BLOCK * np.uint8(255)])
    for picture in read(tmp_path, encoded(pixels, "PNG")), as_picture(pixels):
        values, valid = picture.window(picture.box)
        assert values.shape[2] == 3
        np.testing.assert_array_equal(valid, BLOCK)


def test_a_plain_figure_on_a_transparent_background_is_its_opacity(tmp_path):
    pixels = np.dstack([np.zeros((10, 12, 3), np.uint8), BLOCK * np.uint8(255)])
    np.testing.assert_array_equal(read(tmp_path, encoded(pixels, "PNG")).pixels, 255 * BLOCK)


def test_a_fourth_band_is_not_taken_for_opacity():
    assert as_picture(np.dstack([NOISE, NOISE[..., 0]])).channels == 4


def test_labels_are_palette_indices(tmp_path):
    labels = BLOCK * np.arange(12)
    with_palette(labels, [9, 9, 9] * 256).save(tmp_path / "indexed.png")
    np.testing.assert_array_equal(as_picture(tmp_path / "indexed.png", labels=True).pixels, labels)


def test_heic_is_read_with_its_extra_and_names_it_without(tmp_path, monkeypatch):
    import pillow_heif

    pillow_heif.from_pillow(Image.new("RGB", (70, 50), (200, 30, 30))).save(tmp_path / "a.heic")
    pixels = as_picture(tmp_path / "a.heic").pixels
    assert pixels.shape == (50, 70, 3)
    np.testing.assert_allclose(pixels[9, 9], (200, 30, 30), atol=4)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"a\.heic.*shapesight\[heic\]"):
        as_picture(tmp_path / "a.heic")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "JPEG2000", "WEBP"])
@pytest.mark.parametrize("share", [0.002, 0.5, 0.95])
def test_a_cut_file_is_refused_by_name(tmp_path, kind, share):
    data = encoded(NOISE, kind)
    with pytest.raises(InputError, match=r"cut\.img: "):
        read(tmp_path, data[: int(share * len(data))], "cut.img")


def test_a_thumbnail_does_not_hide_that_a_jpeg_is_cut(tmp_path):
    data = encoded(NOISE, "JPEG", comment=encoded(NOISE[:8, :8], "JPEG"))
    with pytest.raises(InputError, match="ends before the picture"):
        read(tmp_path, data[:-1000])


@pytest.mark.parametrize(("data", "cause"), [(b"", "is empty"), (b"%PDF-1.7", "not a picture.*PNG, JPEG")])
def test_other_files_are_refused_with_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=rf"a\.png: .*{cause}"):
        read(tmp_path, data, "a.png")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.png: no such file"):
        open_pictures(tmp_path / "gone.png")


def test_a_small_file_that_claims_a_huge_size_is_refused_unread(tmp_path):
    png, jpeg = encoded(NOISE, "PNG"), encoded(NOISE, "JPEG")
    header = b"IHDR" + struct.pack(">II", 40_000, 40_000) + png[24:29]
    frame = jpeg.index(b"\xff\xc0") + 5
    for data in (
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        jpeg[:frame] + struct.pack(">HH", 60_000, 60_000) + jpeg[frame + 4 :],
        jpeg[:frame] + struct.pack(">HH", 9_000, 9_000) + jpeg[frame + 4 :],
        b"P5 90000 90000 255\n",
    ):
        with pytest.raises(InputError, match=r"claims .* but holds only"):
            read(tmp_path, data)


def test_pillows_limit_of_size_does_not_apply_and_is_left_as_it_was(tmp_path, monkeypatch):
    jpeg = encoded(NOISE, "JPEG")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    (tmp_path / "a.jpg").write_bytes(jpeg)
    assert as_picture(tmp_path / "a.jpg").pixels.shape == NOISE.shape
    assert Image.MAX_IMAGE_PIXELS == 10


def test_arrays_are_wrapped_without_a_copy():
    view = NOISE.astype(">u2")[::2, ::-1, 0]
    view.flags.writeable = False
    picture = as_picture(view)
    assert np.shares_memory(picture.pixels, view)
    np.testing.assert_array_equal(picture.window(picture.box)[0][..., 0], view)


def test_masked_values_are_not_valid():
    picture = as_picture(np.ma.masked_array(NOISE[:10, :12, 0], BLOCK))
    np.testing.assert_array_equal(picture.window(picture.box)[1], ~BLOCK)


def test_zarr_and_dask_arrays_stay_lazy():
    import dask.array
    import zarr

    stored = zarr.create_array({}, data=NOISE, chunks=(32, 32, 3))
    for source in stored, dask.array.from_array(NOISE, 32):
        picture = as_picture(source)
        assert picture.pixels is source
        np.testing.assert_array_equal(picture.window((20, 30, 75, 41))[0], NOISE[30:41, 20:75])


@pytest.mark.parametrize(
    ("source", "cause"),
    [(np.zeros((3, 40, 50)), "channels-first"), (np.zeros(5), "needs shape"), ([["a"]], "real numbers")],
)
def test_an_array_that_is_no_picture_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        as_picture(source)


def test_a_png_loads_no_heavy_library(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "a.png")
    script = (
        "import sys; from shapesight.io.pictures import as_picture; as_picture(sys.argv[1]);"
        "sys.exit(' '.join({'tifffile', 'pandas', 'rasterio', 'shapely'} & set(sys.modules)) or None)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.png"], check=True)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_cut_jpeg_is_refused_even_with_an_end_marker(tmp_path, mode, options):
    file, image = io.BytesIO(), Image.fromarray(NOISE)
    image.paste((128, 128, 128), (60, 40, 90, 70))  # The whole picture ends in the grey of a cut one.
    image.convert(mode).save(file, "JPEG", **options)
    data = file.getvalue()
    assert read(tmp_path, data).box == (0, 0, 90, 70)
    restarts = [data.rindex(b"\xff\xd1")] if "restart_marker_rows" in options else []
    for end in len(data) * 6 // 11, len(data) * 19 // 20, *restarts:
        with pytest.raises(InputError, match="incomplete JPEG"):
            read(tmp_path, data[:end] + b"\xff\xd9")


@pytest.mark.parametrize(("name", "options"), [("a.png", {}), ("a.tif", {"compression": "group4"})])
def test_a_large_sparse_mask_is_read(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(guards, "_TRUSTED_BYTES", 0)
    mask = Image.new("1", (4000, 4000))
    mask.paste(1, (10, 10, 20, 20))
    mask.save(tmp_path / name, **options)
    assert np.count_nonzero(as_picture(tmp_path / name).pixels) == 100
