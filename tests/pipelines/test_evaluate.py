import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from annotating import BOXES, FORMATS, SIZE, write_annotations
from PIL import Image
from typer.testing import CliRunner

from shapesight.cli.app import app
from shapesight.core.errors import InputError, UsageError
from shapesight.io.exports.formats import export
from shapesight.pipelines.evaluate import evaluate, write_evaluation
from shapesight.pipelines.scan.run import scan

IMAGES = """image,page,width,height,status
a.png,0,80,60,ok
b.png,0,80,60,ok
cut.png,0,,,failed
"""
OBJECTS = """image,page,id,x0,y0,x1,y1,name
a.png,0,1,0,0,10,10,Nut
a.png,0,2,20,0,30,10,nut
a.png,0,3,40,0,50,4,<b>x</b>
a.png,0,4,62,42,70,50,nut
b.png,0,1,0,0,10,10,nut
"""
TRUTH = """image,class,x0,y0,x1,y1
a.png,nut,0,0,10,11
a.png,=1+1,20,0,30,10
a.png,nut,40,0,50,10
a.png,ignore,60,40,80,60
cut.png,nut,1,1,5,5
"""


@pytest.fixture(autouse=True)
def scanned(tmp_path, monkeypatch):
    """One hit, one wrong name, one miss, two false alarms, and a find in an ignore region."""
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for name, text in {"out/images.csv": IMAGES, "out/objects.csv": OBJECTS, "truth.csv": TRUTH}.items():
        Path(name).write_text(text)
    Image.new("L", SIZE, 90).save("a.png")


def test_the_figures_are_those_counted_by_hand():
    result = evaluate("out", "truth.csv")
    rows = result.to_pandas()
    assert rows.outcome.tolist() == ["hit", "wrong name", "miss", "false alarm", "ignored", "false alarm"]
    np.testing.assert_allclose(rows.overlap, [10 / 11, 1, 0.4, 0.4, 0, 0])
    assert (result.detection_probability, result.precision, result.false_alarms) == (2 / 3, 2 / 4, 2)
    assert (result.f1, result.f1_named) == (4 / 7, 2 / 7)
    assert "failed" in result.remarks[0] and "cut.png" in result.remarks[0] and "b.png" in result.remarks[1]
    assert evaluate("out", "truth.csv", overlap=0.3).detection_probability == 1


def test_a_find_that_holds_a_true_point_is_a_hit_for_one_point():
    Path("truth.csv").write_text("image,x,y\na.png,2,2\na.png,8,8\na.png,29,9\na.png,15,30\nc.png,1,1\n")
    result = evaluate("out", "truth.csv")
    assert (result.count("hit"), result.count("miss"), result.false_alarms) == (2, 2, 3)
    assert "not among the pictures given: 1, such as c.png" in result.remarks[-1]
    write_evaluation(result, "out")


def test_the_confusion_table():
    assert {name: column.tolist() for name, column in evaluate("out", "truth.csv").confusion.items()} == {
        "(true name)": ["=1+1", "nut", "(false alarm)"],
        "=1+1": [0, 0, 0],
        "nut": [1, 1, 1],
        "<b>x</b>": [0, 0, 1],
        "(missed)": [0, 1, 0],
    }


def test_a_scan_that_found_nothing():
    Path("out/objects.csv").write_text(OBJECTS.splitlines()[0])
    result = evaluate("out", "truth.csv")
    assert result.f1 == 0 and math.isnan(result.precision) and not result.named
    write_evaluation(result, "out")


def test_nothing_true_and_nothing_found():
    Path("out/objects.csv").write_text(OBJECTS.splitlines()[0])
    Path("truth.csv").write_text(TRUTH.splitlines()[0])
    result = CliRunner().invoke(app, ["evaluate", "out", "--truth", "truth.csv"])
    assert result.exit_code == 0 and "F1 undefined" in result.output


@pytest.mark.parametrize("kind", FORMATS)
def test_a_real_scan_against_each_format(kind):
    mask = np.zeros(SIZE[::-1], np.uint8)
    for x0, y0, x1, y1 in BOXES:
        mask[y0:y1, x0:x1] = 255
    Image.fromarray(mask).save("a.png")
    truth = write_annotations(kind, Path("truth"), Path("a.png"))
    assert CliRunner().invoke(app, ["scan", "a.png", "-o", "real", "--no-report"]).exit_code == 0
    assert evaluate("real", truth, overlap=0.99).f1 == evaluate(scan("a.png"), truth, overlap=0.99).f1 == 1


def test_the_report_finds_its_pictures_from_anywhere_and_hides_what_the_mask_hid(tmp_path, monkeypatch):
    Image.fromarray(np.uint8(255 * (np.indices(SIZE[::-1])[1] < 40))).save("left.png")
    Path("truth.csv").write_text("image,x,y\na.png,5,5\na.png,6,6\na.png,7,7\na.png,99,99\n")
    scanning = ["scan", str(tmp_path / "a.png"), "--mask", str(tmp_path / "left.png"), "-o", "../real"]
    monkeypatch.chdir("out")
    pages = []
    for hidden in 0, 200:
        Image.fromarray(np.tile(np.uint8([90] * 40 + [hidden] * 40), (60, 1))).save(tmp_path / "a.png")
        assert CliRunner().invoke(app, [*scanning, "--no-report"]).exit_code == 0
        write_evaluation(evaluate(tmp_path / "real", tmp_path / "truth.csv"), tmp_path / "real")
        pages.append((tmp_path / "real/evaluation.html").read_text())
    assert pages[0] == pages[1] and "could not be read" not in pages[0]
    assert str(tmp_path) not in pages[0] + (tmp_path / "real/evaluation.csv").read_text()


def test_the_objects_of_several_pictures_are_evaluated_and_exported(tmp_path):
    for folder, left in ("one", 5), ("two", 30):
        mask = np.zeros(SIZE[::-1], np.uint8)
        mask[5:15, left : left + 10] = 255
        Path("in", folder).mkdir(parents=True)
        Image.fromarray(mask).save(f"in/{folder}/a.png")
    objects = scan(tmp_path / "in")
    export(objects, "made", "csv,coco,labels")
    for truth in "made/objects.csv", "made/objects.coco.json", "made/labels":
        assert evaluate(objects, truth).count("hit") == 2
    assert (
        str(tmp_path) not in Path("made/objects.csv").read_text() + Path("made/objects.coco.json").read_text()
    )
    write_evaluation(evaluate(objects, "made/labels"), "made")
    assert "could not be read" not in Path("made/evaluation.html").read_text()


def test_what_cannot_be_evaluated_is_refused():
    with pytest.raises(UsageError, match=r"needs the images\.csv"):
        evaluate(".", "truth.csv")
    with pytest.raises(UsageError, match="overlap must be"):
        evaluate("out", "truth.csv", overlap=50)
    Path("truth.csv").write_text("image,page,x0,y0,x1,y1\na.png,1,0,0,5,5")
    with pytest.raises(InputError, match="page 1 of a"):
        evaluate("out", "truth.csv")


def test_the_command_prints_the_figures_and_its_report_shows_the_mistakes(open_report):
    for _ in range(2):
        result = CliRunner().invoke(app, ["evaluate", "out", "--truth", "truth.csv"])
        assert result.exit_code == 0
    assert "F1 0.571" in result.output and "F1 with names 0.286" in result.output
    assert pd.read_csv("out/evaluation.csv").true_name[1] == "'=1+1"
    page = open_report(Path("out/evaluation.html").absolute())
    assert page.locator("h2").all_inner_texts() == [
        "Pictures",
        "Confusion",
        "Misses",
        "False alarms",
        "Wrong names",
    ]
    titles = ["nut", "<b>x</b>", "nut", "=1+1 named nut"]
    assert page.locator(".card b").all_inner_texts() == titles
    assert page.locator(".card span").first.inner_text() == "overlap 0.40 in a.png"
    assert "such as b.png, could not be read" in page.inner_text("main")
