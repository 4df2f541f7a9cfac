from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor
from scanning import blocks

from shapesight.core.errors import UsageError
from shapesight.pipelines.scan.run import scan
from shapesight.report.drawing import BLUE, RED
from shapesight.report.overlay import write_overlay


@pytest.fixture(scope="module")
def objects():
    found = scan(blocks((10, 40, 50, 80), (90, 40, 130, 100)))
    return found.with_columns({"odd": np.array([False, True])})


def test_outlines_lie_on_the_edges_and_odd_ones_are_red(objects, tmp_path):
    write_overlay(objects, tmp_path / "overlay.png", size=800)
    image = Image.open(tmp_path / "overlay.png")
    assert image.size == (800, 600)
    assert image.getpixel((5 * 10, 5 * 60)) == ImageColor.getrgb(BLUE)
    assert image.getpixel((5 * 110, 5 * 100)) == ImageColor.getrgb(RED)
    assert image.getpixel((5 * 30, 5 * 60)) == (255, 255, 255)


def test_what_cannot_be_drawn_is_refused(objects, tmp_path):
    with pytest.raises(UsageError, match="no picture"):
        write_overlay(replace(objects, picture=None, sources={}), tmp_path / "overlay.png")
    with pytest.raises(UsageError, match=r"must be a \.png"):
        write_overlay(objects, tmp_path / "overlay.pdf")


def test_labels_cover_no_neighbour_and_can_be_left_out(tmp_path):
    mask = np.tile(blocks((2, 2, 10, 10), size=(12, 12)), (10, 13))
    mask[:40, :60] = 0
    crowd = scan(mask)
    images = []
    for labels in True, False:
        write_overlay(crowd, tmp_path / "overlay.png", size=624, labels=labels)
        images.append(np.asarray(Image.open(tmp_path / "overlay.png")))
    written = (images[0] != images[1]).any(axis=2)
    assert written.sum() > 1000
    assert not written[np.kron(mask, np.ones((4, 4))) > 0].any()
