import pandas as pd
import pytest
from figures import PARTS, mask, regular, save_mask, written
from photos import save_photo
from scanning import run

from shapesight.model.file import Model, save_model
from shapesight.pipelines.naming import read_examples


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "bolt", "washer":
        save_mask(tmp_path / "examples" / name / "1.png", mask(PARTS[name]))
        save_mask(tmp_path / "in" / f"{name}.png", ~mask(PARTS[name], 50, 1.5))
    save_mask(tmp_path / "in" / "wedge.png", mask(regular(40, 3)))


def test_shapes_get_their_nearest_names_and_a_report(tmp_path):
    run("name", "in", "--examples", "examples", "-o", "out/names.csv")
    table = pd.read_csv("out/names.csv")
    assert list(table) == ["image", "name", "distance", "known", "runner_up", "mirrored", "error"]
    assert table.name[:2].tolist() == table.runner_up[1::-1].tolist() == ["bolt", "washer"]
    assert table.known.tolist() == [True, True, False]
    assert (tmp_path / "out" / "names.html").read_text().count('<figure class="card') == 6


def test_a_model_names_as_its_examples_do(tmp_path):
    save_model(Model(library=read_examples("examples")), "parts.model")
    run("name", "in", "--model", "parts.model", "-o", "a.csv")
    run("name", "in", "--examples", "examples", "-o", "b.csv")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def test_upright_tells_a_six_from_a_nine_with_files_as_names(tmp_path):
    for name, angle in ("six", 0), ("nine", 180):
        save_mask(tmp_path / "digits" / f"{name}.png", mask(written("6"), angle))
        save_mask(tmp_path / "page" / f"{angle}.png", mask(written("6"), angle + 10, 1.4))
    run("name", "page", "--examples", "digits", "--upright")
    assert pd.read_csv("names.csv").name.tolist() == ["six", "nine"]


def test_a_broken_shape_is_reported_and_the_others_are_named(tmp_path):
    (tmp_path / "in" / "broken.png").write_bytes(b"not a picture")
    assert "broken.png" in run("name", "in", "--examples", "examples", status=1)
    table = pd.read_csv("names.csv").set_index("image")
    assert table.name.notna().sum() == 3
    assert "not a picture" in table.error["in/broken.png"]
    assert "broken.png" in (tmp_path / "names.html").read_text()


def test_an_edited_table_is_not_replaced(tmp_path):
    run("name", "in", "--examples", "examples")
    edited = (tmp_path / "names.csv").read_text().replace("bolt,", "screw,")
    (tmp_path / "names.csv").write_text(edited)
    run("name", "in", "--examples", "examples", status=2)
    assert (tmp_path / "names.csv").read_text() == edited


def test_photos_are_named_by_look_and_a_run_without_the_weights_says_so(tmp_path, monkeypatch):
    for name in "smooth", "striped":
        save_photo(tmp_path / "kinds" / f"{name}.png", regular(30), name)
        save_photo(tmp_path / "photos" / f"{name}.png", regular(30), name, angle=70, light=0.7, seed=1)
    assert "weights" not in run("name", "photos", "--examples", "kinds")
    assert pd.read_csv("names.csv").name.tolist() == ["smooth", "striped"]
    assert (tmp_path / "names.html").read_text().count("<image") == 6
    monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path / "none"))
    assert "weights are missing" in run("name", "photos", "--examples", "kinds")
    assert pd.read_csv("names.csv").name.tolist() == ["smooth", "striped"]


def test_a_name_without_a_readable_example_stops_the_run(tmp_path):
    (tmp_path / "examples" / "nut").mkdir()
    assert "nut: holds no example" in run("name", "in", "--examples", "examples", status=1)
    (tmp_path / "examples" / "nut" / "1.png").touch()
    assert "1.png: the file is empty" in run("name", "in", "--examples", "examples", status=1)
    assert not (tmp_path / "names.csv").exists()


def test_wrong_usage_exits_with_2_and_replaces_nothing(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "mine.csv").write_text("x,y\n")
    assert "either" in run("name", "in", status=2)
    assert "empty" in run("name", "in", "--examples", "empty", status=2)
    assert "did not write it" in run("name", "in", "--examples", "examples", "-o", "mine.csv", status=2)
    assert (tmp_path / "mine.csv").read_text() == "x,y\n"


def test_names_stay_text_in_the_table_and_the_report(tmp_path):
    (tmp_path / "examples" / "bolt").rename(tmp_path / "examples" / "=1+1")
    (tmp_path / "examples" / "washer").rename(tmp_path / "examples" / "<i>x")
    run("name", "in", "--examples", "examples")
    assert ",=1+1" not in (tmp_path / "names.csv").read_text()
    assert "<i>x" not in (tmp_path / "names.html").read_text()
