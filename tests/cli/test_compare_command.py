import numpy as np
import pandas as pd
import pytest
from figures import blob, save_outline, wobbled
from scanning import run

from shapesight.match.distance import distances
from shapesight.pipelines.shapes import read_shape


@pytest.fixture(autouse=True)
def outlines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for folder in "ash", "oak":
        kind = blob(rng)
        for number in range(4):
            save_outline(tmp_path / "in" / folder / f"{number}.csv", wobbled(kind, rng))


@pytest.mark.parametrize("options", [[], ["--rerank"], ["--upright"]])
def test_the_table_holds_the_distances(options):
    run("compare", "in", *options)
    table = pd.read_csv("distances.csv", index_col="image")
    assert list(table) == list(table.index)
    expected = distances(map(read_shape, table), **{option[2:]: True for option in options})
    np.testing.assert_allclose(table, expected, atol=1e-5)


def test_the_map_finds_the_folders_and_a_second_run_leaves_out_its_own_tables(tmp_path):
    for _ in range(2):
        assert "8 shapes compared, in 2 clusters" in run(
            "compare", "in", "-o", "in/d.csv", "--map", "in/map.csv"
        )
    table = pd.read_csv("in/map.csv")
    assert table.groupby("folder").cluster.unique().map(list).to_dict() == {"ash": [1], "oak": [2]}
    assert "Folder oak" in (tmp_path / "in" / "d.html").read_text()


def test_one_shape_is_too_few():
    assert "at least two" in run("compare", "in/ash/0.csv", status=1)


def test_another_table_is_not_replaced(tmp_path):
    (tmp_path / "objects.csv").write_text("image,id\n")
    assert "did not write it" in run("compare", "in", "-o", "objects.csv", status=2)
