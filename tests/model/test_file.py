from pathlib import Path

import numpy as np
import pytest
from drawn_ribbons import overlap, streets
from scanning import blocks, disc, photo, run, save
from spoiling import write_spoilt

from shapesight.core.errors import InputError, UsageError
from shapesight.core.shape import Shape
from shapesight.io.archive import read_archive, write_archive
from shapesight.model.file import FORMAT, MARK, Model, load_model, save_model
from shapesight.name.library import Library
from shapesight.pipelines.naming import read_examples
from shapesight.pipelines.odd import read_normal
from shapesight.pipelines.ribbons import find_ribbons
from shapesight.pipelines.scan.run import scan
from shapesight.pipelines.teach import teach

MASK = disc(40, 40, 25) | blocks((60, 90, 140, 110))
SCENE = photo(MASK, 9)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for index in range(3):
        save(folder / f"disc/{index}.png", disc(80 + index / 3, 60, 25))
    save(folder / "bar/1.png", blocks((10, 10, 90, 30)))
    scenes = tmp_path_factory.mktemp("scenes")
    for seed in range(4):
        save(scenes / f"{seed}.png", photo(MASK, seed))
    boxes = [f"{seed}.png,{box}" for seed in range(4) for box in ("disc,15,15,65,65", "bar,60,90,140,110")]
    (scenes / "truth.csv").write_text("\n".join(["image,class,x0,y0,x1,y1", *boxes]))
    scorer = teach(scenes, truth=scenes / "truth.csv", detector="classic").scorer
    return Model(read_examples(folder), scorer, read_normal(folder / "disc"))


@pytest.fixture
def path(model, tmp_path):
    save_model(model, tmp_path / "a.model")
    return tmp_path / "a.model"


def test_a_saved_model_scans_as_it_did(model, path):
    before, after = scan(SCENE, model=model), scan(SCENE, model=path)
    assert list(after["name"]) == ["disc", "bar"] and list(after["odd"]) == [False, True]
    assert before.to_pandas().equals(after.to_pandas())
    assert MARK in path.read_bytes()[:100] and load_model(path).ribbons is None


def test_a_model_of_format_1_still_opens_whole():
    model = load_model(Path(__file__).parents[1] / "data" / "models" / "format_1.model")
    objects = scan(SCENE, model=model)
    assert list(objects["name"]) == ["disc", "bar"] and list(objects["odd"]) == [False, True]
    assert objects["area"] == pytest.approx([np.pi * 25**2, 1600], rel=0.03)
    assert list(model.library.name(objects)["name"]) == ["disc", "bar"]
    image, mask = streets(20)
    assert overlap(find_ribbons(image, model=model).mask, mask) > 0.7


def test_ribbons_taught_without_a_name_are_saved(tmp_path):
    for folder, pixels in zip(("images", "masks"), streets(0), strict=True):
        save(tmp_path / folder / "1.png", pixels)
    teach(tmp_path / "images", tmp_path / "a.model", truth=tmp_path / "masks", ribbons=True)
    assert load_model(tmp_path / "a.model").ribbons.name == "ribbon"


def test_a_taught_scorers_names_are_kept(model):
    renamed = Library.from_shapes([Shape.from_mask(disc(80, 60, 25))], ["coin"])
    assert list(scan(SCENE, model=Model(renamed, model.scorer))["name"]) == ["disc", "bar"]


def test_models_are_joined_unless_they_hold_the_same_part(model, path):
    objects = scan(SCENE, model=[Model(library=model.library), Model(normal=model.normal)])
    assert list(objects["name"]) == ["disc", "bar"] and list(objects["odd"]) == [False, True]
    with pytest.raises(UsageError, match="two of the models"):
        scan(SCENE, model=[model, path])
    with pytest.raises(UsageError, match="not both"):
        scan(SCENE, model=path, examples=model.library)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": FORMAT + 1}, "upgrade shapesight"),
        ({"format": "1"}, "not a shapesight model"),
        ({"kind": "other"}, "not a shapesight model"),
        ({"parts": {"network": {}}}, "damaged"),
        ({"parts": {"library": {}}}, r"damaged model \(library"),
    ],
)
def test_a_newer_or_foreign_model_is_refused_by_name(path, change, message):
    write_archive(path, read_archive(path) | change)
    with pytest.raises(InputError, match=rf"a\.model: .*{message}"):
        load_model(path)


def test_the_command_explains_a_model_that_is_cut_short(path, tmp_path):
    path.write_bytes(path.read_bytes()[:5000])
    said = run("scan", save(tmp_path / "a.png", SCENE), "-o", tmp_path / "out", "--model", path, status=1)
    assert "a.model: not a shapesight model, or a damaged one" in said


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["library", "scorer", "normal"])
def test_a_spoilt_model_is_refused_or_still_scans(path, name):
    rng, content, refused = np.random.default_rng(0), read_archive(path), 0
    for _ in range(40):
        key = write_spoilt(path, content, name, rng)
        try:
            assert np.isfinite(scan(SCENE, model=path)["area"]).all(), key
        except InputError:
            refused += 1
    assert 10 < refused < 40


def test_flipped_bytes_are_noticed_or_harmless(tmp_path, model):
    rng, path = np.random.default_rng(0), tmp_path / "a.model"
    save_model(Model(model.library), path)
    whole = path.read_bytes()
    for place in rng.integers(len(whole), size=100):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :])
        try:
            assert load_model(path).names == ["bar", "disc"]
        except InputError as error:
            assert "a.model" in str(error)
