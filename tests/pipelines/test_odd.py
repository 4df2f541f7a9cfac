import numpy as np
import pytest
from odd_parts import CHIPPED, PARTS, disc, photo, placed, silhouette, tray
from scanning import save
from shapely import box

from shapesight.core.errors import InputError
from shapesight.pipelines.odd import oddness, read_normal
from shapesight.pipelines.scan.run import scan

WASHER = PARTS["washer"]
PRINT = [(box(-20, -3, 20, 3), 150)]
SCRATCH = (box(-5, 14, 10, 16), 130)


def photos(marks, seed):
    rng = np.random.default_rng(seed)
    return [photo(disc(32), rng, PRINT + each).picture.pixels for each in marks]


def test_fewer_than_three_shapes_need_good_examples():
    rng = np.random.default_rng(0)
    shapes = [silhouette(placed(part, rng)) for part in (CHIPPED, WASHER, WASHER, WASHER)]
    with pytest.raises(InputError, match="at least 3 shapes"):
        oddness(shapes[:2])
    assert oddness(shapes[:1], normal=shapes[1:]).odd.tolist() == [True]


def test_a_pixel_size_makes_size_count():
    shapes = [silhouette(disc(radius, 50, 50)) for radius in (30, 30, 30, 36)]
    assert not oddness(shapes).odd.any()
    assert oddness(shapes, pixel_size="0.5mm").reasons[3].startswith("large: area 1,01")


def test_objects_are_judged_within_their_names():
    objects = tray([WASHER] * 4 + [PARTS["nut"]] * 4)
    assert not oddness(objects).odd.any()
    misnamed = objects.with_columns({"name": np.array(["washer"] * 5 + ["nut"] * 3, object)})
    assert oddness(misnamed).oddest().tolist() == [4]


def test_a_block_on_the_top_row_is_not_odd_for_being_cut():
    mask = np.zeros((60, 200), np.uint8)
    for left in range(10, 170, 40):
        mask[20:40, left : left + 20] = 255
    mask[:8, 170:190] = 255
    objects = scan(mask)
    assert objects.flagged("border").tolist() == [True] + [False] * 4
    assert not objects["odd"].any()
    assert np.isnan(objects["oddness"]).tolist() == [True] + [False] * 4


def test_one_photo_of_good_parts_serves_a_scan(tmp_path):
    def laid_out(pixels):
        # The parts were lit unequally, and a tray has one ground.
        return np.hstack([(each * (40 / np.median(each[:10]))).clip(0, 255) for each in pixels]).astype(
            np.uint8
        )

    save(tmp_path / "good" / "tray.png", laid_out(photos([[]] * 16, 0)))
    normal = read_normal(tmp_path / "good")
    assert len(normal) == 16
    objects = scan(laid_out(photos([[], [SCRATCH], [], []], 1)), normal=normal, pixel_size="0.5mm")
    odd = objects[objects["odd"]]
    assert (odd["x"] // 120).tolist() == [1], odd["odd_reason"]
    assert "spot" in odd["odd_reason"][0]
    assert " mm across" in odd["odd_reason"][0]


def test_an_unreadable_good_example_is_named(tmp_path):
    (tmp_path / "broken.png").write_bytes(b"no picture")
    with pytest.raises(InputError, match=r"broken\.png"):
        read_normal(tmp_path)
