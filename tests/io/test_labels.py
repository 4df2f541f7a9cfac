import numpy as np
import pytest
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.core.runs import areas, boxes
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.labels import read_label_image, read_mask
from shapesight.io.pictures import as_picture

BOXES = [[10, 10, 40, 20], [100, 25, 130, 55], [60, 50, 70, 85], [20, 60, 45, 90]]
LABELS = np.zeros((100, 150), np.uint8)
for number, (x0, y0, x1, y1) in enumerate(BOXES, 1):
    LABELS[y0:y1, x0:x1] = number
COLOURS = np.uint8([[255, 255, 255], [0, 0, 0], [255, 0, 0], [0, 200, 0], [40, 40, 255]])


def painted(*values, dtype=np.uint8):
    return np.array(values, dtype)[LABELS]


def resized(pixels, factor):
    size = round(150 * factor), round(100 * factor)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))


def lined(value):
    """Each object inside a band of two pixels, as Pascal VOC draws its void."""
    pixels = np.zeros_like(LABELS)
    for x0, y0, x1, y1 in BOXES:
        pixels[y0 - 2 : y1 + 2, x0 - 2 : x1 + 2] = value
    return np.where(LABELS > 0, LABELS, pixels)


@pytest.fixture
def read(tmp_path):
    def read(pixels, name="a.tif", **options):
        Image.fromarray(pixels).save(tmp_path / name)
        return read_label_image(as_picture(tmp_path / name), **options)

    return read


EVIDENT = {
    "labels": LABELS,
    "labels in colour": np.dstack([LABELS] * 3),
    "0 and 1": painted(0, 1, 1, 1, 1),
    "black on white": painted(255, 0, 0, 0, 0),
    "ilastik": painted(2, 1, 1, 1, 1),
    "ilastik, the other way": painted(1, 2, 2, 2, 2),
    "background 1": LABELS + 1,
    "background -1": LABELS.astype(np.int32) - 1,
    "colours on white": COLOURS[LABELS],
    "greys on white": painted(255, 0, 60, 120, 180),
    "255 is a label": painted(0, 64, 128, 192, 255),
    "void lining": lined(255),
}


@pytest.mark.parametrize("kind", EVIDENT)
def test_the_evident_objects_are_read(read, kind):
    assert sorted(boxes(read(EVIDENT[kind]).runs).tolist()) == sorted(BOXES)


def test_values_that_repeat_all_over_are_classes(read):
    image = read(painted(0, 1, 1, 2, 2))
    assert image.labels.tolist() == [1, 1, 2, 2] and len(read(painted(0, 1, 2, 3, 3)).runs) == 3


@pytest.mark.parametrize("mask", [painted(0, *[255] * 4), painted(255, *[0] * 4), COLOURS[(LABELS > 0) * 2]])
@pytest.mark.parametrize(("name", "factor"), [("a.jpg", 1), ("a.png", 2.3), ("a.png", 0.6)])
def test_a_blended_mask_is_cut_halfway(read, mask, name, factor):
    np.testing.assert_allclose(
        boxes(read(resized(mask, factor), name).runs), np.array(BOXES) * factor, atol=1
    )


@pytest.mark.parametrize("labels", [LABELS, LABELS * 60, COLOURS[LABELS]])
@pytest.mark.parametrize(("name", "factor"), [("a.jpg", 1), ("a.png", 2.3), ("a.png", 0.6)])
def test_blended_labels_are_refused(read, labels, name, factor):
    with pytest.raises(InputError, match=rf"{name}: its values blend"):
        read(resized(labels, factor), name)


def test_noise_is_no_label_image_but_tiny_objects_are(read):
    noise = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    with pytest.raises(InputError, match="blend"):
        read(noise)
    assert len(read(np.arange(400, dtype=np.uint16).reshape(20, 20)).runs) == 399


def test_grains_between_dark_lines_are_the_objects(read):
    grains = np.full((60, 60), 255, np.uint8)
    grains[19::20], grains[:, 19::20] = 0, 0
    assert areas(read(grains[:-1, :-1]).runs).tolist() == [19 * 19] * 9


def test_an_object_may_fill_its_picture_but_for_the_corners(read):
    block = np.full((20, 20), 7, np.uint8)
    block[::19, ::19] = 0
    assert areas(read(block).runs).tolist() == [396]


def test_two_values_side_by_side_need_a_polarity(read):
    halves = np.uint8([[1, 1, 2, 2]] * 8)
    with pytest.raises(InputError, match="neither surrounds"):
        read(halves)
    assert read(halves, polarity="dark").labels.tolist() == [1]


def test_an_array_is_taken_at_its_word_unless_it_is_a_mask():
    counts = [len(read_label_image(as_picture(painted(0, *[value] * 4))).runs) for value in (1, 255)]
    assert counts == [1, 4]


def test_finds_in_a_void_margin_are_ignored_and_no_others(tmp_path):
    Image.fromarray(np.pad(LABELS, 20, constant_values=255)).save(tmp_path / "a.png")
    (truth,) = read_annotations(tmp_path, {tmp_path / "photos/a.png": (190, 140)}).values()
    assert (truth.boxes - 20).tolist() == BOXES
    assert truth.ignored([[2, 50, 12, 60], [50, 2, 60, 12], [70, 30, 80, 40]]).tolist() == [True, True, False]


@pytest.mark.parametrize(("name", "values"), [("a.png", (0, 1)), ("a.png", (255, 0)), ("a.jpg", (0, 255))])
def test_a_mask_is_read_whatever_marks_it(tmp_path, name, values):
    Image.fromarray(np.uint8(values)[(LABELS > 0) * 1]).save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name), LABELS > 0)
