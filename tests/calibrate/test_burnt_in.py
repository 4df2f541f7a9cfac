import pickle
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from micrographs import STYLES, particles, photographed, with_bar
from PIL import Image, ImageDraw, ImageFont

from shapesight.calibrate.burnt_in import find_burnt_in
from shapesight.calibrate.calibration import Calibration
from shapesight.calibrate.region import flag_cut
from shapesight.core.errors import InputError, UsageError
from shapesight.core.metadata import PixelSize
from shapesight.core.picture import Picture
from shapesight.detect.finder import find_objects
from shapesight.detect.settings import FindSettings

BAR = Calibration.of(scale_bar="600nm")


def picture_of(image, name="a.png"):
    return Picture(np.array(image), name)


def hidden(picture, calibration=None):
    valid = (calibration or Calibration()).prepare(picture)[0].window(picture.box)[1]
    return np.zeros((picture.height, picture.width), bool) if valid is None else ~valid


def as_jpeg(image):
    file = BytesIO()
    image.save(file, "JPEG", quality=85)
    return Image.open(file)


@pytest.mark.parametrize("save", [lambda image: image, as_jpeg], ids=["png", "jpeg"])
@pytest.mark.parametrize("style", STYLES)
def test_a_bar_of_any_style_is_measured_and_left_out(style, save):
    marked = with_bar(particles(), style)
    picture, drawn = picture_of(save(marked)), abs(np.array(marked, int) - np.array(particles())) > 50
    scale = BAR.prepare(picture)[1]
    assert (scale.pixel[0], scale.unit, scale.source) == (pytest.approx(5, rel=0.004), "nm", "scale bar")
    assert hidden(picture)[drawn].all() and not hidden(picture)[:400].any()


@pytest.mark.parametrize(
    "pixels",
    [
        with_bar(particles(200, 60), ink="black"),
        with_bar(particles().convert("RGB"), ink="yellow"),
        with_bar(particles(), caption=""),
        with_bar(particles(), size=12),
        with_bar(particles(5, 255)),
        np.array(with_bar(particles())) * np.uint16(16),
        np.array(with_bar(particles())) / 255,
    ],
    ids=["black", "yellow", "bare", "small", "saturated", "16 bits", "float"],
)
def test_other_inks_and_depths(pixels):
    picture = picture_of(pixels)
    assert BAR.prepare(picture)[1].pixel[0] == pytest.approx(5, rel=0.004)
    assert hidden(picture)[455:462, 480:600].all() and not hidden(picture)[:400].any()


def test_a_panel_letter_and_a_time_stamp_are_left_out_unless_kept():
    image = particles()
    ImageDraw.Draw(image).text((10, 5), "B", "white", ImageFont.load_default(44))
    ImageDraw.Draw(image).text((420, 440), "t = 00:12:30", "white", ImageFont.load_default(22))
    picture = picture_of(image)
    assert hidden(picture)[np.array(image) > 240].mean() > 0.98 and hidden(picture).mean() < 0.03
    assert not hidden(picture, Calibration(keep_burnt_in=True)).any()
    assert not pickle.loads(pickle.dumps(Calibration().prepare(picture)[0])).window(picture.box)[1].all()


def test_a_thresholded_object_that_runs_under_a_strip_is_cut():
    pixels = np.array(with_bar(particles(), "strip"))
    pixels[400:420, 100:130] = 170
    picture = Calibration().prepare(picture_of(pixels))[0]
    found = flag_cut(find_objects(picture, FindSettings(threshold=120)))
    assert list(found["flags"]) == [""] * 12 + ["border"]


def hardware(seed):
    """Level rods, washers and brackets, in rows that reach the corners."""
    rng, image = np.random.default_rng(seed), Image.new("L", (640, 480))
    pen = ImageDraw.Draw(image)
    for y in range(8, 450, 48):
        x = 8
        while x < 560:
            kind, size = rng.integers(3), int(rng.integers(22, 36))
            if kind == 0:
                pen.rectangle([x, y + 12, x + 2 * size, y + 17], 255)
            elif kind == 1:
                pen.ellipse([x, y, x + size, y + size], outline=255, width=6)
            else:
                pen.line([x + 3, y, x + 3, y + size, x + size, y + size], 255, 7)
            x += size * (1 + (kind == 0)) + int(rng.integers(8, 30))
    return np.array(image)


@pytest.mark.parametrize("seed", range(6))
def test_saturated_objects_and_masks_are_no_marks(seed):
    parts = hardware(seed)
    for pixels in parts, photographed(40 + 1.2 * parts), photographed(230 - 1.2 * parts):
        assert not hidden(picture_of(pixels)).any()


def test_a_page_of_text_is_what_its_picture_is_of():
    image = Image.new("L", (640, 480), 230)
    for y in range(5, 460, 26):
        ImageDraw.Draw(image).text(
            (8, y), "lorem ipsum      dolor amet      " * 2, 0, ImageFont.load_default(20)
        )
    assert not find_burnt_in(picture_of(image)).boxes


@pytest.mark.parametrize("other", ["200 nm", "300 nm", "600 nm", "50 nm", "500 um", "1 mm"])
@pytest.mark.parametrize("size", [14, 24])
def test_one_length_for_captions_that_differ_is_an_error(other, size):
    pictures = {
        Path("a.png"): with_bar(particles(), size=size),
        Path("b.png"): as_jpeg(with_bar(particles(110, seed=1), length=90, size=size)),
        Path("c.png"): with_bar(particles(), caption=other, size=size),
    }

    def first_page(path):
        return picture_of(pictures[path], str(path))

    settled = BAR.for_batch(list(pictures)[:2], first_page)
    with pytest.raises(InputError, match=r"c\.png: its scale bar's caption differs"):
        settled.prepare(first_page(Path("c.png")))
    with pytest.raises(UsageError, match=r"c\.png.*a\.png.*table"):
        BAR.for_batch(pictures, first_page)


def test_a_table_gives_each_picture_its_bar_in_one_unit(tmp_path):
    (tmp_path / "bars.csv").write_text("Image;Scale bar\na.png;600 nm\nb;1,2 µm\n", "utf-8")
    calibration, image = Calibration.of(scale_bar=tmp_path / "bars.csv"), with_bar(particles())
    scales = [calibration.prepare(picture_of(image, name))[1] for name in ("in/a.png", "in/b.png")]
    assert [(each.pixel[0], each.unit) for each in scales] == [
        (pytest.approx(n, rel=0.004), "nm") for n in (5, 10)
    ]
    with pytest.raises(InputError, match=r"c\.png: the table"):
        calibration.prepare(picture_of(image, "c.png"))


def test_no_bar_and_two_bars_fail_by_name():
    with pytest.raises(InputError, match=r"a\.png: no scale bar"):
        BAR.prepare(picture_of(particles()))
    both = np.array(with_bar(particles()))
    both[:, :320] = np.array(with_bar(particles(), length=70))[:, 320:]
    with pytest.raises(InputError, match="bars of 70 and 120 px"):
        BAR.prepare(picture_of(both))


def test_files_share_the_unit_that_suits_the_first():
    sizes = {
        "a.tif": None,
        "b.tif": PixelSize(2e-9, 2e-9, "m", "FEI"),
        "c.tif": PixelSize(0.5, 0.5, "um", "OME"),
    }

    def first_page(path):
        return Picture(np.zeros((4, 4)), str(path), pixel_size=sizes[str(path)])

    def scales(**options):
        calibration = Calibration.of(**options).for_batch(map(Path, sizes), first_page)
        found = (calibration.prepare(first_page(name))[1] for name in sizes)
        return [(round(each.pixel[0], 6), each.unit) for each in found]

    assert scales() == [(1, "px"), (2, "nm"), (500, "nm")]
    assert scales(unit="µm") == [(1, "px"), (0.002, "um"), (0.5, "um")]
    assert scales(pixel_size="px") == [(1, "px")] * 3


def test_two_sources_of_scale_are_an_error():
    with pytest.raises(UsageError, match="a pixel size or the sheet, not both"):
        Calibration.of(pixel_size="px", sheet=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_clutter_of_lines_and_words_is_searched_without_a_fault(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.choice([96, 131, 400, 1500]), rng.choice([96, 150, 500])
    image = Image.fromarray(photographed(np.full((height, width), rng.choice([0, 120, 255])), seed % 3))
    pen = ImageDraw.Draw(image)
    for _ in range(rng.integers(1, 25)):
        x, y = (int(rng.choice([-3, side - 20, side - 2, rng.integers(side)])) for side in (width, height))
        shade, size = int(rng.choice([0, 255])), int(rng.choice([0, 1, 4, 30]))
        pen.rectangle([x, y, x + int(rng.choice([3, 15, 60, 2000])), y + size], shade)
        pen.text((x, y + int(rng.integers(-25, 9))), "50 nm", 255 * (seed % 2), ImageFont.load_default(14))
    grey = np.array(image)
    forms = grey, np.dstack([grey, grey[::-1], grey]), np.dstack([grey, grey]).astype("i2") - 9
    pixels = [*forms, np.where(grey == 120, np.nan, grey)][seed % 4]
    for x0, y0, x1, y1 in find_burnt_in(Picture(pixels)).boxes:
        assert 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height
