import numpy as np
import pandas as pd
import pytest
from odd_parts import CHIPPED, PARTS, SIDE, objects_of, placed
from scanning import run, save

from shapesight.core.runs import paint
from shapesight.model.file import Model, save_model
from shapesight.pipelines.odd import read_normal


def save_parts(folder, parts):
    rng = np.random.default_rng(0)
    for name, part in parts.items():
        mask = paint(objects_of([placed(part, rng)]).runs, (0, 0, SIDE, SIDE))
        save(folder / f"{name}.png", 255 * mask.astype(np.uint8))
    return folder


@pytest.fixture
def good(tmp_path):
    return save_parts(tmp_path / "good", dict.fromkeys("abcde", PARTS["washer"]))


@pytest.fixture
def chipped(tmp_path):
    return save_parts(tmp_path / "new", {"<i>chipped": CHIPPED})


def test_the_table_and_the_report_show_the_odd_one(tmp_path, good, chipped, open_report):
    said = run("odd", good, chipped, "-o", tmp_path / "odd.csv")
    assert "6 shapes, 1 odd" in said
    rows = pd.read_csv(tmp_path / "odd.csv")
    assert list(rows) == ["image", "oddness", "odd", "odd_reason", "odd_x", "odd_y", "odd_area", "error"]
    assert rows.odd_area[5] == pytest.approx(PARTS["washer"].area - CHIPPED.area, rel=0.2)
    assert rows.odd.tolist() == [False] * 5 + [True]
    assert np.hypot(rows.odd_x[5] - 60, rows.odd_y[5] - 60) == pytest.approx(22, abs=2.5)

    page = open_report(tmp_path / "odd.html")
    card = page.locator(".cards.wide .card")
    assert card.locator("b").inner_text() == "new/<i>chipped.png"
    assert rows.odd_reason[5] in card.inner_text()
    assert card.locator(".drawing path").count() == 3
    assert card.locator(".histogram .mark").count() >= 1
    assert page.locator(".cards.small .card").count() == 6
    card.click()
    assert "chipped" in page.locator("tr.selected").inner_text()


def test_a_sound_batch_says_so_and_can_be_run_again_into_its_own_folder(good):
    for _ in range(2):
        assert "5 shapes, 0 odd" in run("odd", good, "-o", good / "odd.csv")
    assert "Nothing is odd" in (good / "odd.html").read_text("utf-8")


def test_one_shape_is_judged_by_a_folder_or_a_model(tmp_path, good, chipped):
    save_model(Model(normal=read_normal(good)), tmp_path / "washer.model")
    run("odd", chipped, "--normal", good, "--pixel-size", "1mm", "-o", tmp_path / "a.csv")
    run("odd", chipped, "--model", tmp_path / "washer.model", "--pixel-size", "1mm", "-o", tmp_path / "b.csv")
    assert " mm deep" in pd.read_csv(tmp_path / "a.csv").odd_reason[0]
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def test_too_few_shapes_are_an_error_and_write_nothing(tmp_path, chipped):
    assert "at least 3 shapes" in run("odd", chipped, "-o", tmp_path / "odd.csv", status=1)
    assert "at least 3 good" in run("odd", chipped, "--normal", chipped, "-o", tmp_path / "odd.csv", status=1)
    assert not list(tmp_path.glob("odd.*"))


def test_a_broken_file_costs_only_itself_and_is_listed(tmp_path, good, open_report):
    (good / "empty.png").touch()
    assert "empty.png" in run("odd", good, "-o", tmp_path / "odd.csv", status=1)
    rows = pd.read_csv(tmp_path / "odd.csv")
    assert rows.oddness.isna().tolist() == rows.error.notna().tolist() == [False] * 5 + [True]
    page = open_report(tmp_path / "odd.html")
    assert "empty.png" in page.locator("#failed").inner_text()
    assert "empty.png" in page.locator(".table").inner_text()


@pytest.mark.parametrize("name", ["mine.csv", "mine.html"])
def test_a_file_of_the_users_is_not_replaced(tmp_path, good, name):
    (tmp_path / name).write_text("x,y\n0,0\n")
    assert name in run("odd", good, "-o", tmp_path / "mine.csv", status=2)
    assert (tmp_path / name).read_text() == "x,y\n0,0\n"


def test_choices_follow_the_paper_or_the_users_picks(tmp_path):
    nut = PARTS["nut"]
    shapes = save_parts(
        tmp_path / "set", {"a": nut, "b": nut.buffer(15, join_style="mitre"), "c": PARTS["bolt"], "d": nut}
    )
    assert f"First choice: {shapes / 'c.png'}" in run("odd", shapes, "--choice", "-o", tmp_path / "odd.csv")
    (tmp_path / "picks.csv").write_text(
        "set,image,picked\n1,set/a.png,\n1,set/b.png,x\n1,set/c.png,\n1,set/d.png,\n"
    )
    run("odd", shapes, "--picks", tmp_path / "picks.csv", "-o", tmp_path / "odd.csv")
    assert pd.read_csv(tmp_path / "odd.csv").choice[1] == "first"
