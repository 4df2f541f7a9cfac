"""The kept model of format 2, which every later release must open whole."""

from pathlib import Path

import pytest
from busy import matched, scene
from drawn_ribbons import overlap, streets
from figures import PARTS
from photos import photo, photo_pixels

import shapesight as ss
from shapesight.io.archive import read_archive
from shapesight.model.file import save_model

PATH = Path(__file__).parents[1] / "data" / "models" / "format_2.model"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The model after it has been opened and saved again, which must lose nothing."""
    copy = tmp_path_factory.mktemp("copy") / "a.model"
    save_model(ss.load_model(PATH), copy)
    return ss.load_model(copy)


def test_it_is_of_format_2_and_has_every_part():
    content = read_archive(PATH)
    assert (content["format"], set(content["parts"])) == (2, {"library", "detector", "normal", "ribbons"})


def test_its_detector_finds_and_names(model):
    drawn = scene(["bean", "tile", "coin"] * 3, 9, columns=3)
    objects = matched(ss.scan(drawn.image, model=model), drawn.boxes("bean", "tile"))
    assert list(objects["name"]) == list(drawn.names[drawn.names != "coin"])


def test_its_detector_keeps_what_it_was_taught_from(model):
    assert [len(each.marks.boxes) for each in model.detector.regions] == [6, 6]


def test_its_library_names_by_look(model):
    shapes = [photo(PARTS["disc"], surface, angle=20, seed=9) for surface in ("striped", "smooth")]
    assert list(model.library.name(shapes)["name"]) == ["striped", "smooth"]


def test_its_good_examples_show_what_is_odd(model):
    good, bad = (
        ss.scan(photo_pixels(PARTS["disc"], surface, seed=9)[0], normal=model.normal)
        for surface in ("smooth", "spotted")
    )
    assert (len(model.normal), list(good["odd"]), list(bad["odd"])) == (6, [False], [True])


def test_its_ribbons_are_found(model):
    image, mask = streets(20)
    assert model.ribbons.name == "street"
    assert overlap(ss.find_ribbons(image, model=model).mask, mask) > 0.7
