from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scanning import run, save, table
from scipy.spatial.distance import pdist

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.runs import group_runs, row_runs
from shapesight.detect.masks.given import outline_runs
from shapesight.relations import graph as graphs
from shapesight.relations.attributes import mean_distance
from shapesight.relations.graph import relate

LABELS = np.zeros((100, 120), np.uint8)
LABELS[10:30, 10:30], LABELS[10:30, 30:70], LABELS[55:65, 15:25], LABELS[60:90, 80:110] = 1, 2, 3, 4
GREYS = 40.0 * LABELS + LABELS**2 * (-1.0) ** np.arange(120)
CENTRES = np.array([[20, 20], [50, 20], [20, 60], [95, 75]])


def objects_of(labels=LABELS, greys=GREYS):
    return replace(outline_runs(group_runs(*row_runs(labels))[0]), picture=Picture(greys))


def relation(graph, source, target):
    return graph.to_pandas().set_index(["source", "target"]).loc[source, target].to_dict()


def test_the_attributes_of_two_touching_blocks():
    graph = relate(objects_of(), valency=None)
    assert len(graph) == 12
    assert relation(graph, 1, 2) == pytest.approx(
        {
            "distance": 30 / pdist(CENTRES).mean(),
            "angle": 0,
            "turn": 270,
            "area": -1,
            "span": 1 - np.hypot(40, 20) / np.hypot(20, 20),
            "border": 20 / 80,
            "intensity": -1,
            "intensity_variance": -15,
            "bridge": False,
        }
    )
    assert [relation(graph, 2, 1)[name] for name in ("angle", "area", "border")] == pytest.approx(
        [180, 0.5, 20 / 120]
    )


def test_scale_and_brightness_change_no_attribute():
    depth = 200.0 + 0.3 * np.arange(120) + 5 * LABELS + np.arange(100)[:, None] * 0.1 * LABELS
    larger = [np.kron(each, np.ones((3, 3), each.dtype)) for each in (LABELS, 2.5 * GREYS)]
    fine_y, fine_x = (np.indices((300, 360)) - 1) / 3
    larger_depth = 3 * (200.0 + 0.3 * fine_x + (5 + 0.1 * fine_y) * larger[0])
    small = relate(objects_of(), valency=(2, 3), depth=depth).columns
    large = relate(objects_of(*larger), valency=(2, 3), depth=larger_depth).columns
    for name in small:
        assert large[name] == pytest.approx(small[name], rel=0.02 if "_" in name else 1e-5, abs=0.005), name


def test_a_tilted_block_is_larger_in_space():
    depth = np.where(LABELS == 2, 100 + 0.75 * (np.arange(120) - 49.5), 80.0)
    depth[12, 12], depth[27, 27] = np.nan, np.nan
    tilted = relation(relate(objects_of(), valency=None, depth=np.nan_to_num(depth, nan=80)), 2, 1)
    assert tilted["area_3d"] == pytest.approx(1 - 400 / 1000)
    assert tilted["span_3d"] == pytest.approx(1 - np.hypot(20, 20) / np.hypot(50, 20), abs=0.01)
    assert tilted["border_3d"] == pytest.approx(20 / 140)
    assert (tilted["depth"], tilted["depth_variance"]) == pytest.approx((0.2, 1))
    assert tilted["elevation"] == pytest.approx(np.degrees(np.arctan2(20, 30)))
    holed = relate(objects_of(), valency=None, depth=depth)
    assert relation(holed, 2, 1)["depth"] == pytest.approx(0.2)
    assert np.isnan(relation(holed, 1, 2)["depth_variance"])


def test_perspective_makes_a_block_twice_as_far_four_times_the_area():
    graph = relate(objects_of(), valency=None, depth=np.where(LABELS == 3, 2.0, 1.0), focal=500)
    assert relation(graph, 1, 3)["area_3d"] == pytest.approx(0, abs=1e-9)


def test_an_object_without_depth_has_empty_attributes():
    graph = relate(objects_of(), depth=np.where(LABELS == 3, 0, 50))
    assert np.isnan(relation(graph, 1, 3)["distance_3d"]) and relation(graph, 1, 2)["distance_3d"] > 0


def test_angles_among_three_and_four_parts():
    graph = relate(objects_of())
    assert graph.angle([2, 1], 0, [1, 2]) == pytest.approx([90, -90])
    assert graph.angle(0, 1, 1, 2) == pytest.approx(-180 + np.degrees(np.arctan2(40, 30)))
    raised = relate(objects_of(), depth=np.where(LABELS == 1, 80, 50))
    assert raised.angle(2, 0, 1) == pytest.approx(np.degrees(np.arccos(900 / (50 * np.hypot(30, 30)))))


def test_the_adjacent_pool_with_and_without_repair():
    assert relate(objects_of(), pool="adjacent", connect=False).edges.tolist() == [[0, 1], [1, 0]]
    joined = relate(objects_of(), pool="adjacent")
    assert joined.edges[joined.columns["bridge"]].tolist() == [[0, 2], [1, 3], [2, 0], [3, 1]]


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_objects_give_no_relations(count):
    graph = relate(objects_of(LABELS * (count >= LABELS)), depth=GREYS + 1)
    assert len(graph) == 0 and len(graph.to_networkx()) == count and "depth" in graph.columns


def test_the_mean_distance_of_many_points_is_close():
    points = np.random.default_rng(0).random((3000, 2)) ** 2
    assert mean_distance(points[np.argsort(points[:, 0])]) == pytest.approx(pdist(points).mean(), rel=1e-3)


def test_wrong_settings_and_ranges_are_named(monkeypatch):
    for settings, message in [
        ({"pool": "near"}, "all, adjacent"),
        ({"valency": (4, 2)}, "least"),
        ({"focal": 5}, "range"),
    ]:
        with pytest.raises(UsageError, match=message):
            relate(objects_of(), **settings)
    with pytest.raises(InputError, match="is 120 x 50, but the picture is 120 x 100"):
        relate(objects_of(), depth=GREYS[:50])
    monkeypatch.setattr(graphs, "MOST_RELATIONS", 10)
    with pytest.raises(InputError, match="give a valency"):
        relate(objects_of(), valency=None)


def test_the_command_writes_graphml_that_networkx_reads(tmp_path, open_report):
    labels, depth = save(tmp_path / "cells.png", LABELS), save(tmp_path / "depth.png", 100 + LABELS)
    out = tmp_path / "out"
    assert "4 objects, 6 related pairs" in run(
        "relate", labels, "--labels", "--depth", depth, "--graphml", "-o", out
    )
    graph, relations = nx.read_graphml(out / "relations.graphml", int), table(out, "relations.csv")
    assert list(graph.edges) == list(zip(relations["source"], relations["target"], strict=True))
    assert graph.nodes[2]["area"] == table(out, "nodes.csv")["area"][1] == 800
    assert graph.edges[1, 2]["depth"] == pytest.approx(-1 / 101)
    assert open_report(out / "report.html").locator(".figures dd").all_inner_texts() == ["4", "6", "1", "0"]
    assert "3,6" in run("relate", labels, "--valency", "3", "-o", out, status=2)
