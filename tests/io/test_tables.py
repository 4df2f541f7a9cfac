import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapesight.core.errors import InputError
from shapesight.io.cells import escape_formula, unescape_formula
from shapesight.io.tables import read_table, read_table_blocks, table_writer, write_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


def points(path, text, **options):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    table = read_table(path, ("x", "y"), **options)
    return np.column_stack([table.numbers("x"), table.numbers("y")]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,-2\n1234,0.25\n",
        "\ufeff X , Y \r\n1.5 , -2\r\n1234,.25",
        "x,y\r1.5,-2\r1234,0.25\r",
        "sep=;\nx;y\n1,5;-2\n1.234;0,25\n",
        "x;y\n1.5;-2\n1234;0.25\n",
        "y\tnote\tx\n-2\ta, b\t1,5\n0,25\t\t1 234\n",
        'x,y\n"1,5",\u22122\n1234,"0,25"\n',
        'x,y\n1.5,-2\n"1,234",2.5E-1\n',
        "Tray 7, left side\n\n,,\n,x,y,\n,1.5,-2,\n,,,\n\n# again\n,x,y,\n,1234,0.25\n",
        "x,y\n\uff11\uff0e\uff15,-2\n1234,0.25\n```\n",
        "x (mm),y [mm]\n1.5,-2\n1234,0.25\n",
        "x,y,note\nX,Y,Note\nmm,(micron),\n1.5,-2,\n1234,0.25,\n",
        "# x   y\n  1.5  -2\n1234\t0.25\n",
    ],
)
def test_a_table_means_the_same_however_it_was_saved(path, text):
    assert points(path, text) == [[1.5, -2], [1234, 0.25]]


@pytest.mark.parametrize("text", ["1.5,2\n3,4\n", "1,5;2\n3;4\n", "\n1.5 2\n3 4\n", "x,y\n1.5,2\n3,4\n"])
def test_a_header_may_be_optional(path, text):
    assert points(path, text, headerless=True) == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"t\.csv: the file is empty"),
        ("1,2\n", "needs a header row with the columns x, y"),
        ("Title\nx,z\n1,2\n", "row 2: no column y"),
        ("x,y,X\n1,2,3\n", "row 1: has two columns named x"),
        ("Title\n\nx,y\n1,2\n\nten,2\n", r"t\.csv, row 6: x 'ten' is not a number"),
        ("x,y\n1,\n", "row 2: y needs a number"),
        ("x,y\n1,inf\n", "row 2: y "),
        ("x,y\n1,5,2,5\n", "row 2: has 4 cells under 2 headings"),
        ("x\ty\n1,234\t2\n", "row 2: x '1,234' is ambiguous"),
        ('x,y,note\n1,2,"open\n3,4,\n', "row 2: .*quot"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_error_names_the_row_as_a_spreadsheet_shows_it(path, text, message):
    with pytest.raises(InputError, match=message):
        points(path, text)


def test_other_columns_are_kept_under_their_own_headings(path):
    path.write_text("T,Cell Type,,n\n1,a,b,\n2.5,c,d,NA\n")
    table = read_table(path, ["frame"], aliases={"t": "frame"})
    assert list(table.headings.values()) == ["T", "Cell Type", "column_3", "n"]
    assert table.text("cell_type").tolist() == ["a", "c"]
    assert np.isnan(table.numbers("n", allow_empty=True)).all()
    with pytest.raises(InputError, match="row 3: T needs a whole number"):
        table.integers("frame")


@pytest.mark.parametrize(("rows", "sizes"), [(1, [1, 1, 1]), (2, [2, 1]), (3, [3]), (9, [3])])
def test_blocks_keep_the_row_numbers_and_the_decimal_mark(path, rows, sizes):
    path.write_text("x\ty\n0,5\t0\n\n1,234\t0\n1.000\t0\n")
    blocks = list(read_table_blocks(path, ["x", "y"], rows=rows))
    assert list(map(len, blocks)) == sizes and blocks[-1].rows[-1] == 5
    assert np.concatenate([block.numbers("x") for block in blocks]).tolist() == [0.5, 1.234, 1000]


def test_written_numbers_are_short_and_undefined_ones_empty(path):
    values = [0, -1.5, 1 / 3, 32000.12345, 0.99999999, 2e-7, 1e20, np.nan, -np.inf]
    write_table(path, {"a": values, "lon": np.full(9, 10.123456789), "odd": np.arange(9) == 1})
    rows = list(csv.reader(path.read_text().splitlines()))
    expected = ["a", "0", "-1.5", "0.3333333", "32000.123", "1", "2e-7", "1e+20", "", "-inf"]
    assert [row[0] for row in rows] == expected
    assert rows[2][1:] == ["10.12345679", "True"]


def test_numbers_of_any_size_keep_seven_digits_and_integers_all(path):
    rng = np.random.default_rng(4)
    floats = rng.normal(size=150_000) * 10.0 ** rng.integers(-40, 40, 150_000)
    integers = rng.integers(-(10**15) + 1, 10**15, 150_000)
    write_table(path, {"a": floats, "b": integers, "c": integers * 999})
    table = pd.read_csv(path)
    np.testing.assert_allclose(table.a, floats, rtol=5.1e-7)
    np.testing.assert_array_equal(table[["b", "c"]].T, [integers, integers * 999])


def test_formulas_are_escaped_in_text_cells_only_and_read_back(path):
    names = ["=1+1", "+x", "-x", "@x", "'=1+1", "a;=1", '<b>"x"</b>', "two\nlines", "-1.5", "'quoted"]
    write_table(path, {"name": names, "=x": np.full(10, -1.0)})
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["name", "'=x"] and rows[0] == ["'=1+1", "-1"]
    assert all(row[0][0] == "'" for row in rows[:5])
    assert read_table(path, ["name"]).text("name").tolist() == names


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.text("'=+-@\t 1.ea", max_size=6))
def test_the_escape_is_reversible(text):
    assert unescape_formula(escape_formula(text)) == text


def test_blocks_are_streamed_and_the_file_appears_only_when_whole(path):
    with table_writer(path, ["a", "b"]) as writer:
        writer.write({"a": [1], "b": ["x"]})
        writer.write({"a": [], "b": []})
        writer.write({"a": [None, 2.5]})
        assert not path.exists()
    assert path.read_text() == "a,b\n1,x\n,\n2.5,\n"
