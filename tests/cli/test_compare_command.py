import json
import re

import numpy as np
import pandas as pd
import pytest
from figures import blob, regular, save_outline, wobbled
from photos import save_photo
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


def test_an_unreadable_file_is_listed_in_both_tables_and_the_page(tmp_path):
    (tmp_path / "in" / "ash" / "broken.png").write_bytes(b"not a picture")
    run("compare", "in", "--map", "map.csv", status=1)
    table = pd.read_csv("distances.csv", index_col="image")
    assert list(table) == list(table.index)
    assert table.isna().all()[lambda empty: empty].index.tolist() == ["in/ash/broken.png"]
    assert pd.read_csv("map.csv").dropna(subset="error").image.tolist() == ["in/ash/broken.png"]
    assert "broken.png" in (tmp_path / "distances.html").read_text()


def test_each_map_has_its_own_legend_with_no_colour_twice(tmp_path):
    rng = np.random.default_rng(1)
    for species in range(11):
        kind = blob(rng)
        for number in range(2):
            save_outline(tmp_path / "many" / f"s{species}" / f"{number}.csv", wobbled(kind, rng))
    run("compare", "many", "--clusters", "3")
    scripts = re.findall(r'application/json">(.*?)</script>', (tmp_path / "distances.html").read_text())
    folders, clusters = (dict(json.loads(script)["legend"]) for script in scripts[:2])
    assert len(set(folders.values())) == 11
    assert list(clusters) == ["cluster 1", "cluster 2", "cluster 3"]


def test_photos_of_one_outline_are_sorted_by_their_look(tmp_path):
    for name in "striped", "spotted":
        for seed in range(3):
            save_photo(
                tmp_path / "heap" / name / f"{seed}.png", regular(30), name, angle=50 * seed, seed=seed
            )
    run("compare", "heap", "--map", "map.csv")
    assert pd.read_csv("map.csv").groupby("cluster").folder.nunique().tolist() == [1, 1]
    run("compare", "heap", "--outline")
    table = pd.read_csv("distances.csv", index_col="image")
    np.testing.assert_allclose(table, distances(map(read_shape, table)), atol=1e-5)


def test_one_shape_is_too_few():
    assert "at least two" in run("compare", "in/ash/0.csv", status=1)


def test_another_table_is_not_replaced(tmp_path):
    (tmp_path / "objects.csv").write_text("image,id\n")
    assert "did not write it" in run("compare", "in", "-o", "objects.csv", status=2)
