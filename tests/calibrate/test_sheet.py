import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from micrographs import photographed
from PIL import Image
from scanning import run

from shapesight.calibrate.calibration import Calibration
from shapesight.calibrate.sheet import draw_sheet
from shapesight.core.errors import InputError
from shapesight.core.homography import fit_homography
from shapesight.core.picture import Picture
from shapesight.detect.finder import find_objects
from shapesight.detect.settings import FindSettings
from shapesight.geometry.table import measure_objects

SLANT = [[950, 1150], [60, 1100], [260, 170], [850, 200]]


def photo(corners=SLANT, paper="a4", change=None):
    """The sheet with a bar of 150 x 20 mm, at 10 pixels a millimetre before the camera sees it."""
    page = np.array(Image.open(BytesIO(draw_sheet(".png", paper))).convert("L"))
    height, width = page.shape
    page[height // 2 - 750 : height // 2 + 750, 700:900] = 0
    page = page if change is None else change(page)
    back = fit_homography(
        2.0 * np.array(corners), np.array([[0.0, 0], [width, 0], [width, height], [0, height]])
    )
    seen = Image.fromarray(page).transform(
        (2000, 2600),
        Image.Transform.PERSPECTIVE,
        (back / back[2, 2]).ravel()[:8],
        Image.Resampling.BILINEAR,
        fillcolor=90,
    )
    return Picture(photographed(30 + 0.7 * np.array(seen.reduce(2))), "photo.jpg")


def measured(picture, **options):
    picture, scale = Calibration.of(sheet=True, **options).prepare(picture)
    found = find_objects(picture, FindSettings(threshold=119, polarity="dark"))
    return measure_objects(replace(found, scale=scale))


@pytest.mark.parametrize(
    ("corners", "paper"),
    [(SLANT, "a4"), ([[990, 400], [960, 1050], [40, 980], [100, 330]], "letter"), (SLANT[::-1], "a4")],
    ids=["upside down", "on its side", "mirrored"],
)
def test_perspective_is_removed_and_only_the_blank_area_is_scanned(corners, paper):
    bar = measured(photo(corners, paper))
    assert len(bar) == 1 and bar["unit"] == "mm" and bar["x1"] > 200
    assert (bar["area"], bar["length"]) == (pytest.approx([3000], rel=0.01), pytest.approx([150], abs=0.4))


def test_the_measured_line_corrects_the_printer():
    assert measured(photo(), sheet_line="9.5cm", unit="cm")["length"] == pytest.approx([14.25], abs=0.04)


def test_two_markers_may_be_hidden_but_not_four():
    def covered(rows):
        return photo(change=lambda page: np.where(np.arange(len(page))[:, None] < rows, np.uint8(255), page))

    assert measured(covered(600))["length"] == pytest.approx([150], abs=0.4)
    with pytest.raises(InputError, match=r"photo\.jpg: 4 of the sheet's 8 markers"):
        measured(covered(1400))


def test_a_creased_sheet_is_refused():
    with pytest.raises(InputError, match="flatten the sheet"):
        measured(photo(change=lambda page: np.vstack([np.roll(page[:700], 40, axis=1), page[700:]])))


@pytest.mark.parametrize(("paper", "points"), [("A4", (595.3, 841.9)), ("Letter", (612, 792))])
def test_the_pdf_has_the_size_of_its_paper(paper, points):
    size = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+) \]", draw_sheet(".pdf", paper))
    assert tuple(map(float, size.groups())) == pytest.approx(points, abs=0.1)
    assert draw_sheet(".pdf", paper) == draw_sheet(".pdf", paper)


def test_the_command_replaces_only_its_own_sheet(tmp_path):
    run("sheet", "-o", tmp_path / "sheet.png")
    run("sheet", "-o", tmp_path / "sheet.png", "--paper", "letter")
    assert Image.open(tmp_path / "sheet.png").size == (2159, 2794)
    (tmp_path / "thesis.pdf").write_text("mine")
    assert "did not write it" in run("sheet", "-o", tmp_path / "thesis.pdf", status=2)
    assert (tmp_path / "thesis.pdf").read_text() == "mine"
