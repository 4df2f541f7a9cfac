import numpy as np
import pytest
import shapely
from grey import coverage as drawn
from grey import disc, placed
from scipy import ndimage

import shapesight as ss
from shapesight.core.runs import areas, connect, paint, row_runs
from shapesight.detect.auto import prompting
from shapesight.detect.auto.pool import coverage
from shapesight.detect.auto.views import View
from shapesight.detect.outline.margin import with_margin
from shapesight.pretrained.sam import CELL, MASKS, Decoded
from shapesight.pretrained.sam_encoder import TOKEN

COLUMNS, ROWS = 6, 4  # Tokens.


def view_of(extent):
    return View(extent, None, np.zeros((ROWS, COLUMNS, 1), np.float32))


def answers(monkeypatch, view, logits, corner=(0, 0)):
    """The masks of box prompts for which SAM gives these logits."""
    count = len(logits)
    every = np.repeat(logits[:, None], MASKS, axis=1).astype(np.float32)
    decoded = Decoded(every, np.ones((count, MASKS), np.float32), np.tile(corner, (count, 1)))
    monkeypatch.setattr(prompting, "decode", lambda *_: decoded)
    return prompting.prompted(view, np.zeros((count, 4)), 8)


def plain_mask(logits, view, corner):
    pieces, count = ndimage.label(logits > 0, np.ones((3, 3)))
    main = pieces == 1 + ndimage.sum(logits, pieces, np.arange(1, count + 1)).argmax()
    y, x = np.indices(view.extent[::-1]) + 0.5
    places = [(each * view.zooms[axis] - corner[axis]) / CELL - 0.5 for axis, each in ((1, y), (0, x))]
    values = ndimage.map_coordinates(
        np.where((logits > 0) & ~main, -1, logits), places, order=1, mode="nearest"
    )
    return values, (logits[main] > 1).sum() / (logits > -1).sum()


@pytest.mark.parametrize("extent", [(96, 64), (301, 187), (41, 30)])
@pytest.mark.parametrize("blur", [0, 1.5])
def test_a_mask_is_the_heaviest_piece_of_the_interpolated_logits(monkeypatch, extent, blur):
    view, shape = view_of(extent), (8, ROWS * TOKEN // CELL, COLUMNS * TOKEN // CELL)
    logits = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), (0, blur, blur))
    logits = 3 * logits / logits.std() - 1
    found = answers(monkeypatch, view, logits)
    assert list(found["prompt"]) == list(range(8))
    for row, each in enumerate(logits):
        values, stability = plain_mask(each, view, (0, 0))
        mask, clear = paint(found.runs.part(row, row + 1), (0, 0, *extent)) > 0, np.abs(values) > 0.02
        np.testing.assert_array_equal(mask[clear], values[clear] > 0)
        assert found["stability"][row] == pytest.approx(stability)


def test_an_empty_mask_and_one_that_its_window_cuts_are_dropped(monkeypatch):
    view, corner, logits = view_of((96, 64)), (TOKEN, 0), np.full((4, 8, 8), -4.0)
    logits[0, 2:5, 2:6] = logits[1, 2:5, :3] = logits[2, :3, 2:6] = 4
    found = answers(monkeypatch, view, logits, corner)
    assert list(found["prompt"]) == [0, 2]  # The top of the window is the picture's own edge.
    assert found.boxes().tolist() == [[24, 8, 40, 20], [24, 0, 40, 12]]


@pytest.mark.parametrize("cell", [8, TOKEN])
@pytest.mark.parametrize("factor", [0.5, 1, 3])
def test_coverage_is_the_share_of_each_cell(cell, factor):
    width, height = int(COLUMNS * TOKEN * factor), int(ROWS * TOKEN * factor)
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(height, width)), 3 * factor)
    runs, side = connect(row_runs(noise > 0)[0]), int(cell * factor)
    labels = paint(runs, (0, 0, width, height)).reshape(height // side, side, width // side, side)
    expected = [(labels == row + 1).mean(axis=(1, 3)).ravel() for row in range(len(runs))]
    np.testing.assert_allclose(coverage(runs, view_of((width, height)), cell).toarray(), expected, atol=1e-5)


def found_in(figure, shape=(100, 120)):
    return ss.find(drawn([figure], shape) > 0.5)


@pytest.mark.parametrize("margin", [-2, 1, 3])
@pytest.mark.parametrize(
    "figure",
    [
        disc(60, 50, 30),
        disc(60, 50, 40) - disc(60, 50, 15),
        placed(shapely.box(-40, -15, 40, 15), 60, 50, 25),
    ],
    ids=["disc", "ring", "bar"],
)
def test_a_margin_matches_a_buffer(figure, margin):
    objects, expected = with_margin(found_in(figure), margin, (120, 100)), figure.buffer(margin)
    assert ss.measure(objects)["area"] == pytest.approx([expected.area], rel=0.02)
    assert areas(objects.runs) == pytest.approx([expected.area], rel=0.02)


def test_a_margin_stays_in_the_picture_and_leaves_a_thin_object_most_of_its_area():
    points = with_margin(found_in(disc(5, 95, 20)), 3, (120, 100)).outlines.points.values
    assert points[:, 0].min() == 0 and points[:, 1].max() == 100
    thin = with_margin(found_in(shapely.box(20, 20, 100, 22)), -3, (120, 100))
    assert 100 < shapely.Polygon(thin.outlines[0][0]).area < 160
