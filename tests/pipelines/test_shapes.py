import numpy as np
import pytest
from figures import PARTS, mask, regular, save_mask, written
from photos import photo_pixels
from PIL import Image
from scipy.ndimage import gaussian_filter
from shapely import affinity, box

from shapesight.core.errors import InputError
from shapesight.core.shape import Shape
from shapesight.pipelines.shapes import read_shape

BRACKET = mask(PARTS["bracket"], 20, 2)


def area(shape):
    return shape.outlines.ring_areas().sum()


def assert_is(shape, pixels):
    np.testing.assert_equal(shape.rings, Shape.from_mask(pixels).rings)


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "tif"])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_silhouette_of_either_polarity_is_read_pixel_for_pixel(tmp_path, suffix, inverted):
    shape = read_shape(save_mask(tmp_path / f"a.{suffix}", BRACKET ^ inverted))
    assert_is(shape, BRACKET)
    assert shape.picture is None


def test_a_gif_with_an_inverted_palette(tmp_path):
    image = Image.fromarray((~BRACKET).astype(np.uint8)).convert("P")
    image.putpalette([255, 255, 255, 0, 0, 0])
    image.save(tmp_path / "a.gif")
    assert_is(read_shape(tmp_path / "a.gif"), BRACKET)


@pytest.mark.parametrize(
    "figure", [regular(40), box(0, 0, 60, 80) - box(0, 10, 25, 70) - box(35, 10, 60, 70)]
)
@pytest.mark.parametrize("inverted", [False, True])
def test_a_shape_that_fills_its_frame(tmp_path, figure, inverted):
    pixels = mask(figure)
    pixels = pixels[pixels.any(axis=1)][:, pixels.any(axis=0)]
    assert_is(read_shape(save_mask(tmp_path / "a.png", pixels ^ inverted)), pixels)


def test_a_jpeg_or_a_soft_edge_is_still_a_silhouette(tmp_path):
    Image.fromarray(gaussian_filter(255.0 * BRACKET, 0.7).astype(np.uint8)).save(tmp_path / "a.jpg")
    shape = read_shape(tmp_path / "a.jpg")
    assert (len(shape.rings), shape.picture) == (1, None)
    assert area(shape) == pytest.approx(BRACKET.sum(), rel=0.01)


def test_a_shape_on_a_transparent_background(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (*BRACKET.shape, 4), np.uint8)
    pixels[..., 3] = 255 * BRACKET
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert_is(read_shape(tmp_path / "a.png"), BRACKET)


def photographed(path, pixels):
    pixels = np.pad(pixels, 40)
    light = np.linspace(170, 220, pixels.shape[1]) * gaussian_filter(1 - 0.7 * pixels, 1)
    Image.fromarray(np.random.default_rng(0).normal(light, 3).astype(np.uint8)).save(path)
    return path


def test_a_photo_gives_its_one_thing_without_the_crumbs(tmp_path):
    shape = read_shape(photographed(tmp_path / "a.png", mask(PARTS["washer"] | box(50, 0, 56, 6), scale=2)))
    assert len(shape.rings) == 2
    assert shape.picture is not None
    assert area(shape) == pytest.approx(4 * PARTS["washer"].area, rel=0.03)


def test_a_photo_of_a_drawing_gives_all_its_strokes(tmp_path):
    figure = written("7") | affinity.translate(written("2"), 55)
    assert len(read_shape(photographed(tmp_path / "a.png", mask(figure, scale=2))).rings) == 2


@pytest.mark.parametrize(
    "text",
    ["x,y\n0,0\n4,0\n4,2.5\n", "Leaf 7\n\nid;Y;X\n1;0;0\n2;0;4\n\n3;2,5;4\n", "0\t0\n4\t0\n4\t2.5\n0\t0\n"],
)
def test_an_outline_table_as_people_save_it(tmp_path, text):
    (tmp_path / "a.CSV").write_text(text)
    assert sorted(read_shape(tmp_path / "a.CSV").rings[0].tolist()) == [[0, 0], [4, 0], [4, 2.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n0,0\n1,1\n2,2\n", "one line"),
        ("x,y\n0,0\n1,1\n1,0\n0,1\n", "crosses itself"),
        ("x,y\n0,0\n1,nan\n1,0\n", "row 3"),
        ("x,y\n0,0\n1,1\n", "at least 3"),
        ("a,b\n0,0\n1,1\n1,0\n", "x"),
    ],
)
def test_a_bad_outline_names_its_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.csv.*{cause}"):
        read_shape(tmp_path / "bad.csv")


def test_a_picture_of_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.png: is blank"):
        read_shape(save_mask(tmp_path / "a.png", np.zeros((9, 9), bool)))


@pytest.mark.parametrize("weights", [True, False])
def test_a_texture_gives_its_frame(tmp_path, monkeypatch, weights):
    if not weights:
        monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path))
    shape = read_shape(photographed(tmp_path / "b.png", np.zeros((10, 20), bool)))
    assert area(shape) == 90 * 100
    assert shape.picture is not None


@pytest.mark.parametrize("margin", [0, 25])
def test_a_thing_on_a_busy_background_is_outlined_however_tight_the_crop(tmp_path, margin):
    pixels, inside = photo_pixels(regular(45, 6), colour=(170, 60, 50), pad=25)
    y, x = np.indices(inside.shape)
    pixels[~inside & ((x // 9 + y // 9) % 2 == 0)] = 60, 70, 90
    rows, columns = (slice(at.min() - margin, at.max() + 1 + margin) for at in np.nonzero(inside))
    Image.fromarray(pixels[rows, columns]).save(tmp_path / "a.png")
    assert area(read_shape(tmp_path / "a.png")) == pytest.approx(inside.sum(), rel=0.06)


def test_a_pale_thing_with_a_dark_core_on_a_blank_background_is_one_photographed_object(tmp_path):
    y, x = np.indices((80, 80)) - 40
    hair = (abs(y) < 2) & (abs(x) < 30)
    Image.fromarray(np.where(np.hypot(x, y) < 8, 0, 255 - 80 * hair).astype(np.uint8)).save(
        tmp_path / "a.png"
    )
    shape = read_shape(tmp_path / "a.png")
    assert shape.picture is not None
    assert np.ptp(shape.rings[0][:, 0]) == pytest.approx(60, abs=3)
