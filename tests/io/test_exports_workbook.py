import numpy as np
import openpyxl
import pytest

import shapesight as ss
from shapesight.io.exports import workbook
from shapesight.io.exports.workbook import workbook_writer


def sheets_of(path):
    return {sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(path)}


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "007", "1-2", "https://example.org", "<r><t>a & b</t></r>", "<r>&</r>", " µ ", "{=A1}"]
    numbers = [1.5, -2, np.nan, None, 1e-9, 0, np.inf, 3]
    with workbook_writer(tmp_path / "a.xlsx") as book:
        book.write("t", {"=name": texts, "value": numbers, "odd": np.arange(8) == 1, "id": [10**17] * 8})
    names, values, odd, ids = openpyxl.load_workbook(tmp_path / "a.xlsx")["t"].columns
    assert [(cell.value, cell.data_type) for cell in names] == [(text, "s") for text in ["=name", *texts]]
    assert [cell.value for cell in values[1:]] == [1.5, -2, None, None, 1e-9, 0, "inf", 3]
    assert (odd[1].value, odd[2].value, ids[1].value) == (False, True, str(10**17))


def test_rows_that_a_sheet_cannot_hold_go_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 3)
    with workbook_writer(tmp_path / "a.xlsx", ["summary", "absent"]) as book:
        book.write("objects", {"id": [1, 2], "name": ["a", "b"]})
        book.write("summary", {"count": []})
        book.write("objects", {"id": [3, 4]})
    assert list(sheets_of(tmp_path / "a.xlsx").items()) == [
        ("summary", [["count"]]),
        ("objects", [["id", "name"], [1, "a"], [2, "b"], [3, None]]),
        ("objects 2", [["id", "name"], [4, None]]),
    ]
    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["objects"].auto_filter.ref == "A1:B4"


def test_a_failure_leaves_nothing_behind(tmp_path):
    with pytest.raises(ValueError, match="zip"), workbook_writer(tmp_path / "a.xlsx") as book:
        book.write("t", {"a": [1], "b": [1, 2]})
    assert not list(tmp_path.iterdir())


def test_objects_are_exported(tmp_path):
    ss.export(ss.measure(np.array([[1, 1, 0, 2]]), np.ones((1, 4))), tmp_path, "xlsx")
    header, *rows = sheets_of(tmp_path / "results.xlsx")["objects"]
    assert [row[header.index("area")] for row in rows] == [2, 1]
