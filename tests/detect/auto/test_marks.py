import numpy as np
import pandas as pd
import pytest
import shapely
from busy import MIXED, matched, scene
from grey import coverage, picture
from scanning import run, save, table

import shapesight as ss

HERE, THERE = scene(MIXED), scene(MIXED, 1)
CLASSES = {name: HERE.clicks(name)[:2] for name in ("bean", "tile")}
TRAY = picture(HERE.figures, HERE.image.shape[:2])
MASK = coverage(HERE.figures, HERE.image.shape[:2]) > 0.5


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("marks", [HERE.boxes("tile"), HERE.clicks("tile")], ids=["boxes", "clicks"])
def test_marks_find_their_like_and_nothing_else(marks, count):
    objects = matched(ss.find(HERE.image, like=marks[:count]), HERE.boxes("tile"))
    assert objects["score"][:count] == pytest.approx(1)
    assert "name" not in objects.columns


@pytest.mark.parametrize("image", [HERE.image, TRAY, MASK], ids=["cloth", "a plain tray", "a mask"])
def test_classes_name_the_rest(image):
    objects = matched(ss.scan(image, like=CLASSES), HERE.boxes())
    assert list(objects["name"]) == list(HERE.names)
    assert objects["area"] == pytest.approx(shapely.area(HERE.figures), rel=0.06)


@pytest.mark.parametrize("image", [HERE.image, TRAY], ids=["cloth", "a plain tray"])
def test_a_counter_example_removes_its_like(image):
    matched(ss.find(image, like={"not": CLASSES["tile"]}), HERE.boxes("bean"))
    matched(ss.find(image, like={"bean": CLASSES["bean"], "not": CLASSES["tile"]}), HERE.boxes("bean"))


def test_an_object_that_is_marked_twice_is_counted_once():
    click, box = HERE.clicks("bean")[0], HERE.boxes("bean")[0]
    matched(ss.find(HERE.image, like=[click, click + 2, box]), HERE.boxes("bean"))


def test_a_lower_least_score_adds_doubtful_objects():
    objects = ss.find(scene(["bean", "coin"] * 6).image, like=[(30, 30)], min_score=0.001)
    assert len(objects) > np.count_nonzero(objects["score"] >= 0.5) == 6


def test_a_marked_object_stays_at_any_least_score():
    matched(ss.find(HERE.image, like=HERE.boxes("bean")[:2], min_score=1), HERE.boxes("bean")[:2])


def test_the_classic_detector_follows_marks_too():
    matched(ss.find(HERE.image, like=CLASSES["bean"], detector="classic"), HERE.boxes("bean"))


def test_a_box_may_reach_past_the_border():
    left = int(HERE.boxes()[0, 0]) + 4
    boxes = HERE.boxes() - [left, 0, left, 0]
    objects = ss.find(HERE.image[:, left:], like=boxes[:1])
    matched(objects[objects["score"] > 0.9999], boxes[:1].clip(0))


@pytest.mark.parametrize("marks", [[], [(500, 20)], [(-3, 20)], [(30, 30, 10, 10)], [(np.nan, 4)]])
def test_marks_that_point_at_nothing_are_refused(marks):
    with pytest.raises(ss.InputError, match="marks"):
        ss.find(HERE.image, like=marks)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    save(folder / "images" / "here.png", HERE.image)
    save(folder / "images" / "there.png", THERE.image)
    rows = [("images/here.png", name, *point) for name, points in CLASSES.items() for point in points]
    pd.DataFrame(rows, columns=["image", "class", "x", "y"]).to_csv(folder / "marks.csv", index=False)
    return folder


def test_the_command_carries_marks_through_a_batch(folder, tmp_path):
    run("scan", folder / "images", "--like", folder / "marks.csv", "-o", tmp_path, "--no-report")
    for (_, rows), drawn in zip(table(tmp_path).groupby("image"), (HERE, THERE), strict=True):
        gaps = np.linalg.norm(rows[["x", "y"]].to_numpy() - drawn.clicks()[:, None], axis=2)
        assert len(rows) == 12 and gaps.min(axis=1).max() < 1
        assert list(rows["name"].iloc[gaps.argmin(axis=1)]) == list(drawn.names)


def test_marks_in_a_file_serve_a_picture_that_they_do_not_mention(folder):
    objects = matched(ss.find(THERE.image, like=folder / "marks.csv"), THERE.boxes())
    assert list(objects["name"]) == list(THERE.names)


def test_marks_are_saved_as_a_model(folder, tmp_path):
    assert "4 objects in 1 picture" in run("teach", "--like", folder / "marks.csv", "-o", tmp_path / "m")
    objects = matched(ss.find(THERE.image, model=tmp_path / "m"), THERE.boxes())
    assert list(objects["name"]) == list(THERE.names)


def test_marks_in_the_margin_alone_teach_nothing_and_say_so(tmp_path):
    save(tmp_path / "a.png", np.pad(HERE.image, ((40, 40), (40, 40), (0, 0))))
    (tmp_path / "marks.csv").write_text("image,x,y\na.png,9,9\n")
    assert "mark" in run("teach", "--like", tmp_path / "marks.csv", "-o", tmp_path / "m", status=1)
    assert not (tmp_path / "m").exists()


def test_marks_on_pixels_without_data_are_not_passed_over():
    image = HERE.image.astype(float)
    image[:, :12] = np.nan
    with pytest.raises(ss.InputError, match="mark"):
        ss.find(image, like=[(3, 50)])


def test_a_model_looks_at_the_channel_that_it_was_taught_on(tmp_path):
    save(tmp_path / "a.png", np.dstack([HERE.image[..., 1], THERE.image[..., 1], THERE.image[..., 2]]))
    pd.DataFrame(HERE.clicks()[:4], columns=["x", "y"]).assign(image="a.png").to_csv(tmp_path / "marks.csv")
    ss.teach(output=tmp_path / "m", like=tmp_path / "marks.csv", channel="red")
    for find in ss.find, ss.scan:
        matched(find(tmp_path / "a.png", model=tmp_path / "m"), HERE.boxes())
