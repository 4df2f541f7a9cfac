from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from annotating import BOXES, FORMATS, SIZE, write_annotations
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.core.runs import areas
from shapesight.io.annotations.marks import as_marks, read_marks

INPUT = Path("test/a.png")


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in INPUT, Path("teach/a.png"), Path("set/images/c.png"):
        path.parent.mkdir(parents=True)
        Image.new("L", SIZE).save(path)


def marks_of(text, name="marks.csv"):
    Path(name).write_text(text)
    return read_marks(name, [INPUT])


def test_a_table_mixes_points_boxes_and_counter_examples():
    rows = "a.png,5,6,,,,,Nut\na.png,,,1,2,9,8,nut\na.png,7,7,,,,,NOT\na.png,9,9,,,,,\n"
    marks = marks_of(f"image,x,y,x0,y0,x1,y1,class\n{rows}")[INPUT, 0]
    assert marks.boxes.tolist() == [[5, 6, 5, 6], [1, 2, 9, 8], [7, 7, 7, 7], [9, 9, 9, 9]]
    assert marks.names.tolist() == ["Nut", "Nut", "not", "object"]
    assert marks.has_classes and not marks.take([2, 3]).has_classes and not marks.complete


@pytest.mark.parametrize(
    ("file", "image", "meant"),
    [
        ("marks.csv", "a.png", "test"),
        ("marks.csv", "C:\\photos\\A.PNG", "test"),
        ("teach/marks.csv", "../test/a.png", "test"),
        ("marks.csv", "teach/a.png", "teach"),
        ("teach/marks.csv", "a.png", "teach"),
        ("set/marks.csv", "teach/a.png", "teach"),
    ],
)
def test_a_picture_is_a_path_from_the_table_or_else_an_input(file, image, meant):
    expected = INPUT if meant == "test" else Path("teach/a.png").resolve()
    assert list(marks_of(f"image,x,y\n{image},5,6", file)) == [(expected, 0)]


@pytest.mark.parametrize("kind", FORMATS)
def test_any_format_marks_a_picture_that_lies_beside_it(kind):
    marks = read_marks(write_annotations(kind, Path("set/labels"), Path("c.png")), [INPUT])
    assert list(marks) == [(Path("set/images/c.png").resolve(), 0)]
    (only,) = marks.values()
    np.testing.assert_allclose(only.boxes, BOXES, atol=1e-3)
    expected = {"labels": [192, 960], "labelme": [96, 480]}.get(kind, [0, 0])
    assert areas(only.runs()) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.png,5,6,\nb.png,5,6,", "row 3: picture 'b.png' is not among"),
        ("a.png,5,6,\n" * 5 + "a.png,5,66,", r"row 7: the point \(5, 66\) lies outside"),
        ("a.png,5,,", "row 2: y is empty"),
        ("a.png,,,", "marks no object"),
    ],
)
def test_no_mark_of_a_table_is_dropped(rows, message):
    with pytest.raises(InputError, match=message):
        marks_of(f"image,x,y,class\n{rows}")


@pytest.mark.parametrize(
    "value",
    [
        [(5, 6), (1, 2, 9, 8)],
        np.array([[5, 6, 5, 6], [1, 2, 9, 8]]),
        {"nut": (5, 6), "bolt": np.array([[1, 2, 9, 8]])},
        pd.DataFrame([{"X": 5, "Y": 6, "label": "nut"}, {"x0": 1, "y0": 2, "x1": 9, "y1": 8}]),
    ],
)
def test_marks_from_a_program(value):
    marks = as_marks(value)
    assert marks.boxes.tolist() == [[5, 6, 5, 6], [1, 2, 9, 8]] and not marks.complete
    assert marks.names[0] == "nut" if hasattr(value, "keys") else marks.names is None


@pytest.mark.parametrize(
    "value", [[(1, 2, 3)], [(9, 2, 1, 8)], [(np.nan, 1)], "ab", 3, {"x": [1], "y": [None]}]
)
def test_what_is_no_mark_is_refused(value):
    with pytest.raises(InputError, match="each needs a point"):
        as_marks(value)
