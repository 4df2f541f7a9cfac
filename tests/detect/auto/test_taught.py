import numpy as np
import pandas as pd
import pytest
import shapely
from busy import MIXED, annotate, matched, on_cloth, scene
from grey import coverage
from scanning import run, save
from spoiling import write_spoilt

import shapesight as ss
from shapesight.io.archive import read_archive, write_archive

ALL = ["bean", "tile", "coin"] * 3
TEST = scene(ALL, 9, columns=3)


def named_rightly(objects, *names):
    found = matched(objects, TEST.boxes(*names))["name"]
    return list(found) == [name for name in TEST.names if name in names]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A model of beans and tiles among unwanted coins, and its file."""
    folder = tmp_path_factory.mktemp("taught")
    images, truth = annotate(folder, [scene(ALL, seed, columns=3) for seed in range(2)], "bean", "tile")
    save(images / "not annotated.png", TEST.image)
    return ss.teach(images, folder / "a.model", truth=truth), folder / "a.model"


def test_a_model_finds_and_names_only_what_it_was_taught(taught):
    assert taught[0].names == ["bean", "tile"]
    assert named_rightly(ss.find(TEST.image, model=taught[0]), "bean", "tile")


def test_teaching_says_what_it_used_and_what_to_expect(taught):
    lesson = taught[0].lesson
    assert (lesson.pictures, lesson.objects, lesson.partly_marked, taught[0].unannotated) == (2, 12, 0, 1)
    assert lesson.accuracy.f1 > 0.9


def test_a_saved_model_scans_as_it_did(taught):
    before, after = (ss.scan(TEST.image, model=model).to_pandas() for model in taught)
    pd.testing.assert_frame_equal(before, after, atol=1e-3)


@pytest.mark.parametrize("image", [np.zeros((1, 1)), np.full((40, 40), np.nan), on_cloth([], [], (120, 160))])
def test_a_taught_scan_of_nothing_has_the_same_columns(taught, image):
    objects = ss.find(image, model=taught[0])
    assert (len(objects), "name" in objects.columns) == (0, True)


def test_marks_add_a_class_to_a_models_own(taught):
    objects = ss.find(TEST.image, model=taught[0], like={"coin": TEST.clicks("coin")[:1]})
    assert named_rightly(objects, "bean", "tile", "coin")


def test_a_model_is_added_to_without_its_pictures(taught, tmp_path):
    images, truth = annotate(tmp_path, [scene(["nut", "bean"] * 3, 3, columns=3)], "nut", "bean")
    said = run("teach", images, "--truth", truth, "--model", taught[1], "-o", tmp_path / "b.model")
    assert "18 objects in 3 pictures: bean, nut, tile" in said
    drawn = scene(["nut", "tile", "bean"] * 3, 8, columns=3)
    objects = matched(ss.find(drawn.image, model=tmp_path / "b.model"), drawn.boxes())
    assert list(objects["name"]) == list(drawn.names)


def test_what_another_release_fitted_is_fitted_again(taught, tmp_path):
    content = read_archive(taught[1])
    part = content["parts"]["detector"]
    part |= {"fit": part["fit"] + 1, "fitted": {"unknown": 1}}
    write_archive(tmp_path / "a.model", content)
    drawn = scene(ALL, 0, columns=3)
    objects = matched(ss.find(drawn.image, model=tmp_path / "a.model"), drawn.boxes("bean", "tile"))
    assert list(objects["name"]) == list(drawn.names[drawn.names != "coin"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_spoilt_model_is_refused_or_still_scans(taught, tmp_path):
    rng, content, refused = np.random.default_rng(0), read_archive(taught[1]), 0
    for _ in range(40):
        key = write_spoilt(tmp_path / "a.model", content, "detector", rng)
        try:
            assert np.isfinite(ss.scan(TEST.image[:60, :100], model=tmp_path / "a.model")["area"]).all(), key
        except ss.InputError as error:
            assert "a.model" in str(error), key
            refused += 1
    assert 10 < refused < 40


def test_outlines_teach_where_outlines_run(tmp_path):
    drawn = scene(["bean"] * 12)
    masks = [coverage([each.buffer(2)], drawn.image.shape[:2]) > 0.5 for each in drawn.figures]
    save(tmp_path / "masks" / "a.png", np.tensordot(np.arange(1, 13), masks, 1).astype(np.uint8))
    model = ss.teach(save(tmp_path / "images" / "a.png", drawn.image), truth=tmp_path / "masks")
    other = scene(["bean"] * 6, 1, columns=3)
    grown = shapely.buffer(other.figures, 2)
    objects = matched(ss.scan(other.image, model=model), shapely.bounds(grown))
    assert objects["area"] == pytest.approx(shapely.area(grown), rel=0.08)


def test_unmarked_look_alikes_are_not_learnt_as_background(tmp_path):
    images, truth = annotate(tmp_path, [scene(["bean"] * 12)], "bean")
    pd.read_csv(truth)[::3].to_csv(truth, index=False)
    model, other = ss.teach(images, truth=truth), scene(["bean"] * 9, 1, columns=3)
    assert model.lesson.partly_marked == 1
    matched(ss.find(other.image, model=model), other.boxes())


def test_points_in_one_picture_and_an_empty_one_are_enough(tmp_path):
    drawn = scene(MIXED)
    save(tmp_path / "images" / "a.png", drawn.image)
    save(tmp_path / "images" / "empty.png", on_cloth([], [], (100, 100)))
    rows = ["image,x,y", "empty.png,,", *(f"a.png,{x},{y}" for x, y in drawn.clicks("tile"))]
    (tmp_path / "truth.csv").write_text("\n".join(rows))
    model, other = ss.teach(tmp_path / "images", truth=tmp_path / "truth.csv"), scene(MIXED, 1)
    matched(ss.find(other.image, model=model), other.boxes("tile"))
    assert model.lesson.pictures == 2 and model.lesson.accuracy.f1 > 0.8
